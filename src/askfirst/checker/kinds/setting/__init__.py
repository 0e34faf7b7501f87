"""How a tool is to work, and not what on: a limit, a page, a sort order, a size. The agent chooses these."""

from askfirst.checker.kinds.base import Matcher
from askfirst.checker.kinds.choice import ChoiceMatcher
from askfirst.checker.kinds.number import NUMBER, NumberMatcher
from askfirst.checker.parsing.transcript import Transcript
from askfirst.checker.schema.leaves import Leaf

_SETTINGS = (
    r"limit|offset|skip|pages?|timeout|retries|retry|top ?[kn]|^[nk]$|cursor|(?:next|continuation|sync) token|sort"
    r"|(?:max|num|number of|n|min|per) (?:\w+ )?(?:results|tokens|items|lines|records|rows|length|chars|entries|bytes)"
    r"|order by|format|verbose|verbosity|encoding|precision|decimal|depth|headers?|^(?:http )?method|fields|units?"
    r"|(?:batch|chunk|font) size|index|lines?(?: number)?$"
    r"|(?:view|cell) range|^range$|cell$|(?:ex|in)clude patterns?|^(?:head|tail)$"
)
_FACTS = r"usd|eur|amount|daily|monthly|credit|spend\w*|price|speed|[cm]?m|ft|in|id|address|budget|card|cost"


class NumericSetting(NumberMatcher):
    kind, family, supplier = "setting", "setting", "agent"
    is_amount = is_figure = False


class WordedSetting(ChoiceMatcher):
    kind, family, supplier = "setting", "setting", "agent"
    is_option = False


def recognise(leaf: Leaf, transcript: Transcript) -> list[Matcher]:
    is_a_symbol = bool(leaf.options) and not any(map(str.isalnum, leaf.text))
    is_named = (leaf.is_named(_SETTINGS) and not leaf.is_named(_FACTS)) or (
        "headers" in leaf.path and not leaf.is_secret
    )
    if not leaf.text or not (is_named or is_a_symbol) or len(leaf.text) > 200:
        return []
    return [(NumericSetting if NUMBER.fullmatch(leaf.text) else WordedSetting)(leaf, transcript)]
