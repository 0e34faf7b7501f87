"""A model with the clarifier between it and its tools."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from askfirst.clarifier import Clarifier
from askfirst.clarifier.clarifier import decide
from askfirst.clarifier.conclusion import out_of_retries
from askfirst.clarifier.wording import Wording
from askfirst.core.conversation import Conversation
from askfirst.core.decision import Decision
from askfirst.formats.calls import read_call
from askfirst.formats.messages import read_conversation
from askfirst.llm.model import Json, Model, Prompt
from askfirst.llm.parsing import without_thoughts

Watch = Callable[[Conversation, Decision], None]
_MAX_RETRIES = 2


@dataclass(frozen=True)
class Turn:
    message: Json
    """Calls that may run, or words for the user."""
    decision: Decision | None = None
    """None where the model spoke for itself."""
    withheld: tuple[Json, ...] = ()
    """The model's proposals that were stopped on the way."""
    is_cut_off: bool = False
    """Whether the model's words ran to the limit on tokens."""


@dataclass(frozen=True)
class Agent:
    model: Model
    clarifier: Clarifier
    watch: Watch = lambda *_: None
    max_tokens: int = 400

    def step(self, messages: Sequence[Json], tools: Sequence[Json] | None, opening: str = "") -> Turn:
        """One reply. With tools, the calls are judged, since they show what is needed; without, the request."""
        if tools is None and (decision := self._check(messages, tools)).action != "proceed":
            return spoken(decision)
        return self.reply(messages, tools, opening)

    def reply(self, messages: Sequence[Json], tools: Sequence[Json] | None, opening: str = "") -> Turn:
        """As `step`, where the request has been let through."""
        history = list(map(without_decision, messages))
        withheld: tuple[Json, ...] = ()
        for _ in range(1 + _MAX_RETRIES):
            completion = self.model.complete(Prompt(history, tools or (), opening=opening, max_tokens=self.max_tokens))
            if not completion.tool_calls:
                words = {"role": "assistant", "content": without_thoughts(completion.text)}
                return Turn(words, None, withheld, is_cut_off=completion.completion_tokens == self.max_tokens)
            proposal = _numbered(completion.message(), len(history))
            decision = self._check([*messages, proposal], tools)
            if decision.action == "proceed":
                return Turn(proposal | {"askfirst": decision.to_dict()}, decision, withheld)
            withheld += (proposal,)
            if decision.action != "retry":
                break
            history = [*history, *answered(proposal, decision.feedback or "")]
        else:
            decision = out_of_retries(
                decision, Wording(self.clarifier.settings, read_conversation(messages)).say("could_not_correct")
            )
        return replace(spoken(decision), withheld=withheld)

    def _check(self, messages: Sequence[Json], tools: Sequence[Json] | None) -> Decision:
        return watched_check(self.clarifier, messages, tools, self.watch)


def watched_check(
    clarifier: Clarifier, messages: Sequence[Json], tools: Sequence[Json] | None, watch: Watch
) -> Decision:
    conversation = read_conversation(messages, tools)
    decision = decide(clarifier, conversation)
    watch(conversation, decision)
    return decision


def without_decision(message: Json) -> Json:
    return {key: value for key, value in message.items() if key != "askfirst"}


def spoken(decision: Decision) -> Turn:
    """The clarifier's own words."""
    text = decision.question or decision.refusal or ""
    return Turn({"role": "assistant", "content": text, "askfirst": decision.to_dict()}, decision)


def answered(proposal: Json, result: str) -> list[Json]:
    """The calls, each with this result. Broken arguments are blanked, since servers refuse them in a history."""
    calls = [
        call | {"function": call["function"] | {"arguments": "{}"}}
        if read_call("", call["function"].get("arguments")).fault
        else call
        for call in proposal["tool_calls"]
    ]
    results = [{"role": "tool", "tool_call_id": call["id"], "content": result} for call in calls]
    return [proposal | {"tool_calls": calls}, *results]


def _numbered(proposal: Json, position: int) -> Json:
    """Random ids would make each later prompt new to the cache. Nine letters and digits suit every provider."""
    calls = [
        {"type": "function", **call, "id": f"c{position:05}{index:03}"}
        for index, call in enumerate(proposal["tool_calls"])
    ]
    return proposal | {"tool_calls": calls}
