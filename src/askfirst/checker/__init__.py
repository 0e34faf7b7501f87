"""Checks proposed tool calls against the conversation, with no LLM."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from askfirst.checker.pipeline import Review, review, slots

__all__ = ["Review", "review", "slots"]


def __getattr__(name: str) -> Any:
    """Loaded on first use, so that whoever needs only `lang` or `schema` does not load every rule."""
    if name not in __all__:
        raise AttributeError(name)
    from askfirst.checker import pipeline

    return getattr(pipeline, name)
