"""Takes one `tools/call` through the check, the user's form and the server."""

import asyncio
import logging
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.types.version import is_version_at_least

from askfirst.clarifier import Clarifier
from askfirst.clarifier.announcing import announce_unchecked
from askfirst.clarifier.clarifier import report
from askfirst.clarifier.conclusion import unchecked
from askfirst.clarifier.feedback import feedback
from askfirst.clarifier.wording import Wording
from askfirst.core.conversation import Call, Conversation, Tool
from askfirst.core.decision import UNCONFIRMED, Decision
from askfirst.core.errors import InputError
from askfirst.formats.calls import read_call
from askfirst.formats.tools import read_tools
from askfirst.integrations._marks import DECISION_KEY, SHADOW_KEY
from askfirst.integrations.mcp import results
from askfirst.integrations.mcp.drafts import GO_AHEAD, Draft, Seal
from askfirst.integrations.mcp.forms import fields_for
from askfirst.integrations.mcp.judge import Judge, as_record, proposing
from askfirst.integrations.mcp.ledger import Ledger, Run
from askfirst.integrations.mcp.notes import with_note
from askfirst.integrations.mcp.peers import Json, Peer, Upstream, meta_of, stated_version
from askfirst.integrations.mcp.writes import Write, write_in

MESSAGES_KEY = "askfirst/messages"
_FORM_KEY = "askfirst"

logger = logging.getLogger("askfirst")


class _StoppedError(Exception):
    """The call is not to run."""

    def __init__(self, decision: Decision, cause: str | None = None) -> None:
        self.result = results.stopped(decision, cause)


class _RepeatError(Exception):
    """The call is not to run again."""

    def __init__(self, original: Run) -> None:
        self.original = original


def _is_idempotent(definition: Json | None) -> bool | None:
    match definition:
        case {"annotations": {"idempotentHint": bool(hint)}}:
            return hint
    return None


def _readable(listed: dict[str, Json], called: str) -> Iterator[Tool]:
    """A tool that cannot be read is no reason to leave calls to the others unchecked."""
    for name, definition in listed.items():
        try:
            yield from read_tools([definition])
        except InputError:
            if name == called:
                raise


class Calls:
    def __init__(
        self, host: Peer, server: Upstream, clarifier: Clarifier, form_timeout: float, repeat_window: float
    ) -> None:
        self.handshake_capabilities: Any = None
        self._host, self._server, self._form_timeout = host, server, form_timeout
        self._clarifier, self._settings = clarifier, clarifier.settings
        self._judge, self._seal = Judge(clarifier), Seal()
        self._wording, self._ledger = Wording(clarifier.settings), Ledger(repeat_window)

    async def answer(self, call: Json) -> Json:
        """The result for the host. Raises `MCPError` for an error reply, the server's own included."""
        if not isinstance(call.get("name"), str) or not isinstance(call.get("arguments") or {}, dict):
            raise MCPError(types.INVALID_PARAMS, "tools/call needs a name, and arguments that are an object")
        try:
            return await (self._in_rounds(call) if stated_version(call) else self._at_once(call))
        except InputError as error:
            if self._settings.shadow:
                announce_unchecked(str(error))
                return await self._run(call, Draft(call.get("arguments") or {}))
            raise MCPError(types.INVALID_PARAMS, f"askfirst cannot check this call: {error}") from None
        except _RepeatError as repeat:
            if (first := repeat.original).result is not None:
                note = f"{results.REPEATED} {results.answers(first.given)}".strip()
                return with_note(first.result, note, self._server.listed(call["name"]))
            stopped = results.stopped(Decision(action="decline", refusal=results.IN_DOUBT), results.UNANSWERED)
        except _StoppedError as stop:
            stopped = stop.result
        if call.get("task") is not None:  # the host awaits a task, and could not read a tool's result
            raise MCPError(types.INVALID_PARAMS, stopped["content"][0]["text"])
        return {**stopped, "resultType": "complete"} if stated_version(call) else stopped

    async def _at_once(self, call: Json) -> Json:
        """Up to 2025-11-25, the form is a request to the host, sent while the call waits."""
        draft = await self._check(call)
        while (draft := await self._unless_duplicate(call, draft)).fields:
            try:
                with anyio.fail_after(self._form_timeout):
                    reply = await self._host.request("elicitation/create", self._form(draft, call))
            except TimeoutError:
                raise _StoppedError(draft.unanswered(self._wording), results.TIMED_OUT) from None
            except MCPError:
                raise _StoppedError(draft.unanswered(self._wording)) from None
            draft = self._take(reply, draft)
        return await self._run(call, draft)

    async def _in_rounds(self, call: Json) -> Json:
        """From 2026-07-28, the form is a result, and the host repeats the call with the answers and the state."""
        state = call.get("requestState")
        draft = await self._check(call) if state is None else self._seal.open(state, call)
        onward = {key: value for key, value in call.items() if key != "requestState"}
        if draft.fields and state is not None:
            if time.monotonic() > draft.deadline:
                raise _StoppedError(draft.unanswered(self._wording), results.TIMED_OUT)
            replies = onward.pop("inputResponses", None)
            draft = self._take(replies.get(_FORM_KEY) if isinstance(replies, dict) else None, draft)
        if (draft := await self._unless_duplicate(call, draft)).fields:
            request = {"method": "elicitation/create", "params": {"mode": "form", **self._form(draft, call)}}
            result: Json = {"resultType": "input_required", "inputRequests": {_FORM_KEY: request}}
            draft = replace(draft, deadline=time.monotonic() + self._form_timeout)
        else:
            if draft.server_state is not None:
                onward["requestState"] = draft.server_state
            result = await self._run(onward, draft)
            if result.get("resultType") != "input_required":
                return result
            # The host will repeat the call as the model made it, so the answers must travel with the server's state.
            draft = replace(draft, server_state=result.get("requestState"))
        return {**result, "requestState": self._seal.close(draft, call)}

    async def _judged(self, params: Json, call: Call, messages: Any) -> tuple[Decision, Conversation, Write | None]:
        try:
            tools = tuple(_readable(await self._server.tools(params), call.name))
        except (MCPError, InputError) as error:
            if isinstance(error, MCPError) and error.code == types.CONNECTION_CLOSED:
                raise
            reason, alone = f"the server's tools could not be listed ({type(error).__name__})", proposing(call)
            logger.warning("a call was not checked: %s", reason)
            write = await asyncio.to_thread(write_in, alone, self._settings, None)
            return unchecked(reason, self._settings, alone), alone, write
        conversation = await asyncio.to_thread(proposing, call, tools, messages)
        is_idempotent = _is_idempotent(self._server.listed(call.name))
        write = await asyncio.to_thread(write_in, conversation, self._settings, is_idempotent)
        tool = next((tool for tool in tools if tool.name == call.name), None)
        if messages is not None:
            decision = await asyncio.to_thread(self._judge.in_conversation, conversation, bool(is_idempotent))
        elif tool or self._settings.tool(call.name).confirm:
            decision = await asyncio.to_thread(self._judge.alone, call, tool or Tool(call.name))
        else:  # a server may have a tool that it does not list
            decision = Decision(action="proceed", checked=False, reason="the server does not list this tool")
        return decision, conversation, write

    async def _check(self, params: Json) -> Draft:
        draft, started = Draft(params.get("arguments") or {}), time.time_ns()
        call, messages = read_call(params["name"], draft.arguments), meta_of(params).get(MESSAGES_KEY)
        decision, conversation, write = await self._judged(params, call, messages)
        record = as_record(
            conversation, messages, [self._server.listed(tool.name) for tool in conversation.tools or ()]
        )
        await asyncio.to_thread(report, self._clarifier, record, decision, conversation.called[:1], started, api="mcp")
        if self._settings.shadow:  # a host acts on what it finds under the other key
            return replace(draft, marks={SHADOW_KEY: decision.to_dict()})
        once_answered = replace(decision, action="proceed", question=None, missing=())
        draft = replace(draft, write=write, marks={DECISION_KEY: once_answered.to_dict()})
        must_confirm = self._settings.tool(call.name).confirm
        tool = conversation.tool(call.name) or (Tool(call.name) if messages is None else None)
        if decision.action != "ask" or not tool or not self._has_forms(params):
            return self._unless_stopped(decision, draft)
        gaps = [finding for finding in decision.findings if finding.action == "ask"]
        draft = replace(draft, to_confirm=call.name if must_confirm else None)
        if gaps[0].rule == UNCONFIRMED:
            return self._confirming(draft)
        if not (fields := fields_for(gaps, call, tool)):
            raise _StoppedError(decision)
        # Answers would be lost with a call that then goes back to the model, so the model mends its faults first.
        if faults := [f for f in decision.findings if f.action == "retry" and f.path not in decision.missing]:
            raise _StoppedError(replace(decision, action="retry", feedback=feedback(faults), question=None, missing=()))
        return replace(draft, fields=tuple(fields), message=decision.question or "")

    def _confirming(self, draft: Draft) -> Draft:
        """The last form states the call as it will run."""
        if draft.fields or not draft.to_confirm:
            return draft
        question = self._judge.confirmation(read_call(draft.to_confirm, draft.arguments))
        return replace(draft, fields=(GO_AHEAD,), message=question)

    async def _unless_duplicate(self, call: Json, draft: Draft) -> Draft:
        """A host's retry gets the first result. Where the call may be wanted again, the user is asked."""
        if draft.fields:
            return draft
        while (first := self._ledger.original(call["name"], draft)) and not first.ended.is_set():
            await first.ended.wait()
        if first is None or first.id == draft.repeats:
            return draft
        is_a_retry = first.result is not None and first.ended_at >= draft.arrived  # a replayed state's too
        if is_a_retry or not self._has_forms(call):
            raise _RepeatError(first)
        done = "may have been done" if first.result is None else "was done"
        question = self._judge.confirmation(read_call(call["name"], draft.arguments))
        message = f"This {done} a moment ago, and would be done again. {question}"
        return replace(draft, fields=(GO_AHEAD,), message=message, repeats=first.id)

    @staticmethod
    def _unless_stopped(decision: Decision, draft: Draft) -> Draft:
        if decision.action != "proceed":
            raise _StoppedError(decision)
        return draft

    def _take(self, reply: Any, draft: Draft) -> Draft:
        match reply:
            case {"action": "accept", "content": {GO_AHEAD.name: True}} if draft.is_confirming:
                return replace(draft, fields=(), to_confirm=None)
            case _ if first := self._ledger.run(draft.repeats):
                raise _RepeatError(first)
            case {"action": "decline"}:
                raise _StoppedError(draft.given_up(self._wording), results.DECLINED)
            case {"action": "cancel"}:
                raise _StoppedError(draft.unanswered(self._wording), results.DISMISSED)
            case {"action": "accept", "content": dict()} if draft.is_confirming:
                raise _StoppedError(draft.given_up(self._wording), results.DECLINED)
            case {"action": "accept", "content": dict(content)}:
                draft = draft.answered(content)
        if draft.fields and draft.times_asked + 1 >= self._settings.max_questions:
            raise _StoppedError(draft.given_up(self._wording))
        return self._confirming(replace(draft, times_asked=draft.times_asked + 1))

    async def _run(self, call: Json, draft: Draft) -> Json:
        onward = {**call, "arguments": draft.arguments} if draft.given else dict(call)
        if MESSAGES_KEY in meta_of(call):
            onward["_meta"] = {key: value for key, value in meta_of(call).items() if key != MESSAGES_KEY}
        result = await self._ledger.record(call["name"], draft, self._server.request("tools/call", onward))
        result = {**result, "_meta": meta_of(result) | draft.marks}
        return with_note(result, results.answers(draft.given), self._server.listed(call["name"]))

    def _form(self, draft: Draft, call: Json) -> Json:
        version = stated_version(call) or self._server.handshake_version or ""
        return draft.form(has_multi_select=is_version_at_least(version, "2025-11-25"))

    def _has_forms(self, call: Json) -> bool:
        match meta_of(call).get(types.CLIENT_CAPABILITIES_META_KEY, self.handshake_capabilities):
            case {"elicitation": dict(modes)}:
                return "form" in modes or "url" not in modes  # a host from before there were modes declares none
        return False
