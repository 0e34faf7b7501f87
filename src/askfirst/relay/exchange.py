"""One request from a client, through its retries, to the reply that the client gets."""

from contextlib import suppress
from dataclasses import dataclass, replace

from askfirst.clarifier.clarifier import Clarifier, read_ahead
from askfirst.core.decision import Decision
from askfirst.core.errors import InputError
from askfirst.formats.messages import read_record
from askfirst.relay.apis.base import Api
from askfirst.relay.delegation import Delegation
from askfirst.relay.events import Json, member
from askfirst.relay.usage import add_usage, with_usage
from askfirst.relay.verdict import Verdict, judge_record, spoken


@dataclass(frozen=True)
class Attempt:
    record: Json
    """The conversation up to and with the model's calls, as `askfirst check` reads it."""
    decision: Decision


class Exchange:
    """Send `request` upstream, `judge` the reply, take any second look, and `follow` the decision.

    While that is retry, send `request` again.
    """

    def __init__(
        self, api: Api, request: Json, clarifier: Clarifier, max_retries: int, delegation: Delegation | None = None
    ) -> None:
        self.api, self.request, self.clarifier, self.max_retries = api, request, clarifier, max_retries
        self.delegation = delegation
        self.attempts: list[Attempt] = []
        self.earlier_usage: Json = {}
        self.retries = 0

    def read_ahead(self) -> None:
        """Does what it can of the check while the model is still generating. Blocks."""
        with suppress(InputError):  # `judge` reports it
            read_ahead(self.clarifier, read_record(self.api.record(self.request)))

    def judge(self, reply: Json, shown: str = "") -> Verdict:
        """On a reply that holds calls, of which the client already has the text `shown`. Blocks."""
        record = self.api.record(self.request)
        if isinstance(record["messages"], list):
            record["messages"] = [*record["messages"], *self.api.proposal(reply)]
        verdict = judge_record(self.clarifier, record, self.delegation, shown)
        self.attempts.append(Attempt(record, verdict.decision))
        return verdict

    def side_request(self, reply: Json, instruction: str) -> Json:
        """For a second look. It goes on from the client's request, so that the provider's cache holds its start."""
        request = self.api.with_question(self.request, reply, instruction)
        return request | ({"model": model} if (model := self.clarifier.settings.model) else {})

    def amend(self, decision: Decision) -> Decision:
        """After a second look."""
        self.attempts[-1] = replace(self.attempts[-1], decision=decision)
        return decision

    def follow(self, reply: Json, verdict: Verdict) -> Decision:
        """Sets up the next attempt after a retry, or turns it into a decline when none is left."""
        decision = self.attempts[-1].decision
        if decision.action != "retry" or self.retries >= self.max_retries:
            return verdict.without_retry(decision)
        self.retries += 1
        self.earlier_usage = add_usage(member(reply, "usage"), self.earlier_usage)
        self.request = self.api.with_feedback(self.request, reply, decision.feedback or "")
        return decision

    def final(self, reply: Json, decision: Decision | None) -> Json:
        """The unstreamed reply for the client: the very same object where nothing has changed."""
        if text := spoken(decision):
            reply = self.api.saying(reply, text)
        return with_usage(reply, self.earlier_usage)
