"""Plays one game, with one model call a step."""

import re
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Protocol

from askfirst.llm.consultation import Consultation
from askfirst.llm.model import Json, Model, ModelError, Prompt
from askfirst.llm.wording import as_data, fill
from askfirst.policies.uncertainty.policy import Decomposition
from askfirst.policies.uncertainty.step import Step, read_step, step_schema


@dataclass(frozen=True)
class Scene:
    text: str
    commands: list[str]
    is_over: bool = False
    is_won: bool = False


class Game(Protocol):
    def start(self) -> Scene: ...

    def step(self, command: str) -> Scene: ...


@dataclass
class Player:
    model: Model
    method: type[Decomposition]
    """Says whether the request's uncertainty is estimated and enforced, and which fields return in the history."""
    threshold: float
    goal: str
    shown: str
    """The goal as the player has it. Asking reveals the rest."""
    system: list[Json]
    max_tokens: int
    has_asked: bool = False
    has_won: bool = False
    error: str | None = None
    steps: list[Step] = field(default_factory=list)
    seen: list[str] = field(default_factory=list)
    """What the game said before each step, and after the last."""

    def play(self, game: Game, max_steps: int) -> None:
        scene = game.start()
        self.seen.append(self._scrubbed(scene.text))
        while len(self.steps) < max_steps and not scene.is_over:
            try:
                self.steps.append(step := self._choose(scene))
            except ModelError as error:
                self.error = str(error)
                break
            is_over_threshold = self.method.enforces_threshold and (step.u_request or 0) >= self.threshold
            if step.asks or (is_over_threshold and not self.has_asked):
                self.steps[-1] = replace(step, action="request_clarification")
                self.has_asked, self.shown = True, self.goal
                self.seen.append(f"The user says: {self.goal}")
            else:
                scene = game.step(step.action.splitlines()[0].strip(' "`.'))
                self.seen.append(self._scrubbed(scene.text))
        self.has_won = scene.is_won

    def _scrubbed(self, text: str) -> str:
        return re.sub(re.escape(self.goal), lambda _: self.shown, text, flags=re.IGNORECASE)

    def _choose(self, scene: Scene) -> Step:
        estimates = self.method.estimates_request
        lines = [f"game: {as_data(self.seen[0])}"]
        for step, text in zip(self.steps, self.seen[1:], strict=True):
            carried = {name: getattr(step, name) for name in self.method.carried}
            lines += [f"you: {as_data(carried)}", f"game: {as_data(text)}"]
        text = fill(
            "game",
            request_rules=f"{fill('uncertainty_request', threshold=self.threshold)} " * estimates,
            request_example=f"{fill('game_request_example')}\n" * estimates,
            task=as_data(self.shown),
            history="\n".join(lines),
            commands=as_data(scene.commands),
        )
        prompt = Prompt(
            [*self.system, {"role": "user", "content": text}], opening="<think>", max_tokens=self.max_tokens
        )
        return Consultation(self.model).ask(
            prompt, partial(read_step, needs_u=estimates), fallback=step_schema(estimates)
        )
