"""The one error that askfirst raises on purpose."""


class InputError(ValueError):
    """Messages, tools, settings or a file could not be read. The text says where and why."""
