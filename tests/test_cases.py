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
    """w035 w039 w043 w055 w056 w063 w074 w077 w133 w159 w163 w167 w170 w171 w180 w183 w191 w192 h008 h011 h017 h019
    h040 h046 h049 h053 h060 h075 h087 h094 h107 h110 h122 h125 u001 u005 u007 u023 u026 u030 u038 u043 u046 u061
    u071 u073 u083 u106 de007 de008 de028 de047 de051 de052 ko030 ko062 zh017 zh018 zh031 zh041 esx021 dex010 dex018
    dex021 dex023 dex029 kox012 kox029 zhx020 zhx028 enx005 enx006 enx011 enx012 enx021 enx024 enx026 dey007 dey008
    dey011 dey012 koy009 zhy005 koz024 koz025""".split()
)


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
