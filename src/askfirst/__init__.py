"""Makes LLM agents ask before they guess."""

from askfirst.clarifier import Clarifier, acheck, check
from askfirst.core.decision import Action, Decision, Evidence, Finding, SlotState, Usage
from askfirst.core.errors import InputError
from askfirst.core.settings import ParameterRule, Settings, ToolRule

__all__ = [
    "Action",
    "Clarifier",
    "Decision",
    "Evidence",
    "Finding",
    "InputError",
    "ParameterRule",
    "Settings",
    "SlotState",
    "ToolRule",
    "Usage",
    "acheck",
    "check",
]
