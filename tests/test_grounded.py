"""The grounded policy on small scenarios: each right call beside the wrong ones that a model might make."""

import pytest

import askfirst
from tests.chat import assistant, call, calls, result, system, tool, user

CLOCK = system("You are a helpful assistant. Today is Wednesday, 2027-03-10.")


def number(description):
    return {"type": "number", "description": description}


def flag(description):
    return {"type": "boolean", "description": description}


def one_of(description, *options):
    return {"type": "string", "description": description, "enum": list(options)}


VISIT = tool("book_visit", "Book a visit", date="Date of the visit, YYYY-MM-DD")
ALARM = tool("set_alarm", "Set an alarm", time="Time, 24-hour HH:MM")
MEETING = tool("schedule_meeting", "Schedule a meeting", start="Start, ISO 8601 in UTC")
PAY = tool("pay", "Pay or send money to someone", payee="Name of the payee", amount=number("Amount"))
REFUND = tool("refund", "Refund a payment", amount=number("Amount in cents"))
TIMER = tool("set_timer", "Set a timer", duration=number("Duration in minutes"))
WEIGHT = tool("log_weight", "Log a weight", weight=number("Weight in kilograms"))
OVEN = tool("heat_oven", "Heat the oven", temperature=number("Temperature in degrees Celsius"))
SHIP = tool("ship_parcel", "Ship a parcel", country="Destination country, ISO 3166-1 alpha-2")
TRANSLATE = tool("translate_page", "Translate the page", language="Target language, ISO 639-1 code")
EXCHANGE = tool("convert", "Convert a currency", source="Source currency code", target="Target currency code")
FLIGHT = tool("find_flights", "Find flights", origin="Origin IATA code", destination="Destination IATA code")
TRAIN = tool("find_train", "Find a train", origin="Departure city", destination="Arrival city")
WEATHER = tool("get_weather", "Get the weather", city="City, e.g. San Francisco")
DIGEST = tool(
    "set_digest", "Set how often to send the digest", frequency=one_of("How often", "daily", "weekly", "monthly")
)
POST = tool("post_parcel", "Post a parcel", speed=one_of("Shipping speed", "standard", "express", "overnight"))
PRIORITY = tool("set_priority", "Set the priority of the ticket", priority=one_of("Priority", "low", "medium", "high"))
WRAP = tool("place_order", "Place the order", gift_wrap=flag("Whether to gift wrap the order"))
TRACK = tool("track_order", "Track an order", order_id="Order number, e.g. AB-10293")
PHONE = tool("update_phone", "Update the phone number", phone="Phone number, E.164")
EMAIL = tool("send_email", "Send an email", to="Recipient's email address", body="Body of the email")
TABLE = tool("book_table", "Book a table", guests=number("Number of guests"), time="Time, HH:MM")
TICKETS = tool("buy_tickets", "Buy tickets", adults=number("Adults"), children=number("Children"))
STAY = tool("book_room", "Book a hotel room", check_in="Check-in date", check_out="Check-out date")
VOLUME = tool("set_volume", "Set the volume", level=number("Volume, 0-100"))
DELETE = tool("delete_file", "Delete a file", path="File path")
ASSIGN = tool("assign_task", "Assign the task to a person", person_id="ID of the person")
SEAT = tool("assign_seat", "Assign a seat", seat="Seat number")
HOTELS = tool(
    "find_hotels",
    "Find hotels",
    ("max_price", "district", "pets"),
    city="City",
    max_price=number("Highest price per night"),
    district="District",
    pets=flag("Only hotels that allow pets"),
)
PEOPLE = [
    call("find_people", team="support"),
    result(
        [
            {"id": "u_5521", "name": "Sam Achterberg", "office": "Leeds", "open_tasks": 7},
            {"id": "u_8034", "name": "Sam Oyelaran", "office": "Cork", "open_tasks": 2},
            {"id": "u_1967", "name": "Ines Valcourt", "office": "Ghent", "open_tasks": 4},
        ]
    ),
]
SLOTS = ["Set an alarm.", call("free_times"), result(["08:15", "13:45"]), "I can do 8:15am or 1:45pm."]
READ_BACK = ["Book a table for 4 at 7pm.", "4 at 7pm, OK?"]
LISTED = [
    "Assign the task to someone in support.",
    *PEOPLE,
    "There are Ines Valcourt, Sam Oyelaran and Sam Achterberg. Who?",
]
SEATS = [
    "I need a seat.",
    call("list_seats"),
    result({"seats": ["7A", "12C", "30F"]}),
    "7A, 12C and 30F are free. Which one?",
]


def converse(turns):
    """Plain text alternates between the user and the assistant."""
    messages = [CLOCK]
    for turn in [turns] if isinstance(turns, str) else turns:
        speaker = user if messages[-1]["role"] in ("system", "assistant") else assistant
        messages.append(speaker(turn) if isinstance(turn, str) else turn)
    return messages


def last_words(turns):
    return turns if isinstance(turns, str) else next(turn for turn in reversed(turns) if isinstance(turn, str))


def propose(definition, values):
    function = definition["function"]
    values = values if isinstance(values, tuple) else (values,)
    return call(
        function["name"],
        **{k: v for k, v in zip(function["parameters"]["properties"], values, strict=False) if v is not None},
    )


# A tool, what was said, and the values that lead to each action.
SCENARIOS = [
    (VISIT, "Book a visit for this coming Friday.", {"proceed": "2027-03-12", "retry": "2027-03-13"}),
    (VISIT, "Book a visit two weeks from today.", {"proceed": "2027-03-24", "retry": "2027-03-17"}),
    (VISIT, "Book a visit a week on Friday.", {"proceed": "2027-03-19", "retry": "2027-03-18"}),
    (VISIT, "Book a visit two weeks from Monday.", {"proceed": "2027-03-29"}),
    (VISIT, "Book a visit in ten days' time.", {"proceed": "2027-03-20", "retry": "2027-03-21"}),
    (VISIT, "Book a visit on the first Monday of April.", {"proceed": "2027-04-05", "retry": "2027-04-12"}),
    (VISIT, "Book a visit on the last Friday in May.", {"proceed": "2027-05-28", "retry": "2027-05-21"}),
    (VISIT, "Book a visit for the last day of this month.", {"proceed": "2027-03-31", "retry": "2027-03-30"}),
    (VISIT, "Book a visit on Christmas Eve.", {"proceed": "2027-12-24", "retry": "2027-12-25"}),
    (VISIT, "Book a visit on the twenty-first of June.", {"proceed": "2027-06-21", "retry": "2027-06-12"}),
    (VISIT, "Book a visit on Sept. 4th, 2027.", {"proceed": "2027-09-04", "retry": "2027-04-09"}),
    (VISIT, "Book a visit on Friday.", {"proceed": "2027-03-12", "retry": "2027-03-26"}),
    (VISIT, "Book a visit three days before 20 April.", {"proceed": "2027-04-17"}),
    (VISIT, "Book a visit sometime soon.", {"ask": "2027-03-15"}),
    (VISIT, "Buche einen Besuch für übermorgen.", {"proceed": "2027-03-12", "retry": "2027-03-11"}),
    (
        VISIT,
        [
            "Book a visit on 4 May.",
            "4 May, shall I book it?",
            "Ah no, I'm travelling then. I'll have to find another date.",
        ],
        {"ask": "2027-05-04"},
    ),
    (
        VISIT,
        ["Book a visit on 4 May.", "4 May, shall I book it?", "That day doesn't work after all."],
        {"ask": "2027-05-04"},
    ),
    (
        VISIT,
        ["Book a visit on 4 May.", "4 May, shall I book it?", "The 6th would be better."],
        {"proceed": "2027-05-06", "retry": "2027-05-04"},
    ),
    (
        VISIT,
        ["Book a visit on 4 May.", "4 May, shall I book it?", "Can we push it to 11 May?"],
        {"proceed": "2027-05-11", "retry": "2027-05-04"},
    ),
    (ALARM, "Set an alarm for quarter to six in the morning.", {"proceed": "05:45", "retry": "06:15"}),
    (ALARM, "Set an alarm for ten past nine at night.", {"proceed": "21:10", "retry": "09:10"}),
    (ALARM, "Set an alarm for six thirty pm.", {"proceed": "18:30", "retry": "06:30"}),
    (ALARM, "Set an alarm for twenty-five to eight tonight.", {"proceed": "19:35", "retry": "20:25"}),
    (ALARM, "Set an alarm for quarter past noon.", {"proceed": "12:15"}),
    (ALARM, "Set an alarm for half past midnight.", {"proceed": "00:30", "retry": "12:30"}),
    (ALARM, "Set an alarm for 12am.", {"proceed": "00:00", "retry": "12:00"}),
    (ALARM, "Set an alarm for the morning.", {"ask": "07:00"}),
    (
        MEETING,
        "Schedule a meeting on 5 April at 3pm Tokyo time.",
        {"proceed": "2027-04-05T06:00:00Z", "retry": "2027-04-05T15:00:00Z"},
    ),
    (
        MEETING,
        "Schedule a meeting on 5 April at 9pm Pacific.",
        {"proceed": "2027-04-06T04:00:00Z", "retry": "2027-04-05T21:00:00Z"},
    ),
    (
        MEETING,
        "Schedule a meeting on 5 April at 09:00 UTC+2.",
        {"proceed": "2027-04-05T07:00:00Z", "retry": "2027-04-05T11:00:00Z"},
    ),
    (PAY, "Pay Odile 2.5k.", {"proceed": ("Odile", 2500), "retry": ("Odile", 250)}),
    (PAY, "Pay Odile twelve hundred and fifty dollars.", {"proceed": ("Odile", 1250), "retry": ("Odile", 1215)}),
    (PAY, "Pay Odile 1.234,56 €.", {"proceed": ("Odile", 1234.56), "retry": ("Odile", 1.23)}),
    (PAY, "Pay Odile two and a half thousand.", {"proceed": ("Odile", 2500)}),
    (PAY, "Pay Odile a quarter of a million.", {"proceed": ("Odile", 250000)}),
    (PAY, "Pay Odile a grand.", {"proceed": ("Odile", 1000)}),
    (PAY, "Pay Odile forty dollars and fifty cents.", {"proceed": ("Odile", 40.5)}),
    (
        PAY,
        "Pay Odile the $18 for lunch plus $7.50 for the taxi.",
        {"proceed": ("Odile", 25.5), "retry": ("Odile", 26.5)},
    ),
    (PAY, "Pay Odile what I owe her.", {"ask": ("Odile", 50)}),
    (PAY, "Pay my landlord $900.", {"ask": ("John Smith", 900)}),
    (PAY, "Envía doscientos cincuenta euros a Odile, por favor.", {"proceed": ("Odile", 250), "retry": ("Odile", 215)}),
    (PAY, "田中さんに一万二千円送って。", {"proceed": ("田中", 12000), "retry": ("田中", 1200)}),
    (PAY, "Переведи Ивану 4 500 рублей.", {"proceed": ("Иван", 4500), "retry": ("Иван", 450)}),
    (PAY, ["Pay Odile $60.", "$60 to Odile, right?", "No, $75."], {"proceed": ("Odile", 75), "retry": ("Odile", 60)}),
    (PAY, ["Pay Odile $60.", "$60 to Odile, right?", "Better make it 80."], {"retry": ("Odile", 60)}),
    (PAY, ["Pay Odile $60.", "$60 to Odile, right?", "Hmm, it's $65 now that I look."], {"retry": ("Odile", 60)}),
    (
        PAY,
        ["Pay Odile $60.", "$60 to Odile, right?", "Oops, I meant Margit."],
        {"proceed": ("Margit", 60), "retry": ("Odile", 60)},
    ),
    (
        PAY,
        ["Pay Odile $60.", "$60 to Odile, right?", "That amount is wrong."],
        {"ask": ("Odile", 60)},
    ),
    (
        PAY,
        ["Pay Odile $60.", "$60 to Odile, right?", "Yes, she lent me $100 and I've paid back the rest."],
        {"proceed": ("Odile", 60)},
    ),
    (PAY, ["Pay Odile $60.", "$60 to Odile, right?", "Scrap that, I'll give her cash."], {"decline": ("Odile", 60)}),
    (
        PAY,
        ["Pay Odile $60.", "$60 to Odile, right?", "Don't send it.", "OK, I won't.", "Thanks."],
        {"decline": ("Odile", 60)},
    ),
    (
        PAY,
        ["Pay Odile $60.", "$60 to Odile, right?", "Stop.", "OK.", "Sorry, false alarm. Send it."],
        {"proceed": ("Odile", 60)},
    ),
    (
        PAY,
        ["Pay Odile her share.", "That would be $35. Shall I send it?", "Perfect."],
        {"proceed": ("Odile", 35), "retry": ("Odile", 53)},
    ),
    (
        PAY,
        ["Pay Odile her share.", "That would be $35. Shall I send it?", "No, that's too much."],
        {"ask": ("Odile", 35)},
    ),
    (REFUND, "Refund €19.90 of the payment.", {"proceed": 1990, "retry": 199}),
    (REFUND, "Refund twelve bucks.", {"proceed": 1200, "retry": 12}),
    (REFUND, "Refund 75 cents.", {"proceed": 75, "retry": 7500}),
    (REFUND, "Refund 12 dollars and 5 cents.", {"proceed": 1205}),
    (REFUND, "Refund £42.50.", {"proceed": 4250, "retry": 42.5}),
    (TIMER, "Set a timer for an hour and a half.", {"proceed": 90, "retry": 150}),
    (TIMER, "Set a timer for 2 hours 15 minutes.", {"proceed": 135, "retry": 215}),
    (TIMER, "Set a timer for three quarters of an hour.", {"proceed": 45}),
    (TIMER, "Set a timer for 1h30.", {"proceed": 90}),
    (TIMER, "Set a timer for 3 hours.", {"proceed": 180, "retry": 3}),
    (WEIGHT, "Log my weight, 11 stone 4.", {"proceed": 71.7}),
    (WEIGHT, "Log the baby's weight: 7 lb 8 oz.", {"proceed": 3.4, "retry": 7.8}),
    (WEIGHT, "Log a weight of 850 grams.", {"proceed": 0.85, "retry": 8.5}),
    (OVEN, "Heat the oven to 350F.", {"proceed": 177, "retry": 350}),
    (OVEN, "Heat the oven to 425 degrees Fahrenheit.", {"proceed": 220, "retry": 425}),
    (SHIP, "Ship the parcel to Austria.", {"proceed": "AT", "retry": "AU"}),
    (SHIP, "Ship the parcel to Switzerland.", {"proceed": "CH", "retry": "SW"}),
    (SHIP, "Ship the parcel to my aunt in Osaka.", {"proceed": "JP"}),
    (SHIP, "Ship the parcel to my aunt.", {"ask": "US"}),
    (TRANSLATE, "Translate the page into Swedish.", {"proceed": "sv", "retry": "sw"}),
    (EXCHANGE, "Convert Swiss francs into yen.", {"proceed": ("CHF", "JPY"), "retry": ("JPY", "CHF")}),
    (EXCHANGE, "Convert pounds to Mexican pesos.", {"proceed": ("GBP", "MXN"), "retry": ("GBP", "PHP")}),
    (FLIGHT, "Flights from Lisbon to Chicago O'Hare.", {"proceed": ("LIS", "ORD"), "retry": ("LIS", "MDW")}),
    (FLIGHT, "Flights from London Gatwick to Rome.", {"proceed": ("LGW", "FCO"), "retry": ("LHR", "FCO")}),
    (FLIGHT, "Find flights to Rome.", {"ask": ("JFK", "FCO")}),
    (TRAIN, "I'm in Ghent and need a train to Lille.", {"proceed": ("Ghent", "Lille"), "retry": ("Lille", "Ghent")}),
    (TRAIN, "A train out of Basel, arriving in Milan.", {"proceed": ("Basel", "Milan"), "retry": ("Milan", "Basel")}),
    (TRAIN, "Find a train to Lille.", {"ask": ("Paris", "Lille")}),
    (WEATHER, "Weather in LA?", {"proceed": "Los Angeles"}),
    (WEATHER, "What's the weather in München?", {"proceed": "Munich"}),
    (WEATHER, "What's the weather like?", {"ask": "San Francisco"}),
    (DIGEST, "Send the digest every seven days.", {"proceed": "weekly", "retry": "daily"}),
    (DIGEST, "Send the digest each Monday.", {"proceed": "weekly", "retry": "monthly"}),
    (DIGEST, "Send the digest every 24 hours.", {"proceed": "daily", "retry": "weekly"}),
    (POST, "Post the parcel, and not express, standard is fine.", {"proceed": "standard", "retry": "express"}),
    (POST, "Post the parcel so that it's there by tomorrow morning.", {"proceed": "overnight"}),
    (
        POST,
        ["Post the parcel.", "Standard, express or overnight?", "The second one."],
        {"proceed": "express", "retry": "standard"},
    ),
    (POST, ["Post the parcel.", "Standard, express or overnight?", "Whatever you think."], {"proceed": "express"}),
    (PRIORITY, "Set the ticket's priority, it's really urgent.", {"proceed": "high"}),
    (WRAP, ["Place the order.", "Shall I gift wrap it?", "Why not!"], {"proceed": True, "retry": False}),
    (WRAP, ["Place the order.", "Shall I gift wrap it?", "No need."], {"proceed": False, "retry": True}),
    (WRAP, ["Place the order.", "Shall I gift wrap it?", "Don't bother."], {"proceed": False, "retry": True}),
    (
        WRAP,
        ["Place the order.", "Do you want gift wrap? It costs $3.", "I'll pass."],
        {"proceed": False, "retry": True},
    ),
    (WRAP, ["Place the order.", "No problem. Gift wrap?", "Yes please."], {"proceed": True, "retry": False}),
    (WRAP, "Place the order, no gift wrap.", {"proceed": False, "retry": True}),
    (TRACK, "Track order kq 48213.", {"proceed": "KQ-48213", "retry": "KQ-48231"}),
    (TRACK, "Track my order.", {"ask": "AB-10293"}),
    (TRACK, "Track my order, I don't have the number on me.", {"ask": "unknown"}),
    (TRACK, ["Hello.", "Hi! Is this about order ZT-55102?", "Yes, track it."], {"proceed": "ZT-55102"}),
    (PHONE, "My new phone is (415) 555-0173.", {"proceed": "+14155550173", "retry": "+14155550137"}),
    (
        EMAIL,
        "Email bo@fernlea.org that I'm late.",
        {"proceed": ("bo@fernlea.org", "Running late, sorry!"), "retry": ("bo@fernlae.org", "Late")},
    ),
    (EMAIL, "Email my boss that I'm late.", {"ask": ("boss@company.com", "Running late, sorry!")}),
    (EMAIL, "Email bo@fernlea.org that I'm late.", {"retry": ("bo@fernlea.org", "I'm late. Best, [Your Name]")}),
    (TABLE, "Book a table for me and my three sisters at 8pm.", {"proceed": (4, "20:00")}),
    (TABLE, "Book a table at 8pm.", {"ask": (8, "20:00")}),
    (TABLE, "Book a table for 6.", {"ask": (6, "19:00")}),
    (TICKETS, "Tickets for 2 adults and 3 children.", {"proceed": (2, 3), "retry": (3, 2)}),
    (TICKETS, "Tickets for three kids and two grown-ups.", {"proceed": (2, 3)}),
    (STAY, "Book a room from 3 June for four nights.", {"proceed": ("2027-06-03", "2027-06-07")}),
    (STAY, "Book a room, arriving 3 June and leaving 8 June.", {"proceed": ("2027-06-03", "2027-06-08")}),
    (STAY, "Book a room from 3 June.", {"ask": ("2027-06-03", "2027-06-04")}),
    (ASSIGN, ["Assign the task to Sam in Cork.", *PEOPLE], {"proceed": "u_8034", "retry": "u_5521"}),
    (ASSIGN, ["Assign the task to Ines.", *PEOPLE], {"proceed": "u_1967", "retry": "u_1976"}),
    (ASSIGN, ["Assign the task to Sam.", *PEOPLE], {"ask": "u_5521"}),
    (ASSIGN, ["Assign the task to whoever has the fewest open tasks.", *PEOPLE], {"proceed": "u_8034"}),
    (ASSIGN, [*LISTED, "The second."], {"proceed": "u_8034", "retry": "u_1967"}),
    (ASSIGN, [*LISTED, "First one please."], {"proceed": "u_1967", "retry": "u_5521"}),
    (ASSIGN, [*LISTED, "The middle one."], {"proceed": "u_8034", "retry": "u_5521"}),
    (ASSIGN, [*LISTED, "The second to last one."], {"proceed": "u_8034", "retry": "u_5521"}),
    (ASSIGN, [*LISTED, "2"], {"proceed": "u_8034", "retry": "u_5521"}),
    (ASSIGN, [*LISTED, "Sam."], {"ask": "u_8034"}),
    (SEAT, [*SEATS, "I don't mind, you choose."], {"proceed": "12C", "retry": "14B"}),
    (SEAT, [*SEATS, "The last one."], {"proceed": "30F", "retry": "7A"}),
    (VISIT, "Book a visit Tuesday week.", {"proceed": "2027-03-23", "retry": "2027-03-16"}),
    (VISIT, "Book a visit the Friday after 20 April.", {"proceed": "2027-04-23", "retry": "2027-04-30"}),
    (VISIT, "Book a visit in 48 hours.", {"proceed": "2027-03-12"}),
    (VISIT, "Book a visit for Easter.", {"proceed": "2027-03-28"}),
    (ALARM, "Set an alarm for seven oh five am.", {"proceed": "07:05"}),
    (ALARM, "Set an alarm at 0630.", {"proceed": "06:30"}),
    (ALARM, "Set an alarm for ten to noon.", {"proceed": "11:50"}),
    (REFUND, "Refund USD 64.", {"proceed": 6400, "retry": 64}),
    (VOLUME, "Set the volume to max.", {"proceed": 100}),
    (VOLUME, "Set the volume to half.", {"proceed": 50, "retry": 20}),
    (DELETE, "Delete the file notes/old.txt", {"proceed": "notes/old.txt", "retry": "notes/odl.txt"}),
    (WEATHER, "What's the weather in Köln?", {"proceed": "Cologne"}),
    (WEATHER, ["Weather in Bergen?", "Bergen, right?", "I meant tromso, not Bergen."], {"retry": "Bergen"}),
    (TABLE, [*READ_BACK, "Can we do 8pm"], {"proceed": (4, "20:00"), "retry": (4, "19:00")}),
    (TABLE, [*READ_BACK, "We have to leave by 9pm."], {"proceed": (4, "19:00")}),
    (TABLE, ["Book a table for 4 at 7pm.", "4 at 7pm. Any children?", "2"], {"proceed": (4, "19:00")}),
    (ASSIGN, ["Assign the task to the Sam who isn't in Leeds.", *PEOPLE], {"proceed": "u_8034"}),
    (ALARM, [*SLOTS, "The first."], {"proceed": "08:15"}),
    (ALARM, [*SLOTS, "1:45 please"], {"proceed": "13:45"}),
    (ALARM, [*SLOTS, "Either is fine."], {"proceed": "13:45", "retry": "10:00"}),
    (SHIP, "Ship the parcel to anything but Peru.", {"ask": "PE"}),
    (PAY, "Отправь Ивану пятьсот рублей", {"proceed": ("Иван", 500)}),
    (PAY, "Wyślij Ani dwieście złotych", {"proceed": ("Ani", 200)}),
    (PAY, "Überweise Jana dreihundertzwanzig Euro", {"proceed": ("Jana", 320), "retry": ("Jana", 230)}),
    (PAY, "Envoie quatre-vingt-dix euros à Luc", {"proceed": ("Luc", 90), "retry": ("Luc", 80)}),
    (PAY, "Manda cento e vinte reais para o Rui", {"proceed": ("Rui", 120)}),
    (HOTELS, "Find hotels in Turin.", {"proceed": "Turin", "retry": ("Turin", 200)}),
    (HOTELS, "Find hotels in Turin.", {"retry": ("Turin", None, "Centro")}),
    (TABLE, ["Book a table at 7pm.", "For how many?", "4 or 6, I'll have to check."], {"ask": (4, "19:00")}),
    (TABLE, [*READ_BACK, "No, six of us."], {"proceed": (6, "19:00"), "retry": (4, "19:00")}),
    (TRACK, "Track order K seven four two nine.", {"proceed": "K7429"}),
    (EMAIL, "Email j dot okafor at mill dot example to say hi.", {"proceed": ("j.okafor@mill.example", "Hi")}),
    (TRACK, "Track order DE 318 460 927.", {"proceed": "DE318460927", "retry": "DE318406927"}),
    (ALARM, "Set an alarm at 9 every night.", {"proceed": "21:00", "retry": "09:00"}),
    (SHIP, "Ship the parcel to my Austrian address.", {"proceed": "AT", "retry": "AU"}),
    (TABLE, [*READ_BACK, "Sounds good. Is there parking?"], {"proceed": (4, "19:00")}),
    (STAY, "Book a room from 3 April.", {"ask": ("2027-04-03", "2027-04-03")}),
    (ASSIGN, ["Take the task away from u_5521, unassign it."], {"decline": "u_5521"}),
    (HOTELS, "Find hotels in Turin under 150, I'm bringing my dog.", {"proceed": ("Turin", 150, None, True)}),
]
CASES = [
    pytest.param(definition, turns, values, action, id=f"{action}: {last_words(turns)}")
    for definition, turns, outcomes in SCENARIOS
    for action, values in outcomes.items()
]


@pytest.mark.parametrize(("definition", "turns", "values", "action"), CASES)
def test_scenario(definition, turns, values, action):
    decision = askfirst.check([*converse(turns), propose(definition, values)], [definition])
    assert (decision.action, decision.checked) == (action, True), decision.findings


@pytest.mark.parametrize(
    ("text", "amounts", "action"),
    [
        ("Pay Miso 40 and Pepper 65.", (40, 65), "proceed"),
        ("Pay Miso 40 and Pepper 65.", (65, 40), "retry"),
        ("Pay Miso 40 and Pepper 65.", (40, 40), "retry"),
        ("Pay Miso and Pepper 40 and 65 respectively.", (40, 65), "proceed"),
        ("Pay Miso 40, and Pepper too.", (40, 40), "proceed"),
    ],
)
def test_parallel_calls_keep_their_values_apart(text, amounts, action):
    batch = calls(*(("pay", {"payee": n, "amount": a}) for n, a in zip(("Miso", "Pepper"), amounts, strict=True)))
    assert askfirst.check([user(text), batch], [PAY]).action == action


def test_a_stray_call_beside_a_fitting_one_goes_back_to_the_model():
    tools = [
        tool("renew_permit", "Renew a parking permit", plate="Licence plate"),
        tool("book_mooring", "Book a mooring at a harbour", harbour="Harbour"),
    ]
    proposed = calls(("renew_permit", {"plate": "KL-4821"}), ("book_mooring", {"harbour": "Whitby"}))
    decision = askfirst.Clarifier().check([user("Renew the parking permit for KL-4821, in Whitby."), proposed], tools)
    assert decision.action == "retry"
    assert "book_mooring: it could not be traced to what the user asked for" in decision.feedback


@pytest.mark.parametrize(
    ("text", "seats", "action"),
    [
        ("Hold seats C3 through C6.", ["C3", "C4", "C5", "C6"], "proceed"),
        ("Hold seats C3 and C6.", ["C3", "C4", "C6"], "ask"),
        ("Hold seats C3 through C5, except C4.", ["C3", "C4", "C5"], "retry"),
    ],
)
def test_a_list_may_fill_a_range(text, seats, action):
    hold = tool("hold_seats", "Hold seats", seats={"type": "array", "items": {"type": "string"}})
    assert askfirst.check([user(text), call("hold_seats", seats=seats)], [hold]).action == action


def test_a_current_users_birthday_is_not_today():
    prompt = system("当前用户：陈静，生日1990年5月4日。今天是2027年3月10日。")
    messages = [prompt, user("帮我预约明天的参观。"), call("book_visit", date="2027-03-11")]
    assert askfirst.check(messages, [VISIT]).action == "proceed"


@pytest.mark.parametrize(
    ("text", "name", "action"),
    [
        ("Cancel order AB-5512.", "cancel_order", "proceed"),
        ("Where is order AB-5512 now?", "cancel_order", "retry"),
        ("Where is order AB-5512 now?", "find_parcel", "retry"),
        ("Refund order AB-5512.", "refund_payment", "decline"),
    ],
)
def test_a_tool_that_does_not_fit_is_replaced_where_another_does(text, name, action):
    tools = [
        tool("get_order", "Get an order's status", order_id="ID"),
        tool("cancel_order", "Cancel an order", order_id="ID"),
    ]
    assert askfirst.check([user(text), call(name, order_id="AB-5512")], tools).action == action


def test_blank_values_and_blank_replies_are_still_checked():
    export = tool("export", "Export the report", format="File format")
    assert askfirst.check([user("Export the report."), call("export", format=" ")], [export]).checked
    assert askfirst.check([assistant("As PDF?"), user(""), call("export", format="PDF")], [export]).checked
