"""Reads what kind of reply the user gave, with a linear model over words and, where those are unsure, meaning."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import pairwise
from typing import Any, Literal, get_args

import numpy as np

from askfirst.grounding.encoder import Encoder, Vectors
from askfirst.grounding.text import fold

ReplyKind = Literal["accept", "refuse", "delegate", "cancel", "other"]
KINDS: tuple[ReplyKind, ...] = get_args(ReplyKind)

_SURE = 0.9
_TOKEN = re.compile(r"[a-z]+|[?,.]|\d+|[^\W\d_]")
# Families of set phrases, each one feature, so that a rare member shares the weight of the common ones.
_IDIOMS = {
    name: re.compile(pattern)
    for name, pattern in {
        "yes": (
            r"^\W*(?:(?:oh|um+|ah|well|hm+)\W+)?(?:y(?:es+|eah?|ep|up|a)|sure|ok(?:ay)?|k|alright|all right|aye"
            r"|fine|right"
            r"|absolutely|definitely|certainly|of course|perfect|great|exactly|indeed|agreed|deal|lovely|si|ja"
            r"|oui|sim|vale)\b"
        ),
        "go": (
            r"\b(?:go (?:ahead|for it|on)|do it|(?:sounds?|looks?|seems?) (?:good|great|fine|right|perfect)|that"
            r"(?:ll)? (?:works?|do)"
            r"|works for me|suits me|thats (?:right|correct|fine|it|good|great)|please do|proceed|confirm(?:ed)?"
            r"|correct|why not|ill take)\b"
        ),
        "no": (
            r"^\W*(?:(?:oh|um+|ah|well|hm+)\W+)?(?:n(?:o+|ope|ah|aw|ein|on|ao)|negative|not (?:really|that|this"
            r"|quite))\b(?! (?:problem|worries|prefer|idea))"
        ),
        "pass": (
            r"\b(?:no,? thanks?|rather not|ill pass|not for me|skip|without|(?:doesnt|wont) work|too (?:late"
            r"|early|much|expensive)|wrong)\b"
        ),
        "any": (
            r"\b(?:(?:dont|doesnt|do not|does not) (?:really |much )?(?:mind|care|matter)|no (?:\w+ )?preference"
            r"|whichever|whatever"
            r"|whenever|wherever|whoever|not (?:too |that )?(?:fussed|bothered|picky|fussy)|im (?:easy|flexible)"
            r"|all the same|no difference"
            r"|(?:any|either)\w* (?:\w+ ){0,3}(?:fine|ok|okay|do|good|works?)|(?:any|either) (?:of|one))\b"
        ),
        "yours": (
            r"\b(?:you (?:can |just )?(?:pick|choose|decide)(?! (?:me|it|them) up| up)|up to you|your (?:call"
            r"|choice|pick|(?:best )?judge?ment|discretion)"
            r"|surprise me|leave (?:it|that) (?:to|with) you|(?:pick|choose|decide) (?:\w+ )?for me|you "
            r"(?:think|recommend|like|see fit)|trust you)\b"
        ),
        "off": (
            r"\b(?:never ?mind|nvm|(?:forget|cancel|scrap|drop|abort|leave|stop|skip) (?:about )?(?:it|that|this"
            r"|everything|all|the (?:whole|request))"
            r"|call(?:ing)? (?:\w+ ){0,3}off|dont bother|(?:no|dont) (?:longer )?need|changed my mind|not "
            r"(?:needed|any ?more)|after all|no longer|as it is)\b"
        ),
        "hold": (
            r"\b(?:hold (?:off|on)|not (?:yet|now)|(?:dont|do not) (?:do|go|send|book|proceed|run|submit|place"
            r"|make|pay)|please dont|dont\W*$|^stop|^abort)"
        ),
        "instead": r"\b(?:instead|make (?:it|that)|rather|i want|id like|i need|just (?:the|a)|use)\b",
        "unsure": r"\b(?:dont (?:know|have|remember)|not sure|no idea|cant (?:find|remember))\b",
    }.items()
}


@dataclass(frozen=True)
class Reply:
    kind: ReplyKind
    confidence: float


def grams(text: str) -> set[str]:
    """Idioms, words and pairs of words, with the start and the end marked."""
    plain = fold(text[:400]).replace("'", "").rstrip(".! ")
    found = _TOKEN.findall(plain)
    tokens = ["^", *("0" if token.isdigit() else token for token in found), "$"]
    # Listed thrice, an idiom can take a large weight at a third of the penalty.
    idioms = (f"@{name}{copy}" for name, pattern in _IDIOMS.items() if pattern.search(plain) for copy in range(3))
    return {*tokens[1:-1], *map(" ".join, pairwise(tokens)), *idioms}


def has_delegating_idiom(text: str) -> bool:
    return not grams(text).isdisjoint(("@any0", "@yours0"))


def starts_with_yes(text: str) -> bool:
    return "@yes0" in grams(text)


class _Head:
    def __init__(self, weights: Mapping[str, Any]) -> None:
        self.bias = np.array(weights["bias"])
        self.grams: Mapping[str, list[float]] = weights["grams"]
        self.meaning = np.array(weights.get("meaning", ()))

    def read(self, text: str, vector: Vectors | None = None) -> Reply:
        scores = self.bias + np.sum([self.grams[gram] for gram in sorted(grams(text)) if gram in self.grams], axis=0)
        if vector is not None:
            scores = scores + self.meaning @ vector
        odds = np.exp(scores - scores.max())
        return Reply(KINDS[int(odds.argmax())], float(odds.max() / odds.sum()))


class ReplyReader:
    def __init__(self, encoder: Encoder | None, weights: Mapping[str, Any] | None = None) -> None:
        self.encoder = encoder
        self._words, self._meaning = (_Head((weights or _shipped())[name]) for name in ("words", "meaning"))

    def read(self, text: str) -> Reply:
        reply = self.skim(text)
        if reply.confidence >= _SURE or self.encoder is None:
            return reply
        return self._meaning.read(text, self.encoder.embed(text)[0])

    def skim(self, text: str) -> Reply:
        """By words alone, which costs microseconds."""
        return self._words.read(text)


@cache
def _shipped() -> Any:
    return json.loads(files(__package__).joinpath("replies.json").read_text("utf-8"))
