"""Numbers in digits and in words: 1,200.50, 84,60, 1.5k, twenty-five, 3만 5천, 三千五百."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import product

from text_to_num import Token, find_numbers

from askfirst.checker.lang import ENGLISH, GERMAN, SPANISH, Language, any_of, by_spelling
from askfirst.checker.lang.text import Span, stem
from askfirst.checker.parsing.mentions.numerals import numerals
from askfirst.checker.parsing.mentions.units import UNITS, unit_at

_WORD_READERS = {SPANISH: ("es",), GERMAN: ("de",)}
_ANY_READER = ("en", "es", "de", "fr", "pt", "it", "nl")
_TOKEN = re.compile(r"[^\W\d_]+|[^\s-]")
_DIGITS = re.compile(
    r"(?<!\d)(?:\d{1,3}(?:[ ']\d{3}(?!\d)){1,5}(?:[.,]\d{1,9})?|\d{1,60}(?:[.,]\d{1,30}){0,6}|(?<![\w.])\.\d{1,30})"
    r"(?:e[-+]?\d{1,2}(?![a-z\d]))?(?!\d)"
)
_SCALES = {
    **dict.fromkeys(("k", "thousand", "grand", "mil"), 1e3),
    **dict.fromkeys(("m", "mn", "million", "millones", "millionen", "mio"), 1e6),
    **dict.fromkeys(("b", "bn", "billion"), 1e9),
    "dozen": 12,
    "hundred": 1e2,
    "lakh": 1e5,
    "lakhs": 1e5,
    "crore": 1e7,
    "trillion": 1e12,
}
_SCALE = re.compile(rf"\s?({'|'.join(_SCALES)})\b")
_POWER = re.compile(r" ?[x×*] ?10 ?\^ ?(-?\d\d?)(?!\d)")
_FRACTION = re.compile(r"\s+and\s+(?:a\s+)?(half|three[ -]quarters?|quarter)\b|(?: (\d))?/(\d{1,2})(?![\d/])")
_IDIOMS = {
    **dict.fromkeys(("single", "once", "solo", "alone", "myself", "just me", "only me"), 1),
    **dict.fromkeys(("couple", "pair", "twice", "double", "both", "twins"), 2),
    **dict.fromkeys(("triple", "thrice", "trio", "triplets"), 3),
    "half a dozen": 6,
    "dozen": 12,
    "half": 0.5,
    "quarter": 0.25,
    "three quarters": 0.75,
    "three-quarters": 0.75,
}
_IDIOM = re.compile(
    rf"\b(?:({'|'.join(_IDIOMS)})(?: (?:of )?an?\b| of\b)?"
    r"|an?(?= (?:minute|hour|day|week|fortnight|month|year|grand|lakh)\b)|(?=hour and a ))\b"
)
_FEET_AND_INCHES = re.compile(
    r"""(?:'| ?(?:ft|foot|feet),? ) ?(1[01]|\d)(?:"|''| ?in(?:ch(?:es)?)?\b|(?![\d.]\d?\w))"""
)
_MINUS = re.compile(r"(?:(?:[a-z,:=] |[(\[=])-|(?<!\d )\b(?:minus|negative) |영하 ?|마이너스 ?|零下|负)$")
_BELOW_ZERO = re.compile(r"(?: ?(?:°|degrees?|grados?|grad))? (?:below(?= zero|\W*$|[,.])|bajo cero|unter null)")
_CURRENCY_CODE = re.compile(r"\b(?:usd|eur|gbp|cad|aud|chf) $")
_NOUN = re.compile(r"[ -]?([一-鿿가-힣]|[^\W\d_]+)")
_NUMBER_WORD = (
    r"(?:zero|oh?\b|nought|one|tw[oe]|th(?:ir|ou|ree)|fou?r[ty]|four|fi[vfr]|six|se[vc][eo]n|eig|nin|ten|elev|hund"
    r"|[mb]illi)[^\W\d_]*"
)
_NUMBER_RUN = re.compile(rf"(?i)\b{_NUMBER_WORD}(?:[\s-]+(?:(?:and|point)\s+)?{_NUMBER_WORD})*")


@dataclass(frozen=True, slots=True)
class Quantity(Span):
    readings: tuple[float, ...]
    """Likeliest first: "1.200" is 1.2 or 1200."""
    unit: str | None = None
    noun: str = ""
    """The stem of the word that follows, as in "4 guests"."""
    is_ordinal: bool = False
    is_embedded: bool = False
    """Part of a code, such as the 204 in GL-204."""


@dataclass(frozen=True)
class _Word(Token):  # type: ignore[misc]
    match: re.Match[str]

    def text(self) -> str:
        return self.match[0].lower()


def read_number_words(text: str, language: Language) -> list[Quantity]:
    """The library calls back for each word, so in English it is shown only those around a likely number."""
    readers = _ANY_READER if language.is_unread else _WORD_READERS.get(language)
    runs = [(0, len(text))] if readers else [run.span() for run in _NUMBER_RUN.finditer(text)]
    found = {}
    for run, code in product(runs, readers or ("en",)):
        tokens = [_Word(match) for match in _TOKEN.finditer(text, *run)]
        for number in find_numbers(tokens, code, 0):
            start, end = tokens[number.start].match.start(), tokens[number.end - 1].match.end()
            found[start, end, number.value] = Quantity(start, end, (number.value,), is_ordinal=number.is_ordinal)
    return list(found.values())


def digitize(folded: str, number_words: list[Quantity]) -> str:
    """The text with small number words as digits, padded with zeros so that offsets hold."""
    if not number_words:
        return folded
    characters = list(folded)
    for word in number_words:
        if word.readings[0] < 100 and word.readings[0] == int(word.readings[0]):
            digits = f"{word.readings[0]:.0f}{'th' * word.is_ordinal}".zfill(word.end - word.start)
            if len(digits) == word.end - word.start:
                characters[word.start : word.end] = digits
    return "".join(characters)


def read_quantities(folded: str, number_words: list[Quantity], language: Language) -> list[Quantity]:
    special = [] if folded.isascii() else [Quantity(start, end, (value,)) for start, end, value in numerals(folded)]
    has_decimal_comma = language is not ENGLISH and language.is_spaced
    bare = [*special, *_digits(folded, has_decimal_comma), *number_words, *_idioms(folded, language)]
    quantities: list[Quantity] = []
    for quantity in sorted((_completed(q, folded, language) for q in bare), key=lambda q: (q.start, -q.end)):
        last = quantities[-1] if quantities else None
        if last and last.contains(quantity) and (last.start, last.end) != (quantity.start, quantity.end):
            continue
        quantities.append(quantity)
    return quantities


def _digits(folded: str, has_decimal_comma: bool) -> Iterator[Quantity]:
    for found in _DIGITS.finditer(folded):
        start, end = found.span()
        around = folded[max(start - 2, 0) : start] + "0" + folded[end : end + 2]
        is_embedded = re.search(r"[a-wyz_][-_]?0|0[-_][a-z]?\d|0[a-wyz]\d|\d-0", around) is not None
        is_tuple = "," in found[0] and folded[start - 1 : start] in ("(", "[") and folded[end : end + 1] in (")", "]")
        if not is_tuple and (readings := _readings(found[0], has_decimal_comma)):
            yield Quantity(start, end, readings, is_embedded=is_embedded)
        else:
            for part in re.finditer(r"\d+(?:\.\d+)?(?=,|$)|\d+", found[0]):
                yield Quantity(start + part.start(), start + part.end(), (float(part[0]),), is_embedded=is_embedded)


def _readings(digits: str, has_decimal_comma: bool) -> tuple[float, ...]:
    """Tries each convention for the decimal mark. A list such as 1,2,3 fits none."""
    if digits.isdecimal():
        return (float(digits),)
    marks = (",", ".") if has_decimal_comma else (".", ",")
    readings = []
    for mark in marks:
        group = "[, ']" if mark == "." else "[. ']"
        whole = rf"(?:\d*|[1-9]\d{{0,2}}(?:{group}\d{{2,3}})*{group}\d{{3}})"
        if re.fullmatch(rf"{whole}(?:[{mark}]\d+)?(?:e[-+]?\d+)?", digits):
            readings.append(float(re.sub(group, "", digits).replace(",", ".")))
    # Nobody ends three decimals with a zero.
    if re.fullmatch(r"[1-9]\d{0,2}\.\d\d0" if has_decimal_comma else r"[1-9]\d{0,2},\d{3}", digits):
        return (readings[0],)
    return tuple(dict.fromkeys(readings))


def _idioms(folded: str, language: Language) -> Iterator[Quantity]:
    if "numbers" not in language.data:
        yield from (Quantity(*found.span(), (_IDIOMS.get(found[1], 1),)) for found in _IDIOM.finditer(folded))
        return
    meanings, pattern = _own_idioms(language)
    for found in pattern.finditer(folded):
        value, _, unit = meanings[found[0]].partition(" ")
        yield Quantity(*found.span(), (float(value),), unit or None)


@cache
def _own_idioms(language: Language) -> tuple[dict[str, str], re.Pattern[str]]:
    meanings = by_spelling(language.data["numbers"])
    return meanings, re.compile(rf"(?<![a-z가-힣])(?:{any_of(meanings)})(?![a-z])")


def _completed(quantity: Quantity, folded: str, language: Language) -> Quantity:
    """Takes in what follows the number: a fraction, a scale, a unit and a noun."""
    start, end, readings = quantity.start, quantity.end, quantity.readings
    end += 2 * folded.startswith(",-", end)  # no cents, as in "15,- €"
    if power := _POWER.match(folded, end):
        readings, end = (readings[0] * 10.0 ** int(power[1]),), power.end()
    if (fraction := _FRACTION.match(folded, end)) and fraction[1]:
        readings, end = (readings[0] + _IDIOMS.get(fraction[1], 0.75),), fraction.end()
    elif fraction and (divisor := int(fraction[3])):
        readings = (*readings, readings[0] + int(fraction[2]) / divisor if fraction[2] else readings[0] / divisor)
    sign = UNITS.get(folded[max(start - 2, 0) : start].strip()[-1:])
    is_signed = sign == "money"
    is_money = is_signed or _CURRENCY_CODE.search(folded, max(start - 5, 0), start) is not None
    if scale := _SCALE.match(folded, end):
        scaled = tuple(reading * _SCALES[scale[1]] for reading in readings)
        if len(scale[1]) > 1 or is_money:
            readings, end = scaled, scale.end()
        elif scale[1] == "k":
            readings, end = (*scaled, *readings), scale.end()
        else:
            readings = (*readings, *scaled)
        if scale[1] in ("grand", "million") and (half := language.cues["and_a_half"].match(folded, end)):
            readings, end = (readings[0] + _SCALES[scale[1]] / 2,), half.end()
    unit, unit_end = (
        ("money", end) if is_money else (quantity.unit, end) if quantity.unit else unit_at(folded, end, language)
    )
    if unit and (half := language.cues["and_a_half"].match(folded, unit_end)):
        readings, unit_end = (readings[0] + 0.5,), half.end()
    elif unit and (quarter := language.cues["and_a_quarter"].match(folded, unit_end)):
        readings, unit_end = (readings[0] + 0.25,), quarter.end()
    elif inches := _FEET_AND_INCHES.match(folded, end):
        readings, unit, unit_end = (readings[0] * 12 + int(inches[1]),), "inch", inches.end()
    noun = _NOUN.match(folded, end)
    if _MINUS.search(folded, max(start - 16, 0), start) or _BELOW_ZERO.match(folded, unit_end):
        readings = tuple(-reading for reading in readings)
    is_noun = noun and noun[1] not in language.function_words and not re.match("[으로이요]", noun[1])
    start -= is_signed and folded[start - 1] != " "
    return Quantity(
        start,
        unit_end,
        readings,
        unit,
        stem(noun[1]) if noun and is_noun else "",
        quantity.is_ordinal,
        quantity.is_embedded,
    )
