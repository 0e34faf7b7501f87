"""Training dialogues about one scene: a user of many minds, and the replies that the planner should give."""

from collections.abc import Iterator, Sequence
from random import Random

from askfirst.llm.model import Json
from askfirst.robot.catalogue import (
    BOWL,
    CUPS,
    DISHES,
    FRUITS,
    HELD_OUT,
    SOMETHING,
    SOMEWHERE,
    Goal,
    Kind,
    Role,
    Thing,
    things_of,
)
from askfirst.robot.planner.answers import Response, respond
from askfirst.robot.planner.signals import ASK, CALLED_OFF, CANNOT, MAX_QUESTIONS, REJECT, question
from askfirst.robot.planner.wordings import Wordings, strangers
from askfirst.robot.world.layout import Layout

_REPLIES = {
    "answers": 50,
    "two_answers": 5,
    "ordinals": 3,
    "corrections": 4,
    "exclusions": 6,
    "contradictions": 7,
    "evasions": 12,
    "free_choices": 8,
    "cancellations": 4,
}
_BEYOND_SKILL: dict[Role, Sequence[Thing]] = {
    "thing": (*CUPS, Thing("cup"), Thing("cup"), *DISHES),
    "place": (*CUPS[:2], Thing("cup"), *FRUITS[:3], Thing("place", "floor"), Thing("place", "table")),
}
_KINDS: dict[Thing, tuple[Kind, ...]] = {
    SOMETHING: ("fruit", "fruit", "block", "thing"),
    SOMEWHERE: ("dish", "dish", "block"),
}
"""What a part that is wholly open may turn out to be."""


class Playwright:
    def __init__(self, layout: Layout, draw: Random) -> None:
        self._layout, self._draw, self._say = layout, draw, Wordings("train", draw)

    def dialogue(self) -> list[Json]:
        """One that never comes to a pair that is held out."""
        while True:
            lines = list(self._script())
            if not any(goal.instruction in line for goal in HELD_OUT for line in lines[1::2]):
                return [{"role": ("user", "assistant")[at % 2], "content": line} for at, line in enumerate(lines)]

    def _script(self) -> Iterator[str]:
        if self._draw.random() < 0.06:
            yield from (self._say.unrelated_request(self._named(SOMETHING, "thing")), f"{CANNOT} {REJECT}")
            return
        response = respond(wish := self._wish(), self._layout)
        yield from (self._say.request(wish), response.text)
        for _ in range(MAX_QUESTIONS):
            if response.options:
                answer, response = self._exchange(response)
                yield from (answer, response.text)

    def _wish(self) -> Goal:
        if self._draw.random() < 0.17:
            cup = self._one_of({Thing("cup"): 9, self._named(Thing("cup"), "thing"): 10, self._draw.choice(FRUITS): 1})
            return Goal(cup, self._one_of({self._named(SOMEWHERE, "place"): 1, BOWL: 9}), "pour")
        thing = self._one_of(
            {Thing("fruit"): 22, Thing("block"): 14, SOMETHING: 9, self._named(SOMETHING, "thing"): 55}
        )
        return Goal(thing, self._one_of({SOMEWHERE: 22, Thing("block"): 18, self._named(SOMEWHERE, "place"): 60}))

    def _exchange(self, asked: Response) -> tuple[str, Response]:
        """The user's answer to a question, and the planner's reply to that."""
        wish, options, role = asked.wish, asked.options, asked.wish.open_roles[0]
        (kind,) = self._draw.choices(list(_REPLIES), list(_REPLIES.values()))
        chosen, other = self._draw.sample(options, 2)
        if kind == "two_answers" and role == "thing" and wish.action == "put":
            both = Goal(chosen, self._named(SOMEWHERE, "place"))
            return self._say.two_answers(both), respond(both, self._layout)
        if kind == "ordinals":
            position, chosen = self._draw.choice((("first", options[0]), ("second", options[1]), ("last", options[-1])))
            return self._say.ordinal(position), respond(wish.having(role, chosen), self._layout)
        if kind in ("answers", "two_answers"):
            kind, chosen = "answers", self._answer(wish.part(role), role, chosen)
        answer = self._say.reply(kind, wish.having(role, chosen), role, other)
        match kind:
            case "contradictions" | "evasions":
                return answer, Response(f"{wish.instruction}. {question(wish.part(role).kind)} {ASK}", wish, options)
            case "cancellations":
                return answer, Response(f"{CALLED_OFF} {REJECT}", wish)
            case "exclusions":
                return answer, respond(wish, self._layout, [each for each in options if each != other])
        return answer, respond(wish.having(role, options[0] if kind == "free_choices" else chosen), self._layout)

    def _answer(self, asked: Thing, role: Role, option: Thing) -> Thing:
        """Mostly one of the options, but also what is not there, or only a narrower kind."""
        if (chance := self._draw.random()) < 0.3:
            return self._named(asked, role)
        can_narrow = asked in _KINDS and option.kind != "dish"
        return Thing(option.kind) if can_narrow and chance < 0.45 else option

    def _named(self, wanted: Thing, role: Role) -> Thing:
        """One that is there, or one that may not be, or one that never is, or one that the arm cannot use so."""
        known, kind = things_of(wanted.kind), self._draw.choice(_KINDS.get(wanted, (wanted.kind,)))
        pools = (self._layout.present(wanted) or known, known, strangers(kind), _BEYOND_SKILL[role])
        return self._draw.choice(self._draw.choices(pools, (45, 42, 8, 5 if wanted in _KINDS else 0))[0])

    def _one_of(self, weights: dict[Thing, int]) -> Thing:
        return self._draw.choices(list(weights), list(weights.values()))[0]
