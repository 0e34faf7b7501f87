"""When a value comes from one of several rows in a tool result: is it the row that the user meant?"""

import re

from askfirst.grounding.arguments import Argument, Verdict, is_lookup
from askfirst.grounding.languages import UNREAD
from askfirst.grounding.ordinals import read_pick
from askfirst.grounding.tables import Row, is_text, rows_around
from askfirst.grounding.text import FILLER, fold, has_east_asian, stems
from askfirst.grounding.transcript import Citation, Source, Transcript, whole

_COUNTER_QUESTION = re.compile(r"(?:is|are|does|why|what|how)\b(?! about)[^.?]*\?\s*")
_NEGATED = re.compile(r"(?:\b(?:not|never|no|without)|n't) (?:(?:in|at|on|from|the|an?|yet|been|one) ){0,2}$")
_MAX_CHOICES = 6


def check_row(argument: Argument, found: Citation) -> Verdict | None:
    rows = rows_around(found.source.passage.data, fold(argument.matcher.text))
    if not rows or argument.twins:
        return None
    own = next(row for row in rows if fold(row.value) == fold(argument.matcher.text))
    later = [s for s in argument.transcript.sources if s.turn > found.source.turn]
    if picked := _by_place(rows, later):
        return None if picked[0].value == own.value else _wrong_row(*picked)
    is_inspected = any(own.value in map(str, call.arguments.values()) for s in later for call in s.calls)
    is_next_lookup = is_lookup(argument.tool.name) and any(source.role == "tool" for source in later)
    if is_inspected or is_next_lookup or argument.matcher.kind not in ("identifier", "name", "address"):
        return None
    return _by_description(argument, rows, own, found, later)


def newer_value(argument: Argument, found: Citation) -> Verdict | None:
    """The same call was made again, and has since returned another value in the same field."""
    old = found.source
    field = re.search(r'"(\w+)": ?"?$', old.passage.text[max(found.span.start - 60, 0) : found.span.start])
    if not field or not isinstance(old.passage.data, dict) or field[1] not in old.passage.data or argument.twins:
        return None
    for result in reversed(argument.transcript.results):
        is_rerun = result.turn > old.turn and [(c.name, c.arguments) for c in result.calls] == [
            (c.name, c.arguments) for c in old.calls
        ]
        if is_rerun and isinstance(result.passage.data, dict) and is_text(newer := result.passage.data.get(field[1])):
            cited = [Citation(result, span) for span in result.passage.find(str(newer))[:1]]
            return Verdict("stale", "retry", f'a later result gave "{newer}"', [*cited, found], "conflict")
    return None


def _wrong_row(meant: Row, words_used: Citation) -> Verdict:
    name = meant.value if meant.label == meant.value else f"{meant.label}, which is {meant.value}"
    return Verdict("wrong_row", "retry", f"the user means {name}", [words_used], "conflict")


def _by_place(rows: list[Row], later: list[Source]) -> tuple[Row, Citation] | None:
    """ "The second one" counts in the order in which the assistant listed them."""
    users = [source for source in later if source.role == "user"]
    for user in reversed([user for user in users if user.turn >= users[-1].turn - 2]):
        if user.prompt and (pick := read_pick(user)):
            meant = pick.among(_listed(rows, user.prompt))
            return (meant, pick.citation) if meant else None
    return None


def _listed(rows: list[Row], source: Source) -> list[Row]:
    positions = {row: min(starts) for row in rows if (starts := _where_named(row, rows, source))}
    return sorted(positions, key=positions.__getitem__)


def _where_named(row: Row, rows: list[Row], source: Source) -> list[int]:
    shared = {text for other in rows if other is not row for text in other.fields}
    texts = [text for text in (row.value, *row.fields) if _is_telling(text) and text not in shared]
    return [span.start for text in texts for span in source.passage.find(text)[:1]]


def _is_telling(text: str) -> bool:
    return len(text) > 2 or has_east_asian(text) or re.fullmatch(r"\d[A-Z]|[A-Z]\d", text) is not None


def _by_description(
    argument: Argument, rows: list[Row], own: Row, found: Citation, later: list[Source]
) -> Verdict | None:
    """The latest message that tells the rows apart decides. If none does, they are equally likely."""
    transcript, common = argument.transcript, frozenset.intersection(*(row.stems for row in rows))
    earlier = [user for user in transcript.users if user.turn < found.source.turn][-3:]
    spoken = [s for s in (*earlier, *later) if s.role in ("user", "assistant") and s.message.text][-12:]
    if _was_singled_out(rows, own, spoken):
        return None
    for source in reversed([source for source in spoken if source.role == "user"]):
        if source.passage.has("undecided") and not is_lookup(argument.tool.name):
            return _question(rows, found)
        hits = {row: row.hits(source.passage) - common for row in rows}
        if _leaves_it_to_the_model(source, frozenset().union(*hits.values()), transcript):
            return None
        best = max(map(len, hits.values()))
        leaders = [row for row in rows if len(hits[row]) == best]
        if best and own not in leaders:
            return (
                _wrong_row(leaders[0], whole(source)) if len(leaders) == 1 and hits[own] <= hits[leaders[0]] else None
            )
        if best:
            rows = leaders
        if len({row.value for row in rows}) == 1:
            return None
    return _ambiguous(argument, rows, common, spoken, found)


def _leaves_it_to_the_model(user: Source, hits: frozenset[str], transcript: Transcript) -> bool:
    """By a rule such as "the cheapest" or "not shipped", in a language that is not read, or outright."""
    passage = user.passage
    is_negated = any(_NEGATED.search(passage.before(s)) for hit in hits for s in passage.spans_by_stem.get(hit, [])[:5])
    if is_negated or passage.has("by_rule") or passage.language is UNREAD:
        return True
    if hits and not passage.is_delegating:
        return False
    return user.prompt is not None and transcript.reply(user).kind == "delegate"


def _was_singled_out(rows: list[Row], own: Row, spoken: list[Source]) -> bool:
    """The assistant put this row alone to the user, who has named no other since."""
    for source in reversed(spoken):
        by_value = {row.value for row in rows if source.passage.find(row.value)}
        named = by_value or {row.value for row in rows if _where_named(row, rows, source)}
        if named and (source.answer or source.role == "user"):
            return all(value in own.value for value in named)
    return False


def _ambiguous(
    argument: Argument, rows: list[Row], common: frozenset[str], spoken: list[Source], found: Citation
) -> Verdict | None:
    if is_lookup(argument.tool.name):
        return None  # looking at one of several rows does no harm
    users = [source for source in spoken if source.role == "user"]
    is_indefinite = users and users[-1].passage.has("one_of")
    if (
        users
        and not (is_indefinite or _asks_back(users[-1], rows))
        and _may_describe_a_row(argument, rows, common, users)
    ):
        return None
    return _question(rows, found)


def _question(rows: list[Row], found: Citation) -> Verdict:
    labels = [row.label for row in rows]
    if len(set(labels)) < len(labels):
        labels = [f"{row.label} ({_difference(row, rows)})" for row in rows]
    choices = tuple(dict.fromkeys(labels))[:_MAX_CHOICES]
    return Verdict("ambiguous", "ask", f"{len(rows)} results fit what the user said", [found], "unfilled", choices)


def _asks_back(user: Source, rows: list[Row]) -> bool:
    """Asked which row they mean, the user put a question of their own."""
    if not user.prompt or not user.prompt.passage.asks_openly or not _COUNTER_QUESTION.fullmatch(user.passage.folded):
        return False
    return len(_listed(rows, user.prompt)) > 1


def _may_describe_a_row(argument: Argument, rows: list[Row], common: frozenset[str], users: list[Source]) -> bool:
    """Whether words are left over that may pick a row in a way that is not read here."""
    last = users[-1].passage
    explained = stems(f"{argument.tool.name} {argument.tool.description}") | FILLER | common
    explained = explained.union(*(row.stems for row in rows), *(stems(c.text) for o in argument.batch for c in o.said))
    explained = explained.union(
        *(stems(f"{c.name} {c.arguments}") for s in argument.transcript.results[-5:] for c in s.calls)
    )
    described = frozenset().union(*(row.stems for row in rows)) - stems(argument.tool.name)
    hits = frozenset().union(*(row.hits(last) for row in rows))
    clauses = [last.terms_in(clause) for clause in last.clauses[:20]]
    is_named = any(row.hits(user.passage) - stems(argument.tool.name) for row in rows for user in users)
    describing = [terms for terms in clauses if any(term.stems & described for term in terms)] or clauses
    unexplained = {
        term.stem
        for terms in describing
        for term in terms
        if explained.isdisjoint(term.stems) and not any(hit in term.stem for hit in hits)
    }
    return len(unexplained) > ((3 if last.is_foreign else 2) if is_named else 0) or (
        _has_dates(rows) and bool(last.dates or last.times)
    )


def _has_dates(rows: list[Row]) -> bool:
    return any(re.search(r"\d-\d\d-\d|\d:\d\d", text) for row in rows for text in row.fields)


def _difference(row: Row, rows: list[Row]) -> str:
    shared = {text for other in rows if other is not row for text in other.fields}
    return next((text for text in row.fields if text not in shared), row.value)
