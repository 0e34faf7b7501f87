"""What becomes of a tool call, in both eras of the protocol."""

import json

import anyio
import pytest
from mcp import MCPError, types
from mcp.server import Server

from askfirst import Clarifier, Decision, ParameterRule, Settings, ToolRule
from tests.integrations.mcp_rig import User, Wait, connect, text

pytestmark = pytest.mark.anyio

STRING = {"type": "string"}
PLATE = {"type": "string", "description": "Licence plate"}
QUESTION = "What is the licence plate?"


def obj(**properties):
    return {"type": "object", "properties": properties, "required": list(properties)}


class Desk:
    """A server whose tool takes any schema, is listed on a page after a nameless one, and records what reaches it."""

    def __init__(self, schema=None, **properties):
        self.schema, self.calls = schema or obj(**properties or {"plate": PLATE}), []
        self.server = Server("desk", on_list_tools=self.list_tools, on_call_tool=self.call_tool)

    async def list_tools(self, context, params):
        if params is None or params.cursor is None:
            return types.ListToolsResult(tools=[types.Tool(name="", input_schema=obj())], next_cursor="2")
        if self.schema == "broken":
            raise MCPError(types.INTERNAL_ERROR, "no list today")
        return types.ListToolsResult(tools=[types.Tool(name="renew_permit", input_schema=self.schema)])

    async def call_tool(self, context, params):
        self.calls.append(params)
        return types.CallToolResult(content=[types.TextContent(type="text", text="Renewed.")])

    async def call(self, mode, arguments, user=None, said=None, **options):
        messages = [{"role": "user", "content": said}] if isinstance(said, str) else said
        async with connect(self.server, mode, user, validate_tool_results=False, **options) as client:
            meta = {"trace": "t1"} | ({} if said is None else {"askfirst/messages": messages})
            try:
                return await client.call_tool("renew_permit", arguments, meta=meta)
            except MCPError as error:
                return error

    @property
    def ran(self):
        return [call.arguments for call in self.calls]


def decision(result):
    assert result.is_error
    return Decision.from_dict(result.meta["askfirst/decision"])


def with_settings(**settings):
    return Clarifier(Settings(encoder=False, **settings))


@pytest.mark.parametrize("arguments", [None, {"plate": None}, {"plate": "<plate>"}, {"plate": "UNKNOWN"}])
async def test_a_gap_becomes_a_form_and_the_call_goes_on(mode, arguments):
    desk, user = Desk(), User({"plate": " KL-4821 ", "uninvited": 1})
    result = await desk.call(mode, arguments, user)
    assert [form.message for form in user.forms] == [QUESTION]
    assert user.fields == [{"plate": {"title": "Licence plate", **PLATE}}]
    assert desk.ran == [{"plate": "KL-4821"}]
    assert (desk.calls[0].request_state, desk.calls[0].input_responses) == (None, None)
    assert text(result) == 'Renewed.\nThe user was asked, and the call ran with their answers: {"plate": "KL-4821"}'


@pytest.mark.parametrize("value", ["ZX-9075", "12345", "test", "my car", "Oslo", "ana@example.com"])
async def test_a_plausible_value_passes_without_a_conversation(value):
    desk = Desk(plate={"type": "string", "description": "Licence plate, e.g. ZX-9075"})
    assert text(await desk.call("auto", {"plate": value}, User())) == "Renewed."
    assert desk.ran == [{"plate": value}]


async def test_the_conversation_catches_an_invention_and_never_reaches_the_server(mode):
    desk = Desk()
    await desk.call(mode, {"plate": "ZX-9075"}, User({"plate": "KL-4821"}), said="Renew my permit.")
    assert desk.ran == [{"plate": "KL-4821"}]
    assert desk.calls[0].meta["trace"] == "t1"
    assert "Renew my permit" not in desk.calls[0].model_dump_json()


async def test_the_other_calls_of_a_batch_account_for_the_users_words():
    calls = [{"function": {"name": "renew_permit", "arguments": json.dumps({"plate": p})}} for p in ("KL-4821", "ZX-9")]
    said = [
        {"role": "user", "content": "Renew the permit for plate KL-4821, and the one for my van."},
        {"role": "assistant", "tool_calls": [*calls, {"function": {"name": "of_another_server"}}]},
    ]
    assert text(await Desk().call("auto", {"plate": "KL-4821"}, said=said)) == "Renewed."
    assert decision(await Desk().call("auto", {"plate": "ZX-9"}, said=said)).question == QUESTION


async def test_a_choice_among_rows_is_left_to_the_conversation():
    rows = [{"permit_id": "P-71", "owner": "Ana Berg"}, {"permit_id": "P-88", "owner": "Ana Lind"}]
    said = [
        {"role": "user", "content": "Renew the permit of Ana."},
        {"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "list_permits"}}]},
        {"role": "tool", "tool_call_id": "1", "content": json.dumps(rows)},
    ]
    user = User()
    result = await Desk(permit_id=STRING).call("auto", {"permit_id": "P-71"}, user, said=said)
    assert ([finding.rule for finding in decision(result).findings], user.forms) == (["ambiguous"], [])


@pytest.mark.parametrize("said", [[], {"role": "user"}, [{"role": "robot"}]])
async def test_an_unreadable_conversation_is_an_error(said):
    desk = Desk()
    error = await desk.call("auto", {"plate": "KL-4821"}, said=said)
    assert (error.code, desk.ran) == (types.INVALID_PARAMS, [])
    assert error.message.startswith("askfirst cannot check this call: messages")


@pytest.mark.parametrize(
    ("reply", "action", "cause"), [("decline", "decline", "declined"), ("cancel", "ask", "closed the form")]
)
async def test_a_form_that_is_not_accepted_stops_the_call(mode, reply, action, cause):
    desk = Desk()
    result = await desk.call(mode, {}, User(reply))
    assert (decision(result).action, desk.ran) == (action, [])
    assert cause in text(result)


async def test_an_open_form_is_withdrawn_when_time_is_up():
    desk, user = Desk(), Wait()
    async with connect(desk.server, "legacy", user, form_timeout=0.05) as client:
        assert "did not answer the form in time" in text(await client.call_tool("renew_permit"))
        await user.cancelled.wait()
    assert desk.ran == []


async def test_a_late_answer_does_not_run_the_call():
    desk = Desk()
    result = await desk.call("auto", {}, User({"plate": "KL-4821"}), form_timeout=0)
    assert "did not answer the form in time" in text(result)
    assert desk.ran == []


async def test_cancelling_a_call_withdraws_its_form():
    desk, user = Desk(), Wait()
    async with connect(desk.server, "legacy", user) as client:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(client.call_tool, "renew_permit")
            await user.begun.wait()
            assert text(await client.call_tool("renew_permit", {"plate": "KL-4821"})) == "Renewed."
            tasks.cancel_scope.cancel()
        await user.cancelled.wait()
    assert desk.ran == [{"plate": "KL-4821"}]


URL_ONLY = types.ElicitationCapability(url=types.UrlElicitationCapability())


@pytest.mark.parametrize("user", [None, User()], ids=["no elicitation", "URL mode only"])
async def test_a_host_without_forms_gets_the_question_as_the_result(mode, user):
    desk = Desk()
    result = await desk.call(mode, {}, user, elicitation_capabilities=URL_ONLY)
    assert text(result) == f"[askfirst] The call was not run. Ask the user: {QUESTION}"
    assert (decision(result).missing, desk.ran) == (("plate",), [])


async def test_a_host_that_fails_to_show_the_form_gets_the_question_too():
    async def refuse(context, form):
        return types.ErrorData(code=types.INVALID_REQUEST, message="no screen")

    assert decision(await Desk().call("legacy", {}, refuse)).question == QUESTION


async def test_only_the_bad_answers_are_asked_for_again(mode):
    desk = Desk(plate={**PLATE, "pattern": "^[A-Z]{2}-"}, start={"type": "string", "format": "date"}, city=STRING)
    user = User(
        {"plate": "n/a", "start": "soon", "city": "Oslo"},
        {"plate": "4821", "start": "2027-03-10"},
        {"plate": "KL-4821"},
    )
    await desk.call(mode, {}, user)
    assert [list(fields) for fields in user.fields] == [["plate", "start", "city"], ["plate", "start"], ["plate"]]
    assert "it is a placeholder" in user.forms[1].message
    assert "not a valid date" in user.forms[1].message
    assert "does not match the pattern" in user.forms[2].message
    assert desk.ran == [{"plate": "KL-4821", "start": "2027-03-10", "city": "Oslo"}]


async def test_bad_answers_spend_the_budget(mode):
    desk, user = Desk(), User({}, {"plate": 7})
    result = await desk.call(mode, {}, user, clarifier=with_settings(max_questions=2))
    assert decision(result).refusal == "Sorry, I can't go ahead without the licence plate, so I have not done it."
    assert (user.replies, desk.ran) == ([], [])


async def test_nested_values_lists_and_choices_fit_a_flat_form(mode):
    schema = obj(
        owner={"$ref": "#/$defs/Owner"},
        cars={"type": "array", "items": obj(plate=PLATE)},
        zones={"type": "array", "items": {"enum": ["north", "south"]}},
        drivers={"type": "array", "items": STRING},
        months={"type": "integer", "enum": [6, 12]},
        seats={"type": "integer", "minimum": 1, "multipleOf": 1},
        electric={"type": "boolean"},
    ) | {"$defs": {"Owner": obj(address=obj(city=STRING))}}
    answers = {
        "cars[1].plate": "KL-4821",
        "owner.address.city": "Oslo",
        "zones": ["south"],
        "drivers": "Ana, Bo",
        "months": "12",
        "seats": 4,
        "electric": False,
    }
    desk, user = Desk(schema), User(answers)
    await desk.call(mode, {"cars": [{"plate": "ZX-9075"}, {"plate": "TBD"}]}, user)
    [fields] = user.fields
    assert fields["zones"]["items"] == {"type": "string", "enum": ["north", "south"]}
    assert fields["months"] == {"title": "Months", "type": "string", "enum": ["6", "12"]}
    assert fields["seats"] == {"title": "Seats", "type": "integer", "minimum": 1}
    assert desk.ran == [
        {
            "owner": {"address": {"city": "Oslo"}},
            "cars": [{"plate": "ZX-9075"}, {"plate": "KL-4821"}],
            "zones": ["south"],
            "drivers": ["Ana", "Bo"],
            "months": 12,
            "seats": 4,
            "electric": False,
        }
    ]


@pytest.mark.parametrize(
    "gap",
    [
        {"cars": {"type": "array", "items": obj(plate=PLATE)}},
        {"extras": {"type": "object"}},
        {"owner": {"$ref": "#"}},
        {"password": STRING},
        {"totp": STRING},
        {"cvv2": STRING},
        {"mfaCode": STRING},
        {"ssh_key": STRING},
        {"seed_phrase": STRING},
        {"api_keys": {"type": "array", "items": STRING}},
        {"key": {"type": "string", "description": "Your API key"}},
        {"word": {"type": "string", "format": "password"}},
        {"word": {"type": "string", "writeOnly": True}},
        {"credentials": obj(value=STRING)},
        {"login": obj(user=STRING, pin=STRING)},
    ],
    ids=json.dumps,
)
async def test_a_secret_or_a_shape_that_no_form_holds_gets_the_question_instead(gap):
    desk, user = Desk(plate=PLATE, **gap), User()
    assert decision(await desk.call("auto", {}, user)).missing == ("plate", *gap)
    assert (user.forms, desk.ran) == ([], [])


async def test_a_secret_in_the_call_shows_in_no_form_state_or_result():
    desk = Desk(plate=PLATE, password=STRING)
    async with connect(desk.server, "auto", User()) as client:
        form = await client.session.call_tool("renew_permit", {"password": "hunter2"}, allow_input_required=True)
    assert list(form.input_requests) == ["askfirst"]
    assert (
        "hunter2" not in form.model_dump_json() + (await desk.call("auto", {"password": "hunter2"})).model_dump_json()
    )


async def test_state_is_good_only_for_the_call_that_it_came_from():
    desk = Desk(plate=PLATE, city=STRING)
    answer = {"askfirst": types.ElicitResult(action="accept", content={"plate": "KL-4821"})}
    async with connect(desk.server, "auto", User()) as client:
        form = await client.session.call_tool("renew_permit", {"city": "Oslo"}, allow_input_required=True)
        for city, state in [("Bergen", form.request_state), ("Oslo", form.request_state[:-4])]:
            with pytest.raises(MCPError, match="Invalid or expired requestState"):
                await client.call_tool("renew_permit", {"city": city}, input_responses=answer, request_state=state)
    assert desk.ran == []


async def test_the_model_mends_its_own_faults_before_the_user_sees_a_form():
    desk, user = Desk(plate=PLATE, months={"type": "integer"}), User()
    result = await desk.call("auto", {"months": "six"}, user)
    assert decision(result).action == "retry"
    assert text(result).endswith('- renew_permit.months = "six": it must be of type integer.')
    assert (user.forms, desk.ran) == ([], [])


@pytest.mark.parametrize(
    ("rule", "sent", "ran"),
    [
        (ToolRule(skip=True), "TBD", "TBD"),
        (ToolRule(parameters={"plate": ParameterRule(source="free")}), "TBD", "TBD"),
        (ToolRule(parameters={"plate": ParameterRule(source="user")}), "ZX-9075", "KL-4821"),
    ],
)
async def test_settings_apply_without_a_conversation(rule, sent, ran):
    desk, clarifier = Desk(), with_settings(tools={"renew_permit": rule})
    await desk.call("auto", {"plate": sent}, User({"plate": "KL-4821"}), clarifier=clarifier)
    assert desk.ran == [{"plate": ran}]


async def test_a_high_threshold_lets_no_placeholder_through():
    desk, clarifier = Desk(), with_settings(threshold=1)
    await desk.call("auto", {"plate": "TBD"}, User({"plate": "KL-4821"}), clarifier=clarifier)
    assert desk.ran == [{"plate": "KL-4821"}]


@pytest.mark.parametrize(("on_error", "ran"), [("proceed", [{}]), ("decline", [])])
async def test_on_error_answers_for_a_server_that_cannot_list_its_tools(on_error, ran, caplog):
    desk = Desk("broken")
    await desk.call("auto", {}, clarifier=with_settings(on_error=on_error))
    assert desk.ran == ran
    assert "a call was not checked" in caplog.text


async def test_a_call_is_held_to_the_schema_that_the_host_saw_last(mode):
    desk = Desk()
    async with connect(desk.server, mode, validate_tool_results=False) as client:
        assert (await client.call_tool("renew_permit")).is_error
        desk.schema = obj()
        await client.list_tools()
        assert not (await client.call_tool("renew_permit")).is_error
        assert not (await client.call_tool("not_listed")).is_error


@pytest.mark.parametrize("go_ahead", [True, False])
@pytest.mark.parametrize("arguments", [{"plate": "KL-4821"}, {}], ids=["whole", "with a gap"])
async def test_a_tool_that_is_set_to_confirm_runs_only_after_a_yes_in_a_form(mode, arguments, go_ahead):
    desk, user = Desk(), User(*[{"plate": "KL-4821"}] * (not arguments), {"go_ahead": go_ahead})
    clarifier = Clarifier(Settings(encoder=False, tools={"renew_permit": ToolRule(confirm=True)}))
    await desk.call(mode, arguments, user, clarifier=clarifier)
    assert user.forms[-1].message == "Please confirm: shall I renew the permit (plate: KL-4821)?"
    assert desk.ran == [{"plate": "KL-4821"}] * go_ahead
