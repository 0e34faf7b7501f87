"""Which parts of a reply would run something: calls to tools, and to output functions. A plain output runs nothing."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

# Only the run's output schema tells a function from a type before either runs, and nothing public leads to it.
from pydantic_ai._output import ObjectOutputProcessor, UnionOutputProcessor
from pydantic_ai._run_context import get_current_run_context
from pydantic_ai._utils import strip_markdown_fences
from pydantic_ai.messages import ModelMessage, ModelResponse, NativeToolCallPart, TextPart, ToolCallPart
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.output import DEFAULT_OUTPUT_TOOL_NAME
from pydantic_ai.tools import ToolDefinition

from askfirst.clarifier.announcing import announce_unchecked
from askfirst.integrations.pydantic_ai.record import plain
from askfirst.relay.events import Json

_FRAMEWORK_TOOLS = ("tool-search", "capability-load")
_ALONE = ""
"""In place of its kind, for an output that is not one of a union."""


class Actions:
    def __init__(self, parameters: ModelRequestParameters) -> None:
        self.parameters = parameters
        self._by_tool: dict[str, ToolDefinition] = {}
        self._by_kind: dict[str, ToolDefinition] = {}
        """The output functions that take their arguments from the reply's text."""
        if parameters.output_tools or parameters.output_object:
            self._find_output_functions()

    @property
    def may_be_in_text(self) -> bool:
        return bool(self._by_kind)

    def is_call(self, part: object) -> bool:
        """The run's plain output, and the framework's search for tools, also come as calls."""
        if not isinstance(part, ToolCallPart):
            return False
        tool = self.parameters.tool_defs.get(part.tool_name)
        if tool is None or part.tool_name in self._by_tool:
            return True
        return tool.kind != "output" and tool.tool_kind not in _FRAMEWORK_TOOLS

    def proposal(self, response: ModelResponse) -> ModelResponse:
        """The reply as it is judged: its actions as calls, after what the provider's own tools found."""
        kept = [p for p in response.parts if self.is_call(p) or not isinstance(p, TextPart | ToolCallPart)]
        return replace(response, parts=[*kept, *self._in_text(response)])

    def record(self, messages: Sequence[ModelMessage]) -> Json:
        tools = (*self.parameters.function_tools, *(self._by_tool or self._by_kind).values())
        return {
            "system": [part.content for part in self.parameters.instruction_parts or ()],
            "messages": plain(messages, {called: tool.name for called, tool in self._by_tool.items()}),
            "tools": list(map(_definition, tools)),
        }

    def _in_text(self, response: ModelResponse) -> Iterator[ToolCallPart]:
        """Text that is not the right JSON never reaches the function."""
        runs = [""]
        for part in response.parts if self._by_kind else ():
            if isinstance(part, NativeToolCallPart):
                runs.append("")
            elif isinstance(part, TextPart):
                runs[-1] += part.content
        with suppress(ValueError, RecursionError):
            match json.loads(strip_markdown_fences(next(filter(None, reversed(runs)), ""))):
                case dict(arguments) if _ALONE in self._by_kind:
                    yield ToolCallPart(self._by_kind[_ALONE].name, arguments)
                case {"result": {"kind": str(kind), "data": dict(arguments)}} if kind in self._by_kind:
                    yield ToolCallPart(self._by_kind[kind].name, arguments)

    def _find_output_functions(self) -> None:
        submitter: Any = getattr(get_current_run_context(), "_output_submitter", None)
        if submitter is None:  # as in a durable activity
            announce_unchecked("output functions cannot be told from output types outside the agent's own run")
            return
        schema = submitter.ctx.deps.output_schema
        for called, tool in _functions(schema.toolset.processors if schema.toolset else {}, schema):
            self._by_tool[called] = tool if called.startswith(DEFAULT_OUTPUT_TOOL_NAME) else replace(tool, name=called)
        if isinstance(schema.text_processor, UnionOutputProcessor):
            self._by_kind = dict(_functions(schema.text_processor.processors, schema))
        elif isinstance(schema.text_processor, ObjectOutputProcessor):
            self._by_kind = dict(_functions({_ALONE: schema.text_processor}, schema))


def _functions(processors: Mapping[str, Any], schema: Any) -> Iterator[tuple[str, ToolDefinition]]:
    """Each has its own name, which says what it does and which the settings use. The model sees `final_result`."""
    for key, processor in processors.items():
        if name := processor.get_output_context(schema).function_name:
            about = processor.object_def
            yield (
                key,
                ToolDefinition(name=name, description=about.description, parameters_json_schema=about.json_schema),
            )


def _definition(tool: ToolDefinition) -> Json:
    hints = tool.annotations and {
        "readOnlyHint": tool.annotations.read_only,
        "destructiveHint": tool.annotations.destructive,
    }
    schema = tool.parameters_json_schema
    return {"name": tool.name, "description": tool.description, "parameters": schema, "annotations": hints}
