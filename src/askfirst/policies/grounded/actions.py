"""What the user tells the assistant to do, and what a tool does, each as kinds of action: book, pay, cancel."""

from collections import defaultdict
from functools import cache

from askfirst.grounding.languages import ENGLISH
from askfirst.grounding.text import Span, stems
from askfirst.grounding.transcript import Citation, Source

Actions = frozenset[str]


def commanded(user: Source) -> list[Actions]:
    """For each verb, the actions that it may stand for. In English, the words before it must make it a command."""
    if user.passage.is_foreign and user.passage.asks_openly:
        return []  # "when was it paid?" commands nothing
    kinds = _kinds()
    verbs = (term for term in user.passage.terms[-80:] if term.likeliest in kinds)
    return [
        kinds[v.likeliest] for v in verbs if v.glosses or Citation(user, Span(v.start, v.end)).follows("command_before")
    ]


def offered(about: frozenset[str]) -> Actions:
    """From the stems of a tool's name and description."""
    kinds = _kinds()
    return frozenset().union(*(kinds[word] for word in about & kinds.keys()))


@cache
def _kinds() -> dict[str, Actions]:
    kinds = defaultdict(set)
    for action, verbs in ENGLISH.data["actions"].items():
        for verb in stems(verbs):
            kinds[verb].add(action)
    return {verb: frozenset(own) for verb, own in kinds.items()}


def is_action(stem: str) -> bool:
    return stem in _kinds()
