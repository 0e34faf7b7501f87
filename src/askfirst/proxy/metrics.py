"""Prometheus metrics. With several workers, each scrape adds up all of them."""

import os
import re
from collections.abc import Sequence

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest, multiprocess

from askfirst.clarifier.watching import outcome
from askfirst.core.decision import Decision

_MOST_TOOLS = 200
_NAME = re.compile(r"[\w.:/()-]{1,100}")
_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        self.requests = Counter("askfirst_requests", "Requests for a model's reply", ["api"], registry=registry)
        self._decisions = Counter(
            "askfirst_decisions", "Decisions on batches of calls", ["api", "action"], registry=registry
        )
        self._calls = Counter(
            "askfirst_calls",
            "Calls, by the decision on their batch and their own rule",
            ["tool", "action", "rule"],
            registry=registry,
        )
        self._tools: set[str] = set()
        self.errors = Counter(
            "askfirst_errors", "Errors in carrying a request or logging it", ["code"], registry=registry
        )
        self.check_seconds = Histogram(
            "askfirst_check_seconds", "Wait for a check", buckets=_BUCKETS, registry=registry
        )
        self._looks = Counter(
            "askfirst_second_looks", "Side requests, by how they ended", ["outcome"], registry=registry
        )
        self._tokens = Counter("askfirst_second_look_tokens", "Tokens of side requests", ["kind"], registry=registry)

    def count(self, route: str, decision: Decision, called: Sequence[str]) -> None:
        self._decisions.labels(route, outcome(decision)).inc()
        causes = sorted(
            (each for each in decision.findings if each.action != "proceed"),
            key=lambda each: (each.action != decision.action, -each.risk),
        )
        for number, tool in enumerate(called):
            rule = next((each.rule for each in causes if each.call in (number, None)), "")
            self._calls.labels(self._label(tool), outcome(decision), rule).inc()
        if ending := decision.trace.get("second_look"):
            self._looks.labels(ending).inc()
            self._tokens.labels("prompt").inc(max(decision.usage.prompt_tokens, 0))
            self._tokens.labels("completion").inc(max(decision.usage.completion_tokens, 0))

    def _label(self, tool: str) -> str:
        """Clients name the tools, and each name costs Prometheus a series."""
        if len(self._tools) < _MOST_TOOLS and _NAME.fullmatch(tool):
            self._tools.add(tool)
        return tool if tool in self._tools else "(other)"

    def render(self) -> bytes:
        if "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
            return generate_latest(self._registry)
        everyone = CollectorRegistry()
        multiprocess.MultiProcessCollector(everyone)  # type: ignore[no-untyped-call]
        return generate_latest(everyone)
