"""Takes the secrets out of a record and its decision, and leaves a replay's decision as it was."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from askfirst.checker.schema.validation import Validator
from askfirst.core.conversation import Message, Tool
from askfirst.core.errors import InputError
from askfirst.core.limits import MAX_NESTING, nests_too_deep
from askfirst.formats.forms.dialects import native_tool_list, native_tools
from askfirst.formats.messages import read_conversation
from askfirst.formats.plain import as_json
from askfirst.formats.tools import read_tools
from askfirst.journal import finding
from askfirst.journal.cards import has_a_cards_shape
from askfirst.journal.finding import Secret, Survey, survey
from askfirst.journal.replacing import Replacer, is_commonplace
from askfirst.journal.stand_ins import StandIns, core_of

Json = dict[str, Any]

_TOOL_FIELDS = frozenset(
    """type name description function custom parameters input_schema inputSchema annotations namespace toolset_name
    server_label tools""".split()
)
"""Hosted tools carry credentials in other fields."""
_OUR_WORDS = frozenset("action rule state role tool path missing second_look local_action verdict".split())
_FRAGMENT = re.compile(r"(?=[^\W_]*\d)[^\W_]{6,}|[^\W_]{16,}")


def mask(record: Mapping[str, Any], decision: Mapping[str, Any]) -> tuple[Json, Json]:
    """The record's `system`, `tools` and `messages`, and the decision's dictionary, with stand-ins for secrets.

    Neither is changed, and what holds no secret is shared with the result. A secret keeps its stand-in as its
    conversation grows.
    """
    given = _loggable(record)
    items = {name: value if isinstance(value, list) else [value] for name, value in given.items()}
    surveys = {name: list(map(survey, each)) for name, each in items.items()}
    found = [(message, secret) for message, secret in _in_order(given, surveys) if core_of(secret.text)]
    if not found:
        return given, dict(decision)
    secrets = [secret for _, secret in found]
    options = {option for seen in surveys.get("tools", ()) for option in seen.options}
    replacer = Replacer(_stand_ins(secrets), set(secrets), options)
    cores = list(replacer.stand_ins)
    # Instructions are the same for every user, so a word that was replaced in them would give the secret away.
    standing = {core_of(secret.text) for message, secret in found if message is None or message.role == "system"}
    in_instructions = [core for core in cores if core in standing or not is_commonplace(core)]

    def masked(name: str) -> Any:
        results = []
        for item, seen in zip(items[name], surveys[name], strict=True):
            wanted = cores if name == "messages" and not _is_an_instruction(item) else in_instructions
            present = [core for core in wanted if core in seen.core or (seen.has_spoken_digits and core.isdigit())]
            results.append(replacer.value(json.loads(as_json(item)), present) if present else item)
        return results if isinstance(given[name], list) else results[0]

    result = {name: masked(name) for name in given}
    if replacer.spared:  # a field may have been met before the words that show it to be innocent
        replacer = replace(replacer)
        result = {name: masked(name) for name in given}
    return result, _in_decision(dict(decision), _with_fragments(replacer, as_json(decision)))


def _loggable(record: Mapping[str, Any]) -> Json:
    tools = record.get("functions") if record.get("tools") is None else record["tools"]
    given = {"system": record.get("system"), "tools": tools, "messages": record.get("messages")}
    kept = {name: _pruned(value) for name, value in given.items() if value is not None}
    return kept | {"tools": _declarations(kept["tools"])} if "tools" in kept else kept


def _is_an_instruction(message: Any) -> bool:
    return isinstance(message, dict) and message.get("role") in ("system", "developer")


def _stand_ins(secrets: list[Secret]) -> dict[str, str]:
    stand_ins, validator = StandIns(), Validator({})
    tests = {core_of(each.text): partial(validator.matches, each.pattern) for each in secrets if each.pattern}
    for text in dict.fromkeys(secret.text for secret in secrets):
        stand_ins.add(text, has_a_cards_shape(text), tests.get(core_of(text)))
    return stand_ins.by_core


def _in_order(record: Json, surveys: Mapping[str, list[Survey]]) -> Iterator[tuple[Message | None, Secret]]:
    """As the conversation brought them up, so that later messages change no earlier stand-in."""
    yield from ((None, each) for name in ("system", "tools") for seen in surveys.get(name, ()) for each in seen.secrets)
    marking = {tool.name: tool for tool in _tools(record) if finding.marks_secrets(tool)}
    may_sign_in = any(seen.takes_a_password for seen in surveys.get("tools", ()))
    waiting, question = list(enumerate(surveys.get("messages", ())))[::-1], ""
    for message in _messages(record):
        found = finding.in_words(message, question, may_sign_in)
        while waiting and message.position is not None and waiting[-1][0] <= message.position:
            found += waiting.pop()[1].secrets
        found += (
            each for call in message.calls if call.name in marking for each in finding.in_call(call, marking[call.name])
        )
        yield from ((message, secret) for secret in found)
        question = message.text if message.role == "assistant" else "" if message.role == "user" else question
    yield from ((Message("tool"), secret) for _, seen in reversed(waiting) for secret in seen.secrets)


def _messages(record: Json) -> list[Message]:
    """What cannot be read is logged too, and is then taken for the user's words."""
    messages = record.get("messages", [])
    with suppress(InputError):
        return list(read_conversation(messages, None, record.get("system")).messages)
    read: list[Message] = []
    for item in messages if isinstance(messages, list) else [messages]:
        try:
            read += read_conversation([item]).messages
        except InputError:
            read += (Message("user", text) for text, _, _ in finding.leaves(json.loads(as_json(item))))
    return read


def _tools(record: Json) -> Iterator[Tool]:
    for tool in record.get("tools", ()):
        with suppress(InputError):
            yield from read_tools([tool])


def _declarations(tools: Any) -> list[Json]:
    """As JSON, whether they were given as that, as functions or as a framework's objects."""
    declared: list[Json] = []
    for tool in listed if isinstance(listed := native_tool_list(tools), list) else ():
        with suppress(InputError):
            for each in native_tools(tool):
                if isinstance(each, Mapping):
                    declared.append(
                        {k: _declarations(v) if k == "tools" else v for k, v in each.items() if k in _TOOL_FIELDS}
                    )
                else:
                    read = read_tools([each])[0]
                    declared.append({"name": read.name, "description": read.description, "parameters": read.parameters})
    return declared


def _pruned(value: Any, depth: int = 0) -> Any:
    """No check reads this deep, and the stack would not last."""
    if not depth and not nests_too_deep(value):
        return list(value) if isinstance(value, tuple) else value
    if depth > 2 * MAX_NESTING:
        return None
    if isinstance(value, dict):
        return {key: _pruned(item, depth + 1) for key, item in value.items()}
    return [_pruned(item, depth + 1) for item in value] if isinstance(value, list | tuple) else value


def _with_fragments(replacer: Replacer, text: str) -> Replacer:
    """A decision quotes parts of the conversation, and cuts long values short."""
    stand_ins = dict(replacer.stand_ins)
    for fragment in {core_of(each) for each in _FRAGMENT.findall(re.sub(r"\\+.", " ", text))} - stand_ins.keys():
        if whole := next((core for core in replacer.stand_ins if fragment in core), None):
            at = whole.find(fragment)
            stand_ins[fragment] = stand_ins[whole][at : at + len(fragment)]
    return replace(replacer, stand_ins=stand_ins)


def _in_decision(value: Any, replacer: Replacer, field: str = "") -> Any:
    """`field` is the name of the argument that a finding is about."""
    if isinstance(value, dict):
        field = re.sub(r".*\.|\[\d+\]", "", str(value.get("path", field)))
        return {key: item if key in _OUR_WORDS else _in_decision(item, replacer, field) for key, item in value.items()}
    if isinstance(value, list):
        return [_in_decision(item, replacer, field) for item in value]
    return replacer.value(value, list(replacer.stand_ins), field) if isinstance(value, str) else value
