"""Names that stand for standard codes: countries, states, currencies, languages, airports, time zones.

Each table is built on first use, from babel, pycountry, airportsdata and zoneinfo.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, get_args

from askfirst.checker.lang import GLOSSED, Language, any_of, by_spelling
from askfirst.checker.lang.lexicon import Term
from askfirst.checker.lang.text import STOP_WORDS, Cover, Span, fold, stem
from askfirst.core import caches

System = Literal["country", "state", "currency", "language", "airport", "timezone"]
Names = Iterator[tuple[str, str]]

_LOCALES = ("en", "es", "de", "fr", "pt", "it", "nl")
_LONGEST_NAME = 5
_TOKEN = re.compile(r"[^\W\d_가-힣一-鿿]+|[$€£¥₹₩]")
_NUMERAL = r"[\d십백천만억十百千万]"
_ATTRIBUTES: dict[System, str] = {"country": "territories", "currency": "currencies", "language": "languages"}
_AIRPORT_FILLER = re.compile(r"\b(?:international|regional|municipal|airport|field|county|national|air|base)\b")
_EVERYDAY_NAMES: dict[System, dict[str, str]] = {
    "country": {
        "GB": "UK, Britain, Great Britain, England, Scotland, Wales, British",
        "US": "America, American, the States, U.S., U.S.A.",
        "NL": "Holland, Dutch",
        "KR": "Korea",
        "AE": "UAE",
        "TR": "Turkey",
        "CZ": "Czech Republic",
    },
    "currency": {
        "USD": "bucks, American dollars",
        "GBP": "sterling, quid",
        "CNY": "renminbi, RMB",
        "SEK": "Swedish kronor, kronor",
    },
    "language": {"zh": "Mandarin", "fa": "Farsi"},
    "timezone": {
        "America/New_York": "EST, EDT, ET, Eastern, East Coast",
        "America/Chicago": "CST, CDT, CT, Central Time",
        "America/Denver": "MST, MDT, Mountain Time",
        "America/Los_Angeles": "PST, PDT, PT, Pacific, West Coast",
        "Europe/London": "BST, UK",
        "Europe/Berlin": "CET, CEST, Central European",
        "Asia/Kolkata": "IST, India",
        "Asia/Tokyo": "JST, Japan",
        "Asia/Seoul": "KST, Korea",
        "Asia/Shanghai": "China, Beijing",
        "Australia/Sydney": "AEST, AEDT",
        "UTC": "UTC, GMT, Zulu",
    },
}


@dataclass(frozen=True, slots=True)
class Code(Span):
    codes: frozenset[str]
    """All that the words may mean: "London" has several airports."""


def codes_of(value: str, system: System) -> frozenset[str]:
    """What an argument stands for, whether it is written as a code or as a name."""
    table = _table(system)
    if system == "language" and re.fullmatch(r"[a-z]{2}[-_][A-Za-z]{2,4}", value):
        value = value[:2]
    return table.get((value.upper(),)) or table.get(_key(value), frozenset())


def read_codes(text: str, system: System) -> list[Code]:
    table, tokens = _table(system), list(_TOKEN.finditer(text))
    keys = [stem(fold(token[0])) for token in tokens]
    found, at = [], 0
    while at < len(tokens):
        size, codes = 1, table.get((tokens[at][0],)) if tokens[at][0].isupper() else None
        for length in range(min(_LONGEST_NAME, len(tokens) - at), 0, -1):
            if named := table.get(tuple(keys[at : at + length])):
                size, codes = length, named | (codes or frozenset()) if length == 1 else named
                break
        if codes:
            found.append(Code(tokens[at].start(), tokens[at + size - 1].end(), codes))
        at += size
    return found


def read_foreign_codes(folded: str, terms: list[Term], system: System, language: Language) -> list[Code]:
    """By the language's own names, which may have endings or no spaces around them, and else by the glosses."""
    found = []
    if language in GLOSSED and system in _ATTRIBUTES:
        codes, pattern = _own_names(system, language)
        found = [Code(*name.span(), codes[name[0]]) for name in pattern.finditer(folded)]
    table, named = _table(system), Cover(found)
    for term in terms:
        is_name = term.glosses and (system == "currency" or term.glosses[0][0].isupper())
        if (
            is_name
            and (
                glossed := table.get(_key(" ".join(term.glosses if term.glosses[0][0].isupper() else term.glosses[:1])))
            )
            and not named.overlaps(Span(term.start, term.end))
        ):
            found.append(Code(term.start, term.end, glossed))
    return found


@cache
def _own_names(system: System, language: Language) -> tuple[dict[str, frozenset[str]], re.Pattern[str]]:
    from babel import Locale

    known, official = frozenset().union(*_table(system).values()), getattr(Locale(language.code), _ATTRIBUTES[system])
    names = {fold(name): code for code, name in official.items() if code in known and not language.is_spaced}
    names |= by_spelling(language.data.get(_ATTRIBUTES[system], {}))
    codes = {name: frozenset(listed.split()) for name, listed in names.items()}
    # A single syllable, such as 엔, is a currency only after an amount.
    words = any_of(name for name in codes if len(name) > 1)
    after_amount = rf"(?:(?<={_NUMERAL})|(?<={_NUMERAL} ))(?:{any_of(codes if system == 'currency' else ())})"
    return codes, re.compile(f"(?:(?<![a-z가-힣])(?:{words})|{after_amount})(?![a-z])")


def places_of(cities: list[Code], system: System) -> list[Code]:
    """Cities, as evidence for the country, state or time zone that they lie in."""
    field = {"country": "country", "state": "subd", "timezone": "tz"}[system]
    regions = [{_airports()[code][field] for code in city.codes if code in _airports()} for city in cities]
    return [
        Code(city.start, city.end, frozenset(code for region in own for code in codes_of(region, system)))
        for city, own in zip(cities, regions, strict=True)
    ]


def airport_names(codes: frozenset[str]) -> set[str]:
    """The cities of the airports, and the first words of their own names."""
    airports = [_airports()[code] for code in codes if code in _airports()]
    return {name for airport in airports for name in (airport["city"], airport["name"].partition(" ")[0])}


def _key(name: str) -> tuple[str, ...]:
    """Abbreviations keep their capitals, so that "US" and "IN" are not read in "us" and "in"."""
    if name.isupper() and name.isalpha():
        return (name,)
    return tuple(stem(token) for token in _TOKEN.findall(fold(name)))


@caches.table(get_args(System))
def _table(system: System) -> dict[tuple[str, ...], frozenset[str]]:
    table = defaultdict(set)
    everyday = ((code, name) for code, names in _EVERYDAY_NAMES.get(system, {}).items() for name in names.split(", "))
    for code, name in (*_SOURCES[system](), *everyday):
        key = _key(name)
        is_too_slight = len(key) == 1 and key[0].islower() and (len(key[0]) < 3 or key[0] in STOP_WORDS)
        if key and not is_too_slight:
            table[key].add(code)
    return {key: frozenset(codes) for key, codes in table.items()}


def _local_names(attribute: str) -> Names:
    from babel import Locale

    for language in _LOCALES:
        yield from getattr(Locale(language), attribute).items()


def _countries() -> Names:
    import pycountry

    yield from ((code, name) for code, name in _local_names("territories") if code.isalpha())
    for country in pycountry.countries:
        for field in ("alpha_2", "alpha_3", "name", "official_name", "common_name"):
            if name := dict(country).get(field):
                yield country.alpha_2, name


def _states() -> Names:
    import pycountry

    for state in pycountry.subdivisions:
        if state.country_code in ("US", "CA", "AU", "BR", "DE", "IN", "MX"):
            yield from ((state.code, name) for name in (state.name, state.code, state.code[3:]))


def _currencies() -> Names:
    from babel import Locale
    from babel.numbers import get_territory_currencies

    english = Locale("en")
    in_use = {code for territory in english.territories for code in get_territory_currencies(str(territory))}
    yield from ((code, name) for code, name in _local_names("currencies") if code in in_use)
    for code in in_use & english.currencies.keys():
        yield from ((code, name) for name in (code, english.currencies[code].split()[-1].lower()))
        if symbol := re.search(r"[$€£¥₹₩]", english.currency_symbols.get(code, "")):
            yield code, symbol[0]


def _languages() -> Names:
    for code, name in _local_names("languages"):
        if len(code.partition("_")[0]) == 2:
            yield from ((code[:2], spelling) for spelling in (name, code[:2].upper()))


@cache
def _airports() -> dict[str, Any]:
    import airportsdata

    return dict(airportsdata.load("IATA"))


def _airport_names() -> Names:
    import airportsdata

    for code, airport in _airports().items():
        name = " ".join(_AIRPORT_FILLER.sub(" ", fold(airport["name"])).split())
        last_word = [word for word in name.split()[-1:] if len(word) > 3]
        own_name = name.removeprefix(fold(airport["city"]))
        yield from ((code, spelling) for spelling in (code, airport["city"], name, own_name, *last_word))
    for code, area in airportsdata.load_iata_macs().items():
        yield from ((member, name) for member in (code, *area["airports"]) for name in (code, area["name"]))


def _timezones() -> Names:
    from zoneinfo import available_timezones

    for zone in available_timezones():
        if "/" in zone and not zone.startswith(("Etc/", "US/", "Canada/", "Brazil/", "Mexico/", "Chile/")):
            yield from ((zone, name) for name in (zone, zone.rpartition("/")[2]))


_SOURCES: dict[System, Callable[[], Names]] = {
    "country": _countries,
    "state": _states,
    "currency": _currencies,
    "language": _languages,
    "airport": _airport_names,
    "timezone": _timezones,
}
