"""The decision log: one JSON line for each decision, with its conversation and without its secrets."""

from askfirst.journal.writer import Journal

__all__ = ["Journal"]
