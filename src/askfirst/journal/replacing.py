"""Puts the stand-ins in, wherever a secret stands and however it is written, and nowhere else."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

from askfirst.checker.lang.text import Span
from askfirst.checker.parsing.passage import Passage, read
from askfirst.journal.content import in_speech
from askfirst.journal.finding import JSON_TEXT, Secret
from askfirst.journal.spoken import SPOKEN_DIGITS, as_digits, respoken
from askfirst.journal.stand_ins import core_of, lowered

_RUN = re.compile(r"[^\W_]+")
_LITERAL = r'"(?:[^"\\]|\\.)*+"'
_MEMBER = re.compile(rf"(?<!\\)(?P<first>{_LITERAL})(?:(?P<colon>\s*:\s*)(?P<value>{_LITERAL}|\d+(?![\d.eE]))?)?")
_JOINED_BEFORE = re.compile(r"(?:[A-Za-z0-9]|[A-Za-z0-9][-_]|\d[./:])$")
_JOINED_AFTER = re.compile(r"[A-Za-z0-9]|[-_][A-Za-z0-9]|[./:]\d")
_VERBATIM = ("role", "type")
_OF_THE_PROTOCOL = ("name", "id", "call_id", "tool_call_id", "tool_use_id", "status")
_REACH = 60
_MOST_READINGS = 200


def is_commonplace(core: str) -> bool:
    """Whether it may well stand in a text by chance: a PIN that is also a year, or a password that is a word."""
    return len(core) < (9 if core.isdigit() else 12 if core.isalpha() else 6)


@dataclass
class Replacer:
    stand_ins: Mapping[str, str]
    """By core."""
    secrets: Set[Secret]
    options: Set[str]
    """The cores that an enum allows, which are a secret only where they are called one."""
    spared: set[str] = field(default_factory=set)
    """The cores that were met as something else too, such as a year."""

    def __post_init__(self) -> None:
        self._fields = {(secret.field, core_of(secret.text)) for secret in self.secrets}
        self._spellings = {lowered(secret.text) for secret in self.secrets}
        self._readings_left = _MOST_READINGS

    def value(self, value: Any, cores: list[str], name: str = "") -> Any:
        """`cores` are those to look for."""
        if isinstance(value, dict):
            rare = [core for core in cores if not is_commonplace(core) and not core.isalpha()]
            return {self.text(key, rare): self.value(item, cores, key) for key, item in value.items()}
        if isinstance(value, list):
            return [self.value(item, cores, name) for item in value]
        if type(value) is int:
            return int(self._field(str(value), cores, name))
        if not isinstance(value, str):
            return value
        if JSON_TEXT.match(value):
            return "".join(self._json(value, cores))
        return self._field(value, cores, name)

    def text(self, text: str, cores: list[str], is_sure: bool = False) -> str:
        if any(map(str.isdigit, cores)):
            text = SPOKEN_DIGITS.sub(lambda found: self._spoken(found[0], cores), text)
        whole = core_of(text) if cores else ""
        if not (present := [core for core in cores if core in whole]):
            return text
        runs = list(_RUN.finditer(lowered(text)))
        starts = [0, *accumulate(len(run[0]) for run in runs)]

        def place(index: int) -> int:
            run = bisect_right(starts, index) - 1
            return runs[run].start() + index - starts[run]

        result = list(text)
        for core in sorted(present, key=len):
            at = whole.find(core)
            while at >= 0:
                if is_sure or self._is_the_secret(core, text, place(at), place(at + len(core) - 1) + 1):
                    for index, new in zip(map(place, range(at, at + len(core))), self.stand_ins[core], strict=True):
                        result[index] = new.upper() if text[index].isupper() else new
                at = whole.find(core, at + 1)
        return "".join(result)

    def _spoken(self, words: str, cores: list[str]) -> str:
        digits = as_digits(words)
        return respoken(words, self.stand_ins[digits]) if digits in cores else words

    def _field(self, text: str, cores: list[str], name: str) -> str:
        core = core_of(text) if len(text) < _REACH else ""
        if core in cores and (name, core) in self._fields:
            return self.text(text, [core], is_sure=True)
        is_innocent = core in self.spared or core in self.options or name in _OF_THE_PROTOCOL
        if core in cores and (name in _VERBATIM or (is_commonplace(core) and is_innocent)):
            return text
        return self.text(text, cores)

    def _json(self, text: str, cores: list[str]) -> Iterator[str]:
        """Value by value, so that its layout stays, and so does whatever is broken in it."""
        end = 0
        for member in _MEMBER.finditer(text):
            yield self.text(text[end : member.start()], cores)
            if member["colon"]:
                yield self._literal(member["first"], [core for core in cores if not is_commonplace(core)])
                yield member["colon"] + self._literal(member["value"] or "", cores, member["first"][1:-1])
            else:
                yield self._literal(member["first"], cores)
            end = member.end()
        yield self.text(text[end:], cores)

    def _literal(self, literal: str, cores: list[str], name: str = "") -> str:
        try:
            value = json.loads(literal, strict=False)
        except ValueError:
            return self.text(literal, cores)
        masked = self.value(value, cores, name)
        return literal if masked == value else json.dumps(masked, ensure_ascii=literal.isascii())

    def _is_the_secret(self, core: str, text: str, start: int, end: int) -> bool:
        before, written, after = text[max(start - _REACH, 0) : start], text[start:end], text[end : end + _REACH]
        if not is_commonplace(core):
            return not core.isdigit() or not (before[-1:].isdigit() or after[:1].isdigit())
        is_spelt_so = written.isalnum() or any(lowered(written) in each for each in self._spellings)
        is_in_groups = core.isdigit() and re.fullmatch(r"[\d -]+", written)
        if not (is_spelt_so or is_in_groups) or before[-1:].isdigit() or after[:1].isdigit():
            return False
        is_joined = _JOINED_BEFORE.search(before) or _JOINED_AFTER.match(after)
        if (
            not is_joined
            and core not in self.options
            and not (core.isdigit() and self._is_a_measure(before, written, after))
        ):
            return True
        is_called_so = core in map(core_of, in_speech(before.rpartition(written)[2] + written))
        if not is_called_so and not (before[-1:].isalpha() or after[:1].isalpha()):
            self.spared.add(core)
        return is_called_so

    def _is_a_measure(self, before: str, number: str, after: str) -> bool:
        """As the checker reads it: part of a date, or a sum or a size."""
        self._readings_left -= 1
        if self._readings_left < 0 or not (before or after):
            return False
        passage: Passage = read(before + number + after)
        span = Span(len(before), len(before) + len(number))
        dates = (each for each in passage.dates if each.end - each.start > len(number))
        return any(span.overlaps(each) for each in (*dates, *(each for each in passage.quantities if each.unit)))
