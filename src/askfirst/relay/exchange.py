"""One request from a client, through its retries, to the reply that the client gets."""

from contextlib import suppress
from dataclasses import dataclass, replace

from askfirst.clarifier.clarifier import Clarifier, read_ahead
from askfirst.clarifier.feedback import plain
from askfirst.core.conversation import FEEDBACK_PREFIX
from askfirst.core.decision import Decision, Usage
from askfirst.core.errors import InputError
from askfirst.formats.messages import read_record
from askfirst.relay.apis.base import Api, Stream, wants_json
from askfirst.relay.delegation import Delegation
from askfirst.relay.events import Event, Json, member
from askfirst.relay.history import History
from askfirst.relay.usage import add_usage, with_usage
from askfirst.relay.verdict import Case, Verdict, spoken

_FORCED = "tool_choice forces a call that may be only the model's answer, and no question can take its place"
_ASK_FIRST = FEEDBACK_PREFIX + " No call was run. The user has to be asked first, which {tool} can do: {question}"


@dataclass(frozen=True)
class Attempt:
    record: Json
    """The conversation up to and with the model's calls, as `askfirst check` reads it."""
    decision: Decision
    called: tuple[str, ...] = ()


class Exchange:
    """Send `request` upstream, have the reply's `case` judged, take any second look, and `follow` the decision.

    While that is retry, send `request` again. Then the client gets `final`, or a stream's `ending`.
    """

    def __init__(
        self,
        api: Api,
        request: Json,
        clarifier: Clarifier,
        max_retries: int,
        history: History,
        delegation: Delegation | None = None,
    ) -> None:
        self.api, self.clarifier, self.max_retries = api, clarifier, max_retries
        self.history, self.delegation = history, delegation
        self.request = self._whole = history.outgoing(request)
        self.attempts: list[Attempt] = []
        self.withheld: list[Json] = []
        """The replies that went back to the model."""
        self.decision: Decision | None = None
        """On the reply that the client gets, if that held a call."""
        self._earlier_usage: Json = {}
        self._is_mended = False

    @property
    def retries(self) -> int:
        return len(self.withheld)

    @property
    def is_resent(self) -> bool:
        return self._is_mended or bool(self.withheld)

    @property
    def spent(self) -> Usage:
        """The tokens that the reply's own usage leaves out: second looks, and what the earlier attempts read."""
        read = sum(self.api.completion(reply).prompt_tokens for reply in self.withheld)
        return sum((attempt.decision.usage for attempt in self.attempts), Usage(prompt_tokens=read))

    async def mend(self) -> bool:
        """After a 400: whether `request` has been mended, and is to be sent again."""
        if self.is_resent or (mended := await self.history.mended(self.request)) is None:
            return False
        self.request, self._is_mended = mended, True
        return True

    async def case(self, reply: Json, shown: str = "") -> Case:
        """For a reply that holds calls, of which the client already has the text `shown`."""
        self._whole = await self.history.whole(self.request, reply)
        record = self.api.record(self._whole)
        if isinstance(record["messages"], list):
            record["messages"] = [*record["messages"], *self.api.proposal(reply)]
        return Case(record, shown, self.delegation, self.api.forcing(self.request) is not None)

    def side_request(self, reply: Json, instruction: str) -> Json:
        """For a second look. It goes on from the client's request, so that the provider's cache holds its start."""
        request = self.api.with_question(self.history.aside(self.request, self._whole), reply, instruction)
        if self.api.forcing(request):
            del request["tool_choice"]
        return request | ({"model": model} if (model := self.clarifier.settings.model) else {})

    def follow(self, reply: Json, case: Case, verdict: Verdict, decision: Decision) -> Decision:
        """Sets up the next attempt after a retry, or turns it into a decline when none is left."""
        may_retry = self.retries < self.max_retries
        if decision.action == "ask" and may_retry and verdict.question_tool and self.api.forcing(self.request) == "any":
            feedback = plain(_ASK_FIRST.format(tool=verdict.question_tool, question=decision.question))
            decision = replace(decision, action="retry", feedback=feedback, question=None, missing=())
        elif verdict.is_an_answer and (spoken(decision) or (decision.action == "retry" and not may_retry)):
            decision = Decision(action="proceed", checked=False, reason=_FORCED, findings=decision.findings)
        self.attempts.append(Attempt(case.record, decision, verdict.called))
        if self.clarifier.settings.shadow:
            return decision
        if decision.action != "retry" or not may_retry:
            return verdict.without_retry(decision)
        self.withheld.append(reply)
        self._earlier_usage = add_usage(member(reply, "usage"), self._earlier_usage)
        with_feedback = self.api.with_feedback(self.request, reply, decision.feedback or "")
        self.request = self.history.again(self.request, reply, with_feedback)
        return decision

    async def final(self, reply: Json, decision: Decision | None) -> Json:
        """The unstreamed reply for the client: the very same object where nothing has changed."""
        text = spoken(decision)
        await self.history.keep(self.request, [*self.withheld, reply], reply.get("id"), text)
        if self.withheld:
            reply = with_usage(self.api.continuing(self.withheld, reply), self._earlier_usage)
        return self.api.saying(reply, text, wants_json(self.request)) if text else reply

    async def ending(self, stream: Stream, decision: Decision | None) -> list[Event]:
        """The rest of a stream, which bears the id of its first attempt."""
        text, replies = spoken(decision), [*self.withheld, stream.reply()]
        await self.history.keep(self.request, replies, replies[0].get("id"), text)
        if text:
            return stream.say(text, self._earlier_usage, wants_json(self.request))
        return stream.release(self._earlier_usage)


def read_ahead_of(clarifier: Clarifier, record: Json) -> None:
    """Does what it can of the check while the model is still generating. Blocks."""
    with suppress(InputError):  # the check reports it
        read_ahead(clarifier, read_record(record))
