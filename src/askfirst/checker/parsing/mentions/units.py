"""Units as people spell them. pint converts, and is loaded only when two units differ."""

import re
from functools import cache, lru_cache
from typing import Any

from askfirst.checker.lang import ENGLISH, Language, any_of
from askfirst.checker.lang.text import fold
from askfirst.core import caches

# By dimension, then by pint's name. A bare "in", "a" or "s" is too common in prose to count.
_SPELLINGS = {
    "time": {
        "millisecond": "ms msec millis",
        "second": "sec secs",
        "minute": "min mins",
        "hour": "h hr hrs",
        "day": "night nights",
        "week": "wk wks",
        "fortnight": "",
        "month": "",
        "year": "yr yrs",
    },
    "mass": {
        "microgram": "mcg μg",
        "milligram": "mg",
        "gram": "g",
        "kilogram": "kg kgs kilo kilos",
        "tonne": "t",
        "pound": "lb lbs",
        "ounce": "oz",
        "stone": "",
        "catty": "jin",
    },
    "length": {
        "millimeter": "mm millimetre millimetres",
        "centimeter": "cm centimetre centimetres",
        "meter": "m metre metres",
        "kilometer": "km kilometre kilometres",
        "inch": "inches",
        "foot": "ft feet",
        "yard": "yd",
        "mile": "mi",
    },
    "volume": {
        "microliter": "μl ul microlitre microlitres",
        "milliliter": "ml millilitre millilitres",
        "liter": "l litre litres",
        "gallon": "gal",
        "pint": "",
        "quart": "",
        "cup": "",
        "tablespoon": "tbsp",
        "teaspoon": "tsp",
        "hectoliter": "hl hectolitre hectolitres",
    },
    "area": {"hectare": "ha", "acre": "", "mu": ""},
    "speed": {"kph": "km/h kmh", "mph": "", "mps": "m/s", "knot": ""},
    "temperature": {"celsius": "°c centigrade", "fahrenheit": "°f", "kelvin": ""},
    "data": {
        "byte": "",
        "kilobyte": "kb",
        "megabyte": "mb",
        "gigabyte": "gb gig gigs",
        "terabyte": "tb",
        "kibibyte": "kib",
        "mebibyte": "mib",
        "gibibyte": "gib",
        "tebibyte": "tib",
    },
    "power": {"watt": "w", "kilowatt": "kw", "megawatt": "mw"},
    "energy": {"watt_hour": "wh", "kilowatt_hour": "kwh", "megawatt_hour": "mwh"},
    "frequency": {"hertz": "hz", "kilohertz": "khz", "megahertz": "mhz", "gigahertz": "ghz"},
    "pressure": {"psi": "", "bar": "", "kilopascal": "kpa", "megapascal": "mpa", "millibar": "mbar hpa"},
    "money": {
        "money": "$ € £ ₹ dollar dollars buck bucks euro euros usd eur gbp cad aud chf quid rupees pesos",
        "cent": "¢ pence pennies",
        "micro": "",
    },
    "share": {"percent": "% pct percentage"},
}
DIMENSION = {unit: dimension for dimension, units in _SPELLINGS.items() for unit in units}
UNITS = {
    spelling: unit
    for units in _SPELLINGS.values()
    for unit, others in units.items()
    for spelling in (unit, f"{unit}s", *others.split())
}
SIZES = {"XS": "extra small", "S": "small", "M": "medium", "L": "large", "XL": "extra large"}
_IN_MONEY = {"money": 1, "cent": 100, "micro": 1_000_000}
_SUFFIXES = {"c": "celsius", "f": "fahrenheit", "s": "second", "fen": "cent"}
"""What is a unit only at the end of a parameter's name."""
_COMPOUNDS = {"kilometer hour": "kph", "mile hour": "mph", "meter second": "mps"}
_UNIT = re.compile(
    r"\s?-?(?:more |extra |additional )?(?:(?:°\s?|degrees?\s?|deg\s?|(?<=\d))(c|f|celsius|fahrenheit)(?![a-z\d])"
    r"|(km/h|m/s|[%$€£₹¢]|[a-zμ]+))"
)
_RATE = re.compile(r"(?: per | an? |/)([a-z]+)")
_NAMED = re.compile(r"(?:\bin|\bnumber of|\bor|\(|^)\s?(?:whole |(?:us|euro|usd|eur) (?=[a-z]))?(?=(.{1,40}))")
_NAMED_ABROAD = re.compile(r"\b[ie]n |\((?=[^)]{1,8}\))|(?:单位|단위)[:为是]?|(?<!\w)(?=\w{1,4} ?단위)")
_MINOR_UNIT = re.compile(r"\b(?:smallest|minor|lowest)\b.{0,20}\b(?:units?|denomination)\b")


def unit_at(folded: str, offset: int, language: Language = ENGLISH) -> tuple[str | None, int]:
    """The unit that starts at `offset`, if any, and where it ends."""
    if "units" in language.data:
        spellings, pattern = _own_units(language)
        if own := pattern.match(folded, offset):
            return spellings[own[1]], own.end()
    found = _UNIT.match(folded, offset)
    if found and found[1]:
        return ("celsius" if found[1][0] == "c" else "fahrenheit"), found.end()
    if not found or found[2] not in UNITS:
        return None, offset
    unit, rate = UNITS[found[2]], _RATE.match(folded, found.end())
    if rate and (compound := _COMPOUNDS.get(f"{unit} {UNITS.get(rate[1])}")):
        return compound, rate.end()
    return unit, found.end()


@cache
def _own_units(language: Language) -> tuple[dict[str, str], re.Pattern[str]]:
    spellings = {each: unit for unit, listed in language.data["units"].items() for each in fold(listed).split()}
    return spellings, re.compile(rf" ?({any_of(spellings)})(?![a-z\u0430-\u044f])")


def units_named(name_words: list[str], folded_description: str, language: Language = ENGLISH) -> list[str]:
    """The units that a parameter says it is in, as in `weight_kg` or "Amount in cents"."""
    if _MINOR_UNIT.search(folded_description) or name_words[-1:] == ["minor"]:
        return ["cent"]
    described = [unit_at(found[1], 0)[0] for found in _NAMED.finditer(folded_description)]
    if "units" in language.data:
        starts = (found.end() for found in _NAMED_ABROAD.finditer(folded_description))
        described += [unit_at(folded_description, start, language)[0] for start in starts]
    return list(dict.fromkeys(unit for unit in (unit_in_name(name_words), *described) if unit))


def unit_in_name(name_words: list[str]) -> str | None:
    last = "".join(name_words[-1:])
    is_a_place_in = name_words[-2:-1] == ["of"] and not last.endswith("s")  # as in day_of_month
    if last == "min" or is_a_place_in or len("".join(name_words)) < 2:
        return None
    return _SUFFIXES.get(last) or UNITS.get(last)


def convert(amount: float, unit: str, target: str) -> list[float]:
    """The amount in `target`: nothing across dimensions, and two readings where custom allows both."""
    if unit == "pound" and DIMENSION[target] == "money":
        unit = "money"
    if DIMENSION[unit] != DIMENSION[target]:
        return []
    if unit == target:
        return [amount]
    if DIMENSION[unit] == "money":
        return [amount * _IN_MONEY[target] / _IN_MONEY[unit]]
    return [amount * scale + offset for scale, offset in _conversions(unit, target)]


@lru_cache(maxsize=1024)
def _conversions(unit: str, target: str) -> list[tuple[float, float]]:
    pairs = [(unit, target)]
    if DIMENSION[unit] == "data":
        pairs.append((_binary(unit), _binary(target)))
    ends = [[float(_registry().Quantity(n, old).to(new).magnitude) for n in (0, 1)] for old, new in pairs]
    conversions = [(one - zero, zero) for zero, one in ends]
    if unit in ("month", "year"):
        conversions.append((int(conversions[0][0]), 0))  # a month of 30 days, a year of 365
    return conversions


def _binary(unit: str) -> str:
    return re.sub(r"^(..)(?:lo|ga|ra)byte", r"\1bibyte", unit)


@caches.table()
def _registry() -> Any:
    import pint

    registry: Any = pint.UnitRegistry()
    registry.define("catty = 500 * gram")
    registry.define("mu = hectare / 15")
    return registry
