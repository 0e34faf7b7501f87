"""What the benchmarks of open talk share: at each case, ask or answer."""

from collections.abc import Iterator, Sequence

from askfirst.clarifier.clarifier import load
from askfirst.episodes.agent import spoken
from askfirst.evals.benchmark import Benchmark, Case, Forecast, Played
from askfirst.evals.judge import judged, kind_of_words
from askfirst.evals.metrics import Metric, balanced_accuracy, share
from askfirst.evals.run import Row
from askfirst.evals.subject import Subject, move_of, outcome_of, reply_of, told, transcript
from askfirst.llm.model import Json
from askfirst.policies.uncertainty.policy import Decomposition


class AskOrAnswer(Benchmark):
    def play(self, case: Case, subject: Subject) -> Played:
        """Where a policy that needs no model lets the request through, the model may still ask of its own accord."""
        decision = subject.decide(_with_earlier_steps(case.messages, subject), None)
        if subject.model and decision.action == "proceed" and not decision.usage.calls:
            turn = subject.agent(subject.model).reply(case.messages, None)
            played = Played({"risk": decision.risk} | reply_of(turn), [*case.messages, *transcript(turn)])
            return played if turn.decision else judged(played, case, subject.judge, kind_of_words)
        outcome = outcome_of(decision) if decision.action == "proceed" else reply_of(spoken(decision))
        return Played(outcome, [*case.messages, *told(decision)])

    def metrics(self, rows: Sequence[Row]) -> dict[str, Metric]:
        truths, rights = [row.gold["ask"] for row in rows], [self.is_right(row) for row in rows]
        return {
            "accuracy": share(rights),
            "balanced_accuracy": balanced_accuracy(truths, rights),
            "under_clarification": share(not right if ask else None for ask, right in zip(truths, rights, strict=True)),
            "over_clarification": share(None if ask else not right for ask, right in zip(truths, rights, strict=True)),
        }

    def is_right(self, row: Row) -> bool:
        return bool(row.outcome) and (move_of(row.outcome) == "ask") == row.gold["ask"]

    def notes(self) -> Iterator[str]:
        if self.setup.model:
            yield f"Where the model speaks for itself, whether it asks is decided by {self.setup.judge or 'rule'}."

    def risk(self, row: Row) -> Forecast | None:
        return Forecast(row.outcome["risk"], row.gold["ask"]) if "risk" in row.outcome else None


def _with_earlier_steps(messages: list[Json], subject: Subject) -> list[Json]:
    """The uncertainty methods differ in what they remember, so each earlier turn gets the decision that they make."""
    if not isinstance(load(subject.clarifier), Decomposition):
        return messages
    kept: list[Json] = []
    for message in messages:
        is_reply = kept and [str(each.get("role")).lower() for each in (kept[-1], message)] == ["user", "assistant"]
        kept.append(message | {"askfirst": subject.decide(kept, None).to_dict()} if is_reply else message)
    return kept
