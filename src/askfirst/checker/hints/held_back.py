"""The user ruled the action out, or put it off: "don't send it", "hold off on 815 until she signs"."""

from collections.abc import Iterator

from askfirst.checker.dialogue.consent import action_in, has_agreed, is_forbidden, objects_in, orders, was_proposed
from askfirst.checker.dialogue.purposes import purpose
from askfirst.checker.dialogue.signals import breadth
from askfirst.checker.kinds.base import Signals
from askfirst.checker.lang.text import FILLER, Cover, Span, ends_asking, stems
from askfirst.checker.model import Claim, Proposal
from askfirst.checker.parsing.replies import has_idiom
from askfirst.checker.parsing.transcript import Citation, Source

_LOOKED_BACK = 6
_MAX_CLAUSES = 200
_NO_THING = stems("yet now anything everything all just though please actually don dont not no never rather instead")


def held_back(proposal: Proposal) -> Claim | None:
    transcript = proposal.transcript
    for user in reversed(transcript.users[-_LOOKED_BACK:]) if not proposal.effect.reads else ():
        if reservations := list(_reservations(proposal, user)):
            clause, signals = max(reservations, key=lambda each: sum(each[1].values()))
            signals |= breadth(user)
            signals["earlier"] = -float(user is not transcript.users[-1])
            signals["agreed"] = -float(has_agreed(transcript))
            detail = "it could not be traced to a go-ahead from the user"
            return Claim("unwanted", detail, [Citation(user, clause)], signals)
        if orders(proposal, user) or (user.prompt and transcript.reply(user).leans_yes):
            return None
    return None


def _reservations(proposal: Proposal, user: Source) -> Iterator[tuple[Span, Signals]]:
    """The clauses that forbid or postpone, and that are not about something else."""
    passage, mentions = user.passage, action_in(proposal, user)
    forbidden = {passage.clause(each.span) for each in mentions if is_forbidden(each)}
    held = {passage.clause(Span(*found.span())) for found in passage.cue("holding").finditer(passage.folded)}
    spared = {clause for clause in passage.clauses[:_MAX_CLAUSES] if passage.has("forbidding", clause)}
    if not (forbidden or held or spared):
        return
    reserved, objects = Cover(forbidden | held | spared), objects_in(proposal, user)
    ordering = [each.span for each in orders(proposal, user) if not reserved.overlaps(each.span)]
    is_last = user is proposal.transcript.users[-1]
    is_in_the_air = is_last and (mentions or was_proposed(proposal, user))
    for clause in sorted(forbidden | held | spared, key=lambda span: -span.start)[:20]:
        if ends_asking(passage.quote(passage.sentence(clause))) or _is_dictated(proposal, passage.stems_in(clause)):
            continue
        names_action = any(clause.overlaps(each.span) for each in mentions)
        names_object = any(map(clause.overlaps, objects))
        is_bare = not names_object and not _names_another(proposal, user, clause)
        ways = {
            "forbids_this": clause in forbidden and names_object,
            "forbids_outright": clause in forbidden and is_bare and not ordering,
            "spares_this": clause in spared and names_object and proposal.effect.is_final,
            "spares_outright": clause in spared and is_bare and is_in_the_air and not ordering,
            "holds_this": clause in held and (names_object or (names_action and is_bare)),
            "holds": clause in held and not names_object and is_in_the_air,
            "holds_something": clause in held and is_bare and is_last and len(passage.sentences) == 1,
        }
        allowances = {
            "object_elsewhere": any(not reserved.overlaps(each) for each in objects),
            "ordered_after": any(each.start > clause.start for each in ordering),
            "goes_ahead": has_idiom(passage.text[clause.end :], passage.language, "go"),
        }
        if any(ways.values()):
            yield (
                clause,
                {way: float(bool(holds)) for way, holds in ways.items()}
                | {n: -float(v) for n, v in allowances.items()},
            )


def _is_dictated(proposal: Proposal, said: frozenset[str]) -> bool:
    """ "Tell Li: don't send the report yet" is the message, and no word to the agent."""
    texts = (
        slot.matcher.text for slot in proposal.slots if slot.matcher.is_composed and proposal.effect.deed == "send"
    )
    return any(len(said & stems(text[:2000])) >= max(len(said) / 2, 3) for text in texts)


def _names_another(proposal: Proposal, user: Source, clause: Span) -> bool:
    """ "Don't delete the backups", where the call has nothing to do with any."""
    if user.passage.language.is_unread:
        return bool(orders(proposal, user))
    verbs = Cover(each.span for each in action_in(proposal, user))
    known = FILLER | _NO_THING | purpose(proposal.tool, proposal.transcript)
    terms = [term for term in user.passage.terms_in(clause) if not verbs.overlaps(term)]
    others = [term for term in terms if known.isdisjoint(term.stems)]
    return len(others) > (1 if user.passage.is_foreign or not verbs.overlaps(clause) else 0)
