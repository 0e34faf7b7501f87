"""Which risk stops a call, and whether a calibrated threshold still fits the checker."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace

from askfirst.core.settings import Settings, Strictness, ToolRule
from askfirst.policies import Policy

STALE = "the threshold was calibrated for another release, encoder, model or tool settings; run askfirst calibrate"


def threshold_for(tool: str, thresholds: Mapping[Strictness, float], settings: Settings) -> float:
    if strictness := settings.tool(tool).strictness:
        return thresholds[strictness]
    return settings.threshold or thresholds[settings.strictness]


def for_policy(settings: Settings, name: str) -> Settings:
    """Each policy's risks are on a scale of its own, so another's threshold is left out."""
    is_foreign = settings.calibrated_for is not None and settings.calibrated_for.partition(":")[0] != name
    return uncalibrated(settings) if is_foreign else settings


def uncalibrated(settings: Settings) -> Settings:
    return replace(settings, threshold=None, calibrated_for=None)


def stamp(name: str, policy: Policy) -> str:
    """Names all that risks depend on."""
    from importlib.metadata import version

    settings = policy.settings
    model = (settings.model, sorted(settings.without)) if policy.uses_model else None
    tools = sorted(settings.tools.items())
    rules = [
        (tool, rule.skip, rule.strictness, rule.effect, _sources(rule), *sorted(rule.ignore)) for tool, rule in tools
    ]
    telling = [rule for rule in rules if any(rule[1:])]
    parts = (version("askfirst"), policy.state, model, telling)
    return f"{name}:{hashlib.sha256(ascii(parts).encode()).hexdigest()[:8]}"


def _sources(rule: ToolRule) -> list[tuple[str, str]]:
    return sorted((path, each.source) for path, each in rule.parameters.items() if each.source)
