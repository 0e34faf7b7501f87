"""What every integration does with a verdict, whatever its framework."""

import logging
from collections.abc import Awaitable, Callable

from askfirst.clarifier import Clarifier
from askfirst.clarifier.announcing import announce_unchecked
from askfirst.core.decision import Decision
from askfirst.integrations._blocking import Runner, within
from askfirst.llm import stands_apart
from askfirst.llm.model import Completion
from askfirst.relay.delegation import CURRENT
from askfirst.relay.events import Json
from askfirst.relay.verdict import Case, Verdict, judge_case, spoken

logger = logging.getLogger("askfirst")

Ask = Callable[[str], Awaitable[Completion]]
"""Puts a second look's instruction to the agent's model, as the result of its calls."""


class CallsWithheldError(Exception):
    """The user must be asked or told something, and the reply has to fit a schema. The text is what to say."""

    def __init__(self, decision: Decision) -> None:
        super().__init__(decision)
        self.decision = decision

    def __str__(self) -> str:
        return spoken(self.decision) or ""


async def judge(
    clarifier: Clarifier, record: Json, ask: Ask, run: Runner, may_retry: bool, shown: str = ""
) -> Decision:
    verdict = await run(judge_case, clarifier, Case(record, shown, CURRENT.get()))
    decision = await after_second_look(verdict, ask, run)
    return decision if may_retry else verdict.without_retry(decision)


async def after_second_look(verdict: Verdict, ask: Ask, run: Runner) -> Decision:
    announce_unchecked(verdict.decision.reason)
    if (look := verdict.look) is None:
        return verdict.decision
    try:
        if stands_apart(look.settings):
            decision: Decision = await within(look.settings.model_timeout, run(look.by_named_model), run)
        else:
            decision = await run(look.settle, await within(look.settings.model_timeout, ask(look.instruction), run))
    except TimeoutError:
        return look.fail("timeout")
    except Exception:  # each framework and provider has errors of its own, and none may end the agent's run
        logger.debug("the second look failed", exc_info=True)
        return look.fail("error")
    return decision
