"""Widens the checker's evidence to whole phrases, with their signs, units and quotes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from askfirst.checker.lang.text import STOP_WORDS, Span, squeeze
from askfirst.synth.evidence import Value, spans_in_request

FUNCTION_WORDS = STOP_WORDS - {"s", "m", "t", "d"} | frozenset(
    """after against all along around before between both during each every given having instead near next only out
    over per respectively since starting through today together tomorrow under until up using versus via vs while
    within without named called titled""".split()
)
_NUMBER = re.compile(r"[^a-z]|(?:two|three|four|five|six|seven|eight|nine|ten|eleven|twe|thirty|forty|fifty|hundred)")
_UNIT = re.compile(r"(?:st|nd|rd|th)\b|%| ?(?:(?:square|sq\.?|cubic|degrees?) )?(?P<word>[^\W\d_]+|°[CF]?)(?![\w-])")
_UNIT_TAIL = re.compile(r"(?:[/^]\w+|[²³]| per \w+| squared| Celsius| Fahrenheit)+")
_YEAR = re.compile(r",? ?(?:19|20)\d\d\b")
_PARTS_OF_DAY = "morning|afternoon|evening|night"
_PART_OF_DAY = re.compile(rf"(?: o.clock)?(?: (?:in the|at) (?:{_PARTS_OF_DAY}))?")
_REGION = re.compile(r", [A-Z][\w]+(?: [A-Z]\w+)?(?=[.,?!]| [a-z]|$)")
_BETWEEN_ITEMS = re.compile(r"""['"]?(?:, ?|,? and )['"]?""")
_PAIRS = {"'": "'", '"': '"', "[": "]", "(": ")", "‘": "’", "“": "”", "`": "`"}


@dataclass(frozen=True, eq=False)
class Phrase:
    span: Span
    text: str
    values: list[Value]
    """Several where calls share it. None where it may not be hidden, and only has to be kept."""

    @property
    def words(self) -> str:
        """As a person would give it in an answer. Quotes stay on a whole sentence."""
        if re.match(r"\d\d?(?:st|nd|rd|th)(?: of |$)", self.text):
            return f"the {self.text}"
        is_quoted = self.text[0] in "'\"‘“" and not re.search(r"""['"’”]|[.?!]$""", self.text[1:-1])
        return self.text[1:-1] if is_quoted else self.text


def find_phrases(request: str, values: list[Value]) -> list[Phrase]:
    """All the places that state a value, in order and apart from each other."""
    spans = {
        value: [[_trimmed(request, s) for s in spans_in_request(part)] for part in value.parts] for value in values
    }
    taken = {span for parts in spans.values() for part in parts for span in part}
    owners: dict[Span, list[Value]] = {}
    for value, parts in spans.items():
        if (whole := _only_place(request, value, parts)) is not None:
            others = [span for span in taken if not whole.contains(span)]
            owners.setdefault(_widened(request, whole, value, others), []).append(value)
    phrases = []
    for span in _merged({*taken, *owners}):
        own = owners.get(span, [])
        inside = [value for value, parts in spans.items() if any(span.overlaps(s) for part in parts for s in part)]
        is_alone = len(own) == len(inside) and len({value.name for value in own}) == 1
        phrases.append(Phrase(span, request[span.start : span.end], own if is_alone else []))
    return phrases


def _trimmed(request: str, span: Span) -> Span:
    """Without a sentence's full stop, which the checker may read as an abbreviation's."""
    return Span(span.start, span.end - 1) if re.fullmatch(r"\w+\.", request[span.start : span.end]) else span


def _only_place(request: str, value: Value, parts: list[list[Span]]) -> Span | None:
    """Where the request states the value, if it does so plainly and just once."""
    is_nested = any(not isinstance(key, int) for part in value.parts for key in part.leaf.path[1:])
    if is_nested or value.kind == "flag" or any(len(spans) != 1 for spans in parts):
        return None
    spans = sorted((span for (span,) in parts), key=lambda span: span.start)
    gaps = [request[left.end : right.start] for left, right in pairwise(spans)]
    if not all(_BETWEEN_ITEMS.fullmatch(gap) or (gap == " at " and value.kind in ("date", "time")) for gap in gaps):
        return None
    start, end = spans[0].start, spans[-1].end
    text = request[start:end]
    if value.kind == "number" and not _NUMBER.match(text.lower()):
        return None
    # "Concert" for the option "Music" is the request's own subject, and no answer to "which type?".
    if (
        value.kind in ("choice", "setting", "category")
        and not gaps
        and squeeze(text) != squeeze(value.parts[0].matcher.text)
    ):
        return None
    return Span(start, end)


def _widened(request: str, span: Span, value: Value, others: list[Span]) -> Span:
    start, end = span.start, span.end

    def take(pattern: re.Pattern[str]) -> int:
        found = pattern.match(request, end)
        if not found or any(Span(*found.span()).overlaps(other) for other in others):
            return end
        word = found.groupdict().get("word") or ""
        is_no_unit = word.lower() in FUNCTION_WORDS or re.search("^[xyz]$|..(?:ed|ing)$", word)
        return end if is_no_unit else found.end()

    if value.kind == "date":
        end = take(_YEAR)
    elif value.kind == "time":
        end = take(_PART_OF_DAY)
        start = found.start() if (found := re.search(f"(?:{_PARTS_OF_DAY}) $", request[:start])) else start
    elif value.kind in ("number", "coordinate") or isinstance(value.value, int | float):
        start -= len(re.split(r"[^-$€£]", request[max(start - 2, 0) : start])[-1])
        is_bare = re.fullmatch(r"-?[\d.,]+|[a-z]+", request[start:end])
        end = take(_UNIT) if is_bare and not re.fullmatch(r"(?:19|20)\d\d", request[start:end]) else end
        end = take(_UNIT_TAIL)
    elif request[start].isupper() and value.leaf.mentions("city|location|place|address"):
        end = take(_REGION)
    while start and _PAIRS.get(request[start - 1]) == request[end : end + 1]:
        start, end = start - 1, end + 1
    return Span(start, end)


def _merged(spans: set[Span]) -> Iterator[Span]:
    current = None
    for span in sorted(spans, key=lambda span: (span.start, span.end)):
        if current and current.overlaps(span):
            current = Span(current.start, max(current.end, span.end))
            continue
        if current:
            yield current
        current = span
    if current:
        yield current
