"""How the tokens of a rejected attempt are counted."""

from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

from pydantic_ai.messages import ModelRequestAttempt, ModelResponse
from pydantic_ai.usage import RequestUsage


def as_rejected(response: ModelResponse, started: datetime) -> ModelRequestAttempt:
    usage = response.usage + _output(response.usage, sign=-1)
    if usage.cost is None:
        with suppress(LookupError, ValueError):  # a model with no known price
            usage.cost = replace(response, usage=usage).cost().total_price
    return ModelRequestAttempt(
        model_name=response.model_name or "",
        provider_name=response.provider_name,
        outcome="rejected",
        kind="retry",
        timestamp=started,
        duration=datetime.now(UTC) - started,
        usage=usage,
    )


def after(rejected: ModelResponse, attempt: ModelRequestAttempt, corrected: ModelResponse) -> ModelResponse:
    """A reply's input tokens are read as the size of the context, so only its output tokens are summed.

    The rest stays with the failed attempt, where the run's totals and limits count it.
    """
    attempts = [*(rejected.failed_attempts or ()), attempt, *(corrected.failed_attempts or ())]
    return replace(corrected, usage=corrected.usage + _output(rejected.usage), failed_attempts=attempts)


def _output(usage: RequestUsage, sign: int = 1) -> RequestUsage:
    counts = {name: sign * count for name, count in vars(usage).items() if name.startswith("output_")}
    return RequestUsage(**counts)
