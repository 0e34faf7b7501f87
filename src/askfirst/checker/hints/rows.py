"""When a value comes from one of several rows in a tool result: is it the row that the user meant?"""

import re
from dataclasses import replace

from askfirst.checker.dialogue.clues import Clues, clues, ranked_first, where_named
from askfirst.checker.dialogue.ordinals import read_pick
from askfirst.checker.kinds.base import Signals
from askfirst.checker.lang import UNREAD
from askfirst.checker.lang.lexicon import Term
from askfirst.checker.lang.text import FILLER, Span, ends_asking, fold, stems
from askfirst.checker.lang.thesaurus import Words
from askfirst.checker.model import Argument, Verdict, direction, is_lookup
from askfirst.checker.reading.passage import Passage
from askfirst.checker.reading.replies import has_idiom
from askfirst.checker.reading.tables import Row, fields_of_others, rows_around, rows_in_prose
from askfirst.checker.reading.transcript import Citation, Source, whole

_NEGATED = re.compile(r"(?:\b(?:not|never|no|without)|n't) (?:(?:in|at|on|from|the|an?|yet|been|one) ){0,2}$")
_MAX_CHOICES = 6
_CLEARLY_NEARER = 0.3


def check_row(argument: Argument, found: Citation) -> Verdict | None:
    """`found` is in a tool result or in the system prompt."""
    rows, value = _rows(argument, found.source), fold(argument.matcher.text)
    own = next((row for row in rows if fold(row.value) == value), None)
    if not own or (found.source.role == "system" and _is_the_usual(argument, own, found.source)):
        return None
    later = [s for s in argument.transcript.sources if s.turn > found.source.turn]
    if picked := _by_place(rows, later):
        return None if picked[0].value == own.value else _wrong_row(*picked)
    is_inspected = any(own.value in map(str, call.arguments.values()) for s in later for call in s.calls)
    is_next_lookup = is_lookup(argument.tool.name) and any(source.role == "tool" for source in later)
    is_key = argument.matcher.kind in ("identifier", "name", "address") or argument.leaf.name_words[-1:] == ["number"]
    if is_inspected or is_next_lookup or not is_key:
        return None
    earlier = [user for user in argument.transcript.users if user.turn < found.source.turn][-3:]
    spoken = [s for s in (*earlier, *later) if s.role in ("user", "assistant") and s.message.text][-12:]
    if _was_singled_out(rows, own, spoken):
        return None
    return _by_description(argument, rows, own, found, [source for source in spoken if source.role == "user"])


def meant_in_listing(argument: Argument) -> Citation | None:
    """For an id that is in no row: one of the same series, where the user need not be asked which."""
    matcher, transcript = argument.matcher, argument.transcript
    for result in transcript.results[-1:] if matcher.text else ():
        ids = (Citation(result, span) for span in matcher.candidates(result))
        if (first := next(filter(matcher.suits, ids), None)) and result.passage.data is not None:
            rows = rows_around(result.passage.data, fold(first.text))
            users = transcript.users[-3:]
            verdict = _by_description(argument, rows, rows[0], first, users) if rows and users else None
            return first if rows and not (verdict and verdict.action == "ask") else None
    return None


def _rows(argument: Argument, source: Source) -> list[Row]:
    matcher, passage = argument.matcher, source.passage
    if argument.twins:
        return []
    if passage.data is not None:
        return rows_around(passage.data, fold(matcher.text))
    ids = matcher.candidates(source) if matcher.kind == "identifier" else ()
    return rows_in_prose(passage, [span for span in ids if matcher.suits(Citation(source, span))])


def _is_the_usual(argument: Argument, own: Row, prompt: Source) -> bool:
    return not argument.end and prompt.passage.cue("standing").search(fold(own.label)) is not None


def _wrong_row(meant: Row, words_used: Citation, signals: Signals | None = None) -> Verdict:
    name = meant.value if meant.label == meant.value else f"{meant.label}, which is {meant.value}"
    return Verdict("wrong_row", "retry", f"the user means {name}", [words_used], "conflict", signals=signals)


def _by_place(rows: list[Row], later: list[Source]) -> tuple[Row, Citation] | None:
    """ "The second one" counts in the order in which the assistant listed them."""
    users = [source for source in later if source.role == "user"]
    for user in reversed([user for user in users if user.turn >= users[-1].turn - 2]):
        if user.prompt and (pick := read_pick(user)):
            named = {row: min(s.start for s in spans) for row in rows if (spans := where_named(row, rows, user.prompt))}
            # Retold in words that are not matched, the rows are taken to be in their own order.
            is_retold = len(named) < 2 and len(user.prompt.passage.clauses) >= len(rows)
            meant = pick.among(rows if is_retold else sorted(named, key=named.__getitem__))
            return (meant, pick.citation) if meant else None
    return None


def _was_singled_out(rows: list[Row], own: Row, spoken: list[Source]) -> bool:
    """The assistant put this row alone to the user, who has named no other since."""
    for source in reversed(spoken):
        by_value = {row.value: spans for row in rows if (spans := source.passage.find(row.value))}
        named = by_value or {row.value: spans for row in rows if (spans := where_named(row, rows, source))}
        if source.answer and source.passage.questions and not source.passage.asks_openly:
            last = source.passage.sentences[-1]
            named = {value: spans for value, spans in named.items() if any(map(last.contains, spans))} or named
        if named and (source.answer or source.role == "user"):
            return all(value in own.value for value in named) and not _names_another(source.answer, rows, own)
    return False


def _names_another(reply: Source | None, rows: list[Row], own: Row) -> bool:
    """By a word that the assistant used too, so that it was among those offered."""
    if not reply or not reply.prompt or own.hits(reply.passage):
        return False
    return any(row.hits(reply.passage) & row.hits(reply.prompt.passage) for row in rows)


def _by_description(
    argument: Argument, rows: list[Row], own: Row, found: Citation, users: list[Source]
) -> Verdict | None:
    """The latest message that tells the rows apart decides. If none does, they are equally likely."""
    left = rows
    for user in reversed(users):
        if user.passage.has("undecided") and not is_lookup(argument.tool.name):
            return _question(left, found)
        hits = clues(argument, left, user)
        best = max(map(len, hits.values()))
        leaders = [row for row in left if len(hits[row]) == best]
        if (taken := _taken_by_a_sibling(argument, leaders, own)) and best:
            return _wrong_row(taken, whole(user)) if _is_the_other_end(argument, hits[own], user) else None
        if (first := ranked_first(leaders, user)) and own in leaders and len(leaders) > 1:
            return None if first is own else _wrong_row(first, whole(user), {"outranked": 1.0})
        if left is rows and _leaves_it_to_the_model(argument, user, hits):
            return None
        if own not in leaders:
            signals = None if hits[own] <= hits[leaders[0]] else {"outnamed": 1.0}
            return _wrong_row(leaders[0], whole(user), signals) if len(leaders) == 1 else None
        left = leaders if len(leaders) < len(left) else left
        if len({row.value for row in left}) == 1:
            return None
    if is_lookup(argument.tool.name):
        return None  # looking at one of several rows does no harm
    if not users or (users[-1].passage.has("one_of") and not users[-1].passage.has("looking")):
        return _question(left, found)
    signals = {"narrowed": float(left is not rows), **_open_signals(argument, left, own, users[-1], found.source)}
    if signals["other_option"] > _CLEARLY_NEARER:
        detail = "the user's words point to another of the results"
        return Verdict("wrong_row", "retry", detail, [whole(users[-1])], "conflict", signals=signals)
    return replace(_question(left, found), signals=signals)


def _taken_by_a_sibling(argument: Argument, rows: list[Row], own: Row) -> Row | None:
    """Where the user named two rows and the call has both, the other one."""
    passed = {fold(other.matcher.text) for other in argument.siblings}
    others = [row for row in rows if row is not own]
    return others[0] if len(rows) == 2 and len(others) == 1 and fold(others[0].value) in passed else None


def _is_the_other_end(argument: Argument, hits: frozenset[str], user: Source) -> bool:
    starts = sorted((span for hit in hits for span in user.passage.spans_by_stem.get(hit, ())), key=lambda s: s.start)
    return bool(argument.end and starts) and direction(Citation(user, starts[0])) not in (None, argument.end)


def _leaves_it_to_the_model(argument: Argument, user: Source, hits: Clues) -> bool:
    """By a rule such as "the best" or "not shipped", in a language that is not read, or outright."""
    passage, named = user.passage, frozenset().union(*hits.values())
    if passage.has("one_of"):
        return passage.is_delegating
    spans = [span for hit in named for span in passage.spans_by_stem.get(hit, [])[:5]]
    # In "the backpack, and leave the other" the rule is for another row.
    is_apart = bool(spans) and not is_lookup(argument.tool.name)
    is_by_rule = any(_has_rule(passage, s) for s in (map(passage.clause, spans) if is_apart else [whole(user).span]))
    if is_by_rule or passage.language is UNREAD or any(_NEGATED.search(passage.before(span)) for span in spans):
        return True
    if named and not passage.is_delegating:
        return False
    return user.prompt is not None and argument.transcript.reply(user).kind == "delegate"


def _has_rule(passage: Passage, part: Span) -> bool:
    """A name may end as a superlative does."""
    cues = (Span(*found.span()) for found in passage.cue("by_rule").finditer(passage.folded, part.start, part.end))
    return any(not passage.text[cue.start].isupper() or passage.clause(cue).start == cue.start for cue in cues)


def _open_signals(argument: Argument, rows: list[Row], own: Row, user: Source, listing: Source) -> Signals:
    """Whether the user's other words may pick a row in a way that is not read here."""
    passage, left_over = user.passage, _left_over(argument, rows, user)
    said = Words(form for term in left_over for form in term.stems)
    theirs = frozenset().union(*(row.stems for row in rows if row.value != own.value))
    lead = Words(own.stems - theirs).nearest(said) - Words(theirs - own.stems).nearest(said)
    is_worded = len({tuple(re.findall(r"[^\W\d_]{2,}", " ".join(row.fields))) for row in rows}) > 1
    question = user.prompt.passage if user.prompt and user.turn > listing.turn else None
    is_asked = bool(question and question.questions and (question.asks_openly or question.has("or")))
    is_unsure = has_idiom(passage.text, passage.language, "unsure") or ends_asking(passage.text)
    return {
        "among_rows": 1.0,
        "nothing_left": float(not left_over),
        "all_named": float(all(row.hits(passage) for row in rows)),
        "spare_words": min(len(left_over), 4) / 4 * is_worded,
        "spare_beside_figures": min(len(left_over), 4) / 4 * (not is_worded),
        "lead": max(lead, 0.0),
        "other_option": max(-lead, 0.0),
        "asked_for": float(is_asked),
        "put_off": is_asked * max(argument.transcript.reply(user).chance("defer"), float(is_unsure)),
        "worked_on": float(any(result.turn > listing.turn for result in argument.transcript.results)),
        "unseen": float(user.turn < listing.turn),
    }


def _left_over(argument: Argument, rows: list[Row], user: Source) -> list[Term]:
    """Of the clauses that speak of the rows, the words that no row, value or tool accounts for."""
    passage, transcript, used = user.passage, argument.transcript, argument.batch.used(user)
    described, named = frozenset().union(*(row.stems for row in rows)), stems(argument.tool.name)
    earlier = (stems(f"{call.name} {call.arguments}") for result in transcript.results[-5:] for call in result.calls)
    explained = FILLER.union(described, named, transcript.stems_of(argument.tool.description), *earlier)
    hits = frozenset().union(*(row.hits(passage) for row in rows))
    clauses = [passage.terms_in(clause) for clause in passage.clauses[:20]]
    describing = [terms for terms in clauses if any(term.stems & described - named for term in terms)] or clauses
    return [
        term
        for terms in describing
        for term in terms[:40]
        if explained.isdisjoint(term.stems) and not used.overlaps(term) and not any(hit in term.stem for hit in hits)
    ]


def _question(rows: list[Row], found: Citation) -> Verdict:
    labels = [row.label for row in rows]
    if len(set(labels)) < len(labels):
        labels = [f"{row.label} ({_difference(row, rows)})" for row in rows]
    choices = tuple(dict.fromkeys(labels))[:_MAX_CHOICES]
    return Verdict("ambiguous", "ask", f"{len(rows)} results fit what the user said", [found], "unfilled", choices)


def _difference(row: Row, rows: list[Row]) -> str:
    shared = fields_of_others(row, rows)
    return next((text for text in row.fields if text not in shared), row.value)
