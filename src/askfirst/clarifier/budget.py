"""Counts, from the transcript alone, how often the user has been asked for what is still missing."""

from itertools import takewhile

from askfirst.clarifier.wording import GIVING_UP
from askfirst.core.conversation import ASKING, Conversation, Message
from askfirst.core.decision import Finding


def times_asked(conversation: Conversation, gaps: list[Finding]) -> int:
    """Questions count since the tool last ran or was given up on, so that each new request has a full budget."""
    from askfirst.checker.lang.text import stems
    from askfirst.checker.reading.passage import read

    if not all(gap.tool for gap in gaps):
        return _questions_in_a_row(conversation)
    vague = stems("name number id value code")
    names = [stems(f"{gap.label} {gap.path}") for gap in gaps]
    topics = [name - vague or name for name in names]
    tools, counts, is_rejected = {gap.tool for gap in gaps}, [0] * len(gaps), False
    for message in reversed(conversation.history):
        if message.role == "tool":
            is_rejected = message.is_feedback
        elif _gives_up(message) or (not is_rejected and any(call.name in tools for call in message.calls)):
            break
        elif message.role == "assistant" and not message.calls and ASKING.search(message.text):
            asked = read(message.text[-2000:]).stems
            for index, (gap, topic) in enumerate(zip(gaps, topics, strict=True)):
                counts[index] += bool(topic & asked) or gap.label in message.text
    return max(counts)


def _questions_in_a_row(conversation: Conversation) -> int:
    """Open talk has no parameters to tell questions apart by, so all count since the assistant last answered."""
    turns = (message for message in reversed(conversation.history) if message.role == "assistant")
    return sum(1 for _ in takewhile(lambda message: message.is_question, turns))


def _gives_up(message: Message) -> bool:
    return message.role == "assistant" and message.text.startswith(GIVING_UP)
