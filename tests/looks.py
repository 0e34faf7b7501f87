"""Scripted answers to a second look."""

import json

from tests.proxy.upstream import Say


def answer(*verdicts, say="", **more):
    """Each verdict is its word followed by its quotations, for the doubts in their order."""
    answers = [
        {"doubt": number, "why": "As the user's words show.", "verdict": verdict, "quotes": quotes}
        for number, (verdict, *quotes) in enumerate(verdicts, start=1)
    ]
    return Say(json.dumps({"answers": answers, "say": say, **more}))
