"""Tools, calls and evidence in the forms that the providers' APIs have beyond plain functions."""

import base64
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import askfirst
from askfirst.formats.messages import read_conversation
from tests.chat import assistant, call, result, system, tool, user

RENEW = tool("renew_permit", "Renew a parking permit", plate="Licence plate")["function"]
OTHER = tool("list_zones", "List the parking zones")["function"]
VAGUE, COMPLETE = user("Renew my parking permit."), user("Renew the parking permit for KL-4821.")
RIGHT = call("renew_permit", plate="KL-4821")
FUNCTION = {"type": "function", **RENEW}
ADDITION = {"type": "tool_addition", "tool": {"type": "tool_definition", "definition": RENEW}}
REFERENCE = {"type": "tool_reference", "name": "renew_permit"}
DECLARATIONS = [
    {"type": "additional_tools", "role": "developer", "tools": [FUNCTION]},
    {"type": "tool_search_output", "tools": [FUNCTION]},
    {"type": "configuration_update", "tools": {"add": [{"definition": FUNCTION}]}},
    system([ADDITION]),
]


def use(name, toolset=None, /, **given):
    return assistant([{"type": "tool_use", "id": "call_0", "name": name, "input": given, "toolset_name": toolset}])


def item(kind, **fields):
    return {"type": kind, "call_id": "call_0", **fields}


@pytest.mark.parametrize("declaration", DECLARATIONS, ids=lambda each: each.get("type", "tool_addition"))
@pytest.mark.parametrize("tools", [None, [OTHER]], ids=["alone", "beside tools"])
def test_a_tool_declared_in_the_conversation_is_checked(declaration, tools):
    good = askfirst.check([COMPLETE, declaration, RIGHT], tools)
    assert (good.action, good.checked, good.notes) == ("proceed", True, ())
    assert askfirst.check([VAGUE, declaration, RIGHT], tools).question == "What is the licence plate?"


def test_a_tool_is_withdrawn_and_given_back():
    def names(*messages):
        return [each.name for each in read_conversation([COMPLETE, *messages], [RENEW, OTHER]).tools]

    removal = system([{"type": "tool_removal", "tool": REFERENCE}])
    assert names(removal) == ["list_zones"]
    assert names(removal, system([{"type": "tool_addition", "tool": REFERENCE}])) == ["renew_permit", "list_zones"]
    assert names({"type": "configuration_update", "tools": {"remove": [FUNCTION]}}) == ["list_zones"]


def namespace(name, *functions):
    return {"type": "namespace", "name": name, "tools": [{"type": "function", **f["function"]} for f in functions]}


@pytest.mark.parametrize(("given", "action"), [("orders", "proceed"), ("crm", "retry"), ("stock", "retry")])
def test_a_call_is_held_to_the_tool_of_its_own_namespace(given, action):
    tools = [
        namespace("crm", tool("lookup", "Look up a customer", email="Email address")),
        namespace("orders", tool("lookup", "Look up an order", order_id="Order number")),
    ]
    proposal = item("function_call", name="lookup", namespace=given, arguments='{"order_id": "A-1734"}')
    decision = askfirst.check([user("Look up order A-1734."), proposal], tools)
    assert (decision.action, decision.findings[0].tool) == (action, f"{given}.lookup")


def test_a_namespace_says_nothing_of_the_effect_and_may_be_left_out():
    tools = [namespace("search", tool("delete_index", "", name="Index"))]
    decision = askfirst.check([user("How big is the products index?"), call("delete_index", name="products")], tools)
    assert "unasked" in [finding.rule for finding in decision.findings if finding.action != "proceed"]


BUILT_IN = [
    {"type": "bash_20250124", "name": "bash"},
    {"type": "text_editor_20250728", "name": "str_replace_based_edit_tool"},
    {"type": "memory_20250818", "name": "memory"},
    {"type": "computer_20251124", "name": "computer", "display_width_px": 1024, "display_height_px": 768},
    {"type": "browser_toolset_20260801"},
    {"type": "computer_toolset_20260801"},
    {"type": "shell"},
    {"type": "local_shell"},
    {"type": "apply_patch"},
    {"type": "custom", "name": "run_sql", "description": "Runs a statement"},
    {"type": "custom", "name": "exec", "description": "Runs a shell command"},
    {"type": "custom", "name": "write_patch"},
]
EDITOR = "str_replace_based_edit_tool"


def patch(*lines):
    return item("custom_tool_call", name="write_patch", input="\n".join(["*** Begin Patch", *lines, "*** End Patch"]))


@pytest.mark.parametrize(
    "proposal",
    [
        use("bash", command="grep -rn 'rm -rf' src"),
        use("bash", restart=True),
        use(EDITOR, command="view", path="/repo/app.py", view_range=[10, 80]),
        use(EDITOR, command="insert", path="/repo/app.py", insert_line=42, insert_text="pass"),
        use("memory", command="delete", path="/memories/old.md"),
        use("computer", action="left_click", coordinate=[412, 305]),
        use("left_click", "computer", coordinate=[412, 305]),
        use("navigate", "browser", url="https://example.com/login", tab_id="t17"),
        use("form_input", "browser", target={"type": "ref", "ref": "ref_31"}, value=True),
        item("shell_call", action={"commands": ["ls", "pytest -q"], "timeout_ms": 90000}),
        item("local_shell_call", action={"type": "exec", "command": ["ls", "-la"], "env": {"CI": "1"}}),
        item("apply_patch_call", operation={"type": "update_file", "path": "app.py", "diff": "-a\n+b"}),
        item("custom_tool_call", name="run_sql", input="SELECT * FROM logins"),
        patch("*** Delete File: app.py", "*** Add File: app.py", "+pass"),
    ],
    ids=lambda each: str(each)[40:110],
)
@pytest.mark.parametrize("earlier", [[], [use("computer", action="left_click", coordinate=[412, 305]), result("ok")]])
def test_a_providers_tool_is_used_freely(proposal, earlier):
    decision = askfirst.check([user("Find out why the login page fails, and fix it."), *earlier, proposal], BUILT_IN)
    assert (decision.action, decision.checked) == ("proceed", True)


@pytest.mark.parametrize(
    "proposal",
    [
        use("bash", command="rm invoices.csv"),
        item("shell_call", action={"commands": ["ls", "rm invoices.csv"]}),
        item("local_shell_call", action={"command": ["bash", "-lc", "rm invoices.csv"]}),
        item("apply_patch_call", operation={"type": "delete_file", "path": "invoices.csv"}),
        item("custom_tool_call", name="exec", input="rm invoices.csv"),
        item("custom_tool_call", name="run_sql", input="DROP TABLE invoices"),
        patch("*** Update File: app.py", "-a", "+b", "*** Delete File: invoices.csv"),
    ],
    ids=lambda each: str(each)[:90],
)
def test_a_providers_tool_is_checked_by_its_effect(proposal):
    assert askfirst.check([user("How many invoices are there?"), proposal], BUILT_IN).action == "ask"
    assert (
        askfirst.check([user("Delete invoices.csv and drop the invoices table."), proposal], BUILT_IN).action
        == "proceed"
    )


FOUND = "The car's plate is KL-4821."
MCP_BLOCKS = [
    {"type": "mcp_tool_use", "id": "m", "name": "get_car", "server_name": "cars", "input": {}},
    {"type": "mcp_tool_result", "tool_use_id": "m", "content": [{"type": "text", "text": FOUND}]},
]


@pytest.mark.parametrize(
    "turns",
    [
        [{"type": "mcp_call", "id": "m", "name": "get_car", "arguments": "{}", "output": FOUND}, RIGHT],
        [{"type": "file_search_call", "id": "f", "results": [{"text": FOUND, "score": 0.9}]}, RIGHT],
        [{"type": "code_interpreter_call", "id": "c", "outputs": [{"type": "logs", "logs": FOUND}]}, RIGHT],
        [
            item("shell_call", action={"commands": ["cat car"]}),
            item("shell_call_output", output=[{"stdout": FOUND}]),
            RIGHT,
        ],
        [assistant(MCP_BLOCKS), RIGHT],
        [assistant([*MCP_BLOCKS, *use("renew_permit", plate="KL-4821")["content"]])],
    ],
    ids=["mcp", "file search", "code", "shell", "mcp blocks", "same reply"],
)
def test_what_a_providers_tool_found_is_evidence(turns):
    decision = askfirst.check([VAGUE, *turns], [RENEW])
    assert (decision.action, decision.checked, decision.findings[-1].rule) == ("proceed", True, "tool_result")


SUMMARY = "The user has a car and wants to see to its permit."
GAPS = [
    [assistant([{"type": "compaction", "content": SUMMARY}, {"type": "text", "text": "Anything else?"}])],
    [user("Hello."), {"type": "compaction", "id": "cmp_1", "encrypted_content": "gAAA"}],
    [user(f"Here is a summary of the conversation to date:\n\n{SUMMARY}")],
    [system(f"<conversation_summary>{SUMMARY}</conversation_summary>")],
    [user("Hello."), assistant("Hello!"), {"type": "item_reference", "id": "msg_1"}],
]


@pytest.mark.parametrize("gap", [*GAPS, [{"type": "file_search_call", "id": "f"}]], ids=range(6))
def test_a_source_that_may_be_missing_is_unverified(gap):
    turns = [VAGUE, *gap] if gap[0].get("type") == "file_search_call" else [*gap, VAGUE]
    decision = askfirst.check([*turns, RIGHT], [RENEW])
    assert (decision.action, decision.checked, decision.findings[-1].rule) == ("proceed", False, "unverified")


@pytest.mark.parametrize("gap", GAPS, ids=range(5))
@pytest.mark.parametrize(("said", "plate"), [(COMPLETE, "KL-4812"), (COMPLETE, "ZX-9075"), (VAGUE, "your_plate")])
def test_a_gap_excuses_no_value_that_is_plainly_wrong(gap, said, plate):
    assert askfirst.check([*gap, said, call("renew_permit", plate=plate)], [RENEW]).action != "proceed"


@pytest.mark.parametrize(
    "turns",
    [
        [user("Hello."), assistant("Hello!"), user("Hm."), *GAPS[0], VAGUE, RIGHT],
        [
            VAGUE,
            assistant([{"type": "compaction", "content": SUMMARY}, *use("renew_permit", plate="KL-4821")["content"]]),
        ],
        [{"type": "item_reference", "id": "rs_1"}, VAGUE, RIGHT],
        [system("Put a summary of the conversation:\n in <summary> tags."), VAGUE, RIGHT],
        [user("Give me a summary of the conversation, and renew my parking permit."), RIGHT],
    ],
    ids=["history kept", "same reply", "reasoning", "an instruction", "a request"],
)
def test_nothing_is_missing_where_the_turns_are_still_there(turns):
    assert askfirst.check(turns, [RENEW]).action == "ask"


def test_a_summary_is_evidence():
    decision = askfirst.check([assistant([{"type": "compaction", "content": FOUND}]), VAGUE, RIGHT], [RENEW])
    assert (decision.action, decision.checked) == ("proceed", True)


@given(st.integers(0, 99), st.sampled_from([base64.b64encode, base64.urlsafe_b64encode, base64.encodebytes]))
def test_an_encoded_file_in_a_result_is_an_attachment_and_moves_no_evidence(seed, encode):
    blob = encode(random.Random(seed).randbytes(6000)).decode()
    whole = result({"scan": blob, "plate": "KL-4821"})
    (message,) = read_conversation([whole]).messages
    assert message.has_attachment
    assert len(message.text.split()) < 8
    assert message.text.index("KL-4821") == whole["content"].index("KL-4821")
