"""What the user tells the assistant to do, and what a tool does, each as kinds of action: book, pay, cancel."""

import re
from collections import defaultdict
from functools import cache

from askfirst.checker.lang import ENGLISH
from askfirst.checker.lang.lexicon import Term
from askfirst.checker.lang.text import Span, stems
from askfirst.checker.parsing.transcript import Citation, Source

Actions = frozenset[str]
_INFLECTED = re.compile(r"\w{2}(?:[^e]ed|[^s]s)$")


def commanded(user: Source) -> list[Actions]:
    """For each verb, the actions that it may stand for. In English, the words before it must make it a command."""
    if user.passage.is_foreign and user.passage.asks_openly:
        return []  # "when was it paid?" commands nothing
    kinds = _kinds()
    verbs = (term for term in user.passage.terms[-80:] if term.likeliest in kinds)
    return [kinds[verb.likeliest] for verb in verbs if _is_a_command(verb, user)]


def offered(about: frozenset[str]) -> Actions:
    """From the stems of a tool's name and description."""
    kinds = _kinds()
    return frozenset().union(*(kinds[word] for word in about & kinds.keys()))


def related_verbs(does: frozenset[str]) -> frozenset[str]:
    """With the verbs of the same kinds of action."""
    actions = offered(does)
    return does.union(verb for verb, kinds in _kinds().items() if kinds & actions) if actions else does


def opposition(does: frozenset[str], user: Source) -> float:
    """1 where the user commands the undoing of what a tool does and not that as well, and less for a mere mention."""
    undone = frozenset(f"{prefix}{verb}" for verb in does for prefix in ("un", "de") if len(verb) > 3)
    for own, opposite in (*_opposites(), (does, undone)):
        if does & own and not does & opposite:
            named = [term for term in user.passage.terms[-80:] if term.likeliest in own | opposite]
            wanted = [term for term in named if _is_a_command(term, user)]
            if named and not any(term.likeliest in own for term in wanted or named):
                return 1.0 if wanted else 0.5
    return 0.0


def _is_a_command(verb: Term, user: Source) -> bool:
    said = Citation(user, Span(verb.start, verb.end))
    return bool(verb.glosses) or (not _INFLECTED.search(said.text) and said.follows("command_before"))


@cache
def _opposites() -> list[tuple[frozenset[str], frozenset[str]]]:
    pairs = [(stems(one), stems(other)) for one, other in ENGLISH.data["opposites"].items()]
    return [*pairs, *((other, one) for one, other in pairs)]


@cache
def _kinds() -> dict[str, Actions]:
    kinds = defaultdict(set)
    for action, verbs in ENGLISH.data["actions"].items():
        for verb in stems(verbs):
            kinds[verb].add(action)
    return {verb: frozenset(own) for verb, own in kinds.items()}


def is_action(stem: str) -> bool:
    return stem in _kinds()
