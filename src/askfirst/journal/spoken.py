"""Digits as a voice agent's transcript has them: "four eight two one"."""

import re

_NAMES = "zero one two three four five six seven eight nine".split()
_NAME = re.compile(rf"\b(?:{'|'.join(_NAMES)}|oh)\b", re.IGNORECASE | re.ASCII)
SPOKEN_DIGITS = re.compile(rf"{_NAME.pattern}(?:[ ,-]{{1,2}}{_NAME.pattern}){{2,}}", re.IGNORECASE | re.ASCII)


def as_digits(text: str) -> str:
    names = _NAME.findall(text.lower())
    return "".join("0" if name == "oh" else str(_NAMES.index(name)) for name in names) or text


def respoken(text: str, digits: str) -> str:
    names = (_NAMES[int(digit)] for digit in digits)
    return _NAME.sub(lambda _: next(names), text)
