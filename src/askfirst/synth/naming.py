"""What people call a parameter: in a question ("base of the triangle"), and when they are vague ("a certain city")."""

import re

from askfirst.checker.lang.text import STOP_WORDS, stem, stems, words
from askfirst.synth.evidence import Value

ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth")
_REWORDINGS = (
    (r"^(?:your|the|a|an) (?=\w\w)", ""),
    (r"^(?:num|no|n|nb)(?: of)? ", "number of "),
    (r"^from ", "starting "),
    (r"^to ", "target "),
    (r"^([a-z]\d?)$", r"value of \1"),
    (r"\bmax\b", "maximum"),
    (r"\bmin\b", "minimum"),
)
_NOT_OF_THE_THING = frozenset(
    """name names from to source target base origin destination start end preferred desired specific given first
    second third input current new full""".split()
)
_AFTER_THE_HEAD = re.compile(r" (?:of|in|for|to|per|where|which|that|on|at|from|with|and|or|you|\w+(?:ed|ing))\b.*")
_HEADS = "city|location|date|time|type|number|amount|price|rate|code|id|size|level|year|country|address|title|symbol"


def label_of(value: Value) -> str:
    label = value.label
    # A description may open with a verb, or break off: "controls the randomness", "city to search in".
    if re.search(r"^\w+s (?:the|a|an) |\b(?:like|such|is|are|be|you|the|of|or|and)$|\be g\b", label):
        label = " ".join(words(value.name))
    if numbered := re.fullmatch(r"([a-z ]{3,}?) ?([1-9])", label):
        label = f"{ORDINALS[int(numbered[2]) - 1]} {numbered[1]}"
    for pattern, replacement in _REWORDINGS:
        label = re.sub(pattern, replacement, label)
    if value.kind == "number" and is_plural(label) and " " not in label and not isinstance(value.value, list):
        return f"number of {label}"
    return label


def noun_of(value: Value) -> str | None:
    """The kind of thing that the value is, where the schema makes that plain."""
    if value.kind in ("date", "time") and len(value.parts) == 1:
        return "year" if re.fullmatch(r"\d{4}", str(value.value)) else value.kind
    label = re.sub(r"(?i)^(?:\w+ )?(?:name|title)s? of (?:the |an? )?", "", value.label)
    for text in (re.sub(r"\d", "", " ".join(words(value.name))), label.lower()):
        kept = [word for word in _AFTER_THE_HEAD.sub("", text).split() if word not in _NOT_OF_THE_THING]
        # A word that the description does not repeat may be an abbreviation, or no noun.
        are_words = all(
            len(word) > 2 and word not in STOP_WORDS and stem(word) in stems(f"{value.leaf.description} {_HEADS}")
            for word in kept
        )
        is_noun = kept and not re.search(r"(?:ed|ly|ous|ive|ful)$", kept[-1].replace("speed", ""))
        if is_noun and len(kept) <= 2 and are_words and is_plural(kept[-1]) == isinstance(value.value, list):
            return " ".join(kept)
    if isinstance(value.value, list):
        return "numbers" if value.kind == "number" else None
    return "value" if value.kind == "number" else None


def is_plural(noun: str) -> bool:
    return noun in ("people", "feet", "children", "dice") or bool(re.search(r"(?<![sui])(?<!specie)(?<!serie)s$", noun))
