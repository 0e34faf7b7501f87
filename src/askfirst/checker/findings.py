"""Writes verdicts as findings: plain names, cited evidence, and no secrets."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from askfirst.checker.lang.text import stems, words
from askfirst.checker.model import Argument, Verdict
from askfirst.checker.schema.leaves import show_path
from askfirst.core import caches
from askfirst.core.decision import Evidence, Finding
from askfirst.core.settings import Settings

HIDDEN = "•••"
_AS_JSON = json.JSONEncoder(ensure_ascii=False).encode
_LONGEST_VALUE = 300
_LONGEST_QUOTE = 200
_LONGEST_LABEL = 6
_NOT_A_NOUN = re.compile(
    r"whether|if|how|what|which|when|where|who|(?:specif|indicat)\w+|sets?|use|add|optional|iso|iata|must",
    re.IGNORECASE,
)
_FORMAT_TAIL = re.compile(r"\s+(?:in|as|formatted|using)\s.*")


class Reporter:
    def __init__(self, settings: Settings, batch: list[Argument]) -> None:
        self.settings = settings
        self.secrets = sorted(
            {text for argument in batch if argument.leaf.is_secret for text in _spellings(argument) if len(text) > 2},
            key=len,
            reverse=True,
        )

    def on_call(self, index: int | None, tool: str, verdict: Verdict, **of_value: Any) -> Finding:
        cited = dict.fromkeys(citation.evidence() for citation in verdict.citations)
        return Finding(
            call=index,
            tool=tool,
            state=verdict.state,
            action=verdict.action,
            rule=verdict.rule,
            risk=float(verdict.action != "proceed"),
            detail=self._masked(verdict.detail),
            evidence=tuple(map(self._quoted, cited)),
            choices=tuple(map(self._masked, verdict.choices)),
            **of_value,
        )

    def on_value(self, argument: Argument, verdict: Verdict) -> Finding:
        leaf, path = argument.leaf, show_path(argument.leaf.path)
        value = self._masked(_AS_JSON(leaf.value))
        rule = self.settings.tools.get(argument.tool.name)
        finding = self.on_call(
            argument.call,
            argument.tool.name,
            verdict,
            path=path,
            label=(rule and rule.parameter(path).label) or _label(argument),
            value=None if leaf.is_absent else value if len(value) <= _LONGEST_VALUE else f"{value[:_LONGEST_VALUE]}…",
        )
        if not leaf.is_secret:
            return finding
        evidence = tuple(replace(evidence, text=HIDDEN) for evidence in finding.evidence)
        detail = re.sub(r'".*"|(?<=among ).*|(?<=the user means ).*', HIDDEN, finding.detail, flags=re.DOTALL)
        return replace(finding, value=finding.value and HIDDEN, detail=detail, evidence=evidence, choices=())

    def _quoted(self, evidence: Evidence) -> Evidence:
        text = self._masked(evidence.text)[:_LONGEST_QUOTE]
        return evidence if text == evidence.text else replace(evidence, text=text)

    def _masked(self, text: str) -> str:
        for secret in self.secrets:
            text = text.replace(secret, HIDDEN)
        return text


def _spellings(secret: Argument) -> Iterator[str]:
    """As the model passed it, and as the user gave it, which may differ."""
    text, original = secret.matcher.text, secret.matcher.original()
    yield from (text, json.dumps(text, ensure_ascii=False)[1:-1])
    labelled = (rival for rival in secret.rivals(secret.transcript.request) if secret.is_labelled(rival))
    yield from (citation.text for citation in (*secret.said, *labelled, *filter(None, [original])))


def _label(argument: Argument) -> str:
    leaf = argument.leaf
    label = re.sub(r"(?: airport)? IATA code$", " airport", _own_label(leaf.name, leaf.summary, leaf.name_stems))
    if argument.matcher.kind == "time" and not re.search(r"\btime\b", label):
        label = f"time of day for the {label}"
    parent = next((words(key) for key in reversed(leaf.path[:-1]) if isinstance(key, str) and key != leaf.name), [])
    is_telling = (
        parent
        and " of " not in label
        and not stems(" ".join(parent)) & (stems(label) | stems("params options data body request args input config"))
    )
    return f"{' '.join(parent).removesuffix('s')} {label}" if is_telling else label


@caches.recent(2048)
def _own_label(parameter: str, opening: str, name_stems: frozenset[str]) -> str:
    """The start of the description where it is a short name for the thing, or else the parameter's name."""
    name = " ".join("ID" if word == "id" else word for word in words(parameter)) or "value"
    summary = _FORMAT_TAIL.sub("", re.sub(r"(?i)^(?:the|an?) ", "", opening))
    if not _is_short_name(summary, name) or not _says_as_much(summary, name, name_stems):
        return name
    return summary if summary[1:2].isupper() else summary[0].lower() + summary[1:]


def _is_short_name(summary: str, name: str) -> bool:
    if not 0 < len(summary.split()) <= _LONGEST_LABEL or not re.fullmatch(r"[\w' -]+", summary):
        return False
    first = summary.split()[0]
    return not _NOT_A_NOUN.fullmatch(first) or bool(stems(first) & stems(name))


def _says_as_much(summary: str, name: str, name_stems: frozenset[str]) -> bool:
    is_related = bool(stems(summary) & stems(name)) or not name_stems or len(summary.split()) > 1
    return is_related and len(stems(summary)) >= len(name_stems)
