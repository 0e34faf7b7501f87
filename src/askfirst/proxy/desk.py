"""The work of a request that takes the processor: checking, weighing a second look's answer, and logging.

Each method takes plain data, so that it can run in this process or in another.
"""

from dataclasses import replace
from typing import Any

from askfirst.clarifier import Clarifier
from askfirst.clarifier.clarifier import first_look, load, watch_of
from askfirst.clarifier.preloading import preload
from askfirst.clarifier.second_look import Outcome
from askfirst.core.decision import Decision
from askfirst.core.errors import InputError
from askfirst.formats.logs import read_bytes
from askfirst.llm import stands_apart
from askfirst.llm.model import Completion, Prompt
from askfirst.proxy.explain import explain_entry
from askfirst.relay.events import Json
from askfirst.relay.exchange import Attempt, read_ahead_of
from askfirst.relay.verdict import Case, Verdict, judge_case

Question = str | Prompt
"""What a second look asks: of the agent's own model, or of one that the settings name."""


class Desk:
    def __init__(self, clarifier: Clarifier, is_apart: bool = False) -> None:
        self.clarifier, self.is_apart = clarifier, is_apart

    def load(self) -> None:
        preload(self.clarifier)

    def waits_for_a_model(self, work: object) -> bool:
        return load(self.clarifier).uses_model or (work is Desk.check and stands_apart(self.clarifier.settings))

    def read_ahead(self, record: Json) -> None:
        read_ahead_of(self.clarifier, record)

    def judge(self, case: Case) -> tuple[Verdict, Question | None]:
        """A second look cannot leave the process that opened it."""
        verdict = judge_case(self.clarifier, case)
        if (look := verdict.look) is None:
            return verdict, None
        question = look.prompt if stands_apart(look.settings) else look.instruction
        return replace(verdict, look=None) if self.is_apart else verdict, question

    def settle(self, case: Case, verdict: Verdict, answer: Completion | Outcome) -> Decision:
        look = verdict.look or judge_case(self.clarifier, case).look
        return look.take(answer) if look else verdict.decision

    def log(self, attempt: Attempt, context: dict[str, Any]) -> bool:
        return watch_of(self.clarifier).tell(attempt.record, attempt.decision, **context)

    def check(self, body: bytes, is_explained: bool) -> list[tuple[Attempt | None, Json]]:
        """For `/v1/check`, which has no client's credentials for the upstream."""
        decisions: list[tuple[Attempt | None, Json]] = []
        for entry in read_bytes(body, "body"):
            if isinstance(entry, InputError):
                if not is_explained:
                    raise entry
                decisions.append((None, {"fault": str(entry)}))  # on the page, a bad line costs only itself
                continue
            decision, look = first_look(self.clarifier, entry.conversation, stands_apart(self.clarifier.settings))
            decision = look.by_named_model() if look else decision
            shown = explain_entry(entry, decision) if is_explained else {"id": entry.id, **decision.to_dict()}
            decisions.append((Attempt({}, decision, entry.conversation.called), shown))
        if not decisions:
            raise InputError("the body holds no conversation")
        return decisions
