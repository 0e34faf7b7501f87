"""Policies weigh a conversation and report findings. The `Clarifier` turns those into a decision."""

from importlib import import_module

from askfirst.core.errors import InputError
from askfirst.core.settings import Settings
from askfirst.policies.base import Assessment, Policy

__all__ = ["NAMES", "Assessment", "Policy", "load_policy", "require_known"]

# Imported only when chosen, since they bring the heavy libraries with them.
_CLASSES = {
    "grounded": "grounded.GroundedPolicy",
    "cascade": "cascade.Cascade",
    "clarify-agent": "clarify_agent.policy.LeanAgent",
    "clarify-agent-full": "clarify_agent.policy.FivePassAgent",
    "uncertainty": "uncertainty.policy.Decomposition",
    "uncertainty-prompt-only": "uncertainty.policy.PromptOnly",
    "react-ue": "uncertainty.policy.ReactUe",
    "uam": "uncertainty.policy.Uam",
    "never-ask": "simple.NeverAsk",
    "always-ask": "simple.AlwaysAsk",
    "schema": "simple.SchemaOnly",
    "prompt": "prompted.DoNotGuess",
    "chain-of-thought": "prompted.ChainOfThought",
    "majority-vote": "prompted.MajorityVote",
    "intent-sim": "intent_sim.IntentSim",
}
NAMES = tuple(_CLASSES)


def require_known(name: str) -> str:
    if name not in NAMES:
        raise InputError(f"policy must be one of {', '.join(NAMES)}, not {name!r}")
    return name


def load_policy(name: str, settings: Settings) -> Policy:
    module, _, class_name = _CLASSES[name].rpartition(".")
    policy: Policy = getattr(import_module(f"{__name__}.{module}"), class_name)(settings)
    return policy
