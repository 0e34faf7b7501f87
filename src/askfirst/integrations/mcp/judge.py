"""Decides on one call, with the conversation where the host passes it and without where it does not."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from askfirst.checker.confirmation import unconfirmed
from askfirst.checker.schema.leaves import show_path, walk
from askfirst.checker.schema.validation import Validator
from askfirst.clarifier import Clarifier
from askfirst.clarifier.clarifier import decide, load
from askfirst.clarifier.conclusion import conclude
from askfirst.clarifier.threshold import uncalibrated
from askfirst.clarifier.wording import Wording
from askfirst.core.conversation import Call, Conversation, Message, Tool
from askfirst.core.decision import Decision, Finding
from askfirst.core.settings import Settings
from askfirst.formats.messages import read_conversation
from askfirst.integrations.mcp.placeholders import is_placeholder
from askfirst.policies import Assessment


def proposing(call: Call, tools: tuple[Tool, ...] | None = None, messages: Any = None) -> Conversation:
    """The host's messages, if it passed any, ending in this call and then the others of its batch."""
    if messages is None:
        return Conversation((Message("assistant", calls=(call,)),), tools)
    said = replace(read_conversation(messages), tools=tools)
    others = [
        other
        for other in said.calls
        if said.tool(other.name) and (other.name, other.arguments) != (call.name, call.arguments)
    ]
    return replace(said, messages=(*said.history, Message("assistant", calls=(call, *others))))


def as_record(conversation: Conversation, messages: Any, tools: list[Any]) -> dict[str, Any]:
    """What `proposing` made of the host's messages, as `askfirst check` reads it."""
    kept = max((message.position for message in conversation.history if message.position is not None), default=-1) + 1
    calls = [{"name": call.name, "arguments": dict(call.arguments)} for call in conversation.calls]
    earlier = list(messages)[:kept] if kept else []
    return {"messages": [*earlier, {"role": "assistant", "tool_calls": calls}], "tools": tools or None}


class Judge:
    def __init__(self, clarifier: Clarifier) -> None:
        self._clarifier = clarifier
        # With no words to read there is nothing for the reader or a language model to do.
        # Nor does a calibrated threshold apply, since it was set on calls that had their conversation.
        self._unaided = Clarifier(replace(uncalibrated(clarifier.settings), encoder=False, second_look=False, log=None))

    def alone(self, call: Call, tool: Tool) -> Decision:
        """Nothing supports any value here, so only the faults that no conversation could excuse are kept."""
        conversation = proposing(call, (tool,))
        decision = decide(self._unaided, conversation)
        if decision.checked:
            # A finding masks a secret, so the values are read from the call.
            leaves = walk(call.arguments, Validator({}))
            blanks = {show_path(leaf.path) for leaf in leaves if is_placeholder(leaf.value)}
            evident = (finding for finding in decision.findings if self._is_evident(finding, blanks))
            decision = _on([*evident, *_unconfirmed(conversation, self._unaided.settings)], conversation, self._unaided)
        return replace(decision, notes=("the host passed no conversation, so values were not traced",))

    def in_conversation(self, conversation: Conversation, is_idempotent: bool) -> Decision:
        """The rest of the batch accounts for some of the user's words, but each call gets a decision of its own."""
        decision = decide(self._clarifier, conversation)
        excused = ("already_done", "repeated") if is_idempotent else ()
        is_whole = len(conversation.calls) == 1 and not any(finding.rule in excused for finding in decision.findings)
        if is_whole or not decision.checked:
            return decision
        own = (f for f in decision.findings if not f.call and f.rule not in ("budget_spent", *excused))
        return replace(_on(own, conversation, self._clarifier), notes=decision.notes, usage=decision.usage)

    def confirmation(self, call: Call) -> str:
        settings = self._unaided.settings
        confirming = replace(settings, tools={call.name: replace(settings.tool(call.name), confirm=True)})
        return Wording(settings).question(_unconfirmed(proposing(call), confirming))

    def _is_evident(self, finding: Finding, blanks: set[str]) -> bool:
        return (
            finding.rule in ("left_out", "malformed", "schema")
            or (finding.rule == "placeholder" and finding.path in blanks)
            or self._clarifier.settings.tool(finding.tool).parameter(finding.path).source == "user"
        )


def _unconfirmed(conversation: Conversation, settings: Settings) -> list[Finding]:
    return list(unconfirmed(conversation, settings, Wording(settings).stated))


def _on(findings: Iterable[Finding], conversation: Conversation, clarifier: Clarifier) -> Decision:
    return conclude(Assessment(tuple(findings)), load(clarifier).thresholds, conversation, clarifier.settings)
