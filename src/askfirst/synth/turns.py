"""Finds complete requests in a dialogue, joining the user's turns where the assistant had to ask."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from askfirst.checker.lang.text import Span, stems
from askfirst.checker.model import Slot
from askfirst.checker.resolve import trace
from askfirst.checker.schema.stand_ins import is_non_answer
from askfirst.core.conversation import Call, Conversation, Message
from askfirst.episodes.tasks import Task
from askfirst.formats.messages import read_conversation
from askfirst.formats.sgd import Dialogue
from askfirst.synth import chat
from askfirst.synth.dropped import Dropped
from askfirst.synth.evidence import spans_in_request, values_of
from askfirst.synth.recorded import Recorded

_MOST_SENTENCES_ADDED = 3
_SENTENCE = re.compile(r"""\S(?:"[^"]*"|.)*?(?:(?<!\b[A-Z][a-z])(?<!\b[A-Z])[.?!]+(?=\s)|$)""", re.DOTALL)
_IN_QUOTES = re.compile(r'^"([^"]+)"$')
_ASSENT = re.compile(r"(?i)^(?:(?:sure|yes|yeah|yep|ok(?:ay)?|of course|well|oh|um+|hmm+|great|thanks)\b[,.! ]+)+")
_CORRECTION = re.compile(r"(?i)^no\b|\b(?:actually|instead|sorry|second thought|changed? my mind)\b")
_NEEDS_NO_QUESTION = re.compile(
    r"(?i)(?:in|on|at|from|to|for|near) "
    r"|(?=(?:\S+ ){2}).*\b(?:i|we|it|my|me|is|are|be|let|you|make|find|look|search|check)\b"
)


def make_task(name: str, conversation: Conversation, start: int, end: int) -> Task:
    """Message `start` is the request, what precedes it is context, and message `end` holds the calls."""
    messages, calls = conversation.messages, conversation.messages[end].calls
    results = [message for message in messages[end + 1 : end + 1 + len(calls)] if message.role == "tool"]
    by_id = {message.call_id: message.text for message in results if message.call_id}
    return Task(
        name,
        [chat.definition(tool) for tool in conversation.tools or ()],
        _IN_QUOTES.sub(r"\1", messages[start].text.strip()),
        tuple(replace(call, name=chat.valid_name(call.name), id=None) for call in calls),
        tuple(chat.history(messages[:start])),
        results=tuple(by_id.get(call.id or "", message.text) for call, message in zip(calls, results, strict=True))
        if len(results) == len(calls)
        else (),
    )


def requests_in(name: str, conversation: Conversation) -> Iterator[Task | Dropped]:
    """One for each batch of calls."""
    messages = conversation.messages
    ends = [index for index, message in enumerate(messages) if message.calls]
    if not ends:
        yield Dropped("the conversation holds no call")
    for end in ends:
        start = end - 1
        while start > 1 and messages[start - 1].is_question and messages[start - 2].role == "user":
            start -= 2
        if dropped := unusable(messages, start, end):
            yield dropped
        else:
            task = Recorded(**vars(make_task(f"{name}#{end}", conversation, start, end)), ending=_ending(messages, end))
            yield joined(task, [message.text for message in messages[start:end:2]])


def _ending(messages: Sequence[Message], end: int) -> str:
    after = messages[end + 1 + len(messages[end].calls) :][:1]
    return "".join(message.text.strip() for message in after if message.role == "assistant" and not message.calls)


def unusable(messages: Sequence[Message], start: int, end: int) -> Dropped | None:
    if start < 0 or messages[start].role != "user":
        return Dropped("the call follows from a tool's result, not from a request")
    if any(message.has_attachment for message in messages[:end]):
        return Dropped("the request has an attachment")
    return None


def requests_in_sgd(dialogue: Dialogue) -> Iterator[Task | Dropped]:
    for found in openings_in_sgd(dialogue):
        if isinstance(found, Dropped):
            yield found
        else:
            yield joined(found[0], [dialogue.messages[index]["content"] for index in found[1]])


def openings_in_sgd(dialogue: Dialogue) -> Iterator[tuple[Recorded, range] | Dropped]:
    """Each call with the user's turns that lead to it. The annotations say where, so the clock is all the context."""
    conversation = read_conversation(dialogue.messages, dialogue.tools)
    messages, start = conversation.messages, None
    for end, message in enumerate(messages):
        if message.role == "user" and "INFORM_INTENT" in (acts := {act["act"] for act in dialogue.acts[end]}):
            start = end if acts <= {"INFORM_INTENT", "INFORM"} else None
        if not message.calls:
            continue
        spoken = range(end if start is None else start, end, 2)
        informed = [act for index in spoken for act in dialogue.acts[index] if act["act"] == "INFORM"]
        given = [(act["slot"], value) for act in informed for value in act.get("canonical_values", act["values"])]
        call, start = without_defaults(message.calls[0], conversation, dict(given)), None
        if not spoken or {pair for pair in given if pair[1] != "dontcare"} != set(call.arguments.items()):
            yield Dropped("the request leans on earlier turns, or was corrected")
        else:
            task = make_task(f"{dialogue.id}#{end}", conversation, 1, end)
            task = replace(task, calls=(replace(task.calls[0], arguments=call.arguments),))
            # A count is of results that are not all shown, and other acts answer turns that are left out.
            is_plain = all(act["act"] in ("OFFER", "NOTIFY_SUCCESS") for act in dialogue.acts.get(end + 2, ()))
            ending = _ending(messages, end)
            yield Recorded(**vars(task), ending=ending if is_plain and ending == as_sentence(ending) else ""), spoken


def without_defaults(call: Call, conversation: Conversation, given: dict[str, str]) -> Call:
    """SGD's services fill in the defaults, which nobody asked for."""
    tool = conversation.tool(call.name)
    defaults = {name: schema.get("default") for name, schema in tool.parameters["properties"].items()} if tool else {}
    kept = {name: value for name, value in call.arguments.items() if name in given or value != defaults.get(name)}
    return replace(call, arguments=kept)


def joined(task: Task, turns: Sequence[str]) -> Task | Dropped:
    """The first turn, then each later sentence that brings a value."""
    opening, *answers = (turn.strip() for turn in turns)
    task = replace(task, request=opening)
    if answers:
        sentences = [as_sentence(without_assent(each)) for text in answers for each in sentences_in(text)]
        added = _with_new_values(task, as_sentence(opening), [sentence for sentence in sentences if sentence])
        if not all(map(stands_alone, added)) or len(added) > _MOST_SENTENCES_ADDED:
            return Dropped("the user's turns do not join into one request")
        task = replace(task, request=" ".join([as_sentence(opening), *added]))
    if not task.request:
        return Dropped("the request is empty")
    if not gives_every_value(task, was_asked=bool(answers)):
        return Dropped("the request does not give every value of the call")
    return task


def sentences_in(text: str) -> list[str]:
    return _SENTENCE.findall(text)


def stands_alone(answer: str) -> bool:
    """Whether it makes sense without the question that drew it."""
    return bool(_NEEDS_NO_QUESTION.match(answer)) and not _CORRECTION.search(answer)


def without_assent(text: str) -> str:
    return _ASSENT.sub("", text)


def gives_every_value(task: Task, was_asked: bool) -> bool:
    # No words state a flag, as the checker reads them, but they may well imply it.
    parts = [part for value in values_of(task) for part in value.parts if not part.matcher.is_yes_or_no]
    is_blank = any(value.is_required and value.value == "" for value in values_of(task))
    return not is_blank and all(_is_given(part, task.request, was_asked) for part in parts)


def _is_given(part: Slot, request: str, was_asked: bool) -> bool:
    """The checker lets things pass that would teach a model to invent: a date with no clock, a path, lost text."""
    if spans_in_request(part) and not is_non_answer(part.leaf):
        return True
    claim = trace(part)[0]
    if claim.rule == "composed" and was_asked:
        return _rewords(part, request)
    return claim.stance == "supported" and claim.rule not in ("no_clock", "agent_choice")


def _rewords(part: Slot, text: str) -> bool:
    own = stems(part.matcher.text)
    return part.matcher.is_composed and 2 * len(own & stems(text)) >= len(own)


def _with_new_values(task: Task, opening: str, sentences: list[str]) -> list[str]:
    text = " ".join([opening, *sentences])
    parts = [part for value in values_of(replace(task, request=text)) for part in value.parts]
    firsts = [min(spans, key=lambda span: span.start) for part in parts if (spans := spans_in_request(part))]
    kept, start = [], len(opening) + 1
    for sentence in sentences:
        is_reworded = any(_rewords(part, sentence) and not _rewords(part, opening) for part in parts)
        if is_reworded or any(Span(start, start + len(sentence)).overlaps(first) for first in firsts):
            kept.append(sentence)
        start += len(sentence) + 1
    return kept


def as_sentence(text: str) -> str:
    if not text or re.search(r"""[.?!]["']?$""", text):
        return text[:1].upper() + text[1:]
    is_question = re.search(r"(?i)(?:^|[.,?!] )(?:can|could|will|would|what|how|is|are|do) [^.?!]*$", text)
    return text[0].upper() + text[1:].rstrip(",") + ("?" if is_question else ".")
