"""The user has not settled on the value, or several rows of a result fit their words equally well."""

from askfirst.checker.dialogue.evasion import is_put_to_user
from askfirst.checker.dialogue.rejections import is_read_back, is_rejected, may_be_revised
from askfirst.checker.dialogue.rows import mismatch_of
from askfirst.checker.lang.text import Span, ends_asking
from askfirst.checker.model import Claim, Slot
from askfirst.checker.parsing.replies import read_reply
from askfirst.checker.parsing.transcript import Citation

_HINT = 0.25
_MAX_CLAUSES = 6
_MAX_CHOICES = 6
_JOINT = 16
_OPEN = "the user does not seem to have settled on it"


def ambiguous(slot: Slot, found: Citation) -> Claim | None:
    if found.source.role == "user":
        return _undecided(slot, found) if may_be_revised(slot, found) else None
    mismatch = mismatch_of(slot, found)
    if not mismatch or not (rows := mismatch.open_among):
        return None
    choices = rows.labels() if len(rows) <= _MAX_CHOICES else ()
    return Claim(
        "unsettled", f"{len(rows)} results fit what the user said", [mismatch.words], mismatch.signals, choices
    )


def _undecided(slot: Slot, own: Citation) -> Claim | None:
    """ "Either 12 or 24, I must ask", or "four hundred and something"."""
    transcript, user = slot.transcript, own.source
    if slot.matcher.is_yes_or_no or slot.twins or user is not transcript.users[-1]:
        return None
    if slot.effect.reads:
        return None  # a search for "maybe Peruvian" does no harm
    rival, is_asked = _rival(slot, own), is_put_to_user(slot)
    is_rough = not slot.matcher.is_paraphrased and (own.follows("rough_before") or own.precedes("rough_after"))
    is_queried = (
        is_asked and ends_asking(user.passage.quote(user.passage.sentence(own.span))) and is_read_back(slot, user)
    )
    if not (rival or _is_an_alternative(own) or is_rough or is_queried):
        return None
    wavering, is_paired = _wavering(slot, own), rival is not None and _are_alternatives(own, rival)
    if wavering < _HINT and not (is_paired and not user.passage.is_delegating and not user.passage.has("correction")):
        return None
    signals = {"wavering": wavering, "paired": float(is_paired), "rough": float(is_rough), "asked_for": float(is_asked)}
    if rival is None:
        return Claim("unsettled", _OPEN, [own], signals)
    both = sorted((own, rival), key=lambda citation: citation.order)
    return Claim("unsettled", _OPEN, both, signals, tuple(each.text for each in both))


def _are_alternatives(*both: Citation) -> bool:
    """ "12 or 24", or "between 12 and 24" where a list was put to the user."""
    first, second = sorted(both, key=lambda citation: citation.order)
    is_between = first.follows("between_before") and first.source.prompt is not None
    is_joined = is_between or first.source.passage.has("or", Span(first.span.end - 1, second.span.start))
    return is_joined and second.span.start - first.span.end < _JOINT


def _is_an_alternative(own: Citation) -> bool:
    """An "or" stands right beside it, and not the OR of Oregon."""
    passage = own.source.passage
    joints = passage.cue("or").finditer(passage.folded, max(own.span.start - 8, 0), own.span.end + 12)
    return any(not passage.text[joint.start()].isupper() for joint in joints)


def _rival(slot: Slot, own: Citation) -> Citation | None:
    if slot.matcher.is_name or not own.source.passage.has("unsettled"):
        return None
    rivals = (rival for rival in slot.rivals([own.source]) if not rival.overlaps(own) and not is_rejected(rival))
    return next((r for r in rivals if slot.matcher.competes(own, r) and abs(r.span.start - own.span.start) < 100), None)


def _wavering(slot: Slot, own: Citation) -> float:
    """The chance that the message, or what follows the value, puts the answer off. A request may be a question."""
    passage = own.source.passage
    later = [passage.quote(clause).strip() for clause in passage.clauses if clause.end > own.span.start]
    if is_reply := bool(own.source.prompt and own.source.prompt.passage.questions):
        later = [passage.text, *later[1:]]
    said = (text for text in later[:_MAX_CLAUSES] if is_reply or not ends_asking(text))
    return max((read_reply(text, passage.language).chance("defer") for text in said), default=0.0)
