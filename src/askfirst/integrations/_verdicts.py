"""What every integration does with a verdict, whatever its framework."""

import logging
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace

from askfirst.clarifier import Clarifier
from askfirst.clarifier.announcing import announce_unchecked
from askfirst.clarifier.clarifier import report
from askfirst.core.decision import Decision
from askfirst.integrations._blocking import Runner, within
from askfirst.llm import stands_apart
from askfirst.llm.model import Completion
from askfirst.relay.delegation import CURRENT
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
    clarifier: Clarifier, case: Case, ask: Ask, run: Runner, api: str, retries: int, max_retries: int
) -> Decision:
    """For a framework that has its own messages. In shadow, the caller lets the calls go ahead whatever this says."""
    started = time.time_ns()
    verdict = await run(judge_case, clarifier, replace(case, delegation=CURRENT.get()))
    decision = await after_second_look(verdict, ask, run)
    await run(report, clarifier, case.record, decision, verdict.called, started, api=api, retries=retries)
    return decision if retries < max_retries or clarifier.settings.shadow else verdict.without_retry(decision)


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
