"""Every labelled development case, with the shipped weights and the default settings."""

from pathlib import Path

import pytest

import askfirst
from fitting.cases import WRITTEN, labelled

DATA = Path(__file__).parent / "data"
CASES = [case for name in WRITTEN for case in labelled(DATA / f"{name}.jsonl")]
# Strict, so that a case that comes right must leave the list.
MISS = pytest.mark.xfail(reason="a known miss", strict=True)
KNOWN_MISSES = set(
    """w022 w027 w032 w035 w039 w043 w055 w056 w063 w074 w077 w092 w102 w131 w133 w137 w163 w167 w170 w171 w180 w183
    w191 w192 h017 h034 h039 h040 h046 h049 h053 h060 h075 h087 h091 h094 h107 h110 h118 h125 u005 u007 u026 u030 u038
    u043 u061 u070 u073 u096 u109 u124 es036 de028 de038 ko039 zh017 zh018 zh040 zh060 zh061 dex010 dex018 dex021
    dex029 kox012 kox013 zhx010 zhx011 zhx015 zhx020 zhx028 enx005 enx006 enx012 enx021 enx026 esy011 esy016 dey011
    dey012 koy009 zhy007 koz024 koz025""".split()
)


@pytest.mark.usefixtures("encoder")
@pytest.mark.parametrize(
    "case", [pytest.param(case, id=case.id, marks=[MISS] if case.id in KNOWN_MISSES else []) for case in CASES]
)
def test_the_decision_is_the_labelled_one(case):
    decision = askfirst.check(case.messages, case.tools)
    assert decision.checked
    assert case.is_met_by(decision), decision


def test_evidence_quotes_the_characters_that_it_points_at():
    clarifier = askfirst.Clarifier(askfirst.Settings(encoder=False))
    cited = [
        (case.messages[evidence.message], evidence)
        for case in CASES
        for finding in clarifier.check(case.messages, case.tools).findings
        for evidence in finding.evidence
        if "•" not in evidence.text
    ]
    assert len(cited) > len(CASES)
    for message, evidence in cited:
        assert message["role"] == evidence.role
        assert message["content"][evidence.start : evidence.end][:200] == evidence.text != ""
