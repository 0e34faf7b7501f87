"""Transformers' `Trainer`, with the two losses and with checkpoints that outlive a kill."""

import math
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

import torch
from peft import PeftModel
from transformers import PrinterCallback, Trainer, TrainerCallback, TrainingArguments

from askfirst.core.errors import InputError
from askfirst.train.cache import Cache
from askfirst.train.examples import Example
from askfirst.train.folder import RunFolder
from askfirst.train.preference import preference_loss
from askfirst.train.progress import Progress
from askfirst.train.recipe import Preference
from askfirst.train.schedule import Batch
from askfirst.train.scoring import turn_log_probabilities


class TurnTrainer(Trainer):
    """Each item of its data set is a whole planned batch."""

    loss_is_scaled_for_ga = True

    def __init__(
        self,
        model: Any,
        arguments: TrainingArguments,
        examples: Sequence[Example],
        steps: list[list[Batch]],
        preference: Preference | None,
        cache: Cache | None,
    ) -> None:
        batches: Any = [batch for step in steps for batch in step]
        super().__init__(model, arguments, train_dataset=batches, data_collator=lambda items: {"batch": items[0]})
        self.pop_callback(PrinterCallback)
        self.examples, self.preference, self.cache = examples, preference, cache
        self.reference: dict[int, list[float]] = {}
        """For DPO: by row, each turn's log-probability under the model as it started."""

    def compute_loss(self, model: Any, inputs: dict[str, Any], *_: Any, **__: Any) -> torch.Tensor:
        batch: Batch = inputs["batch"]
        scores = self.score(model, batch.rows)
        losses = torch.stack([self._row_loss(row, turns) for row, turns in zip(batch.rows, scores, strict=True)])
        # Gradients are averaged over processes, but the divisor has counted them all already.
        return losses.sum() * int(self.args.world_size) / batch.divisor

    def score(self, model: Any, rows: Sequence[int]) -> list[torch.Tensor]:
        examples = [self.examples[row] for row in rows]
        with self.cache.frozen_layers(examples) if self.cache else nullcontext():
            return turn_log_probabilities(model, examples)

    def score_reference(self, row: int) -> list[float]:
        def score() -> torch.Tensor:
            with torch.no_grad(), self.accelerator.autocast():
                return self.score(self.model, [row])[0]

        return (self.cache.reference(self.examples[row], score) if self.cache else score()).tolist()

    def save_model(self, output_dir: str | None = None, _internal_call: bool = False) -> None:
        """Training never changes the vocabulary. Unless told so, PEFT asks the hub about it at each checkpoint."""
        if self.is_world_process_zero():
            model: Any = self.model
            is_adapter = isinstance(model, PeftModel)
            model.save_pretrained(output_dir, **({"save_embedding_layers": False} if is_adapter else {}))

    def _row_loss(self, row: int, turns: torch.Tensor) -> torch.Tensor:
        if self.preference is None:
            return -turns.sum()
        counts = self.examples[row].turn_counts
        scores, ratios = (torch.split(each, counts) for each in (turns, turns - turns.new_tensor(self.reference[row])))
        losses = [
            preference_loss(chosen, rejected, self.preference) - self.preference.likelihood * score.sum()
            for score, chosen, rejected in zip(scores[::2], ratios[::2], ratios[1::2], strict=True)
        ]
        return torch.stack(losses).mean()


class Steward(TrainerCallback):
    """Shows progress, seals checkpoints, and stops a run that has diverged."""

    def __init__(self, folder: RunFolder, tokens_by_step: list[int]) -> None:
        self._folder, self._tokens = folder, tokens_by_step

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._progress = Progress("step", self._tokens, state.global_step)

    def on_log(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if (loss := state.log_history[-1].get("loss")) is None:
            return
        if not math.isfinite(loss):
            raise InputError(f"the loss is {loss} at step {state.global_step}; lower --learning-rate, in a new folder")
        if state.is_world_process_zero:
            recent = [entry["loss"] for entry in state.log_history[-10:]]
            self._progress.show(state.global_step, f"loss {sum(recent) / len(recent):.4f}")

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        args.distributed_state.wait_for_everyone()
        if state.is_world_process_zero:
            self._folder.seal_checkpoint(state.global_step)
