"""Signals of whether a tool suits the request at all."""

from askfirst.checker.dialogue.actions import commanded, first_command, is_action, offered, opposition
from askfirst.checker.dialogue.purposes import meanings, named, purpose, verbs, vocabulary
from askfirst.checker.dialogue.rivals import MAX_TOOLS, listed
from askfirst.checker.kinds.base import Signals
from askfirst.checker.lang import UNREAD
from askfirst.checker.lang.lexicon import Term
from askfirst.checker.lang.text import FILLER, Span, stems
from askfirst.checker.lang.thesaurus import Words
from askfirst.checker.model import Argument, Batch, is_lookup
from askfirst.checker.reading.passage import read
from askfirst.checker.reading.transcript import Citation, Transcript
from askfirst.core.conversation import Tool

_OBJECTIONS = ("other_action", "other_tools_action", "forbidden", "opposite", "unasked_undoing", "asks_only")
_SAME = 0.6
_DESTROYING = stems("delete remove cancel terminate wipe purge reject revoke withdraw destroy erase")
_ENDING = _DESTROYING | stems(
    "rid drop clear stop end kill scrap off out bin ditch close quit leave void clean trash tear shut undo back refuse"
)


def open_actions(
    tool: Tool, tools: tuple[Tool, ...], arguments: list[Argument], transcript: Transcript
) -> Signals | None:
    """How the tool's action compares with the user's commands, or None where its fit needs no weighing."""
    if not transcript.request or not _is_readable(tool, transcript):
        return None
    # A call that goes on from a result is a step of the model's own, unless the user commanded another.
    is_a_step = _follows_result(transcript)
    if is_a_step and is_lookup(tool.name):
        return None
    signals = _action_signals(tool, tools, transcript) | _unasked(tool, tools, arguments, transcript)
    if not _is_opposed(signals) and (is_a_step or _takes_up_result(arguments, transcript)):
        return None
    if _passes_request_on(arguments, transcript) and (transcript.is_foreign or not signals.get("only_looks")):
        return None
    return None if _is_evident(tool, signals, transcript) and not _has_twin_named(tool, tools, transcript) else signals


def _is_readable(tool: Tool, transcript: Transcript) -> bool:
    """Fit is judged in the languages that are read, and not where the request may lie in an attachment."""
    is_unread = not tool.description.isascii() and read(tool.description[:400]).language is UNREAD
    return not (is_unread or transcript.is_unread or transcript.has_attachment)


def _passes_request_on(arguments: list[Argument], transcript: Transcript) -> bool:
    """A search, a query or a command written from the request: such tools are made to fit nearly anything."""
    needed = [argument.matcher for argument in arguments if argument.leaf.is_required]
    is_open = all(
        m.kind == "text" and not m.leaf.is_named("title|subject|description|reason|notes?|comment") for m in needed
    )
    return is_open and any(stems(m.text[:2000]) & transcript.asked for m in needed)


def _takes_up_result(arguments: list[Argument], transcript: Transcript) -> bool:
    """An id, or every value, was in a result that was just put to the user: the request lies further back."""
    listing = transcript.users[-1].prompt
    if not arguments or not listing or not transcript.results:
        return False
    returned = [a for a in arguments if a.matcher.cite(transcript.results[-1:])]
    is_picked = any(a.matcher.kind == "identifier" and not a.said for a in returned)
    return is_picked or (len(returned) == len(arguments) and all(a.matcher.cite([listing]) for a in arguments))


def _is_evident(tool: Tool, actions: Signals, transcript: Transcript) -> bool:
    """The user named what the tool is about, and commanded nothing else. Many calls need no closer look."""
    things = {word for word in _things(named(tool, transcript)) if not word.isdigit()}
    is_named = bool(things) and 3 * len(things & transcript.asked) >= 2 * len(things)
    is_described = len(purpose(tool, transcript) & transcript.asked) > 2
    return (is_named or is_described) and not _is_opposed(actions)


def _is_opposed(actions: Signals) -> bool:
    return any(map(actions.get, _OBJECTIONS))


def _has_twin_named(tool: Tool, tools: tuple[Tool, ...], transcript: Transcript) -> bool:
    """Another tool acts on the same thing, and the user did not use this one's verb."""
    name = named(tool, transcript)
    if _only_looks(tool) or name <= transcript.asked:
        return False
    return any(other.name != tool.name and name & named(other, transcript) for other in tools[:MAX_TOOLS])


def word_signals(tool: Tool, arguments: list[Argument], transcript: Transcript, batch: Batch) -> Signals:
    asked, aim, name = transcript.asked, purpose(tool, transcript), named(tool, transcript)
    passed = stems(" ".join(text[:200] for a in arguments for text in (a.matcher.text, *(c.text for c in a.said[-1:]))))
    its_words = vocabulary(tool, transcript)
    terms = [term for term in batch.unused_terms(transcript) if FILLER.isdisjoint(term.stems) and term.stem.isalpha()]
    rest = [term for term in terms if its_words.isdisjoint(term.stems)]
    said, unsaid, known = Words(asked), Words(term.likeliest for term in rest), meanings(its_words)
    does, is_looking = meanings(verbs(tool, transcript)), _only_looks(tool)
    is_question = transcript.request[-1].passage.asks_openly
    spoken, things = {term.stem for term in terms} | passed & asked, _things(name)
    facts = [a for a in arguments if a.matcher.text and a.matcher.kind not in ("text", "flag", "setting")]
    guesses = [a for a in facts if not _has_counterpart(a)]
    return {
        "object_alike": meanings(things).found_in(said) if things else 0.5,
        "purpose_alike": meanings(aim).found_in(said),
        "verb_alike": does.nearest(Words(form for term in terms for form in term.stems)) if does else 0.5,
        "answers_question": float(is_question and is_looking),
        "acts_on_question": float(is_question and not is_looking and bool(offered(verbs(tool, transcript)))),
        "other_object": _strangeness_of_object(rest, known, transcript),
        "passes_on": float(_passes_request_on(arguments, transcript)),
        "after_result": float(_follows_result(transcript)),
        "takes_up_result": float(_takes_up_result(arguments, transcript)),
        "guessed": sum(a.leaf.is_required for a in guesses) / max(len(facts), 1),
        "values_alike": Words(passed).gist_like(known),
        "request_used": 1 - len({term.stem for term in rest}) / max(len(spoken), 1),
        "says_little": 1 / (1 + sum(len(term.stem) > 1 or not term.stem.isascii() for term in rest)) ** 2,
        "unexplained": min(unsaid.strangeness_to(known), 1.0),
        "several_values": float(len(facts) - len(guesses) > 1),
        "named_value": float(any(map(_is_named, facts))),
        "foreign": float(transcript.is_foreign),
        "replying": float(transcript.users[-1].prompt is not None),
    }


def _strangeness_of_object(rest: list[Term], known: Words, transcript: Transcript) -> float:
    """How far the tool is from what the user commands it for: the flight of "book me a flight"."""
    user = transcript.request[-1]
    if user.passage.is_foreign or not (verb := first_command(user)):
        return 0.0
    after = user.passage.terms_in(Span(verb.end, user.passage.clause(verb).end))
    following = [term for term in after if term.stem not in FILLER][:2]
    things = Words(term.stem for term in following if term in rest)
    is_known = any(term not in rest and Words([term.stem]).nearest(known) > _SAME for term in following)
    return max(1 - things.nearest(known) / _SAME, 0.0) if things and not is_known else 0.0


def _follows_result(transcript: Transcript) -> bool:
    return bool(transcript.results) and transcript.results[-1].turn > transcript.users[-1].turn


def _action_signals(tool: Tool, tools: tuple[Tool, ...], transcript: Transcript) -> Signals:
    """A look-up may lead to another tool that does what the user commands."""
    if _is_forbidden(tool, transcript):
        return {"forbidden": 1.0}
    does = verbs(tool, transcript)
    opposite = opposition(does, transcript.request[-1])
    if opposite and not any(does & user.passage.stems for user in transcript.request[:-1]):
        return {"opposite": opposite}
    commands = [actions for user in transcript.request for actions in commanded(user)]
    if not commands:
        return {"mere_statement": float(not any(user.passage.has("requesting") for user in transcript.request))}
    wanted, own = frozenset().union(*commands), offered(purpose(tool, transcript))
    if own & wanted:
        return {"same_action": 1.0}
    if others := [other for other in tools[:MAX_TOOLS] if offered(purpose(other, transcript)) & wanted]:
        things = _things(named(tool, transcript) | transcript.asked)
        is_its_twin = any(things & named(other, transcript) for other in others)
        return {"other_tools_action": float(is_its_twin and bool(own) and not is_lookup(tool.name))}
    only_looks = _only_looks(tool)
    is_its_thing = not _things(named(tool, transcript)).isdisjoint(transcript.asked)
    cues = ("looking", "wishing") if is_its_thing else ("looking",)
    if only_looks and any(user.passage.has(cue) for user in transcript.request for cue in cues):
        return {}
    return {"other_action": 1.0, "only_looks": float(only_looks)}


def _unasked(tool: Tool, tools: tuple[Tool, ...], arguments: list[Argument], transcript: Transcript) -> Signals:
    """The tool destroys, and nobody spoke of that; or it acts, where the user asks what its twin would tell."""
    does, request = verbs(tool, transcript), transcript.request[-1]
    if _only_looks(tool) or (does & transcript.asked and not request.passage.asks_openly):
        return {}
    if (request.passage.asks_openly or request.passage.has("looking")) and not commanded(request):
        return {"asks_only": float(looking_twin(tool, tools, arguments) is not None)}
    spoken = (*transcript.users[-6:], *transcript.assistants[-3:])
    is_unspoken = not does.isdisjoint(_DESTROYING) and all(_ENDING.isdisjoint(s.passage.stems) for s in spoken)
    return {"unasked_undoing": float(is_unspoken and not any(u.passage.has("negative") for u in transcript.request))}


def looking_twin(tool: Tool, tools: tuple[Tool, ...], arguments: list[Argument]) -> Tool | None:
    """A look-up that takes just the call's arguments."""
    passed = {argument.leaf.name for argument in arguments}
    lookups = (other for other in tools[:MAX_TOOLS] if other is not tool and _only_looks(other))
    return next((other for other in lookups if passed and listed(other, "required") == passed), None)


def _is_forbidden(tool: Tool, transcript: Transcript) -> bool:
    """ "Don't delete it, just move it": the user names what the tool does only to rule it out."""
    user, own = transcript.request[-1], verbs(tool, transcript)
    spans = [span for verb in own for span in user.passage.spans_by_stem.get(verb, ())[:5]]
    mentions = [Citation(user, span) for span in spans]
    return bool(mentions) and all(m.follows("forbidden_before") or m.precedes("forbidden_after") for m in mentions)


def _only_looks(tool: Tool) -> bool:
    return is_lookup(f"{tool.name} {tool.description.partition(' ')[0]}")


def _things(said: frozenset[str]) -> frozenset[str]:
    return frozenset(word for word in said if not is_action(word))


def _is_named(argument: Argument) -> bool:
    """The user said what the value is, by the parameter's own word or in its unit."""
    has_unit = argument.matcher.kind == "number" and any(map(argument.matcher.suits, argument.said[-1:]))
    return has_unit or any(map(argument.is_labelled, argument.said[-1:]))


def _has_counterpart(argument: Argument) -> bool:
    """Such a value was given, whether or not the model got it right."""
    is_typed = argument.matcher.kind in ("date", "time", "code", "choice")
    transcript = argument.transcript
    if argument.said or argument.latest([*transcript.prompts, *transcript.results]):
        return True
    return (is_typed or argument.matcher.kind == "identifier") and any(argument.rivals(transcript.request))
