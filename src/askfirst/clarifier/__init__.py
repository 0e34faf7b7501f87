"""The one path to a decision, for the library, the CLI and the benchmarks alike."""

from askfirst.clarifier.clarifier import Clarifier, acheck, check

__all__ = ["Clarifier", "acheck", "check"]
