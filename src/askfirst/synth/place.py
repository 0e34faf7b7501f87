"""A phrase in its English sentence, as the rules that cut or blur it see it.

Each stated value stands as one private character (□ in these comments), so a rule can neither split nor skip one.
"""

import re
from dataclasses import dataclass
from functools import cached_property

from askfirst.checker.lang.text import stems
from askfirst.synth.naming import is_plural, noun_of
from askfirst.synth.phrases import FUNCTION_WORDS, Phrase

_FIRST_MARK = 0xE001
MOST_MARKS = 0xFF
MARK = "[\ue001-\ue0ff]"
ARTICLE = "\ue000"
"""Becomes "a" or "an" once the next word is known."""

WORD = rf"(?!(?:{'|'.join(sorted(FUNCTION_WORDS))})\b)[a-z][\w-]*"
PREPOSITION = "in|on|at|for|to|with|from|by|of|near|about|around|within|over|between|into|using|given|after|before"
VERB = (
    "find|get|play|hear|watch|see|visit|convert|have|has|weigh|weighs|cost|costs|buy|sell|book|send|transfer|order"
    "|invest|compare|serves|use|reach|include|includes|contains|make|cook|leave|rent|bought|sold|spent|paid"
    "|discovered|invested|borrowed|created|invented|costing|weighing|containing|starring|leaving|visiting|seeing"
)
END = rf"(?:[.?!]+(?:\s|\"?$)|\"?$|[,;](?!\s*{MARK})(?= ))"
_DETERMINER = rf"(?:an?|the|my|{ARTICLE}) "
ITEM = rf"(?i:(?:{_DETERMINER})?(?:{WORD} ){{0,2}}{WORD}(?: of | ?= ?| ){MARK})"
"""One of a list such as "a base of □ and height □"."""
NEXT_ITEM = re.compile(rf"(?:,? and|,) (?={ITEM})")

_BOUNDARY = re.compile(
    rf"{END}| (?:(?!of\b)(?:{PREPOSITION})|and|or|that|which|if|when|where|while|is|are|was|were|please|starting"
    r"|until|during|as|so|but|this|next|today|tomorrow|since|then|versus|against|under)\b"
)
_LABELLED = re.compile(
    rf"(?:^|(?<=[.,:?!] )|(?P<lead>\b(?:{PREPOSITION}|{VERB}|and|having) ))(?P<phrase>(?P<article>{_DETERMINER})?"
    rf"(?P<label>(?:{WORD} ){{0,2}}{WORD}))(?P<joint> of | ?[=:] ?|,? (?:named|called|titled) | )$",
    re.IGNORECASE,
)
_BEFORE_A_MODIFIER = re.compile(rf"\b(?:{PREPOSITION}|{VERB}|me|need|want|like|give|is) (an?|the|my|some|any) $")
_LOOK_BACK = 100


@dataclass(frozen=True)
class Edit:
    text: str
    """The whole marked request, afterwards."""
    stand_in: str = ""


def mark(index: int) -> str:
    return chr(_FIRST_MARK + index)


def marked(request: str, phrases: list[Phrase]) -> str:
    for index, phrase in reversed(list(enumerate(phrases))):
        request = request[: phrase.span.start] + mark(index) + request[phrase.span.end :]
    return request


def unmarked(text: str, phrases: list[Phrase]) -> str:
    text = re.sub(MARK, lambda found: phrases[ord(found[0]) - _FIRST_MARK].text, text)
    text = re.sub(rf"(?i){ARTICLE}(?= \W?(?!uni|us[ae]|eu|one)(?:[aeiou]|hour))", "an", text)
    return text.replace(ARTICLE, "a").strip()


def with_article(item: str, article: str | None) -> str:
    """In "a base of 10 and height of 5", the second item leans on the article of the first."""
    if not article or re.match(_DETERMINER, item):
        return item
    return article + item if article in ("the ", "my ") else f"{ARTICLE} {item}"


class Place:
    def __init__(self, text: str, index: int, phrase: Phrase) -> None:
        self.before, _, self.after = text.partition(mark(index))
        self.phrase, self.value = phrase, phrase.values[0]
        self.is_list = isinstance(self.value.value, list)
        self.is_number = self.value.kind == "number" and not self.is_list
        self.ends_here = _BOUNDARY.match(self.after) is not None
        """Whether the noun phrase ends with the value."""
        tool = self.value.parts[0].tool
        self.topic = stems(f"{tool.name} {tool.description}")

    def preceded_by(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        return pattern.search(self.before, max(len(self.before) - _LOOK_BACK, 0))

    @cached_property
    def labelled(self) -> re.Match[str] | None:
        """The words before it, where they name the parameter: "with a base of □", "the film called □"."""
        found = self.preceded_by(_LABELLED)
        if not found or not self.ends_here or (not found["article"] and found["lead"] in (None, "of ")):
            return None
        head = found["label"].split()[-1].lower()
        own = stems(f"{self.value.name} {noun_of(self.value) or ''}")
        is_named = stems(head) & own or head == self.value.name.lower() or found["joint"].endswith("ed ")
        # In "the cities □ and □" or "a radius of □ and □", the words belong to the next value too.
        is_shared = re.match(rf",? (?:and|or|to|by) (?:the )?{MARK}", self.after) or (
            not self.is_list and any(map(is_plural, found["label"].split()))
        )
        is_verb = head.endswith(("ed", "ing")) and found["joint"] == " "
        return found if is_named and not is_shared and not is_verb else None

    @cached_property
    def modifier(self) -> re.Match[str] | None:
        """The determiner before it, where it only qualifies a noun that the tool knows: "a □ restaurant"."""
        noun = re.match(rf" ({WORD})", self.after)
        is_noun = noun and stems(noun[1]) & (self.topic | self.value.leaf.topic) and not noun[1].endswith(("ed", "ing"))
        is_count = self.is_number and self.phrase.text.isalpha()
        return self.preceded_by(_BEFORE_A_MODIFIER) if is_noun and not is_count else None
