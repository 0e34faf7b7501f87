"""One training run, from rows to a folder that loads."""

import sys
from collections.abc import Sequence
from pathlib import Path

import torch
from accelerate.utils import gather_object
from transformers import TrainingArguments, set_seed

from askfirst.core.errors import InputError
from askfirst.llm.pretrained import context_length
from askfirst.train.cache import Cache
from askfirst.train.examples import make_examples
from askfirst.train.folder import RunFolder
from askfirst.train.models import load_trainable
from askfirst.train.progress import Progress
from askfirst.train.recipe import Recipe
from askfirst.train.rows import Row
from askfirst.train.schedule import plan_steps
from askfirst.train.scoring import can_read_forks
from askfirst.train.trainer import Steward, TurnTrainer

_WARMUP_SHARE = 0.05


def train(
    rows: Sequence[Row], recipe: Recipe, folder: RunFolder, *, save_every: int, recompute: bool, cache: Path | None
) -> None:
    arguments = _arguments(recipe, folder, save_every, recompute)
    set_seed(recipe.seed)
    model, tokenizer = load_trainable(recipe, bf16=arguments.bf16)
    examples = make_examples(
        rows,
        tokenizer,
        max_length=min(recipe.max_length, context_length(model)),
        skip_long=recipe.skip_long,
        may_fork=can_read_forks(model.config),
    )
    steps = plan_steps(examples, recipe, arguments.world_size)
    tokens = [sum(examples[row].size for batch in step for row in batch.rows) for step in steps]
    used = sum(example.rows for example in examples)
    arguments.warmup_steps = int(_WARMUP_SHARE * len(steps))
    kept = Cache(cache, model, may_skip_layers=can_read_forks(model.config)) if cache else None
    trainer = TurnTrainer(model, arguments, examples, steps, recipe.preference, kept)
    trainer.add_callback(Steward(folder, tokens))

    checkpoint, is_main = folder.last_checkpoint(), trainer.is_world_process_zero()
    reference = folder.read_reference()
    # Every process has looked at the folder before one changes it.
    trainer.accelerator.wait_for_everyone()
    if is_main:
        folder.begin()
        resuming = f"; resuming from {checkpoint.name}" if checkpoint else ""
        print(f"{used:,} rows, {len(steps):,} steps, {sum(tokens):,} tokens{resuming}", file=sys.stderr)
    if recipe.preference and reference is None:
        # No checkpoint is loaded yet, so this is the model as it started.
        reference = _score_reference(trainer, sorted({row for step in steps for batch in step for row in batch.rows}))
        if is_main:
            folder.write_reference(reference)
    trainer.reference = reference or {}
    try:
        trainer.train(resume_from_checkpoint=str(checkpoint) if checkpoint else None)
    except torch.OutOfMemoryError:
        raise InputError("out of memory: add --gradient-checkpointing, or lower --batch-size in a new folder") from None

    if is_main:
        trainer.save_model(str(folder.path))
        tokenizer.save_pretrained(folder.path)
        losses = [round(entry["loss"], 6) for entry in trainer.state.log_history if "loss" in entry]
        folder.finish({"rows": used, "left_out": len(rows) - used, "tokens": sum(tokens), "losses": losses})
    trainer.accelerator.wait_for_everyone()
    trainer.accelerator.end_training()


def _arguments(recipe: Recipe, folder: RunFolder, save_every: int, recompute: bool) -> TrainingArguments:
    has_gpu = torch.cuda.is_available()
    arguments = TrainingArguments(
        output_dir=str(folder.checkpoints),
        learning_rate=recipe.learning_rate,
        seed=recipe.seed,
        # The plan holds the epochs, the order and the batches.
        num_train_epochs=1,
        train_sampling_strategy="sequential",
        per_device_train_batch_size=1,
        gradient_accumulation_steps=recipe.accumulate,
        remove_unused_columns=False,
        dataloader_pin_memory=False,
        use_cpu=not has_gpu,
        bf16=has_gpu and torch.cuda.is_bf16_supported(including_emulation=False),
        activation_checkpointing=recompute,
        save_steps=save_every,
        logging_steps=1,
        logging_nan_inf_filter=False,
        disable_tqdm=True,
        log_level="error",
        log_level_replica="error",
        report_to="none",
    )
    if arguments.n_gpu > 1:
        raise InputError("there are several GPUs: start with torchrun, or choose one with CUDA_VISIBLE_DEVICES")
    return arguments


def _score_reference(trainer: TurnTrainer, rows: list[int]) -> dict[int, list[float]]:
    """Each process takes its share."""
    own = rows[trainer.args.process_index :: trainer.args.world_size]
    progress, scored = Progress("reference", [trainer.examples[row].size for row in own]), []
    for done, row in enumerate(own, 1):
        scored.append((row, trainer.score_reference(row)))
        if trainer.is_world_process_zero():
            progress.show(done)
    return dict(gather_object(scored))
