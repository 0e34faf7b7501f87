"""Writes docs/rules.md from the rules' own files."""

import sys
from collections.abc import Iterable
from pathlib import Path

from askfirst.checker import resolve

PAGE = Path(__file__).parents[1] / "docs" / "rules.md"
_INTRODUCTION = """# Rules

Every finding names the rule that fired. An **exact** rule is certain, and gives a risk of 0 or 1.
A **hint** is a guess, and gives a risk in between. A **write** is a call that changes something, and a
**batch** is the calls of one message. [The checker](grounded.md) says which action follows, and
[Results](results.md#what-each-hint-earns) how often each hint is right.
`python -m benchmarks.rules` writes this page from the rules' own files."""
_ENDING = """Three findings come from elsewhere: `second_look`, when [a model settled a doubt](second-look.md);
`unconfirmed`, when a tool [needs the user's yes](settings.md#confirmation); and `budget_spent`,
when no questions are left."""


def page() -> str:
    objections = dict.fromkeys(rule for own in resolve.ON_VALUES.values() for rule in own)
    sections = {
        "Before any value\n\nThe first of these to fire settles the call.": resolve.BEFORE_VALUES,
        "Whether the action is wanted": (*resolve.ON_BATCHES, *resolve.ON_CALLS),
        "Where a value comes from\n\nThey are tried in this order, and the first to fire decides.": resolve.ON_VALUES,
        "Objections to a value": (*resolve.ON_FORMS, *objections, *resolve.ON_OMISSIONS),
        "With the reader\n\n[The reader](reader.md) is a small learned model.": (
            *resolve.ON_THE_SUPPORTED,
            *resolve.ON_THE_CLEARED,
        ),
    }
    tables = (f"## {heading}\n\n{_table(rules)}" for heading, rules in sections.items())
    return "\n\n".join((_INTRODUCTION, *tables, _ENDING)) + "\n"


def _table(rules: Iterable[resolve.Rule]) -> str:
    tiers = {rule: "exact" if resolve.is_exact(rule) else "hint" for rule in rules}
    rows = (f"| `{rule.__name__}` | {tier} | {sys.modules[rule.__module__].__doc__} |" for rule, tier in tiers.items())
    return "\n".join(("| Rule | Kind | Fires when |", "|---|---|---|", *rows))


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
