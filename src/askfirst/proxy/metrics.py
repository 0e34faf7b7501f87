"""Prometheus metrics. With several workers, each scrape adds up all of them."""

import os

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest, multiprocess

from askfirst.core.decision import Decision

_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        self.requests = Counter("askfirst_requests", "Requests for a model's reply", ["api"], registry=registry)
        self.decisions = Counter(
            "askfirst_decisions", "Decisions on batches of calls", ["api", "action"], registry=registry
        )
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

    def count_second_look(self, decision: Decision) -> None:
        if outcome := decision.trace.get("second_look"):
            self._looks.labels(outcome).inc()
            self._tokens.labels("prompt").inc(max(decision.usage.prompt_tokens, 0))
            self._tokens.labels("completion").inc(max(decision.usage.completion_tokens, 0))

    def render(self) -> bytes:
        if "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
            return generate_latest(self._registry)
        everyone = CollectorRegistry()
        multiprocess.MultiProcessCollector(everyone)  # type: ignore[no-untyped-call]
        return generate_latest(everyone)
