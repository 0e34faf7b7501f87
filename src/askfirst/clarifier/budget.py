"""Counts, from the transcript alone, how often the user has been asked for what is still missing."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from askfirst.clarifier.wording import Wording
from askfirst.core.conversation import ASKING, Conversation, Message
from askfirst.core.decision import Finding


def times_asked(conversation: Conversation, gaps: list[Finding], wording: Wording) -> int:
    """Questions count since the tool last ran or was given up on, so that each new request has a full budget."""
    from askfirst.checker.lang.text import stems
    from askfirst.checker.parsing.passage import read

    if not all(gap.tool for gap in gaps):
        return _questions_in_a_row(conversation)
    vague = stems("name number id value code")
    # Any question may mention the action, so one on whether to act is known only by its own words.
    names = [stems(f"{gap.label} {gap.path}" if gap.path else "") for gap in gaps]
    topics = [name - vague or name for name in names]
    own, counts = wording.question(gaps), [0] * len(gaps)
    for question, _ in _questions(conversation, wording, {gap.tool for gap in gaps}):
        asked, text = read(question.text[-2000:]).stems, question.text
        for index, (gap, topic) in enumerate(zip(gaps, topics, strict=True)):
            counts[index] += bool(topic & asked) or gap.label in text or wording.label(gap) in text or own in text
    return max(counts)


def times_reworded(
    conversation: Conversation, findings: Sequence[Finding], said: str, told: int | None, wording: Wording
) -> int:
    """A model may ask in any words. So its own count is taken, held to the questions that brought the call nothing.

    Those may have been about something else, so as many again as the budget are let go.
    """
    used = {
        each.message
        for finding in findings
        if finding.path and finding.action == "proceed"
        for each in finding.evidence
    }
    questions = list(_questions(conversation, wording, None))
    fruitless = sum(used.isdisjoint(reply.position for reply in replies) for _, replies in questions)
    if told is None:
        return fruitless
    repeats = sum(question.text.endswith(said) for question, _ in questions)
    return max(min(told, len(questions)), repeats, fruitless - wording.settings.max_questions)


def _questions(
    conversation: Conversation, wording: Wording, tools: set[str] | None
) -> Iterator[tuple[Message, list[Message]]]:
    """The assistant's questions, each with its replies, back to the last run of one of the tools, or of any."""
    replies: list[Message] = []
    is_rejected = False
    for message in reversed(conversation.history):
        has_run = not is_rejected and any(tools is None or call.name in tools for call in message.calls)
        if message.role == "tool":
            is_rejected = message.is_feedback
        elif message.role == "user":
            replies.append(message)
        elif has_run or (message.role == "assistant" and wording.gives_up(message.text)):
            return
        elif message.role == "assistant" and not message.calls:
            if ASKING.search(message.text):
                yield message, replies
            replies = []


def _questions_in_a_row(conversation: Conversation) -> int:
    """Open talk has no parameters to tell questions apart by, so all count since the assistant last answered."""
    turns = (message for message in reversed(conversation.history) if message.role == "assistant")
    return sum(1 for _ in takewhile(lambda message: message.is_question, turns))
