"""Every labelled development case, with the shipped weights and the default settings."""

from functools import cache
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


@cache
def decided(number):
    return askfirst.check(CASES[number].messages, CASES[number].tools)


@pytest.mark.parametrize(
    "number", [pytest.param(n, id=c.id, marks=[MISS] if c.id in KNOWN_MISSES else []) for n, c in enumerate(CASES)]
)
def test_the_decision_is_the_labelled_one(number):
    case, decision = CASES[number], decided(number)
    assert decision.checked
    assert case.is_met_by(decision), decision


def test_evidence_quotes_the_characters_that_it_points_at():
    cited = [
        (case.messages[evidence.message], evidence)
        for number, case in enumerate(CASES)
        for finding in decided(number).findings
        for evidence in finding.evidence
        if "•" not in evidence.text
    ]
    assert len(cited) > len(CASES)
    for message, evidence in cited:
        assert message["role"] == evidence.role
        assert message["content"][evidence.start : evidence.end][:200] == evidence.text != ""
