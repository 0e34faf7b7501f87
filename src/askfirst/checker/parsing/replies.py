"""Reads what kind of reply the user gave, with a linear model over its words."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal, get_args

from askfirst.checker.lang import ENGLISH, GLOSSED, Language
from askfirst.checker.lang.lexicon import read_terms
from askfirst.checker.lang.text import fold, stems
from askfirst.checker.parsing.heads import Features, head
from askfirst.core import caches

ReplyKind = Literal["accept", "refuse", "delegate", "cancel", "defer", "other"]
KINDS: tuple[ReplyKind, ...] = get_args(ReplyKind)

_HINT = 0.3
_TOKEN = re.compile(r"[a-z]+|[?,.]|\d+|[^\W\d_]")
# Families of set phrases, each one feature, so that a rare member shares the weight of the common ones.
_IDIOMS = ("yes", "go", "no", "pass", "any", "yours", "off", "hold", "instead", "unsure")
_CLAUSE_BREAK = re.compile(r"[.,;!?]\s+|[。,;!?](?=[^\x00-\x7f])")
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
    odds: Mapping[str, float] = field(default_factory=dict, compare=False)
    """The probability of each kind."""

    @property
    def leans_yes(self) -> bool:
        """After a yes-or-no question, a reply need only be likelier a yes than a no."""
        return self.kind == "accept" or (
            self.kind == "other" and self.chance("accept") > max(_HINT, self.chance("refuse", "cancel"))
        )

    def chance(self, *kinds: ReplyKind) -> float:
        return sum(self.odds.get(kind, 0.0) for kind in kinds)


def _plain(text: str) -> str:
    return fold(text[:400]).replace("'", "").strip().rstrip(".!。 ")


def _idioms(plain: str, language: Language) -> list[str]:
    """Listed thrice, an idiom can take a large weight at a third of the penalty."""
    return [f"@{name}{copy}" for name in _IDIOMS if language.cues[name].search(plain) for copy in range(3)]


def _tokens(plain: str) -> list[str]:
    return ["0" if token.isdigit() else token for token in _TOKEN.findall(plain)]


def has_idiom(text: str, language: Language, *names: str) -> bool:
    plain = _plain(text)
    return any(language.cues[name].search(plain) for name in names)


def word_features(text: str, language: Language = ENGLISH) -> Features:
    """Idioms, words and pairs of words, with the start and the end marked."""
    tokens = _tokens(plain := _plain(text))
    return dict.fromkeys((*tokens, *map(" ".join, pairwise(["^", *tokens, "$"])), *_idioms(plain, language)), 1.0)


def act_features(text: str, language: Language = ENGLISH) -> Features:
    """The first clause often holds a yes or a no, and the last one the outcome."""
    clauses = [clause.strip(".! ") for clause in _CLAUSE_BREAK.split(_plain(text))]
    features = word_features(text, language)
    whole = [name for name in features if name.startswith("@")]
    first, last = (_idioms(c, language) for c in (clauses[0], clauses[-1])) if len(clauses) > 1 else (whole, whole)
    features |= {f"first {name}": 1.0 for name in first} | {f"last {n}": 1.0 for n in (*last, *_tokens(clauses[-1]))}
    if any(map(language.cues["bare_stop"].fullmatch, clauses)):
        features["@bare_stop"] = 3.0
    if language.cues["negative"].search(clauses[-1]):
        features["@ends_negative"] = 2.0
    if language in GLOSSED:
        # With few examples to learn their words from, other languages lean on the idioms, which get weights apart.
        features |= {f"abroad {name}": value for name, value in features.items() if "@" in name} | {"abroad": 1.0}
        features |= {term.glosses[0].lower(): 1.0 for term in read_terms(_plain(text), language) if term.glosses}
    return features


def persona_features(reply: str, question: str, request: str) -> Features:
    """Beside the reply's own words, how it stands to the question and to the request before that."""
    said, asked, wanted = stems(reply[:1000]), stems(question), stems(request[:1000])
    plain = fold(reply[:400]).replace("'", "")
    options = [stems(option) for option in re.split(r",|\bor\b", question)]
    picked = [own for own in options if said & own.difference(wanted, *(o for o in options if o is not own))]
    return {
        **word_features(reply),
        **{f"@{name}": 2.0 for name, pattern in _MANNERS.items() if pattern.search(plain)},
        "@takes_option": 2.0 * bool(said & (asked - wanted)),
        "@just_picks": 3.0 * (len(picked) == 1 and len(said - asked) <= 2 and not _MANNERS["hedge"].search(plain)),
        "@strays": 2.0 * len(said - asked - wanted) / max(len(said), 1),
        "@figures": float(re.search(r"\d", reply) is not None),
        "@either_or": float(" or " in question),
    }


def read_reply(text: str, language: Language = ENGLISH) -> Reply:
    """What the reply does: accept, refuse, leave the choice open, call it all off, put the answer off, or none."""
    return _read(text[:400], language)


@caches.recent(4096)
def _read(text: str, language: Language) -> Reply:
    by_kind = head("act")(act_features(text, language))
    kind = max(KINDS, key=by_kind.__getitem__)
    return Reply(kind, by_kind[kind], by_kind)
