"""Reads what kind of reply the user gave, with a linear model over words and, where those are unsure, meaning."""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, get_args

from askfirst.grounding.encoder import Encoder
from askfirst.grounding.heads import Features, head
from askfirst.grounding.text import fold, stems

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
_CLAUSE_BREAK = re.compile(r"[.,;!?]\s+")
_BARE_STOP = re.compile(
    r"(?:\w+ )?(?:never ?mind|nvm|abort|stop|cancel|dont bother|(?:forget|cancel|scrap|drop|abort|leave|stop|call) "
    r"(?:about )?(?:it|that|this|everything|it all|the whole \w+)(?: off)?)(?: then| please| thanks)?"
)
_MANNERS = {
    name: re.compile(pattern)
    for name, pattern in {
        "hedge": r"\b(?:maybe|perhaps|probably|i guess|i suppose|i think|kind of|sort of|kinda|sorta|or so|more or less"
        r"|some(?:thing|where|time|one|what)|\w+-?ish|you know|the usual|roughly|not too|whatever its)\b",
        "but": r"\b(?:but|though|although|yet|however|except|even if|while)\b",
        "both_ways": r"\b(?:but|though|yet|and)\b.*\b(?:not|no|never|without|dont|cant|only|also|actually|both)\b",
        "aside": r"\b(?:by the way|btw|speaking of|reminds me|anyway|unrelated|side note|come to think|did you know"
        r"|have you (?:ever|seen|heard)|do you (?:know|think)|ive been|lately|wonder\w*)\b",
        "asks_back": r"\?\s*$",
        "since": r"\b(?:since|because|as everyone|which is|obviously|of course|the one (?:that|who|in|where))\b",
        "insists": r"\b(?:just (?:give|tell|answer|pick|go|do|choose|make|say)|rather not (?:say|specify|clarify|get)"
        r"|(?:not going|dont (?:want|need)|no need|dont have time) to "
        r"(?:say|specify|clarify|explain|get into)|best guess)\b",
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


def word_features(text: str) -> Features:
    return dict.fromkeys(grams(text), 1.0)


def act_features(text: str) -> Features:
    """The first clause often holds a yes or a no, and the last one the outcome."""
    clauses = _CLAUSE_BREAK.split(fold(text[:400]).strip())
    first, last = grams(clauses[0]), grams(clauses[-1])
    features = {
        **word_features(text),
        **{f"first {gram}": 1.0 for gram in first if gram.startswith("@")},
        **{f"last {gram}": 1.0 for gram in last if " " not in gram},
    }
    if any(_BARE_STOP.fullmatch(clause.replace("'", "").strip(".! ")) for clause in clauses):
        features["@bare_stop"] = 3.0
    if re.search(r"\b(?:not|no|never|off)\b|n't\b", clauses[-1]):
        features["@ends_negative"] = 2.0
    return features


def persona_features(reply: str, question: str, request: str, encoder: Encoder | None) -> Features:
    """Beside the reply's own words, how it stands to the question and to the request before that."""
    said, asked, wanted = stems(reply[:1000]), stems(question), stems(request[:1000])
    plain = fold(reply[:400]).replace("'", "")
    options = [stems(option) for option in re.split(r",|\bor\b", question)]
    picked = [own for own in options if said & own.difference(wanted, *(o for o in options if o is not own))]
    features = {
        **word_features(reply),
        **{f"@{name}": 2.0 for name, pattern in _MANNERS.items() if pattern.search(plain)},
        "@takes_option": 2.0 * bool(said & (asked - wanted)),
        "@just_picks": 3.0 * (len(picked) == 1 and len(said - asked) <= 2 and not _MANNERS["hedge"].search(plain)),
        "@strays": 2.0 * len(said - asked - wanted) / max(len(said), 1),
        "@figures": float(re.search(r"\d", reply) is not None),
        "@either_or": float(" or " in question),
    }
    if encoder:
        vector = encoder.embed(reply)[0]
        features["@near_question"] = 6 * float(vector @ encoder.embed(question)[0])
        features["@near_request"] = 6 * float(vector @ encoder.embed(request)[0])
    return features


class ReplyReader:
    def __init__(self, encoder: Encoder | None) -> None:
        self.encoder = encoder

    def read(self, text: str) -> Reply:
        """What the reply does: accept, refuse, leave the choice open, call the request off, or none of these."""
        reply = self.skim(text)
        if reply.confidence >= _SURE or self.encoder is None:
            return reply
        return _likeliest(head("act", with_meaning=True)(act_features(text), self.encoder.embed(text)[0]))

    def skim(self, text: str) -> Reply:
        """By words alone, which costs microseconds."""
        return _likeliest(head("act", with_meaning=False)(act_features(text)))

    def personas(self, reply: str, question: str, request: str) -> dict[str, float]:
        """How well it answers a clarifying question: the probability of each of the six kinds of reply."""
        vector = self.encoder.embed(reply)[0] if self.encoder else None
        return head("persona", vector is not None)(persona_features(reply, question, request, self.encoder), vector)


def _likeliest(by_kind: dict[str, float]) -> Reply:
    kind = max(KINDS, key=by_kind.__getitem__)
    return Reply(kind, by_kind[kind])
