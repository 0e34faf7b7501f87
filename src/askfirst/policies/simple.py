"""The baselines that use no model."""

from collections.abc import Iterator

from askfirst.checker.schema.leaves import show_path, walk
from askfirst.checker.schema.validation import UnusableSchemaError, Validator
from askfirst.core.conversation import Call, Conversation
from askfirst.core.decision import Action, Finding
from askfirst.policies.base import Assessment, Policy, about_request


class NeverAsk(Policy):
    def assess(self, conversation: Conversation) -> Assessment:
        return Assessment()


class AlwaysAsk(Policy):
    def assess(self, conversation: Conversation) -> Assessment:
        return Assessment((about_request("always", 1.0, "this policy always asks"),))


class SchemaOnly(Policy):
    def assess(self, conversation: Conversation) -> Assessment:
        if not conversation.calls:
            return Assessment(unchecked="the last message holds no tool call")
        calls = [
            (index, call) for index, call in enumerate(conversation.calls) if not self.settings.tool(call.name).skip
        ]
        try:
            return Assessment(tuple(finding for index, call in calls for finding in _faults(index, call, conversation)))
        except UnusableSchemaError as error:
            return Assessment(unchecked=f"a schema could not be applied: {error}")


def _faults(index: int, call: Call, conversation: Conversation) -> Iterator[Finding]:
    def fault(rule: str, detail: str, action: Action = "retry", path: str = "") -> Finding:
        label = path.rpartition(".")[2].replace("_", " ")
        return Finding(
            call=index,
            tool=call.name,
            path=path,
            label=label,
            state="unfilled" if action == "ask" else "conflict",
            action=action,
            rule=rule,
            risk=1.0,
            detail=detail,
        )

    tool = conversation.tool(call.name)
    if call.fault:
        yield fault("malformed", call.fault)
    elif tool is None and conversation.tools is not None:
        yield fault("unknown_tool", "there is no such tool", "retry" if conversation.tools else "decline")
    elif tool:
        validator = Validator(tool.parameters)
        leaves = walk(call.arguments, validator)
        for leaf in leaves:
            if leaf.is_absent:
                yield fault("left_out", "it is required", "ask" if leaf.is_required else "retry", show_path(leaf.path))
        # Models send null for an optional value that they have none for.
        unset = {leaf.path for leaf in leaves if leaf.value is None and leaf.is_declared and not leaf.is_required}
        for violation in validator.violations(call.arguments):
            if violation.keyword != "required" and violation.path not in unset:
                yield fault("schema", violation.message, path=show_path(violation.path))
