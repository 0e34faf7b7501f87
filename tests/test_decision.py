import json
import pickle
from dataclasses import FrozenInstanceError

import pytest

from askfirst import Decision, Evidence, Finding, InputError

EVIDENCE = Evidence(message=0, role="user", start=4, end=8, text="Oslo")
FINDING = Finding(call=0, tool="fly", path="to", rule="several", action="ask", evidence=(EVIDENCE,), choices=("a", "b"))
DECISION = Decision(action="ask", missing=("to",), question="Where?", risk=0.9, notes=("n",), findings=(FINDING,))


def test_a_decision_survives_json_and_pickle():
    data = DECISION.to_dict()
    assert json.loads(json.dumps(data)) == data
    assert Decision.from_dict(data) == DECISION == pickle.loads(pickle.dumps(DECISION))


def test_a_decision_is_an_immutable_value():
    assert len({DECISION, Decision.from_dict(DECISION.to_dict())}) == 1
    with pytest.raises(FrozenInstanceError):
        DECISION.action = "proceed"


def test_unknown_fields_are_ignored_and_absent_ones_take_defaults():
    assert Decision.from_dict({"id": "c7", "action": "proceed"}) == Decision(action="proceed")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ({"action": "ask", "version": 2}, "needs a newer askfirst"),
        ({}, "action must be one of"),
        ({"action": "go"}, "action must be one of"),
        ({"action": "ask", "findings": [{}]}, "not a decision"),
        ({"action": "ask", "findings": 3}, "not a decision"),
        ([], "expected an object"),
    ],
)
def test_what_is_not_a_decision_is_refused(data, cause):
    with pytest.raises(InputError, match=cause):
        Decision.from_dict(data)
