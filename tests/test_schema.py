import json
import socket

import pytest
from hypothesis import given
from hypothesis import strategies as st

from askfirst import Clarifier, Settings
from askfirst.checker.schema.leaves import show_path, walk
from askfirst.checker.schema.validation import UnusableSchemaError, Validator
from askfirst.core.limits import MAX_VALUES
from tests.chat import call, user

STRING, NULL = {"type": "string"}, {"type": "null"}


def of(**properties):
    return {"type": "object", "properties": properties, "required": list(properties)}


def broken(schema, arguments):
    return [(show_path(v.path), v.keyword) for v in Validator(schema).violations(arguments)]


def leaves(schema, arguments):
    return {show_path(leaf.path): leaf for leaf in walk(arguments, Validator(schema))}


def decide(schema, **arguments):
    tool = {"name": "find_order", "description": "Find an order", "parameters": schema}
    return Clarifier(Settings(encoder=False)).check(
        [user("Find order A-7731"), call("find_order", **arguments)], [tool]
    )


@pytest.mark.parametrize(
    ("schema", "good", "bad", "keyword"),
    [
        (STRING, "a", 1, "type"),
        ({"type": "float"}, 1.5, "1.5", "type"),
        ({"type": "STRING", "nullable": True}, None, 1, "type"),
        ({"type": ["string", "null"], "enum": ["a"]}, None, "b", "enum"),
        ({"anyOf": [NULL, {"type": "integer", "minimum": 1}]}, None, 0, "minimum"),
        ({"oneOf": [{"type": "integer"}, {"type": "number"}]}, 1, "a", "type"),
        ({"type": "string", "pattern": r"^\p{L}+$"}, "é", "1", "pattern"),
        ({"type": "number", "multipleOf": 0.01}, 19.99, 19.995, "multipleOf"),
        ({"type": "array", "uniqueItems": True}, [{"a": 1}, {"a": 2}], [{"a": 1}, {"a": 1}], "uniqueItems"),
        ({"type": "string", "maxLength": None, "not": None, "anyOf": []}, "a", 1, "type"),
        ({"type": "number", "minimum": 0, "exclusiveMinimum": True}, 0.5, -1, "minimum"),
    ],
)
def test_rules(schema, good, bad, keyword):
    assert broken(of(a=schema), {"a": good}) == []
    assert broken(of(a=schema), {"a": bad}) == [("a", keyword)]


def test_an_enum_on_an_array_applies_to_its_items():
    assert broken(of(a={"type": ["array", "null"], "enum": ["x"]}), {"a": ["x", "y"]}) == [("a[1]", "enum")]


def test_local_references_and_recursive_data():
    node = {"properties": {"name": {"type": "string", "description": "Name"}, "next": {"$ref": "#/$defs/a~1b"}}}
    schema = {"$ref": "#/$defs/a~1b", "$defs": {"a/b": node}}
    arguments = {"name": "a", "next": {"next": {"name": 1}}}
    assert broken(schema, arguments) == [("next.next.name", "type")]
    assert leaves(schema, arguments)["next.next.name"].description == "Name"


def test_other_references_are_never_fetched(tmp_path):
    (tmp_path / "schema.json").write_text(json.dumps(STRING))
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        url = f"http://127.0.0.1:{server.getsockname()[1]}/schema.json"
        references = {"a": url, "b": (tmp_path / "schema.json").as_uri(), "c": "other.json", "d": "#/$defs/gone"}
        schema = {**of(**{name: {"$ref": ref} for name, ref in references.items()}), "$id": url, "$schema": url}
        assert broken(schema, dict.fromkeys(references, 1)) == []
        with pytest.raises(BlockingIOError):
            server.accept()


def exploding(keyword):
    levels = {str(n): {keyword: [{"$ref": f"#/$defs/{n + 1}"}] * 10} for n in range(12)}
    return {**of(order_id={"$ref": "#/$defs/0"}), "$defs": {**levels, "12": {"type": "integer"}}}


@pytest.mark.parametrize(
    ("schema", "note"),
    [
        ({"$ref": "#"}, "refers to itself"),
        (of(order_id={"anyOf": [{"$ref": "#/properties/order_id"}, STRING]}), "refers to itself"),
        (exploding("allOf"), "multiply past the limit"),
        (exploding("anyOf"), "multiply past the limit"),
        (of(order_id={"minLength": "3"}), "not valid JSON Schema"),
        (of(order_id={"pattern": "("}), "malformed or too slow"),
        (of(order_id={"pattern": "((a{999}){999}){999}"}), "malformed or too slow"),
    ],
)
def test_a_schema_that_cannot_be_applied_is_noted_and_the_values_are_still_checked(schema, note):
    decision = decide(schema, order_id="A-7731")
    assert (decision.action, decision.checked) == ("proceed", True)
    assert note in " ".join(decision.notes)
    assert decision.findings[0].evidence[0].text == "A-7731"


def test_a_catastrophic_pattern_is_given_up():
    validator = Validator(of(a={"items": {"pattern": "^(a|aa)+$"}}))
    assert validator.violations({"a": ["a" * 80 + "!"] * 2000}) == []
    assert validator.skipped_pattern


def test_too_many_values_are_not_checked():
    assert len(leaves({}, {"a": [1] * 100_000})) == MAX_VALUES + 1
    decision = decide(of(ids={"items": STRING}), ids=[1] * 100_000)
    assert not decision.checked
    assert "5,000 values" in decision.reason


def test_required_and_absent_leaves():
    schema = of(patient=of(name=STRING, born=STRING), ward={"type": "string", "default": "A"})
    found = leaves(schema, {"patient": {"name": "Ann"}})
    assert {path: (leaf.is_required, leaf.is_absent) for path, leaf in found.items()} == {
        "patient.name": (True, False),
        "patient.born": (True, True),
        "ward": (False, True),
    }


@pytest.mark.parametrize(
    "note",
    [
        {"type": ["string", "null"]},
        {"anyOf": [STRING, NULL]},
        {"type": "string", "nullable": True},
        {"allOf": [STRING], "nullable": True},
    ],
)
def test_in_strict_mode_a_nullable_parameter_is_optional(note):
    schema = {**of(order_id=STRING, note=note), "additionalProperties": False}
    assert not leaves(schema, {"note": None})["note"].is_required
    assert decide(schema, order_id="A-7731", note=None).action == "proceed"


@pytest.mark.parametrize(
    ("rule", "is_declared"),
    [
        ({}, False),
        ({"additionalProperties": False}, False),
        ({"additionalProperties": True}, True),
        ({"additionalProperties": {}}, True),
        ({"patternProperties": {"^x": {}}, "additionalProperties": False}, True),
        ({"required": ["x"]}, True),
    ],
)
def test_extra_parameters(rule, is_declared):
    assert leaves({**of(a=STRING), **rule}, {"a": "a", "x": 1})["x"].is_declared == is_declared


def test_the_fitting_alternative_describes_the_value():
    card, bank = of(number={"description": "Card"}, cvc=STRING), of(number={"description": "Account"}, bank=STRING)
    found = leaves(of(pay={"anyOf": [card, bank]}), {"pay": {"number": "1", "bank": "DNB"}})
    assert (list(found), found["pay.number"].description) == (["pay.number", "pay.bank"], "Account")
    assert leaves(of(a={"oneOf": [{"const": "x"}, {"const": "y"}]}), {"a": "x"})["a"].options == ["x", "y"]


def test_a_violation_does_not_repeat_the_value():
    [violation] = Validator(of(a={"maxLength": 2})).violations({"a": "hunter2"})
    assert "hunter2" not in violation.message


NAMES = st.sampled_from(["a", "b"])
SCALARS = st.none() | st.booleans() | st.integers(0, 2) | st.sampled_from(["a", "array", "null", "#", "#/items"])
KEYWORDS = st.sampled_from(
    "type enum const default required properties items prefixItems anyOf oneOf allOf not $ref pattern minimum"
    " multipleOf nullable additionalProperties a b".split()
)


def nested(keys):
    return st.recursive(
        SCALARS, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(keys, inner, max_size=3), max_leaves=8
    )


def scalars(value, path=()):
    if not isinstance(value, dict | list):
        return [(path, value)]
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return [found for key, item in items for found in scalars(item, (*path, key))]


@given(st.dictionaries(KEYWORDS, nested(KEYWORDS), max_size=4), nested(NAMES))
def test_any_schema_yields_every_value_once_or_is_called_unusable(schema, value):
    validator, arguments = Validator(of(a=schema)), {"a": value}
    try:
        found = walk(arguments, validator)
        validator.violations(arguments)
    except UnusableSchemaError:
        found = walk(arguments, Validator({}))
    present = [(leaf.path, leaf.value) for leaf in found if not leaf.is_absent and leaf.value not in ([], {})]
    assert present == scalars(arguments)


VALUES = st.recursive(
    st.sampled_from([None, True, 0, 1, 1.0, 1.5, "a", "b"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("xy"), inner),
    max_leaves=4,
)
TYPES = st.sampled_from(["string", "integer", "number", "boolean", "array", "object"])
SCHEMAS = st.recursive(
    st.fixed_dictionaries({}, optional={"type": TYPES, "enum": st.just(["a", 1])}),
    lambda inner: st.fixed_dictionaries(
        {"properties": st.dictionaries(st.sampled_from("xy"), inner), "items": inner},
        optional={"required": st.just(["x"]), "additionalProperties": st.booleans(), "type": TYPES},
    ),
    max_leaves=4,
)


@given(SCHEMAS, VALUES)
def test_the_quick_test_passes_nothing_that_the_library_would_stop(schema, value):
    """A keyword that changes nothing sends the same schema to the library."""
    assert broken(schema, value) == broken({**schema, "minProperties": 0}, value)
