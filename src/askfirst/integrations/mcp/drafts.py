"""A call on its way to completion, and how it travels as request state from one round to the next."""

import hashlib
import json
import os
import time
from dataclasses import dataclass, field, replace
from typing import Any, Self
from uuid import uuid4

from mcp import MCPError, types
from mcp.server.request_state import AESGCMRequestStateCodec, InvalidRequestState
from pydantic import TypeAdapter

from askfirst.clarifier.wording import Wording
from askfirst.core.decision import UNCONFIRMED, Decision, Finding
from askfirst.integrations.mcp.forms import Field, with_value
from askfirst.integrations.mcp.peers import Json
from askfirst.integrations.mcp.writes import Write

GO_AHEAD = Field(("go_ahead",), "go-ahead", {"type": ["boolean"]})


@dataclass(frozen=True)
class Draft:
    arguments: Json
    fields: tuple[Field, ...] = ()
    """What the user has still to give."""
    message: str = ""
    times_asked: int = 0
    deadline: float = 0.0
    """For the answer to the form that is open."""
    given: Json = field(default_factory=dict)
    server_state: str | None = None
    """The request state of the server itself, where it has questions too."""
    to_confirm: str | None = None
    """The tool's name, where the user has still to say yes to the finished call."""
    write: Write | None = None
    marks: Json = field(default_factory=dict)
    """For the result's `_meta`."""
    ticket: str = field(default_factory=lambda: uuid4().hex)
    """The same in all rounds of one call, so that a replayed state is known."""
    arrived: float = field(default_factory=time.monotonic)
    repeats: str | None = None
    """The id of the run that the user is asked, or has agreed, to repeat."""

    @property
    def is_confirming(self) -> bool:
        return self.fields == (GO_AHEAD,)

    def form(self, has_multi_select: bool) -> Json:
        properties = {each.name: each.shown(has_multi_select) for each in self.fields}
        schema = {"type": "object", "properties": properties, "required": list(properties)}
        return {"message": self.message, "requestedSchema": schema}

    def answered(self, content: Json) -> Self:
        """Takes the good answers, and keeps the other fields open."""
        arguments, given, reasons = self.arguments, dict(self.given), []
        for each in self.fields:
            try:
                given[each.name] = each.read(content.get(each.name))
                arguments = with_value(arguments, each.path, given[each.name])
            except ValueError as reason:
                reasons.append(f"That will not do for the {each.label}: {reason}.")
        fields = tuple(each for each in self.fields if each.name not in given)
        return replace(self, arguments=arguments, fields=fields, message=" ".join(reasons), given=given)

    def unanswered(self, wording: Wording) -> Decision:
        if self.is_confirming:
            return Decision(action="ask", question=self.message)
        missing = tuple(each.name for each in self.fields)
        return Decision(action="ask", missing=missing, question=wording.question(self._gaps()))

    def given_up(self, wording: Wording) -> Decision:
        return Decision(action="decline", refusal=wording.giving_up(self._gaps()))

    def _gaps(self) -> list[Finding]:
        if self.is_confirming:
            return [Finding(rule=UNCONFIRMED, label="go ahead")]
        return [Finding(rule="left_out", path=each.name, label=each.label) for each in self.fields]


class Seal:
    """Encrypts drafts under a key of this process, each bound to the call that the host must repeat."""

    def __init__(self) -> None:
        self._codec = AESGCMRequestStateCodec([os.urandom(32)])
        self._drafts = TypeAdapter(Draft)

    def close(self, draft: Draft, call: Json) -> str:
        return self._codec.seal(digest(call["name"], call.get("arguments")) + self._drafts.dump_json(draft))

    def open(self, state: Any, call: Json) -> Draft:
        try:
            payload, own = self._codec.unseal(str(state)), digest(call["name"], call.get("arguments"))
            if not payload.startswith(own):
                raise InvalidRequestState
        except InvalidRequestState:
            raise MCPError(types.INVALID_PARAMS, "Invalid or expired requestState") from None
        return self._drafts.validate_json(payload.removeprefix(own))


def digest(name: str, arguments: Json | None) -> bytes:
    return hashlib.sha256(json.dumps([name, arguments or {}], sort_keys=True).encode()).digest()
