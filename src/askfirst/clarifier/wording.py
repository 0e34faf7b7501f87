"""What the user is told where no model words it, in the conversation's language."""

import json
import re
from collections.abc import Iterable
from typing import Any

from askfirst.clarifier.feedback import plain
from askfirst.core.conversation import Conversation
from askfirst.core.decision import UNCONFIRMED, Finding
from askfirst.core.settings import Settings
from askfirst.core.templates import templates

_LONGEST_STATED = 2000
_IDS = ("id", "ids", "identifier", "number", "reference")


class Wording:
    def __init__(self, settings: Settings, conversation: Conversation | None = None) -> None:
        self.settings, self.language = settings, _language(conversation) if conversation else "en"
        own = templates(self.language)
        self._phrases = own["phrases"] | dict(settings.wording.get(self.language, {}))
        self._nouns, self._verbs = own.get("nouns", {}), own.get("verbs", {})

    def say(self, phrase: str, **fields: str) -> str:
        return plain(self._phrases[phrase].format(**fields))

    def question(self, gaps: list[Finding]) -> str:
        """One question for all the gaps. Whether to act at all comes before any value."""
        if all(gap.rule == UNCONFIRMED for gap in gaps):
            return self.say("confirm", actions=self._listed(map(self.stated, gaps), "and"))
        if actions := dict.fromkeys(self._action(gap) for gap in gaps if gap.tool and gap.label and not gap.path):
            return self.say("go_ahead", actions=self._listed(actions, "and"))
        gaps = list({gap.label: gap for gap in gaps if gap.label}.values())
        if len(gaps) != 1:
            return self.say("several", gaps=self._listed(map(self._gap, gaps), "and")) if gaps else self.say("more")
        (gap,) = gaps
        if gap.choices == ("yes", "no"):
            question = self.say("yes_or_no", label=self.label(gap))
            return question[:1].upper() + question[1:]
        if gap.choices:
            return self._with_choices(gap, "")
        phrase = "instead" if gap.rule == "withdrawn" else "missing_plural" if _is_plural(gap.label) else "missing"
        return self.say(phrase, label=self.label(gap))

    def stated(self, call: Finding) -> str:
        """A call with its values, for the user to confirm."""
        values = json.loads(call.value or "{}")
        return plain(f"{self._action(call)} {self._value(call.tool, '', values)}" if values else self._action(call))

    def refusal(self, causes: list[Finding]) -> str:
        if any(cause.rule == UNCONFIRMED for cause in causes):
            return self.say("giving_up", gaps=self.say("your_go_ahead"))
        return self.say("called_off" if any(c.rule in ("cancelled", "held_back") for c in causes) else "cannot")

    def giving_up(self, gaps: list[Finding]) -> str:
        named = (gap for gap in gaps if gap.label)
        parts = [self.say("gap", label=self.label(gap)) if gap.path else self.say("your_go_ahead") for gap in named]
        return self.say("giving_up", gaps=self._listed(dict.fromkeys(parts or [self.say("knowing_more")]), "and"))

    def gives_up(self, text: str) -> bool:
        return all(part in text for part in self.say("giving_up", gaps="{}").split("{}"))

    def after(self, shown: str, refusal: str) -> str:
        """What the user has already read may have promised the very thing."""
        return f"{self.say('spoke_too_soon')} {refusal}" if shown.strip() else refusal

    def label(self, gap: Finding) -> str:
        is_set = self.settings.tool(gap.tool).parameter(gap.path).label
        return gap.label if is_set else self._named(gap.path, gap.value) or gap.label

    def _gap(self, gap: Finding) -> str:
        return self._with_choices(gap, "gap_") if gap.choices else self.say("gap", label=self.label(gap))

    def _with_choices(self, gap: Finding, form: str) -> str:
        if gap.rule == "contradiction":
            quoted = (self.say("quoted", text=choice) for choice in gap.choices)
            return self.say(f"{form}contradiction", label=self.label(gap), choices=self._listed(quoted, "and"))
        choices = self._listed(map(self.say, gap.choices) if gap.choices == ("yes", "no") else gap.choices, "or")
        if gap.rule == "ambiguous":
            thing = self._translated([word for word in _last_words(gap.path) if word not in _IDS]) or _thing(gap.label)
            return self.say(f"{form}which", label=thing, choices=choices)
        return self.say(f"{form}choice", label=self.label(gap), choices=choices)

    def _action(self, call: Finding) -> str:
        if self.language == "en":
            return call.label
        verb, *rest = (word for word in call.label.split() if word != "the")
        if verb in self._verbs and (thing := self._translated(rest)):
            return self.say("action", verb=self._verbs[verb], thing=thing)
        return self.say("quoted", text=call.label)

    def _name(self, tool: str, path: str, value: Any) -> str:
        english = " ".join("ID" if word == "id" else word for word in _last_words(path))
        return self.settings.tool(tool).parameter(path).label or self._named(path, value) or english

    def _named(self, path: str, value: Any) -> str | None:
        words = _last_words(path)
        is_a_count = _is_plural(" ".join(words)) and (value is None or str(value).isdecimal())
        thing = self._translated(words)
        return self.say("count_of", thing=thing) if thing and is_a_count else thing

    def _translated(self, words: list[str]) -> str | None:
        name = " ".join(words)
        if known := self._nouns.get(name) or self._nouns.get(name.removesuffix("s")):
            return str(known)
        thing = self._translated(words[:-1]) if words[1:] and words[-1] in _IDS else None
        return thing and self.say("id_of", thing=thing)

    def _value(self, tool: str, path: str, value: Any) -> str:
        if isinstance(value, dict):
            inner = {f"{path}.{key}".removeprefix("."): item for key, item in value.items()}
            parts = (f"{self._name(tool, at, item)}: {self._value(tool, at, item)}" for at, item in inner.items())
            return f"({'; '.join(parts)})"
        if isinstance(value, list):
            return self.say("comma").join(self._value(tool, path, item) for item in value)
        text = self.say("yes" if value else "no") if isinstance(value, bool) else str(value)
        return text if len(text) <= _LONGEST_STATED else f"{text[:_LONGEST_STATED]}…"

    def _listed(self, items: Iterable[str], joint: str) -> str:
        *rest, last = items
        return self.say(joint, items=self.say("comma").join(rest), last=last) if rest else last


def _language(conversation: Conversation) -> str:
    from askfirst.checker.parsing.transcript import language_of

    return language_of(conversation).code or "en"


def _last_words(path: str) -> list[str]:
    from askfirst.checker.lang.text import words

    return words(re.sub(r"\[\d+\]", "", path).rpartition(".")[2])


def _thing(label: str) -> str:
    """People choose a payee, not a payee ID."""
    if owner := re.fullmatch(
        r"(?i)(?:unique )?(?:id|identifier|number|name) (?:of|for) (?:the |an? )?(.+?)(?: to .*)?", label
    ):
        return owner[1]
    thing, _, last = label.rpartition(" ")
    return (thing or "one") if last.lower() in ("id", "identifier", "number", "name") else label


def _is_plural(label: str) -> bool:
    return label.endswith("s") and not label.endswith(("ss", "us")) and " of " not in label
