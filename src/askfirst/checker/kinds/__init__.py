"""Decides what each value is: a fact that someone must supply, a choice among options, or text to compose."""

import re

from askfirst.checker.kinds.base import Matcher
from askfirst.checker.kinds.calendar import calendar_matchers
from askfirst.checker.kinds.calendar.matchers import DateMatcher, TimeMatcher
from askfirst.checker.kinds.choice import ChoiceMatcher, legend
from askfirst.checker.kinds.code import CodeMatcher
from askfirst.checker.kinds.flag import TRUTH, FlagMatcher
from askfirst.checker.kinds.identifier import EMAIL, AddressMatcher, IdentifierMatcher
from askfirst.checker.kinds.name import NameMatcher
from askfirst.checker.kinds.number import NumberMatcher
from askfirst.checker.lang.text import words
from askfirst.checker.reading.mentions.codes import System, codes_of
from askfirst.checker.reading.transcript import Transcript
from askfirst.checker.schema.leaves import Leaf

_COMPOSED = frozenset(
    """answer args arguments body caption cmd command commands comment comments content contents context cron
    description details diff equation explanation expression feedback filter formula function glob heading headline html
    input instructions letter justification keyword keywords markdown memo message messages msg note notes patch pattern
    plan prompt q queries query question rationale rrule reason reasoning regex remark remarks reply response script
    search selector sql statement steps str subject summary tags task term terms text thought thoughts title
    topic""".split()
)
_SETTINGS = (
    r"limit|offset|page|timeout|retries|retry|top ?[kn]|(?:max|num|number of|n) "
    r"(?:results|tokens|items|lines|records|rows)"
    r"|sort|order by|format|verbose|verbosity|encoding|precision|decimal|depth|cursor|headers?|method|fields|units?"
)
_CATEGORIES = (
    r"types?|kind|categor(?:y|ies)|genres?|cuisine|style|class|mode|level|status|condition|operation|operator"
    r"|action|intent"
)
_IDENTIFIERS = (
    r"ids?|uuid|guid|identifier|key|token|password|secret|sku|isbn|iban|vin|plate|ref|reference|hash|sha|pin|serial"
    r"|(?:account|order|card|ticket|invoice|tracking|flight|policy|case|phone|routing|member\w*) (?:number|no|num)"
    r"|zip|zipcode|postcode|postal|phone|email|username|ip"
)
_SYSTEMS: dict[System, str] = {
    "airport": r"iata|airports?",
    "currency": r"currenc(?:y|ies)|4217",
    "timezone": r"time ?zones?|tz|iana",
    "language": r"languages?|lang|locale|639(?:-1)?",
    "country": r"country|countries|nationality|3166(?:-1)?",
    "state": r"states?|province",
}
_ANY_SYSTEM = "|".join(_SYSTEMS.values())
_BARE_CODES: tuple[System, ...] = ("currency", "airport")
_NUMBER = re.compile(r"[-+$€£]?\d[\d,]*(?:\.\d+)?(?:e[-+]?\d+)?%?")
_ADDRESS = re.compile(r"[a-z][a-z0-9+]*://.*|[~.]{0,2}/.*|[A-Za-z]:\\.*|[\w.-]+(?:/[\w.*-]*)+|[\w-]+\.[a-z]{1,5}|\.")
_CODE = re.compile(r"(?=.*\d)(?=.*[A-Za-z.+])\S{3,}|\d+(?:-\d+){2,}|\d{3,}-\d{3,}")
_SENTENCE = re.compile(r" [a-zà-ÿ]+ \S*[a-zà-ÿ]{3}[.!?]$|[。，]|[가-힣] .*[다요][.!]?$")
_COLOUR = re.compile(r"#[\dA-Fa-f]{6}")
_LONGEST_NAME = 9


class TextMatcher(Matcher):
    kind = "text"


def matchers_for(leaf: Leaf, transcript: Transcript, may_compose: bool = True) -> list[Matcher]:
    """Usually one matcher; a timestamp has two, for its date and its time."""
    if leaf.value in (None, "", [], {}):
        return [_by_schema(leaf, transcript)]
    text = str(leaf.value).strip()
    if isinstance(leaf.value, bool) or (text.lower() in TRUTH and _is_yes_or_no(leaf)):
        return [FlagMatcher(leaf, transcript)]
    if len(text) < 60 and text not in ("on", "off") and (system := _system(leaf, text)):
        return [CodeMatcher(leaf, transcript, system)]
    is_number = _NUMBER.fullmatch(text) is not None
    if (leaf.options and not is_number) or (is_number and text in legend(leaf)):
        is_setting = leaf.is_named(_SETTINGS) or not any(map(str.isalnum, text))
        return [ChoiceMatcher(leaf, transcript, "setting" if is_setting else "choice")]
    if calendar := calendar_matchers(leaf, transcript):
        return calendar
    if is_number and not _is_identifier(leaf, text):
        is_coordinate = leaf.mentions("lat|lon|lng|latitude|longitude|coordinates?")
        is_setting = leaf.is_named(_SETTINGS) and not leaf.is_named(
            "usd|eur|amount|daily|monthly|credit|spend\\w*|price|speed|[cm]?m|ft|in"
        )
        return [
            NumberMatcher(leaf, transcript, "coordinate" if is_coordinate else "setting" if is_setting else "number")
        ]
    return [_for_text(leaf, text, transcript, may_compose)]


def _for_text(leaf: Leaf, text: str, transcript: Transcript, may_compose: bool) -> Matcher:
    if EMAIL.fullmatch(text):
        return IdentifierMatcher(leaf, transcript)
    if may_compose and _is_composed(leaf, text):
        return TextMatcher(leaf, transcript)
    if _ADDRESS.fullmatch(text) and not leaf.is_named(_IDENTIFIERS):
        return AddressMatcher(leaf, transcript)
    if _is_identifier(leaf, text) or _CODE.fullmatch(text):
        return IdentifierMatcher(leaf, transcript)
    if (leaf.is_named(_SETTINGS) and not text[:1].isdigit()) or any(part == "headers" for part in leaf.path):
        return ChoiceMatcher(leaf, transcript, "setting")
    return NameMatcher(leaf, transcript, "category" if leaf.is_named(_CATEGORIES) else "name")


def _is_yes_or_no(leaf: Leaf) -> bool:
    return sum(str(option).lower() not in TRUTH for option in leaf.options) <= 1 and not leaf.mentions(
        "country|language"
    )


def _is_identifier(leaf: Leaf, text: str) -> bool:
    has_leading_zero = re.fullmatch(r"0\d+|\+\d{7,}", text) is not None
    is_long = isinstance(leaf.value, str) and text.isdigit() and len(text) > 8
    is_code = (
        (leaf.is_named("code") or leaf.mentions("serial|barcode|digits"))
        and isinstance(leaf.value, str)
        and not text.isalpha()
    )
    is_numbered = (
        len(text) > 2 and leaf.name_words[1:][-1:] in (["number"], ["no"], ["nr"]) and isinstance(leaf.value, str)
    )
    return (
        has_leading_zero
        or is_numbered
        or is_long
        or is_code
        or (leaf.is_named(_IDENTIFIERS) and (len(text.split()) < 2 or bool(re.search(r"\d", text))))
    )


def _is_composed(leaf: Leaf, text: str) -> bool:
    noun_phrase = re.split(r" (?:of|for|to|in|on|that|which|where|used|with|from) ", leaf.summary)[0]
    heads = {*leaf.name_words[-1:], *words(noun_phrase)[-1:]}
    if "title" in heads and leaf.mentions("movie|film|book|song|album|track|job|show"):
        return False
    if leaf.is_named(_IDENTIFIERS):
        return "\n" in text
    if (heads & _COMPOSED and not leaf.is_named("name")) or _SENTENCE.search(text):
        return True
    if _COLOUR.fullmatch(text) and leaf.mentions("colou?r"):
        return True  # the model works it out from a word
    is_source_code = leaf.is_named("code|source|string") and re.search(r"[\s(=]", text) is not None
    return is_source_code or "\n" in text or (len(text.split()) > _LONGEST_NAME and not leaf.mentions("address"))


def _system(leaf: Leaf, text: str) -> System | None:
    if not (
        text.isupper() or leaf.is_named(_ANY_SYSTEM) or ((len(text) < 6 or "/" in text) and leaf.mentions(_ANY_SYSTEM))
    ):
        return None
    hinted = [
        system
        for system, pattern in _SYSTEMS.items()
        if leaf.is_named(pattern) or (leaf.mentions(pattern) and (len(text) < 6 or system == "timezone"))
    ]
    # Two capitals are a country code even where no country has them.
    if "country" in hinted and leaf.is_named(_SYSTEMS["country"]) and re.fullmatch("[A-Z]{2}", text):
        return "country"
    bare = _BARE_CODES if re.fullmatch("[A-Z]{3}", text) and not leaf.description else ()
    return next((system for system in (*hinted, *bare) if codes_of(text, system)), None)


def _by_schema(leaf: Leaf, transcript: Transcript) -> Matcher:
    """For a value that was left out: the matcher that can tell whether the user did give one."""
    types = leaf.schema.get("type", ())
    if "boolean" in types:
        return FlagMatcher(leaf, transcript)
    if leaf.options:
        return ChoiceMatcher(leaf, transcript)
    is_numbered = "string" in types and re.search(r"(?i)\w (?:number|id|reference)$", leaf.summary)
    if leaf.is_named(_IDENTIFIERS) or leaf.mentions("email") or is_numbered:
        return IdentifierMatcher(leaf, transcript)
    if "integer" in types or "number" in types:
        return NumberMatcher(leaf, transcript)
    if leaf.mentions("dates?|yyyy"):
        return DateMatcher(leaf, transcript, [])
    if leaf.mentions("time|hh"):
        return TimeMatcher(leaf, transcript, ())
    return TextMatcher(leaf, transcript) if _is_composed(leaf, "") else NameMatcher(leaf, transcript)
