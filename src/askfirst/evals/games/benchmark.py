"""What the games share: which half is underspecified, how an episode is played, and its metrics."""

import json
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass
from random import Random

from askfirst.clarifier.clarifier import load
from askfirst.core.errors import InputError
from askfirst.evals.benchmark import Benchmark, Case, Forecast, Played
from askfirst.evals.games.player import Game, Player
from askfirst.evals.metrics import Metric, auroc, brier, ece, f1, share, without_interval
from askfirst.evals.run import Row
from askfirst.evals.subject import Subject, told
from askfirst.llm.model import Json
from askfirst.policies.uncertainty.policy import Decomposition, ReactUe
from askfirst.policies.uncertainty.pooling import pool_confidence, pool_uncertainty

_FORECASTS = {"auroc": auroc, "ece": ece, "brier": brier}


@dataclass(frozen=True)
class Goal:
    id: str
    text: str
    vague: str | None
    """None where nothing can be taken out."""
    open_game: Callable[[], AbstractContextManager[Game]] | None
    cluster: str = ""


class Games(Benchmark):
    headline = ("f1", "precision", "recall", "accuracy", "success", "auroc", "ece", "brier")

    @abstractmethod
    def goals(self) -> Iterable[Goal | InputError]: ...

    def cases(self) -> Iterator[Case | InputError]:
        items = list(self.goals())
        yield from (item for item in items if isinstance(item, InputError))
        goals = [item for item in items if isinstance(item, Goal)]
        candidates = [goal.id for goal in goals if goal.vague]
        vague = set(Random(self.setup.seed).sample(candidates, min(len(goals) // 2, len(candidates))))
        for goal in goals:
            is_vague = goal.id in vague
            yield Case(
                id=goal.id,
                messages=[{"role": "user", "content": goal.vague if is_vague else goal.text}],
                gold={"ask": is_vague, "goal": goal.text},
                stratum=str(is_vague),
                cluster=goal.cluster,
                detail=goal.open_game,
            )

    def play(self, case: Case, subject: Subject) -> Played:
        """The paper's three methods choose each action themselves. Any other policy judges the task first."""
        policy, is_played = load(subject.clarifier), subject.model and case.detail
        outcome: Json = {"asked": False}
        messages = list(case.messages)
        if subject.model and not (is_played or policy.uses_model):
            raise InputError("there is no game here for the model to play; leave out --model")
        if not (is_played and isinstance(policy, Decomposition)):
            decision = subject.decide(messages, None)
            outcome = {"asked": decision.action == "ask", "risk": decision.risk}
            messages += told(decision)
        if not (subject.model and is_played):
            return Played(outcome, messages)
        player = Player(
            subject.model,
            type(policy) if isinstance(policy, Decomposition) else ReactUe,
            policy.thresholds[subject.clarifier.settings.strictness],
            goal=case.gold["goal"],
            shown=case.gold["goal"] if outcome["asked"] else case.messages[-1]["content"],
            system=case.messages[:-1],
            max_tokens=subject.max_tokens,
            has_asked=outcome["asked"],
        )
        with case.detail() as game:
            player.play(game, self.setup.turns - outcome["asked"])
        outcome |= {
            "asked": player.has_asked if player.steps or player.has_asked else None,
            "won": player.has_won,
            "confidence": [step.confidence for step in player.steps],
            "u_request": [step.u_request for step in player.steps if step.u_request is not None],
        }
        return Played(outcome, [*messages, *_transcript(player)], player.error)

    def metrics(self, rows: Sequence[Row]) -> dict[str, Metric]:
        truths, asked = [row.gold["ask"] for row in rows], [_asked(row) for row in rows]
        pairs = list(zip(truths, asked, strict=True))
        metrics = {
            "f1": f1(truths, asked, [True]),
            "precision": share(truth if did else None for truth, did in pairs),
            "recall": share(did if truth else None for truth, did in pairs),
            "accuracy": share(truth == did for truth, did in pairs),
        }
        if not any("won" in row.outcome for row in rows):
            return metrics
        wins, forecasts = [bool(row.outcome.get("won")) for row in rows], [_forecasts(row) for row in rows]
        metrics["success"] = share(wins)
        for name, metric in _FORECASTS.items():
            metrics[name] = metric(wins, [each.get("confidence=mean") for each in forecasts])
            for pooling in dict.fromkeys(pooling for each in forecasts for pooling in each):
                metrics[f"{name}/{pooling}"] = without_interval(metric(wins, [each.get(pooling) for each in forecasts]))
        return metrics

    def is_right(self, row: Row) -> bool:
        return bool(_asked(row) == row.gold["ask"] and row.outcome.get("won", True))

    def risk(self, row: Row) -> Forecast | None:
        score = max(row.outcome.get("u_request") or [row.outcome.get("risk", -1)])
        return Forecast(score, row.gold["ask"]) if score >= 0 else None

    def confidence(self, row: Row) -> Forecast | None:
        if "won" not in row.outcome:
            return self.risk(row)
        score = _forecasts(row).get("confidence=mean")
        return None if score is None else Forecast(score, row.outcome["won"])

    def notes(self) -> Iterator[str]:
        yield "Success, AUROC, ECE and Brier need a model and a game. Otherwise the policy judges the task alone."
        if self.setup.model:
            yield "An episode with no readable step has no confidence, and is left out of AUROC, ECE and Brier."


def _asked(row: Row) -> bool:
    asked = row.outcome.get("asked")
    return not row.gold["ask"] if asked is None else bool(asked)


def _forecasts(row: Row) -> dict[str, float]:
    """Each way of pooling the steps' scores, as a chance of success."""
    confidence, doubt = row.outcome.get("confidence"), row.outcome.get("u_request")
    return {
        **{f"confidence={name}": score for name, score in (pool_confidence(confidence) if confidence else {}).items()},
        **{f"u_request={name}": 1 - score for name, score in (pool_uncertainty(doubt) if doubt else {}).items()},
    }


def _transcript(player: Player) -> Iterator[Json]:
    yield {"role": "tool", "content": player.seen[0]}
    for step, text in zip(player.steps, player.seen[1:], strict=True):
        fields = {name: value for name, value in asdict(step).items() if value not in (None, "")}
        yield {"role": "assistant", "content": json.dumps(fields, ensure_ascii=False)}
        yield {"role": "user" if step.asks else "tool", "content": text}
