"""Puts vague words in a phrase's place. Where no rule is sure of the grammar, nothing is changed."""

import re

from askfirst.checker.lang.text import stems
from askfirst.synth.naming import is_plural, noun_of
from askfirst.synth.place import MARK, NEXT_ITEM, PREPOSITION, VERB, WORD, Edit, Place, with_article

HEDGES = ("certain", "certain", "particular", "specific")
_ALREADY_DEFINITE = re.compile(
    r"\b(?:(?!interest)\w+est|most|top|last|past|first|second|third|(?:an)?other|same|specific)\b"
)
_BEFORE_A_COUNT = re.compile(rf"(?i)\b(?:(?!of |between )(?:{PREPOSITION}|{VERB})|me|need|want|draw|reserve) $")
_BEFORE_AN_OBJECT = re.compile(
    rf"(?i)\b(?<!equal )(?<!equals )(?:{PREPOSITION}|{VERB}|between (?:the )?{MARK} and) (the )?$"
)


def blur(place: Place, hedge: str) -> Edit | None:
    return next((edit for rule in (_labelled, _count, _modifier, _object) if (edit := rule(place, hedge))), None)


def _labelled(place: Place, hedge: str) -> Edit | None:
    """The words that name the parameter stay: "a base of □" becomes "a certain base"."""
    found = place.labelled
    if not found or _ALREADY_DEFINITE.search(found["label"]) or (len(found["label"]) < 3 and found["label"] != "ID"):
        return None
    head, after = place.before[: found.start("phrase")], place.after
    if not found["lead"] and not head.endswith(", "):
        return None
    if following := NEXT_ITEM.match(after):
        after = following[0] + with_article(after[following.end() :], found["article"])
    stand_in = _vaguely(found["label"], hedge, head)
    return Edit(head + stand_in + after, stand_in)


def _count(place: Place, hedge: str) -> Edit | None:
    """What is counted stays: "for □ nights", "the next □ days", "convert □ euros"."""
    counted = re.fullmatch(r"(?:[\d,]+|[a-z]+)( [a-z]{3,})?", place.phrase.text)
    is_many = (place.is_number or str(place.value.value).isdigit()) and place.value.value not in (1, "1")
    if not counted or not is_many or place.labelled:
        return None
    rest = (counted[1] or "") + place.after
    nouns = re.match(f" ({WORD})(?: ({WORD}))?", rest)
    is_counted = nouns and any(is_plural(noun) for noun in nouns.groups() if noun)
    if is_counted and re.search(r"\b(?:the|my) (?:next|last|past|first|top|previous) $", place.before):
        return Edit(f"{place.before}few{rest}", "few")
    is_amount = re.match(f" {MARK}", rest) and place.value.leaf.is_named("amount|value|quantity")
    if not (is_counted or is_amount) or not place.preceded_by(_BEFORE_A_COUNT):
        return None
    stand_in = f"a {hedge} {'number' if is_counted else 'amount'} of"
    return Edit(place.before + stand_in + rest, stand_in)


def _modifier(place: Place, hedge: str) -> Edit | None:
    """Only "the □ season": "a certain restaurant" would leave the restaurant open, and not its cuisine."""
    if not (found := place.modifier):
        return None
    noun = re.split(r"[^\w-]", place.after)[1]
    if not stems(noun) & stems(place.value.name) or is_plural(noun):
        return None
    head = place.before[: found.start(1)]
    stand_in = _vaguely(noun, hedge, head)
    return Edit(head + stand_in + place.after.removeprefix(f" {noun}"), stand_in)


def _object(place: Place, hedge: str) -> Edit | None:
    """After a preposition or a verb, any noun phrase will do."""
    found, noun = place.preceded_by(_BEFORE_AN_OBJECT), noun_of(place.value)
    if not found or not noun or not place.ends_here or place.labelled:
        return None
    head = place.before.removesuffix(found[1] or "")
    # "A speed of a certain velocity", "a certain length by 12 feet" and "a certain gene and BRCA2 genes" read badly.
    if head.endswith(" of "):
        is_echo = stems(" ".join(head.split()[-4:])) & stems(f"{noun} {place.value.name}")
        if is_echo or (place.value.kind == "number" and noun not in ("number", "integer", "numbers")):
            return None
    if re.match(f" and {MARK} {WORD}s\\b", place.after) or (place.is_number and re.match(f" by {MARK}", place.after)):
        return None
    stand_in = _vaguely("amount" if noun[:4] in found[0] else noun, hedge, head)
    return Edit(head + stand_in + place.after, stand_in)


def _vaguely(noun: str, hedge: str, before: str) -> str:
    if is_plural(noun):
        return f"{'some' if hedge == 'particular' else hedge} {noun}"
    if re.search(rf"\b(?:{'|'.join(HEDGES)}|some) {re.escape(noun)}\b", before):
        return f"another {noun}"
    return f"some {noun}" if noun in ("city", "date", "place") and hedge == "specific" else f"a {hedge} {noun}"
