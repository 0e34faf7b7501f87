"""Rules that are certain. Only these give a risk of 0 or 1, and they use no weight or fuzzy score."""

from askfirst.checker.exact.default import default
from askfirst.checker.exact.empty import empty
from askfirst.checker.exact.left_out import left_out
from askfirst.checker.exact.malformed import malformed
from askfirst.checker.exact.reworded import reworded
from askfirst.checker.exact.schema import schema
from askfirst.checker.exact.skipped import skipped
from askfirst.checker.exact.stated import stated
from askfirst.checker.exact.system_prompt import system_prompt
from askfirst.checker.exact.tool_result import tool_result
from askfirst.checker.exact.unknown_tool import unknown_tool

__all__ = [
    "default",
    "empty",
    "left_out",
    "malformed",
    "reworded",
    "schema",
    "skipped",
    "stated",
    "system_prompt",
    "tool_result",
    "unknown_tool",
]
