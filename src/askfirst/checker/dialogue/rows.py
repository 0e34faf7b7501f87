"""When a value comes from one of several rows in a result or the system prompt: which row did the user mean?"""

import re
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

from askfirst.checker.dialogue.clues import Clues, clues, ranked_first, where_named
from askfirst.checker.dialogue.consent import is_confirmed
from askfirst.checker.dialogue.labels import direction, end_of
from askfirst.checker.dialogue.ordinals import read_pick
from askfirst.checker.dialogue.signals import breadth
from askfirst.checker.kinds.base import Signals
from askfirst.checker.lang.lexicon import Term
from askfirst.checker.lang.text import FILLER, Span, ends_asking, fold, stems
from askfirst.checker.model import Slot
from askfirst.checker.parsing.passage import Passage
from askfirst.checker.parsing.replies import has_idiom
from askfirst.checker.parsing.tables import Row, Rows, rows_around, rows_in_prose
from askfirst.checker.parsing.transcript import Citation, Source, whole

_MAX_COMPARED = 50


@dataclass(frozen=True)
class Mismatch:
    """The user's words point to another row or, where `open_among` has some, to none of them in particular."""

    words: Citation
    signals: Signals
    open_among: Rows | None = None


_KNOWN: WeakKeyDictionary[Slot, Mismatch | None] = WeakKeyDictionary()


def mismatch_of(slot: Slot, found: Citation) -> Mismatch | None:
    if slot not in _KNOWN:
        _KNOWN[slot] = _mismatch(slot, found)
    return _KNOWN[slot]


def own_row(slot: Slot, source: Source) -> tuple[Row, Rows] | None:
    """The row that has the value, and all the rows of its list."""
    matcher, passage, value = slot.matcher, source.passage, fold(slot.matcher.text)
    rows = rows_around(passage, value)
    if not rows and passage.data is None and matcher.is_verbatim and matcher.supplier != "agent":
        rows = rows_in_prose(passage, [s for s in matcher.candidates(source) if matcher.suits(Citation(source, s))])
    return next(((row, rows) for row in rows if fold(row.value) == value), None)


def _mismatch(slot: Slot, found: Citation) -> Mismatch | None:
    is_a_key = slot.matcher.is_verbatim or slot.matcher.is_name or slot.leaf.name_words[-1:] == ["number"]
    # The agent sees what a look-up returns, and may well go through every row.
    if slot.twins or slot.effect.reads or is_confirmed(slot) or not (listed := own_row(slot, found.source)):
        return None
    (own, rows), later = listed, [s for s in slot.transcript.sources if s.turn > found.source.turn]
    if found.source.role == "system" and _is_the_usual(slot, own, found.source):
        return None
    if picked := _by_place(rows, later):
        is_passed = picked[0] is own or fold(picked[0].value) in slot.batch.values
        return None if is_passed else Mismatch(picked[1], {"by_place": 1.0})
    passed = {str(value) for source in later for call in source.calls for value in call.arguments.values()}
    earlier = [user for user in slot.transcript.users if user.turn < found.source.turn][-3:]
    spoken = [s for s in (*earlier, *later) if s.role in ("user", "assistant") and s.message.text][-12:]
    if not is_a_key or own.value in passed or _was_singled_out(rows, own, spoken):
        return None
    mismatch = _by_description(slot, rows, own, found, [source for source in spoken if source.role == "user"])
    if mismatch is None:
        return None
    others = (result for result in slot.transcript.results[-12:] if result is not found.source)
    allowances = {
        "in_turn": -float(any(row.value in passed for row in rows)),
        "also_elsewhere": -float(any(result.passage.find(own.value) for result in others)),
        "agents_own": -float(slot.matcher.supplier == "agent"),
    }
    return replace(mismatch, signals=mismatch.signals | allowances)


def meant_in_listing(slot: Slot) -> Citation | None:
    """For an id that is in no row: one of the same series, where the user need not be asked which."""
    matcher, transcript = slot.matcher, slot.transcript
    for result in transcript.results[-1:] if matcher.text else ():
        ids = (Citation(result, span) for span in matcher.candidates(result))
        if (first := next(filter(matcher.suits, ids), None)) and (
            rows := rows_around(result.passage, fold(first.text))
        ):
            mismatch = _by_description(slot, rows, rows[0], first, transcript.users[-3:])
            return None if mismatch and mismatch.open_among else first
    return None


def _is_the_usual(slot: Slot, own: Row, prompt: Source) -> bool:
    return not end_of(slot) and prompt.passage.cue("standing").search(fold(" ".join(own.fields))) is not None


def _by_place(rows: Rows, later: list[Source]) -> tuple[Row, Citation] | None:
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


def _was_singled_out(rows: Rows, own: Row, spoken: list[Source]) -> bool:
    """The assistant put this row alone to the user, who has named no other since."""
    for source in reversed(spoken):
        by_value = {row.value: spans for row in rows if (spans := source.passage.find(row.value))}
        named = by_value or {row.value: spans for row in rows if (spans := where_named(row, rows, source))}
        if source.answer and source.passage.questions and not source.passage.asks_openly:
            last = source.passage.sentences[-1]
            named = {value: spans for value, spans in named.items() if any(map(last.contains, spans))} or named
        if named and (source.answer or source.role == "user"):
            return all(value in own.value for value in named)
    return False


def _by_description(slot: Slot, rows: Rows, own: Row, found: Citation, users: list[Source]) -> Mismatch | None:
    """The latest message that tells the rows apart decides. If none does, they are equally likely."""
    left = rows
    for user in reversed(users):
        if user.passage.has("undecided"):
            return Mismatch(found, {"undecided": 1.0}, left)
        hits = clues(slot, left, user)
        best = max(map(len, hits.values()))
        leaders = Rows(row for row in left if len(hits[row]) == best)
        if best and any(row is not own and fold(row.value) in slot.batch.values for row in leaders):
            is_swapped = own in leaders and _is_the_other_end(slot, hits[own], user)
            return Mismatch(whole(user), {"swapped": 1.0}) if is_swapped else None
        if own in leaders and len(leaders) > 1 and (first := ranked_first(leaders, user)):
            return None if first is own else Mismatch(whole(user), {"outranked": 1.0})
        if left is rows and _leaves_it_to_the_model(slot, user, hits):
            return None
        if own not in leaders:
            signals = {
                "described": min(best - len(hits[own]), 2) / 2,
                "also_named": -float(bool(hits[own] - hits[leaders[0]])),
            }
            return Mismatch(whole(user), signals | breadth(user)) if len(leaders) == 1 else None
        left = leaders if len(leaders) < len(left) else left
        if len(left) == 1:
            return None
    if not users or (users[-1].passage.has("one_of") and not users[-1].passage.has("looking")):
        return Mismatch(found, {"undecided": 1.0}, left)
    signals = {"narrowed": float(left is not rows), **_open_signals(slot, left, own, users[-1], found.source)}
    return Mismatch(found, signals, left)


def _is_the_other_end(slot: Slot, hits: frozenset[str], user: Source) -> bool:
    starts = sorted((span for hit in hits for span in user.passage.spans_by_stem.get(hit, ())), key=lambda s: s.start)
    end = end_of(slot)
    return bool(end and starts) and direction(Citation(user, starts[0])) not in (None, end)


def _leaves_it_to_the_model(slot: Slot, user: Source, hits: Clues) -> bool:
    """By a rule such as "the best" or "not shipped", in a language that is not read, or outright."""
    passage, named = user.passage, frozenset().union(*hits.values())
    if passage.has("one_of"):
        return passage.is_delegating
    spans = [span for hit in named for span in passage.spans_by_stem.get(hit, [])[:5]]
    # In "the backpack, and leave the other" the rule is for another row.
    is_by_rule = any(_has_rule(passage, part) for part in (map(passage.clause, spans) if spans else [whole(user).span]))
    is_excluded = any(
        Citation(user, s).follows("lacking_before") or passage.has("forbidding", passage.clause(s)) for s in spans
    )
    if is_by_rule or is_excluded or (passage.language.is_unread and not named):
        return True
    if named and not passage.is_delegating:
        return False
    return user.prompt is not None and slot.transcript.reply(user).kind == "delegate"


def _has_rule(passage: Passage, part: Span) -> bool:
    """A name may end as a superlative does."""
    cues = (Span(*found.span()) for found in passage.cue("by_rule").finditer(passage.folded, part.start, part.end))
    return any(not passage.text[cue.start].isupper() or passage.clause(cue).start == cue.start for cue in cues)


def _open_signals(slot: Slot, rows: Rows, own: Row, user: Source, listing: Source) -> Signals:
    """Whether the user's other words may pick a row in a way that is not read here."""
    passage, compared = user.passage, [own, *(row for row in rows[:_MAX_COMPARED] if row is not own)]
    left_over = _left_over(slot, compared, user)
    is_worded = len({tuple(re.findall(r"[^\W\d_]{2,}", " ".join(row.fields))) for row in compared}) > 1
    question = user.prompt.passage if user.prompt and user.turn > listing.turn else None
    is_asked = bool(question and question.questions and (question.asks_openly or question.has("or")))
    is_unsure = has_idiom(passage.text, passage.language, "unsure") or ends_asking(passage.text)
    return {
        "among_rows": 1.0,
        "nothing_left": float(not left_over),
        "all_named": float(all(row.hits(passage) for row in compared)),
        "spare_words": -min(len(left_over), 4) / 4 * is_worded,
        "spare_beside_figures": -min(len(left_over), 4) / 4 * (not is_worded),
        "asked_for": float(is_asked),
        "put_off": is_asked * max(slot.transcript.reply(user).chance("defer"), float(is_unsure)),
        "worked_on": -float(any(result.turn > listing.turn for result in slot.transcript.results)),
        **breadth(user),
    }


def _left_over(slot: Slot, rows: list[Row], user: Source) -> list[Term]:
    """Of the clauses that speak of the rows, the words that no row, value or tool accounts for."""
    passage, transcript, used = user.passage, slot.transcript, slot.batch.used(user)
    described, named = frozenset().union(*(row.stems for row in rows)), stems(slot.tool.name)
    earlier = (stems(f"{call.name} {call.arguments}") for result in transcript.results[-5:] for call in result.calls)
    explained = FILLER.union(described, named, transcript.stems_of(slot.tool.description), *earlier)
    hits = frozenset().union(*(row.hits(passage) for row in rows))
    clauses = [passage.terms_in(clause) for clause in passage.clauses[:20]]
    describing = [terms for terms in clauses if any(term.stems & described - named for term in terms)] or clauses
    return [
        term
        for terms in describing
        for term in terms[:40]
        if explained.isdisjoint(term.stems) and not used.overlaps(term) and not any(hit in term.stem for hit in hits)
    ]
