"""Gemini's contents and function declarations, in the spelling of its REST API or of its Python SDK."""

from collections.abc import Mapping
from typing import Any

from askfirst.core.errors import InputError
from askfirst.core.limits import MAX_NESTING, nests_too_deep
from askfirst.formats.forms.shapes import Exchange, Json, attachment, call, first, listed, parsed, record, result, text

_BUILT_IN = {
    *("googlesearch", "googlesearchretrieval", "codeexecution", "urlcontext", "retrieval", "filesearch"),
    *("googlemaps", "computeruse", "enterprisewebsearch"),
}
_COUNTS = ("minItems", "maxItems", "minLength", "maxLength", "minProperties", "maxProperties")


def read_message(item: Mapping[str, Any]) -> Json | None:
    if item.get("role") == "model" or ("parts" in item and not item.get("role")):
        return {**item, "role": "assistant" if item.get("role") else "user"}
    return None


def read_part(part: Mapping[str, Any]) -> list[Json] | None:
    if "type" in part:
        return None
    # A call may have no id. Its result then names the function.
    if (asked := first(part, "functionCall", "function_call")) is not None:
        return [call(first(asked, "name"), first(asked, "args"), first(asked, "id", "name"))]
    if (answer := first(part, "functionResponse", "function_response")) is not None:
        return [result(first(answer, "response"), first(answer, "id", "name"))]
    if (outcome := first(part, "codeExecutionResult", "code_execution_result")) is not None:
        return [result(first(outcome, "output"), None)]
    if first(part, "inlineData", "inline_data", "fileData", "file_data") is not None:
        return [attachment()]
    if part.get("text") is not None:
        return [] if part.get("thought") else [text(part["text"])]
    unspoken = first(part, "executableCode", "executable_code", "thoughtSignature", "thought_signature", "thought")
    return None if unspoken is None else []


def read_tool(tool: Any) -> list[Any] | None:
    if not isinstance(tool, Mapping):
        return None
    if "name" in tool:
        kind = first(tool, "parameters/type")
        is_declaration = first(tool, "parametersJsonSchema", "parameters_json_schema") or (
            isinstance(kind, str) and kind.isupper()
        )
        return [_declaration(tool)] if is_declaration else None
    declared = first(tool, "functionDeclarations", "function_declarations")
    built_in = [
        {"type": key} for key in tool if str(key).replace("_", "").lower() in _BUILT_IN and tool[key] is not None
    ]
    return None if declared is None and not built_in else [*map(_declaration, listed(declared)), *built_in]


def _declaration(given: Any) -> Json:
    if nests_too_deep(given):
        raise InputError(f"the declaration nests deeper than {MAX_NESTING} levels")
    schema = first(given, "parametersJsonSchema", "parameters_json_schema") or _schema(first(given, "parameters"))
    return {"name": first(given, "name"), "description": first(given, "description"), "parameters": schema}


def _schema(given: Any) -> Any:
    """As JSON Schema. Gemini's has its types in capitals, and its counts in strings."""
    if isinstance(given, list):
        return [_schema(each) for each in given]
    if not isinstance(given, Mapping):
        return given
    schema = {_camel(key): value for key, value in given.items() if value is not None}
    if isinstance(kind := schema.get("type"), str):
        schema["type"] = [kind.lower(), "null"] if schema.get("nullable") else kind.lower()
        if kind.lower() == "type_unspecified":
            del schema["type"]
        elif kind.lower() == "integer" and isinstance(options := schema.get("enum"), list):
            schema["enum"] = [int(each) if str(each).removeprefix("-").isdecimal() else each for each in options]
    if isinstance(properties := schema.get("properties"), Mapping):
        schema["properties"] = {name: _schema(each) for name, each in properties.items()}
    schema |= {key: _schema(schema[key]) for key in ("items", "anyOf") if key in schema}
    return schema | {key: int(schema[key]) for key in _COUNTS if str(schema.get(key)).isdecimal()}


def _camel(key: Any) -> str:
    head, *rest = str(key).split("_")
    return head + "".join(map(str.capitalize, rest))


def read_request(body: Json) -> Json | None:
    if "contents" not in body:
        return None
    contents = [{"parts": [each]} if isinstance(each, str) else each for each in listed(body["contents"])]
    config = {**body, **(body["config"] if isinstance(body.get("config"), dict) else {})}
    system = first(config, "systemInstruction", "system_instruction")
    return record(contents, config.get("tools"), first(system, "parts") or system)


def read_reply(body: Json) -> list[Any] | None:
    if "candidates" in body:
        contents = [first(candidate, "content") for candidate in listed(body["candidates"])[:1]]
    elif first(body, "content/parts") is not None:
        contents = [body["content"]]
    else:
        return None
    return [{"role": "model", "parts": parts} for content in contents if (parts := first(content, "parts"))]


def read_span(attributes: Json) -> Exchange | None:
    """Of Google's Agent Development Kit."""
    request, reply = (parsed(attributes.get(f"gcp.vertex.agent.llm_{side}")) for side in ("request", "response"))
    if isinstance(request, dict) and (native := read_request(request)):
        return Exchange(native, (isinstance(reply, dict) and read_reply(reply)) or [])
    return None
