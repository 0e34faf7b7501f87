"""The scenes that every integration must play alike."""

import json
from dataclasses import dataclass, field

from askfirst import Clarifier, Settings
from tests.looks import answer
from tests.proxy.upstream import Say, Upstream

CLARIFIER = Clarifier(Settings(encoder=False, max_questions=1))
UNAIDED = Clarifier(Settings(encoder=False, second_look=False))

VAGUE = "Renew my parking permit."
COMPLETE = "Renew the parking permit for KL-4821."
QUESTION = "What is the licence plate?"
ANSWER = "It is KL-4821."
DONE = "Done."
COULD_NOT_CORRECT = "Sorry, I couldn't get that right, so I have not done it. Could you say it another way?"

RIGHT = ("renew_permit", {"plate": "KL-4821"})
INVENTED = ("renew_permit", {"plate": "ZX-9075"})
TRANSPOSED = ("renew_permit", {"plate": "KL-4812"})
LEFT_OUT = ("renew_permit", {})
FINE = ("pay_fine", {"ticket": "T-5530"})


def calling(*calls, text=""):
    return Say(text, [(name, json.dumps(arguments)) for name, arguments in calls])


@dataclass(frozen=True)
class Scenario:
    turns: list
    """What the user says."""
    replies: list
    """What the model says, in order."""
    heard: list
    """What the user is told after each turn."""
    ran: list = field(default_factory=list)
    """The calls that reach a tool, in any order."""
    feedback: str | None = None
    """What the model must be told."""
    answers: list = field(default_factory=list)
    """To second looks. Without any, the local decisions stand."""


SCENARIOS = {
    "proceed": Scenario([COMPLETE], [calling(RIGHT), Say(DONE)], [DONE], [RIGHT]),
    "ask": Scenario([VAGUE, ANSWER], [calling(INVENTED), calling(RIGHT), Say(DONE)], [QUESTION, DONE], [RIGHT]),
    "left-out": Scenario([VAGUE, ANSWER], [calling(LEFT_OUT), calling(RIGHT), Say(DONE)], [QUESTION, DONE], [RIGHT]),
    "retry": Scenario([COMPLETE], [calling(TRANSPOSED), calling(RIGHT), Say(DONE)], [DONE], [RIGHT], "KL-4821"),
    "retries-spent": Scenario([COMPLETE], [calling(TRANSPOSED)] * 3, [COULD_NOT_CORRECT]),
    "decline": Scenario(
        [VAGUE, "Never mind, forget it."], [calling(INVENTED)] * 2, [QUESTION, "All right, I won't go ahead with that."]
    ),
    "batch": Scenario(
        ["Pay the fine on ticket T-5530 and renew my parking permit.", ANSWER],
        [calling(FINE, INVENTED), calling(FINE, RIGHT), Say(DONE)],
        [QUESTION, DONE],
        [FINE, RIGHT],
    ),
    "worded": Scenario([VAGUE], [calling(INVENTED)], ["Which car?"], answers=[answer(("ask",), say="Which car?")]),
    "stopped-on-a-second-look": Scenario(
        ["Renew the parking permit for KL-4821 if it has run out."],
        [calling(RIGHT), Say("It has not.")],
        ["It has not."],
        feedback="As the user's words show",
        answers=[answer(("wrong", "if it has run out"))],
    ),
    "cleared-on-a-second-look": Scenario(
        ["Don't renew KL-4821 for long, I may move."],
        [calling(RIGHT), Say(DONE)],
        [DONE],
        [RIGHT],
        answers=[answer(*[("supported", "for long, I may move")] * 2)],
    ),
    "budget-spent": Scenario(
        [VAGUE, "It is the blue one."],
        [calling(INVENTED)] * 2,
        [QUESTION, "Sorry, I can't go ahead without the licence plate, so I have not done it."],
    ),
}


class Stage:
    """What a driver builds its agent from."""

    clarifier = CLARIFIER

    def __init__(self, model: Upstream, turns: list):
        self.model, self.turns, self.ran = model, turns, []

        def renew_permit(plate: str) -> str:
            """Renew a parking permit.

            Args:
                plate: Licence plate
            """
            self.ran.append(("renew_permit", {"plate": plate}))
            return "Renewed."

        def pay_fine(ticket: str) -> str:
            """Pay a parking fine.

            Args:
                ticket: Ticket number
            """
            self.ran.append(("pay_fine", {"ticket": ticket}))
            return "Paid."

        self.tools = [renew_permit, pay_fine]
