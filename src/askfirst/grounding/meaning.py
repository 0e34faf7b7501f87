"""How near in meaning the user's words come to a value, or to its alternatives."""

import numpy as np

from askfirst.grounding.encoder import Encoder, Vectors
from askfirst.grounding.leaves import Leaf
from askfirst.grounding.text import STOP_WORDS, stem, words
from askfirst.grounding.transcript import Transcript

_MAX_WORDS = 20


def to_messages(encoder: Encoder, transcript: Transcript, values: Vectors) -> Vectors:
    """For each value, its similarity to the nearest of the user's latest messages."""
    said = np.vstack([encoder.embed(user.message.text) for user in transcript.request[-3:]])
    return np.asarray((values @ said.T).max(axis=1))


def to_words(encoder: Encoder, transcript: Transcript, leaf: Leaf, values: Vectors) -> Vectors:
    """As `to_messages`, by single words: "scary" is near "horror" although its sentence is not."""
    spoken = (word for user in reversed(transcript.users[-4:]) for word in words(user.message.text[:1000]))
    telling = [w for w in dict.fromkeys(spoken) if w.isalpha() and 2 < len(w) < 20 and w not in STOP_WORDS][:_MAX_WORDS]
    is_other = [stem(word) not in leaf.name_stems for word in telling]
    if not any(is_other):
        return np.zeros(len(values), dtype=np.float32)
    return np.asarray((values @ encoder.embed(*telling)[is_other].T).max(axis=1))
