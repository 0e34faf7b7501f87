"""The clarifier inside SDKs and agent frameworks, and in front of MCP servers. Each module needs its own extra."""

from askfirst.integrations._marks import decision_of
from askfirst.integrations._verdicts import CallsWithheldError

__all__ = ["CallsWithheldError", "decision_of"]
