"""Finds the numbers of payment cards in text, and the codes that follow them."""

import re
from collections.abc import Iterator

from stdnum import luhn

_GAP = r"[ \u00a0\u2009\u202f\u3000.\u2010-\u2015-]{0,3}"
"""A number that is pasted from a page or a document has that one's spaces and dashes."""
_ISSUED = re.compile(r"(?:[456]\d|35|2[2-7])\d{14}|3[47]\d{13}|3[068]\d{12}")
_DIGITS = re.compile(
    rf"(?<![\w.-])[2-6]\d{{3}}(?:(?:{_GAP}\d{{4}}){{3}}|{_GAP}\d{{6}}{_GAP}\d{{4,5}}|\d{{9,15}})(?!\w)", re.ASCII
)
_CALLED = re.compile(r"(?i)\b(?:card|visa|mastercard|amex|maestro|karte|tarjeta|carte)\b[^\d\n]{0,20}$")
_CODE = re.compile(
    r"(?i)\D{1,25}(?:\d\d?/\d{2,4}[ ,;/]{1,3}(?:cid |code )?|\b(?:cid|code)\W{1,3})(\d{3,4})\b(?![.,/]\d)"
)


def in_text(text: str) -> Iterator[str]:
    """A number that is called a card counts even where it is mistyped."""
    for found in _DIGITS.finditer(text):
        if is_a_card(found[0]) or _CALLED.search(text[max(found.start() - 40, 0) : found.start()]):
            yield found[0]
            yield from code.groups() if (code := _CODE.match(text, found.end())) else ()


def is_a_card(text: str) -> bool:
    digits = re.sub(_GAP, "", text)
    return _ISSUED.fullmatch(digits) is not None and luhn.is_valid(digits)


def has_a_cards_shape(text: str) -> bool:
    return _DIGITS.fullmatch(text) is not None
