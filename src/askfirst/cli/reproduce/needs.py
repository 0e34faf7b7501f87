"""Checks what a recipe's steps will need, so that the last does not fail hours after the first began."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from askfirst.cli.reproduce.steps import Step
from askfirst.core.errors import InputError, require_extra
from askfirst.core.settings import Settings
from askfirst.llm import LOCAL_PREFIX, RECORDED_PREFIX, load_model
from askfirst.llm.model import ModelError, Prompt

_EXTRAS = {
    "eval": ("sklearn", "jinja2"),
    "alfworld": ("alfworld",),
    "train": ("torch", "transformers", "peft", "accelerate", "trl", "json_repair"),
    "robot": ("torch", "transformers", "peft", "diffusers", "gymnasium", "mujoco", "PIL"),
}
_ROLES = {"model": "base_url", "judge": "judge_base_url", "user_model": "user_base_url"}
_BYTES_A_WEIGHT = {"a LoRA": 2, "every weight": 16}
"""Frozen in bf16; or in float32, with its gradient and Adam's two moments. Activations come on top."""


def require_data(steps: Sequence[Step], sources: Mapping[Path, str]) -> None:
    read = {Path(word) for step in steps for word in step.words}
    if missing := [f"{path} ({source})" for path, source in sources.items() if path in read and not path.exists()]:
        raise InputError(f"the recipe needs {' and '.join(missing)}; --data names the folder")


def require_extras(steps: Sequence[Step]) -> None:
    for command, kind, *_ in (step.words for step in steps):
        for extra in (command, kind) if command == "eval" else (command,):
            require_extra(extra, *_EXTRAS.get(extra, ()))


def require_hardware(steps: Sequence[Step], needs_gpu: bool) -> None:
    if not (tunings := [step.options for step in steps if step.words[0] == "train"]):
        return
    import torch

    if not torch.cuda.is_available():
        if needs_gpu:
            raise InputError("tuning at full size needs a GPU, and PyTorch finds none; try --tiny, or --allow-cpu")
        return
    if torch.cuda.device_count() > 1:
        raise InputError("a recipe runs on one GPU; choose it with CUDA_VISIBLE_DEVICES")
    name = tunings[0].model.removeprefix(LOCAL_PREFIX)
    tuned = "every weight" if any(options.full for options in tunings) else "a LoRA"
    least, present = _BYTES_A_WEIGHT[tuned] * _count_weights(name), torch.cuda.get_device_properties(0).total_memory
    if least > present:
        raise InputError(
            f"tuning {tuned} of {name} takes over {least / 1e9:.0f} GB, and the GPU has {present / 1e9:.0f}; "
            "choose a smaller --model, or --set another tuning (--dry-run shows the settings)"
        )


def require_models(steps: Sequence[Step]) -> None:
    """All but those that a step is yet to make."""
    made = {f"{LOCAL_PREFIX}{step.options.output}" for step in steps}
    for role, name, base_url in dict.fromkeys(use for step in steps for use in _models(step)):
        if not name.startswith((LOCAL_PREFIX, RECORDED_PREFIX)):
            _require_reply(role, name, base_url)
        elif name.startswith(LOCAL_PREFIX) and name not in made:
            _configuration(name.removeprefix(LOCAL_PREFIX))


def _models(step: Step) -> Iterator[tuple[str, str, str | None]]:
    given = vars(step.options)
    for role, address in _ROLES.items():
        if name := given.get(role):
            yield role, name, given.get(address) or given.get("base_url")


def _require_reply(role: str, name: str, base_url: str | None) -> None:
    try:
        model = load_model(Settings(model=name, base_url=base_url))
        model.complete(Prompt([{"role": "user", "content": "Say hello."}], max_tokens=16))
    except (InputError, ModelError) as error:
        hint = f"--set {role}=NAME chooses another, and --set {role}= does without"
        raise InputError(f"{error} ({'--model chooses another' if role == 'model' else hint})") from None


def _configuration(name: str) -> Any:
    """Reading it shows that the model exists, and that a gated one is open to this user."""
    require_extra("local", "torch", "transformers", "peft", "json_repair")
    import peft
    import transformers
    from transformers.utils.peft_utils import find_adapter_config_file

    from askfirst.llm.pretrained import loading

    with loading(name):
        is_adapter = find_adapter_config_file(name) is not None
        base = str(peft.PeftConfig.from_pretrained(name).base_model_name_or_path) if is_adapter else name
        return transformers.AutoConfig.from_pretrained(base)


def _count_weights(name: str) -> int:
    import torch
    import transformers

    from askfirst.llm.pretrained import loading

    configuration = _configuration(name)
    with loading(name), torch.device("meta"):
        model = transformers.AutoModelForCausalLM.from_config(configuration)  # type: ignore[no-untyped-call]
    return int(model.num_parameters())
