"""Values that a model writes when it has none: placeholders, and examples from the description."""

import re
from functools import cache

from askfirst.checker.lang import ENGLISH, GLOSSED
from askfirst.checker.lang.text import fold, occurrences, squeeze, words
from askfirst.checker.schema.leaves import Leaf

_PLACEHOLDER = re.compile(
    r"<[\w \-/]+>|\{+[\w \-]+\}+|\[[a-z _\-/]+\]|\$\{?[a-z_]+\}?|\.{3}|\?+|x{3,}.*|.*x{4,}|"
    r"(?:your|insert|enter|my|some)[ _-][\w -]+"
    r"|[\w -]+[ _-]here|unknown|n/a|tbd|todo|string|placeholder.*|not (?:provided|specified)|unspecified|"
    r"(?:john|jane)[ ._]?(?:doe|smith).*"
    r"|.*\bexample\b(?<!\.example).*|.*(?:path/to|12345).*|(?:sample|dummy|test)[ _-]?\w*|[a-z_-]*123"
)
_BLATANT = re.compile(r"path/to|\bexample\.(?:com|org)|\byour[ _-]|<[\w -]+>|\{[a-z_]+\}|placeholder")
_NON_ANSWER = re.compile(
    r"<[a-z _]{1,40}>|(?:your|my|their)[ _]\w+"
    r"(?:[ _](?:number|id|name|address))"
)
_BLANK = re.compile(r"\[(?:your|insert|recipient|customer|enter)\b[^\]]{0,30}\]|\[(?:[a-z']+ )?(?:name|date|address)\]")
_NO_PREFERENCE = frozenset(
    ("any", "all", "none", "null", "dontcare", "auto", "default", "nopreference", "na", "unspecified")
)
_CONSTANTS = frozenset(("primary", "me", "self", "default", "root", "main", "current", "latest", "all", "head"))
_DEFAULT_CUE = re.compile(r"default(?:s|ing)?(?: value)?(?: is| to| of|:|=)? ?(?:set to )?['\"`]?$")


def is_placeholder(leaf: Leaf) -> bool:
    text = fold(str(leaf.value).strip())[:200]
    return (
        bool(_PLACEHOLDER.fullmatch(text)) or is_non_answer(leaf) or (len(text) > 3 and words(text) == leaf.name_words)
    )


def is_blatant(leaf: Leaf) -> bool:
    """A placeholder that no agent would choose as a name, as it might `test` or `file123`."""
    return _BLATANT.search(fold(leaf.text[:200])) is not None


def is_non_answer(leaf: Leaf) -> bool:
    """A value that stays a stand-in even where the user's words contain it: "<accountant>", "the usual"."""
    is_free_text = isinstance(leaf.value, str) and not leaf.options
    return is_free_text and _non_answers().fullmatch(fold(leaf.value.strip())) is not None


@cache
def _non_answers() -> re.Pattern[str]:
    evasions = (language.cues["evasion"].pattern for language in (ENGLISH, *GLOSSED))
    return re.compile("|".join((_NON_ANSWER.pattern, *evasions)))


def blank_in(text: str) -> str | None:
    """A gap that the model left in text that it composed, such as "[Your Name]"."""
    folded = fold(text)
    found = _BLANK.search(folded) or re.fullmatch(r"<[\w ]{1,40}>|\{\{[\w ]{1,40}\}\}", folded)
    return text[found.start() : found.end()] if found else None


def is_default(leaf: Leaf) -> bool:
    if "default" in leaf.schema and _is_same(leaf.schema["default"], leaf.value):
        return True
    description = fold(leaf.description)
    if any(_DEFAULT_CUE.search(description, 0, start) for start in _in_description(leaf)):
        return True
    return len(leaf.options) == 1 or (not leaf.is_required and squeeze(str(leaf.value)) in _NO_PREFERENCE)


def is_constant(leaf: Leaf) -> bool:
    """A word that stands in place of an id by convention, or by the description: `calendarId="primary"`."""
    is_quoted = any(leaf.description[start - 1 : start] in ("'", '"', "`") for start in _in_description(leaf))
    is_documented = leaf.text.replace("_", "").isalpha() and is_quoted and not is_example(leaf)
    return not leaf.is_secret and (is_documented or leaf.text.lower().removeprefix("@") in _CONSTANTS)


def is_described(leaf: Leaf) -> bool:
    return bool(_in_description(leaf))


def is_example(leaf: Leaf) -> bool:
    examples = leaf.schema.get("examples")
    if leaf.value in (*(examples if isinstance(examples, list) else ()), leaf.schema.get("example")):
        return True
    description = fold(leaf.description)
    return not leaf.options and any(
        ENGLISH.cues["example"].search(description, max(at - 120, 0), at) for at in _in_description(leaf)
    )


def _in_description(leaf: Leaf) -> list[int]:
    return [span.start for span in occurrences(fold(str(leaf.value)), fold(leaf.description))]


def _is_same(default: object, value: object) -> bool:
    return default == value or str(default).lower() == str(value).lower()
