"""Signals of whether a tool suits the request at all."""

import math
from collections.abc import Iterator
from typing import Any

from askfirst.core.conversation import Tool
from askfirst.grounding.arguments import Argument, Batch, is_lookup
from askfirst.grounding.encoder import Encoder
from askfirst.grounding.languages import GLOSSED, UNREAD
from askfirst.grounding.matchers.base import Signals
from askfirst.grounding.passage import Passage, read
from askfirst.grounding.text import FILLER, stems, words
from askfirst.grounding.thesaurus import Words
from askfirst.grounding.transcript import Transcript
from askfirst.policies.grounded.actions import commanded, is_action, offered

_LONGEST_TEXT = 180
"""The encoder's time grows with the text, and a request mostly starts with its point."""


def purpose(tool: Tool, transcript: Transcript) -> frozenset[str]:
    return _name(tool, transcript) | transcript.stems_of(tool.description) - FILLER


def better_tool(tool: Tool, tools: tuple[Tool, ...], transcript: Transcript) -> tuple[Tool | None, float]:
    """The other tool whose words best match the request, and by how much it leads."""
    asked, name = transcript.asked, _name(tool, transcript)
    if tools == (tool,) or (name and name <= asked):
        return None, 0.0

    def score(candidate: Tool) -> float:
        shared = len(asked & purpose(candidate, transcript)) + len(asked & _name(candidate, transcript))
        return shared / math.sqrt(len(asked) + 2)

    best = max((other for other in tools[:256] if other.name != tool.name), key=score, default=None)
    return best, (score(best) - score(tool) if best else 0.0)


def is_readable(tool: Tool, transcript: Transcript) -> bool:
    """Fit is judged in the languages that are read, and not where the request may lie in an attachment."""
    is_unread = not tool.description.isascii() and read(tool.description[:400]).language is UNREAD
    return not (is_unread or transcript.is_unread or transcript.has_attachment)


def passes_request_on(arguments: list[Argument], transcript: Transcript) -> bool:
    """A search, a query or a command written from the request: such tools are made to fit nearly anything."""
    needed = [argument.matcher for argument in arguments if argument.leaf.is_required]
    is_open = all(
        m.kind == "text" and not m.leaf.is_named("title|subject|description|reason|notes?|comment") for m in needed
    )
    return is_open and any(stems(m.text[:2000]) & transcript.asked for m in needed)


def takes_up_result(arguments: list[Argument], transcript: Transcript) -> bool:
    """An id, or every value, was in a result that was just put to the user: the request lies further back."""
    listing = transcript.users[-1].prompt
    if not arguments or not listing or not transcript.results:
        return False
    returned = [a for a in arguments if a.matcher.cite(transcript.results[-1:])]
    is_picked = any(a.matcher.kind == "identifier" and not a.said for a in returned)
    return is_picked or (len(returned) == len(arguments) and all(a.matcher.cite([listing]) for a in arguments))


def is_evident(tool: Tool, actions: Signals, transcript: Transcript) -> bool:
    """The user named what the tool is about, and commanded nothing else. Many calls need no closer look."""
    things = {word for word in _things(_name(tool, transcript)) if not word.isdigit()}
    is_named = bool(things) and 3 * len(things & transcript.asked) >= 2 * len(things)
    is_described = len(purpose(tool, transcript) & transcript.asked) > 2
    return (is_named or is_described) and not actions.get("other_action") and not actions.get("other_tools_action")


def word_signals(tool: Tool, arguments: list[Argument], transcript: Transcript, batch: Batch) -> Signals:
    asked, aim, name = transcript.asked, purpose(tool, transcript), _name(tool, transcript)
    passed = stems(" ".join(text[:200] for a in arguments for text in (a.matcher.text, *(c.text for c in a.said[-1:]))))
    vocabulary = aim | stems(" ".join(_schema_texts(tool.parameters))[:2000]) - FILLER
    terms = [term for term in batch.unused_terms(transcript) if FILLER.isdisjoint(term.stems)]
    rest = [term for term in terms if vocabulary.isdisjoint(term.stems)]
    said, unsaid, known, named = Words(asked), Words(term.likeliest for term in rest), Words(vocabulary), Words(name)
    spoken, things = {term.stem for term in terms} | passed & asked, _things(name)
    facts = [a for a in arguments if a.matcher.text and a.matcher.kind not in ("text", "flag", "setting")]
    return {
        "object_alike": Words(things).found_in(said) if things else 0.5,
        "purpose_alike": Words(aim).found_in(said),
        "verb_alike": named.nearest(Words(term.likeliest for term in terms)),
        "values_alike": Words(passed).gist_like(known),
        "request_used": 1 - len({term.stem for term in rest}) / max(len(spoken), 1),
        "unexplained": min(unsaid.strangeness_to(known), 1.0),
        "several_values": float(sum(map(_has_counterpart, facts)) > 1),
        "named_value": float(any(map(_is_named, facts))),
        "foreign": float(transcript.is_foreign),
        "replying": float(transcript.users[-1].prompt is not None),
    }


def action_signals(tool: Tool, tools: tuple[Tool, ...], transcript: Transcript) -> Signals:
    """A look-up may lead to another tool that does what the user commands."""
    commands = [actions for user in transcript.request for actions in commanded(user)]
    if not commands:
        return {"mere_statement": float(not any(user.passage.has("requesting") for user in transcript.request))}
    wanted, own = frozenset().union(*commands), offered(purpose(tool, transcript))
    if own & wanted:
        return {"same_action": 1.0}
    if others := [other for other in tools[:256] if offered(purpose(other, transcript)) & wanted]:
        things = _things(_name(tool, transcript) | transcript.asked)
        is_its_twin = any(things & _name(other, transcript) for other in others)
        return {"other_tools_action": float(is_its_twin and bool(own) and not is_lookup(tool.name))}
    only_looks = is_lookup(f"{tool.name} {tool.description.partition(' ')[0]}")
    if only_looks and any(user.passage.has("looking") for user in transcript.request):
        return {}
    return {"other_action": 1.0, "only_looks": float(only_looks)}


def meaning_signals(tool: Tool, transcript: Transcript, encoder: Encoder) -> Signals:
    about = read(" ".join(tool.description.split()[:20]), transcript.language)
    offer = encoder.embed(f"{' '.join(words(tool.name)[-6:])}: {_in_english(about)}")[0]
    said = {_in_english(user.passage) for user in (transcript.request[0], transcript.request[-1])}
    return {"similarity": max(float(encoder.embed(text)[0] @ offer) for text in said)}


def _in_english(passage: Passage) -> str:
    """Word for word, since the encoder knows only English."""
    if not passage.is_foreign:
        return passage.text[:_LONGEST_TEXT]
    known = (term for term in passage.terms[:25] if term.glosses or term.stem.isascii())
    return " ".join(term.glosses[0] if term.glosses else term.stem for term in known)


def _name(tool: Tool, transcript: Transcript) -> frozenset[str]:
    return transcript.stems_of(" ".join(words(tool.name)) if transcript.language in GLOSSED else tool.name) - FILLER


def _things(said: frozenset[str]) -> set[str]:
    return {word for word in said if not is_action(word)}


def _is_named(argument: Argument) -> bool:
    """The user said what the value is, by the parameter's own word or in its unit."""
    has_unit = argument.matcher.kind == "number" and any(map(argument.matcher.suits, argument.said[-1:]))
    return has_unit or any(map(argument.is_labelled, argument.said[-1:]))


def _has_counterpart(argument: Argument) -> bool:
    """The user gave such a value, whether or not the model got it right."""
    is_typed = argument.matcher.kind in ("date", "time", "code", "choice")
    is_slip = not argument.said and argument.matcher.kind == "identifier" and argument.matcher.original()
    return bool(argument.said or is_slip) or (is_typed and any(argument.rivals(argument.transcript.request)))


def _schema_texts(schema: Any) -> Iterator[str]:
    """Parameters' names and options, and how their descriptions start."""
    properties = schema.get("properties") if isinstance(schema, dict) else None
    for name, inner in properties.items() if isinstance(properties, dict) else ():
        yield str(name)
        if isinstance(inner, dict):
            yield f"{str(inner.get('description', ''))[:80]} {str(inner.get('enum', ''))[:200]}"
            yield from _schema_texts(inner.get("items", inner))
