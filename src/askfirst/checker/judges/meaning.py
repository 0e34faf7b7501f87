"""The signals that take the sentence encoder, and so are computed only where words leave a doubt open."""

from askfirst.checker.dialogue.rivals import rival_of
from askfirst.checker.kinds.base import Signals
from askfirst.checker.lang.text import words
from askfirst.checker.lang.thesaurus import Vectors
from askfirst.checker.model import Proposal, Slot
from askfirst.checker.reading.encoder import Encoder
from askfirst.checker.reading.passage import Passage, read
from askfirst.checker.reading.transcript import Transcript
from askfirst.core.conversation import Tool

_LONGEST_TEXT = 180
"""The encoder's time grows with the text, and a request mostly starts with its point."""
_MAX_OPTIONS = 6


def of_tool(proposal: Proposal, encoder: Encoder) -> Signals:
    transcript, rival = proposal.transcript, rival_of(proposal)
    request = _request(transcript, encoder)

    def similarity(each: Tool) -> float:
        about = read(" ".join(each.description.split()[:20]), transcript.language)
        offer = encoder.embed(f"{' '.join(words(each.name)[-6:])}: {_in_english(about)}")[0]
        return max(float(said @ offer) for said in request)

    own = similarity(proposal.tool)
    is_compared = rival and rival.stands_in_for(proposal)
    return {"similarity": -own, **(_standing(own, [similarity(rival.tool)]) if rival and is_compared else {})}


def of_value(slot: Slot, encoder: Encoder) -> Signals:
    """How near the request comes to the value, and to the other options."""
    language, name = slot.transcript.language, " ".join(slot.leaf.name_words)
    phrases = [_in_english(read(phrase, language)) for phrase in slot.matcher.phrases()[:_MAX_OPTIONS]]
    vectors = encoder.embed(*(f"{name}: {phrase[:50]}" for phrase in phrases))
    request = _request(slot.transcript, encoder)
    own, *others = (max(float(said @ each) for said in request) for each in vectors)
    return {"is by meaning": 1.0, "similarity": -own, **(_standing(own, others) if others else {})}


def _standing(own: float, others: list[float]) -> Signals:
    return {"nearest": -max(own - max(others), 0.0), "another_nearer": max(max(others) - own, 0.0)}


def _request(transcript: Transcript, encoder: Encoder) -> list[Vectors]:
    said = dict.fromkeys(_in_english(user.passage) for user in (transcript.request[0], transcript.request[-1]))
    return [encoder.embed(text)[0] for text in said]


def _in_english(passage: Passage) -> str:
    """Word for word, since the encoder knows only English."""
    if not passage.is_foreign:
        return passage.text[:_LONGEST_TEXT]
    known = (term for term in passage.terms[:25] if term.glosses or term.stem.isascii())
    return " ".join(term.glosses[0] if term.glosses else passage.folded[term.start : term.end] for term in known)
