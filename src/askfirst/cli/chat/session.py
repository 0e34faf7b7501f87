"""The loop of a chat: the user speaks, the model answers or calls, and the clarifier stands between."""

import sys
from contextlib import suppress
from datetime import date
from functools import partial

from askfirst.clarifier import Clarifier
from askfirst.clarifier.wording import Wording
from askfirst.cli.chat.toolbox import Toolbox
from askfirst.cli.terminal import printable, report
from askfirst.cli.view import View
from askfirst.episodes.agent import Agent
from askfirst.formats.messages import read_conversation
from askfirst.llm.model import Json, Model, ModelError
from askfirst.llm.parsing import CALL_OPENING
from askfirst.llm.wording import fill

_MAX_STEPS = 8


class Session:
    def __init__(self, model: Model, clarifier: Clarifier, toolbox: Toolbox, system: str | None) -> None:
        self.agent = Agent(model, clarifier, watch=partial(View(sys.stdout).decision, "check", spoken=False))
        self.toolbox = toolbox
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
        """Lets the model call tools until it, or the clarifier, has something to say."""
        self.messages.append({"role": "user", "content": text})
        try:
            for _ in range(_MAX_STEPS):
                message = self.agent.step(self.messages, self.toolbox.definitions or None, self._opening()).message
                if "tool_calls" not in message:
                    return self._say(message)
                self._run(message)
            self._say({"role": "assistant", "content": Wording(self.agent.clarifier.settings).say("could_not_correct")})
        except ModelError as error:
            report(error)

    def _opening(self) -> str:
        """After the answer to a question, a small model would rather ask more than make its call again."""
        was_asked = self.messages[-2].get("askfirst", {}).get("action") == "ask"
        return CALL_OPENING if was_asked and self.toolbox.definitions else ""

    def _run(self, proposal: Json) -> None:
        self.messages.append(proposal)
        for call in read_conversation([proposal]).calls:
            if (result := self.toolbox.run(call)) is None:
                result = _prompt(f"result of {printable(call.name)}")
            else:
                print(printable(f"{call.name} -> {result}"))
            self.messages.append({"role": "tool", "tool_call_id": call.id, "content": result})

    def _say(self, message: Json) -> None:
        self.messages.append(message)
        print("assistant>", "\n".join(map(printable, message["content"].split("\n"))))


def _prompt(speaker: str) -> str:
    text = input(f"{speaker}> ").strip()
    if not sys.stdin.isatty():
        print(printable(text))  # so that a piped chat reads like a typed one
    return text
