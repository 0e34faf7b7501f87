"""The user spoke only of "my best friend" or "my accountant", and nothing says that this is that person."""

from askfirst.checker.dialogue.rejections import is_read_back
from askfirst.checker.dialogue.rows import own_row
from askfirst.checker.dialogue.signals import has_a_spare_name
from askfirst.checker.lang.text import Span
from askfirst.checker.model import Claim, Slot
from askfirst.checker.parsing.transcript import Citation

_PEOPLE = r"to|cc|recipients?|emails?|payee|contact|person|user|phone|attendees?|guests?|assignee|member|with"


def guessed_person(slot: Slot, found: Citation) -> Claim | None:
    if slot.effect.reads or slot.twins or not slot.leaf.is_named(_PEOPLE) or slot.matcher.is_figure:
        return None
    user = slot.transcript.users[-1] if slot.transcript.users else None
    relation = user.passage.cue("relation").search(user.passage.folded) if user else None
    if not user or not relation or is_read_back(slot, user):
        return None
    listed = own_row(slot, found.source)
    if (not listed and found.source.role == "tool") or has_a_spare_name(slot, user):
        return None  # a search or a document may have told, or the user named them after all
    who = Span(*relation.span("who"))
    role = frozenset().union(*(term.stems for term in user.passage.terms if who.overlaps(Span(term.start, term.end))))
    others = (source.passage for source in slot.transcript.sources[-12:] if source.role in ("system", "tool"))
    is_told = any(role & each.stems or relation["who"] in each.folded for each in others)
    if is_told or (listed and listed[0].hits(user.passage)):
        return None
    signals = {"among_rows": float(bool(listed)), "unread": -float(user.passage.language.is_unread)}
    words_used = Citation(user, Span(*relation.span()))
    return Claim("unsettled", f'nothing says that this is "{words_used.text}"', [words_used, found], signals)
