"""The one error that askfirst raises on purpose."""

from importlib.util import find_spec


class InputError(ValueError):
    """Messages, tools, settings or a file could not be read. The text says where and why."""


def require_extra(extra: str, *modules: str) -> None:
    if missing := [module for module in modules if find_spec(module) is None]:
        raise InputError(f'this needs {", ".join(missing)}; in a clone of askfirst, run: pip install ".[{extra}]"')
