"""Text that the model is meant to write: a message, a query, a command."""

import re

from askfirst.checker.kinds.base import Matcher
from askfirst.checker.kinds.identifier import EMAIL, IDENTIFIERS, is_expected
from askfirst.checker.lang import ENGLISH
from askfirst.checker.lang.text import words
from askfirst.checker.parsing.transcript import Transcript
from askfirst.checker.schema.leaves import Leaf

_COMPOSED = frozenset(
    """answer args arguments body caption cmd command commands comment comments content contents context cron
    description details diff equation explanation expression feedback filter formula function glob heading headline html
    input instructions letter justification keyword keywords markdown memo message messages msg note notes patch pattern
    plan prompt q queries query question rationale rrule reason reasoning regex remark remarks reply response script
    search selector sql statement steps str subject summary tags task term terms text thought thoughts title
    topic""".split()
)
_COLOUR = re.compile(r"#[\dA-Fa-f]{6}")
_LONGEST_NAME = 9


class TextMatcher(Matcher):
    kind, supplier, is_composed = "text", "agent", True


def recognise(leaf: Leaf, transcript: Transcript) -> list[Matcher]:
    is_another_kind = EMAIL.fullmatch(leaf.text) or is_expected(leaf)
    return [TextMatcher(leaf, transcript)] if not is_another_kind and _is_composed(leaf, leaf.text) else []


def _is_composed(leaf: Leaf, text: str) -> bool:
    noun_phrase = re.split(r" (?:of|for|to|in|on|that|which|where|used|with|from) ", leaf.summary)[0]
    heads = {*leaf.name_words[-1:], *words(noun_phrase)[-1:]}
    if isinstance(leaf.value, str) and [type(key) for key in leaf.path[-2:]] == [int, int]:
        return True  # a cell of a table
    if "title" in heads and leaf.mentions("movie|film|book|song|album|track|job|show"):
        return False
    if leaf.is_named(IDENTIFIERS):
        return "\n" in text
    is_an_edit = leaf.is_named("(?:old|new|replace\\w*) (?:string|text)|replacement")
    if (heads & _COMPOSED and not leaf.is_named("name")) or is_an_edit or ENGLISH.cues["sentence"].search(text[-300:]):
        return True
    if _COLOUR.fullmatch(text) and leaf.mentions("colou?r"):
        return True  # the model works it out from a word
    is_source_code = leaf.is_named("code|source|string") and re.search(r"[\s(=]", text) is not None
    return is_source_code or "\n" in text or (len(text.split()) > _LONGEST_NAME and not leaf.mentions("address"))
