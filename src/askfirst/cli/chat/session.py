"""The loop of a chat: the user speaks, the model answers or calls, and the clarifier stands between."""

import sys
from contextlib import suppress
from datetime import date

from askfirst.clarifier import Clarifier, wording
from askfirst.clarifier.clarifier import decide
from askfirst.cli.chat.toolbox import Toolbox
from askfirst.cli.terminal import printable, report
from askfirst.cli.view import View
from askfirst.core.decision import Decision
from askfirst.formats.messages import read_conversation
from askfirst.llm.model import Json, Model, ModelError, Prompt
from askfirst.llm.parsing import CALL_OPENING, without_thoughts
from askfirst.llm.wording import fill
from askfirst.relay.apis.chat import Chat

_MAX_RETRIES = 2
_MAX_STEPS = 8


class Session:
    def __init__(self, model: Model, clarifier: Clarifier, toolbox: Toolbox, system: str | None) -> None:
        self.model, self.clarifier, self.toolbox = model, clarifier, toolbox
        self.view = View(sys.stdout)
        today = f"{clarifier.settings.now or date.today():%A, %Y-%m-%d}"
        self.messages: list[Json] = [{"role": "system", "content": system or fill("chat", today=today)}]

    def run(self) -> None:
        if names := [tool["function"]["name"] for tool in self.toolbox.definitions]:
            print(printable(f"Tools: {', '.join(names)}"))
        with suppress(EOFError):
            while True:
                if text := _prompt("you"):
                    self._turn(text)
        print()

    def _turn(self, text: str) -> None:
        self.messages.append({"role": "user", "content": text})
        try:
            # With tools it is the calls that are judged, since they show what is really needed.
            decision = None if self.toolbox.definitions else self._check(self.messages)
            self._say((decision and (decision.question or decision.refusal)) or self._work(), decision)
        except ModelError as error:
            report(error)

    def _work(self) -> str | None:
        """Lets the model call tools until it has something to say. None where the clarifier spoke for it."""
        rejected: list[Json] = []
        retries = 0
        for _ in range(_MAX_STEPS):
            history = [
                {key: value for key, value in m.items() if key != "askfirst"} for m in (*self.messages, *rejected)
            ]
            completion = self.model.complete(Prompt(history, self.toolbox.definitions, opening=self._opening()))
            if not completion.tool_calls:
                return without_thoughts(completion.text)
            proposal = completion.message()
            decision = self._check([*self.messages, proposal])
            if decision.action == "proceed":
                self._run(proposal, decision)
                rejected, retries = [], 0
            elif decision.action != "retry":
                self._say(decision.question or decision.refusal, decision)
                return None
            elif (retries := retries + 1) > _MAX_RETRIES:
                break
            else:
                rejected += _answered(proposal, decision.feedback or "")
        return wording.COULD_NOT_CORRECT

    def _opening(self) -> str:
        """After the answer to a question, a small model would rather ask more than make its call again."""
        was_asked = self.messages[-2].get("askfirst", {}).get("action") == "ask"
        return CALL_OPENING if was_asked and self.toolbox.definitions else ""

    def _check(self, messages: list[Json]) -> Decision:
        conversation = read_conversation(messages, self.toolbox.definitions or None)
        decision = decide(self.clarifier, conversation)
        self.view.decision("check", conversation, decision, spoken=False)
        return decision

    def _run(self, proposal: Json, decision: Decision) -> None:
        self.messages.append(proposal | {"askfirst": decision.to_dict()})
        for call in read_conversation([proposal]).calls:
            if (result := self.toolbox.run(call)) is None:
                result = _prompt(f"result of {printable(call.name)}")
            else:
                print(printable(f"{call.name} -> {result}"))
            self.messages.append({"role": "tool", "tool_call_id": call.id, "content": result})

    def _say(self, text: str | None, decision: Decision | None) -> None:
        if text is not None:
            self.messages.append(
                {"role": "assistant", "content": text, **({"askfirst": decision.to_dict()} if decision else {})}
            )
            print("assistant>", "\n".join(map(printable, text.split("\n"))))


def _answered(proposal: Json, result: str) -> list[Json]:
    """The calls, each with this as its result."""
    return list(Chat().with_feedback({"messages": []}, {"choices": [{"message": proposal}]}, result)["messages"])


def _prompt(speaker: str) -> str:
    text = input(f"{speaker}> ").strip()
    if not sys.stdin.isatty():
        print(printable(text))  # so that a piped chat reads like a typed one
    return text
