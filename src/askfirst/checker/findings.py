"""Writes claims as findings: plain names, cited evidence, and no secrets."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from askfirst.checker.dialogue.labels import is_labelled
from askfirst.checker.effects.verbs import of_verb
from askfirst.checker.judges.linear import LEAST
from askfirst.checker.lang.text import STOP_WORDS, stems, words
from askfirst.checker.model import Claim, Proposal, Slot, Stance
from askfirst.checker.schema.leaves import show_path
from askfirst.core import caches
from askfirst.core.decision import Action, Evidence, Finding, SlotState
from askfirst.core.settings import Settings

HIDDEN = "•••"
_AS_JSON = json.JSONEncoder(ensure_ascii=False).encode
_LONGEST_VALUE = 300
_LONGEST_QUOTE = 200
_LONGEST_LABEL = 6
_MAX_CHOICES = 8
_STATES: dict[Stance, SlotState] = {
    "supported": "filled",
    "untraced": "unfilled",
    "unsettled": "unfilled",
    "wrong": "conflict",
    "unwanted": "conflict",
}
_STATES_OF_RULES: dict[str, SlotState] = {"empty": "unfilled", "dropped": "unfilled", "contradiction": "conflict"}
_NOT_A_NOUN = re.compile(
    r"whether|if|how|what|which|when|where|who|(?:specif|indicat)\w+|sets?|use|add|optional|iso|iata|must",
    re.IGNORECASE,
)
_SPELLED_OUT = {"to": "recipient", "from": "sender", "new": "new value", "people": "number of people"}
_FORMAT_TAIL = re.compile(r"\s+(?:in|as|formatted|using)\s.*")


class Reporter:
    def __init__(self, settings: Settings, slots: list[Slot]) -> None:
        self.settings = settings
        spellings = {text for slot in slots if slot.leaf.is_secret for text in _spellings(slot) if len(text) > 2}
        self.secrets = sorted(spellings, key=len, reverse=True)

    def on_call(self, proposal: Proposal | None, claim: Claim, action: Action) -> Finding:
        label = self.masked(_action_of(proposal)) if proposal and action == "ask" else ""
        return self._finding(proposal, claim, action, label=label)

    def on_value(self, slot: Slot, claim: Claim, action: Action) -> Finding:
        leaf, path = slot.leaf, show_path(slot.leaf.path)
        value = None if leaf.is_absent else self.masked(_AS_JSON(leaf.value))
        finding = self._finding(
            slot.proposal,
            replace(claim, choices=_options(slot)) if claim.stance == "untraced" and action == "ask" else claim,
            action,
            path=path,
            label=self.settings.tool(slot.tool.name).parameter(path).label or label_of(slot),
            value=value if value is None or len(value) <= _LONGEST_VALUE else f"{value[:_LONGEST_VALUE]}…",
        )
        if not leaf.is_secret:
            return finding
        evidence = tuple(replace(evidence, text=HIDDEN) for evidence in finding.evidence)
        detail = re.sub(r'".*"', HIDDEN, finding.detail, flags=re.DOTALL)
        return replace(finding, value=finding.value and HIDDEN, detail=detail, evidence=evidence, choices=())

    def _finding(self, proposal: Proposal | None, claim: Claim, action: Action, **naming: Any) -> Finding:
        """A doubt's risk is left to the judge."""
        cited = dict.fromkeys(filter(None, (citation.evidence() for citation in claim.evidence)))
        is_supported = claim.stance == "supported"
        return Finding(
            call=proposal.index if proposal else None,
            tool=proposal.call.name if proposal else "",
            state=_STATES_OF_RULES.get(claim.rule) or _STATES[claim.stance],
            action=action,
            rule=claim.rule,
            risk=float(not is_supported) if claim.is_exact else LEAST,
            detail=self.masked(claim.detail),
            evidence=tuple(map(self._quoted, cited)),
            choices=tuple(map(self.masked, claim.choices)),
            **naming,
        )

    def _quoted(self, evidence: Evidence) -> Evidence:
        text = self.masked(evidence.text)[:_LONGEST_QUOTE]
        return evidence if text == evidence.text else replace(evidence, text=text)

    def masked(self, text: str) -> str:
        for secret in self.secrets:
            text = text.replace(secret, HIDDEN)
        return text


def _spellings(secret: Slot) -> Iterator[str]:
    """As the model passed it, and as the user gave it, which may differ."""
    text, original = secret.matcher.text, secret.matcher.original()
    yield from (text, json.dumps(text, ensure_ascii=False)[1:-1])
    labelled = (rival for rival in secret.rivals(secret.transcript.request) if is_labelled(secret, rival))
    yield from (citation.text for citation in (*secret.said, *labelled, *filter(None, [original])))


def _options(slot: Slot) -> tuple[str, ...]:
    if slot.matcher.is_yes_or_no:
        return ("yes", "no")
    options = slot.leaf.options
    is_a_short_list = 1 < len(options) <= _MAX_CHOICES and not slot.matcher.is_amount
    return tuple(str(option).replace("_", " ") for option in options) if is_a_short_list else ()


def _action_of(proposal: Proposal) -> str:
    """What a question calls the call. A script is not quoted, since it may hold a secret."""
    effect = proposal.effect
    if effect.script:
        return effect.summary[:_LONGEST_QUOTE] or "run that"
    verb, *rest = words(re.split(r"__|\.", proposal.call.name)[-1]) or ["go ahead"]
    takes_an_article = of_verb(verb) and rest and rest[0] not in STOP_WORDS | {"all"}
    return " ".join((verb, *["the"] * bool(takes_an_article), *rest))


def label_of(slot: Slot) -> str:
    leaf = slot.leaf
    label = re.sub(r"(?: airport)? IATA code$", " airport", _own_label(leaf.name, leaf.summary, leaf.name_stems))
    if slot.matcher.asked_by == "asks_time" and not re.search(r"\btime\b", label):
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
    name = _SPELLED_OUT.get(name, name)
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
