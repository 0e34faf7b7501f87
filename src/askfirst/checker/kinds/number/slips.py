"""The number that a wrong one was miscopied from."""

import re

from rapidfuzz.distance import OSA

from askfirst.checker.kinds.number import implied
from askfirst.checker.lang.text import stems, words
from askfirst.checker.parsing.transcript import Citation, Transcript
from askfirst.checker.schema.leaves import Leaf

LONG_NUMBER = 5
_KEY = re.compile(r"(?<![\w.-])\d{4,20}(?<!00)(?![\w-]|\.\d)")
_SEARCHED_RESULTS = 8


def jumbled(number: float, transcript: Transcript) -> Citation | None:
    """A slipped decimal point, a lost sign, or digits out of order."""
    digits = sorted(f"{number:f}".replace(".", "").strip("-0"))
    for source in reversed(transcript.request):
        for quantity in source.passage.quantities:
            said = quantity.readings[0]
            is_jumbled = min(said, abs(number)) > 9 and sorted(f"{said:f}".replace(".", "").strip("0")) == digits
            if said != number and not quantity.is_embedded and (is_jumbled or said == -number):
                return Citation(source, quantity)
    return None


def near_key(text: str, leaf: Leaf, transcript: Transcript) -> Citation | None:
    """A digit off a number that a result has as an id, or under this very name."""
    request = transcript.request
    if not _KEY.fullmatch(text) or implied.step(request) or any(user.passage.has("relative") for user in request):
        return None
    labels = leaf.name_stems | stems("id" if len(text) >= LONG_NUMBER else "")
    for result in reversed(transcript.results[-_SEARCHED_RESULTS:]):
        for each in (Citation(result, span) for span in result.passage.spans_of(_KEY)):
            is_near = len(each.text) == len(text) and OSA.distance(each.text, text) == 1
            if is_near and labels & stems(" ".join(words(each.before)[-2:])):
                return each
    return None
