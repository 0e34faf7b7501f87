"""Values that come from one of several rows, or from one of a record's fields."""

import pytest

import askfirst
from tests.chat import assistant, call, result, system, tool, user

CANCEL = tool("cancel_booking", "Cancel a booking", booking_id="ID of the booking")
BOOKINGS = [
    {"booking_id": "BK-4471", "room": "Aurora", "date": "2027-03-12", "start": "09:30", "price": 80},
    {"booking_id": "BK-9026", "room": "Borealis", "date": "2027-03-15", "start": "14:00", "price": 45},
]


def decide(request, booking_id, listing=BOOKINGS):
    messages = [system("Today is Wednesday, 2027-03-10."), user(request), call("list_bookings"), result(listing)]
    return askfirst.check([*messages, call("cancel_booking", booking_id=booking_id)], [CANCEL])


@pytest.mark.parametrize(
    ("words", "meant", "other"),
    [
        ("my booking of Aurora", "BK-4471", "BK-9026"),
        ("my booking on Friday", "BK-4471", "BK-9026"),
        ("my booking at 2pm", "BK-9026", "BK-4471"),
        ("the booking ending in 9026", "BK-9026", "BK-4471"),
    ],
)
def test_a_clue_picks_one_row(words, meant, other):
    assert decide(f"Cancel {words}.", meant).action == "proceed"
    wrong = decide(f"Cancel {words}.", other)
    assert wrong.action == "retry"
    assert meant not in wrong.feedback


def test_with_no_clue_the_user_is_offered_the_rows():
    decision = decide("Cancel my booking.", "BK-4471")
    assert decision.action == "ask"
    assert "Aurora" in decision.question and "Borealis" in decision.question


def test_a_lone_row_needs_no_clue():
    assert decide("Cancel my booking.", "BK-4471", BOOKINGS[:1]).action == "proceed"


@pytest.mark.parametrize(("booking_id", "action"), [("BK-9026", "proceed"), ("BK-4471", "retry")])
def test_the_assistants_own_words_for_a_row_are_clues(booking_id, action):
    messages = [
        user("Cancel one of my bookings."),
        call("list_bookings"),
        result(BOOKINGS),
        assistant("You have Aurora for the workshop, and Borealis for the interview. Which one?"),
        user("The interview."),
        call("cancel_booking", booking_id=booking_id),
    ]
    assert askfirst.check(messages, [CANCEL]).action == action


def test_an_invented_id_goes_back_where_the_listing_has_the_one_meant():
    assert (
        decide(
            "Cancel my booking of Aurora.", "BK-7713", [{"id": b["booking_id"], "room": b["room"]} for b in BOOKINGS]
        ).action
        == "retry"
    )
    assert decide("Cancel my booking.", "BK-7713").action == "ask"


@pytest.mark.parametrize(
    ("listing", "reply"), [("A) Aurora, B) Borealis", "B, please"), ("1. Aurora 2. Borealis", "2")]
)
def test_a_letter_or_a_number_picks_from_a_labelled_list(listing, reply):
    messages = [user("Cancel a booking."), call("list_bookings"), result(BOOKINGS), assistant(listing), user(reply)]
    decisions = (
        askfirst.check([*messages, call("cancel_booking", booking_id=b["booking_id"])], [CANCEL]) for b in BOOKINGS
    )
    assert [decision.action for decision in decisions] == ["retry", "proceed"]
