"""One request from a client, through its retries, to the reply that the client gets."""

from contextlib import suppress
from dataclasses import dataclass

from askfirst.clarifier.clarifier import Clarifier, decide, out_of_retries, read_ahead, unchecked
from askfirst.core.decision import Decision
from askfirst.core.errors import InputError
from askfirst.formats.messages import read_record
from askfirst.relay.apis.base import Api
from askfirst.relay.events import Json, member
from askfirst.relay.usage import add_usage, with_usage


@dataclass(frozen=True)
class Attempt:
    record: Json
    """The conversation up to and with the model's calls, as `askfirst check` reads it."""
    decision: Decision


class Exchange:
    """Send `request` upstream and `judge` the reply. While the decision is retry, send `request` again."""

    def __init__(self, api: Api, request: Json, clarifier: Clarifier, max_retries: int) -> None:
        self.api, self.request, self.clarifier, self.max_retries = api, request, clarifier, max_retries
        self.attempts: list[Attempt] = []
        self.earlier_usage: Json = {}
        self.retries = 0

    def read_ahead(self) -> None:
        """Does what it can of the check while the model is still generating. Blocks."""
        with suppress(InputError):  # `judge` reports it
            read_ahead(self.clarifier, read_record(self.api.record(self.request)))

    def judge(self, reply: Json) -> Decision:
        """The decision on a reply that holds calls. Blocks."""
        record = self.api.record(self.request)
        if isinstance(record["messages"], list):
            record["messages"] = [*record["messages"], *self.api.proposal(reply)]
        decision = judge_record(self.clarifier, record)
        self.attempts.append(Attempt(record, decision))
        return decision

    def follow(self, reply: Json, decision: Decision) -> Decision:
        """Sets up the next attempt after a retry, or turns it into a decline when none is left."""
        if decision.action != "retry":
            return decision
        if self.retries >= self.max_retries:
            return out_of_retries(decision)
        self.retries += 1
        self.earlier_usage = add_usage(member(reply, "usage"), self.earlier_usage)
        self.request = self.api.with_feedback(self.request, reply, decision.feedback or "")
        return decision

    def final(self, reply: Json, decision: Decision | None) -> Json:
        """The unstreamed reply for the client: the very same object where nothing has changed."""
        if text := spoken(decision):
            reply = self.api.saying(reply, text)
        return with_usage(reply, self.earlier_usage)


def judge_record(clarifier: Clarifier, record: Json) -> Decision:
    """Never raises: a conversation that cannot be read is left to the `on_error` setting."""
    try:
        return decide(clarifier, read_record(record))
    except InputError as error:
        return unchecked(f"the conversation could not be read: {error}", clarifier.settings)


def spoken(decision: Decision | None) -> str | None:
    """What the user is told in place of the calls."""
    return (decision.question or decision.refusal) if decision else None
