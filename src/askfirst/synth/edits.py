"""Takes a phrase out of an English sentence, or makes it vague. Where no rule is sure of the grammar, it declines.

The rules see the request with each stated value as one private character, so they can neither split nor skip one.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from askfirst.grounding.text import stems
from askfirst.synth.naming import is_plural, noun_of
from askfirst.synth.phrases import FUNCTION_WORDS, Phrase

_FIRST_MARK, MOST_MARKS = 0xE001, 0xFF
_ARTICLE = "\ue000"
"""Becomes "a" or "an" once the next word is known."""
MARK = "[\ue001-\ue0ff]"

_WORD = rf"(?!(?:{'|'.join(sorted(FUNCTION_WORDS))})\b)[a-z][\w-]*"
_PREPOSITION = "in|on|at|for|to|with|from|by|of|near|about|around|within|over|between|into|using|given|after|before"
_VERB = (
    "find|get|play|hear|watch|see|visit|convert|have|has|weigh|weighs|cost|costs|buy|sell|book|send|transfer|order"
    "|invest|compare|serves|use|reach|include|includes|contains|make|cook|leave|rent|bought|sold|spent|paid"
    "|discovered|invested|borrowed|created|invented|costing|weighing|containing|starring|leaving|visiting|seeing"
)
_NEEDS_ITS_OBJECT = re.compile(
    rf"\b(?:{_VERB}|go|fly|live|stay|depart|travel|check|look|search|arrive|return|listen|come|start|pick|up|out"
    r"|information|details|more|change|born|due|held|made|set|sent|paid|\w+ed|\w+ing|\w+ly)$"
)
_END = rf"(?:[.?!]+(?:\s|\"?$)|\"?$|[,;](?!\s*{MARK})(?= ))"
_BOUNDARY = re.compile(
    rf"{_END}| (?:(?!of\b)(?:{_PREPOSITION})|and|or|that|which|if|when|where|while|is|are|was|were|please|starting"
    r"|until|during|as|so|but|this|next|today|tomorrow|since|then|versus|against|under)\b"
)
_CLAUSE_END = re.compile(rf"{_END}| (?:in|on|at|for|from|to|with|near|that|please|using|starting)\b")
_LABELLED = re.compile(
    rf"(?:^|(?<=[.,:?!] )|(?P<lead>\b(?:{_PREPOSITION}|{_VERB}|and|having) ))(?P<article>(?:an?|the|my|{_ARTICLE}) )?"
    rf"(?P<label>(?:{_WORD} ){{0,2}}{_WORD})(?P<joint> of | ?[=:] ?|,? (?:named|called|titled) | )$",
    re.IGNORECASE,
)
_ITEM = rf"(?:(?:an?|the|my|{_ARTICLE}) )?(?:{_WORD} ){{0,2}}{_WORD}(?: of | ?= ?| ){MARK}"
_STATEMENT = rf"(?:the|my|its|our|their) (?:{_WORD} ){{0,3}}{_WORD}(?: of the {_WORD})? (?:is|are|was|should be) "
_SENTENCE_START = r"(?:^|(?<=[.?!] ))"


@dataclass(frozen=True)
class Edit:
    text: str
    """The whole marked request, afterwards."""
    stand_in: str = ""


def marked(request: str, phrases: list[Phrase]) -> str:
    for index, phrase in reversed(list(enumerate(phrases))):
        request = request[: phrase.span.start] + mark(index) + request[phrase.span.end :]
    return request


def mark(index: int) -> str:
    return chr(_FIRST_MARK + index)


def unmarked(text: str, phrases: list[Phrase]) -> str:
    text = re.sub(MARK, lambda found: phrases[ord(found[0]) - _FIRST_MARK].text, text)
    text = re.sub(rf"{_ARTICLE}(?= \W?(?!uni|us[ae]|eu|one)(?:[aeiou]|hour))", "an", text, flags=re.IGNORECASE)
    return text.replace(_ARTICLE, "a").strip()


class Place:
    """One phrase, between the words before and after it."""

    def __init__(self, text: str, index: int, phrase: Phrase, hedge: str) -> None:
        self.before, _, self.after = text.partition(mark(index))
        self.phrase, self.value, self.hedge = phrase, phrase.values[0], hedge
        self.is_number = self.value.kind == "number" and not isinstance(self.value.value, list)
        self.ends_here = _BOUNDARY.match(self.after) is not None
        self.topic = stems(f"{self.value.parts[0].tool.name} {self.value.parts[0].tool.description}")

    def cuts(self) -> Iterator[Edit]:
        return _tried(self._cut_item, self._cut_statement, self._cut_sentence, self._cut_adjunct, self._cut_modifier)

    def blurs(self) -> Iterator[Edit]:
        return _tried(self._blur_labelled, self._blur_count, self._blur_modifier, self._blur_object)

    @cached_property
    def labelled(self) -> re.Match[str] | None:
        """ "with a base of □", "the film called □": the words before it name the parameter."""
        found = _LABELLED.search(self.before, max(len(self.before) - 80, 0))
        if not found or not self.ends_here or not (found["lead"] or found["article"]):
            return None
        head = found["label"].split()[-1]
        own = stems(f"{self.value.name} {noun_of(self.value) or ''}")
        is_named = stems(head) & own or head.lower() == self.value.name.lower() or found["joint"].endswith("ed ")
        is_one = not is_plural(head) or isinstance(self.value.value, list)
        # In "the cities □ and □" or "a radius of □ and □", the words belong to the next value too.
        is_shared = re.match(rf",? (?:and|or|to|by) (?:the )?{MARK}", self.after)
        is_verb = head.endswith(("ed", "ing")) and found["joint"] == " "
        return found if is_named and is_one and not is_shared and not is_verb else None

    def _cut_item(self) -> Edit | None:
        if not (found := self.labelled) or found["joint"].endswith("ed "):
            return None
        start = found.start("article" if found["article"] else "label")
        head, lead = self.before[:start], (found["lead"] or "").strip()
        if re.search(rf"{MARK}(?:,|,? and) $", head) and re.search(rf"{_ITEM}(?:,|,? and) $", head, re.IGNORECASE):
            return self._cut_later_item(head, _ITEM)
        if lead not in ("with", "given", "at", "having", "using", "for", "over") or not found.start():
            return None
        if following := re.match(rf"(?:,? and|,) (?={_ITEM})", self.after, re.IGNORECASE):
            return Edit(head + _with_article(self.after[following.end() :], found["article"]))
        head = self.before[: found.start()].rstrip(", ")
        is_optional = (lead == "with" or self.is_number) and _may_end(head) and _CLAUSE_END.match(self.after)
        return Edit(head + self.after) if is_optional else None

    def _cut_later_item(self, head: str, item: str) -> Edit | None:
        """Mends the commas and the "and" of the list that is left."""
        rest = re.sub(r"(?:,|,? and) $", "", head)
        if head.endswith(", "):
            if not re.match(rf"(?:,? and|,) {item}", self.after, re.IGNORECASE):
                return None
            return Edit(rest + re.sub("^, and ", " and ", self.after))
        if not _CLAUSE_END.match(self.after):
            return None
        return Edit(re.sub(rf"(?<={MARK}), (?={item}$)", " and ", rest, flags=re.IGNORECASE) + self.after)

    def _cut_statement(self) -> Edit | None:
        """ "The length is □ and the width is 3." """
        if not (found := re.search(rf"\b{_STATEMENT}$", self.before[-100:], re.IGNORECASE)):
            return None
        head = self.before[: -len(found[0])]
        if re.search(rf"{MARK}(?:,|,? and) $", head):
            return self._cut_later_item(head, _STATEMENT + MARK) if re.match("[.,?!]|$| and", self.after) else None
        following = re.match(rf"(?:,? and|,) (?={_STATEMENT}|I )", self.after)
        if following and re.search(rf"(?:{_SENTENCE_START}|\b(?:if|where|when|that) )$", head):
            rest = self.after[following.end() :]
            return Edit(head + (rest[0].upper() + rest[1:] if found[0][0].isupper() else rest))
        return None

    def _cut_sentence(self) -> Edit | None:
        """A short later sentence that is there only to give this value."""
        opening = re.search(r"(?<=[a-z\ue001-\ue0ff]{1}[.?!]) [A-Z][\w ,'’]*$|(?<=[.?!]) $", self.before)
        closing = re.match(r"[\w ,'’]*(?:[.?!]+(?= [A-Z]|$)|$)", self.after)
        if not opening or not closing or len((opening[0] + closing[0]).split()) > 12:
            return None
        head, rest = self.before[: opening.start()], self.after[closing.end() :]
        lost = stems(opening[0] + closing[0]) & self.topic - self.value.leaf.topic - stems(head + rest)
        is_only_call = all(part.call == self.value.call for part in self.value.parts[0].batch)
        return Edit(head + rest) if is_only_call and stems(head) & self.topic and not lost else None

    def _cut_adjunct(self) -> Edit | None:
        """ "a hotel in □": a place or a time that the sentence can do without."""
        is_when = self.value.kind in ("date", "time")
        is_where = self.value.leaf.mentions("city|location|place|country|region|state|origin|destination")
        if not (is_when or is_where) or self.is_number:
            return None
        found = re.search(rf" (?:{'on|at|for' if is_when else 'in|near|from|to'}) (?:the )?$", self.before)
        if not found or not _may_end(head := self.before[: found.start()]) or not _CLAUSE_END.match(self.after):
            return None
        is_range = is_when and self.after.startswith(" to ")
        return None if is_range else Edit(head + self.after)

    @cached_property
    def modified(self) -> re.Match[str] | None:
        """ "a □ restaurant": the determiner, where the phrase only qualifies a noun that the tool knows."""
        found = re.search(
            rf"\b(?:{_PREPOSITION}|{_VERB}|me|need|want|like|give|is) (an?|the|my|some|any) $", self.before
        )
        noun = re.match(rf" ({_WORD})", self.after)
        known = self.topic | self.value.leaf.topic
        is_noun = noun and stems(noun[1]) & known and not noun[1].endswith(("ed", "ing"))
        return found if is_noun and not (self.is_number and self.phrase.text.isalpha()) else None

    def _cut_modifier(self) -> Edit | None:
        if (
            not (found := self.modified)
            or found[1] == "the"
            or re.match(r" (?:type|kind|style|class|size)", self.after)
        ):
            return None
        return Edit(self.before[: found.start(1)] + (_ARTICLE if found[1] in ("a", "an") else found[1]) + self.after)

    def _blur_modifier(self) -> Edit | None:
        if not (found := self.modified):
            return None
        noun = self.after.split()[0].strip(".,?!")
        # "A certain restaurant" would leave the restaurant open, and not its cuisine.
        if not stems(noun) & stems(self.value.name) or is_plural(noun):
            return None
        return Edit(self.before[: found.start(1)] + self.hedge + self.after, f"{self.hedge} {noun}")

    def _blur_labelled(self) -> Edit | None:
        if not (found := self.labelled) or (len(found["label"]) < 3 and found["label"].lower() != "id"):
            return None
        if re.search(
            r"\b(?:\w+est|best|most|top|last|past|first|second|third|other|another|same|specific)\b",
            found["label"].replace("interest", ""),
        ):
            return None
        start = found.start("article" if found["article"] else "label")
        if not found["lead"] and not self.before[:start].endswith(", "):
            return None
        stand_in, after = self._vaguely(found["label"]), self.after
        if following := re.match(rf"(?:,? and|,) (?={_ITEM})", after, re.IGNORECASE):
            after = following[0] + _with_article(after[following.end() :], found["article"])
        return Edit(self.before[:start] + stand_in + after, stand_in)

    def _blur_count(self) -> Edit | None:
        """ "for □ nights", "the next □ days" and "convert □ euros" keep what is counted."""
        if not self.is_number and not re.fullmatch(r"\d+", str(self.value.value)):
            return None
        counted = re.fullmatch(r"(?:[\d,]+|[a-z]+)( [a-z]{3,})?", self.phrase.text)
        if not counted or self.labelled or self.value.value in (1, "1"):
            return None
        rest = (counted[1] or "") + self.after
        nouns = re.match(rf" ({_WORD})(?: ({_WORD}))?", rest)
        is_counted = nouns and any(is_plural(noun) for noun in nouns.groups() if noun)
        if is_counted and re.search(r"\b(?:next|last|past|first|top|previous) $", self.before):
            return Edit(f"{self.before}few{rest}", "few")
        if not re.search(
            rf"\b(?:(?!of |between )(?:{_PREPOSITION}|{_VERB})|me|need|want|draw|reserve) $", self.before, re.IGNORECASE
        ):
            return None
        if is_counted:
            stand_in = f"{self.hedge} number of"
        elif re.match(f" {MARK}", rest) and self.value.leaf.is_named("amount|value|quantity"):
            stand_in = f"{self.hedge} amount of"
        else:
            return None
        return Edit(self.before + stand_in + rest, stand_in)

    def _blur_object(self) -> Edit | None:
        """After a preposition or a verb, any noun phrase will do."""
        lead = rf"\b(?:(?:{_PREPOSITION}|{_VERB})|between (?:the )?{MARK} and) (the )?$"
        found, noun = re.search(lead, self.before[-60:], re.IGNORECASE), noun_of(self.value)
        if not found or not noun or not self.ends_here or self.labelled:
            return None
        head = self.before.removesuffix(found[1] or "")
        # "A speed of a certain speed" and "a wall of a certain length by 12 feet" read badly.
        is_echo = head.endswith(" of ") and stems(" ".join(head.split()[-4:])) & stems(f"{noun} {self.value.name}")
        is_measure = (
            head.endswith(" of ")
            and self.value.kind == "number"
            and (noun == "value" or re.search(rf"\ban? (?:{_WORD} ){{1,3}}of $", head))
        )
        if is_echo or is_measure or (re.match(rf" by {MARK}", self.after) and self.is_number):
            return None
        stand_in = self._vaguely("amount" if noun[:4] in found[0] else noun)
        return Edit(head + stand_in + self.after, stand_in)

    def _vaguely(self, noun: str) -> str:
        if is_plural(noun):
            return f"{'some' if self.hedge == 'a particular' else self.hedge.removeprefix('a ')} {noun}"
        is_second = re.search(rf"(?:certain|particular|specific|some) {re.escape(noun)}\b", self.before)
        if is_second:
            return f"another {noun}"
        return (
            f"some {noun}"
            if noun in ("city", "date", "place") and self.hedge == "a specific"
            else f"{self.hedge} {noun}"
        )


def _tried(*rules: Callable[[], Edit | None]) -> Iterator[Edit]:
    return (edit for rule in rules if (edit := rule()))


def _may_end(head: str) -> bool:
    """Whether a clause is whole without what followed these words."""
    sentence = re.split(r"[.?!,] ", head)[-1].lower().split()
    return len(sentence) >= 3 and sentence[-1] not in FUNCTION_WORDS and not _NEEDS_ITS_OBJECT.search(sentence[-1])


def _with_article(item: str, article: str | None) -> str:
    """In "a base of 10 and height of 5", the second item leans on the article of the first."""
    if not article or re.match(rf"(?:an?|the|my|{_ARTICLE}) ", item):
        return item
    return f"{article.strip() if article.strip() in ('the', 'my') else _ARTICLE} {item}"
