"""Talking to language models: one small interface, over an HTTP endpoint or in this process."""

from functools import cache
from pathlib import Path

from askfirst.core.errors import InputError, require_extra
from askfirst.core.settings import Settings
from askfirst.llm.model import Model

LOCAL_PREFIX, RECORDED_PREFIX = "hf:", "recorded:"


def stands_apart(settings: Settings) -> bool:
    """Whether the settings say where their model is. If not, it is looked for beside the agent's own."""
    return bool(settings.model and (settings.base_url or settings.model.startswith((LOCAL_PREFIX, RECORDED_PREFIX))))


def load_model(settings: Settings) -> Model:
    if not settings.model:
        raise InputError("this needs a model: give --model NAME --base-url URL, or --model hf:NAME_OR_FOLDER")
    return _load(settings.model, settings.base_url, settings.model_timeout, settings.cache)


def forget_models() -> None:
    _load.cache_clear()


@cache
def _load(name: str, base_url: str | None, timeout: float, cache_folder: str | Path | None) -> Model:
    """One instance for each, since a local model is large and `chat` and its policy share it."""
    model: Model
    if name.startswith(RECORDED_PREFIX):
        from askfirst.llm.recorded import RecordedModel

        return RecordedModel(Path(name.removeprefix(RECORDED_PREFIX)))
    if name.startswith(LOCAL_PREFIX):
        require_extra("local", "torch", "transformers", "peft", "json_repair")
        from askfirst.llm.local import LocalModel

        model = LocalModel(name.removeprefix(LOCAL_PREFIX))
    else:
        require_extra("llm", "openai", "json_repair")
        from askfirst.llm.remote import RemoteModel

        model = RemoteModel(name, base_url, timeout)
    if cache_folder is None:
        return model
    from askfirst.llm.cache import CachedModel

    return CachedModel(model, Path(cache_folder), identity=f"{name} {base_url}{weights_stamp(name)}")


def weights_stamp(name: str) -> str:
    """Tells a folder from the same one trained anew. Empty for any other model, which is known by its name alone."""
    files = Path(name.removeprefix(LOCAL_PREFIX)).glob("*.safetensors") if name.startswith(LOCAL_PREFIX) else ()
    return "".join(f" {file.name} {file.stat().st_mtime}" for file in sorted(files))
