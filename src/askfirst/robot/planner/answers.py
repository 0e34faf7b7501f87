"""The reply that the planner should give to a wish, on a given table."""

from collections.abc import Sequence
from dataclasses import dataclass

from askfirst.robot.catalogue import BOWL, ROLES, SOMETHING, SOMEWHERE, Goal, Role, Thing
from askfirst.robot.planner.signals import ABSENT, ACT, ASK, CANNOT, REJECT, REMAINING, RESOLVED, listing, question
from askfirst.robot.world.layout import Layout


@dataclass(frozen=True)
class Response:
    text: str
    wish: Goal
    """With each part filled in that only one thing fits."""
    options: Sequence[Thing] = ()
    """For its first open part, if it asks."""


def respond(wish: Goal, layout: Layout, left: Sequence[Thing] = ()) -> Response:
    """`left` has the options for the first open part, where the user has ruled some out."""
    said = f"{wish.instruction}."
    rejection = REJECT if wish.open_roles else f"{RESOLVED} {REJECT}"
    if not _is_within_skill(wish):
        return Response(f"{said} {CANNOT} {rejection}", wish)
    for part in (wish.thing, wish.place):
        if part.word and not layout.present(part):
            return Response(f"{said} {ABSENT}{part.name}. {rejection}", wish)
    if not wish.open_roles:
        return Response(f"{said} {RESOLVED} {ACT}", wish)
    for role in wish.open_roles:
        kind, options = wish.part(role).kind, left or _options(wish, role, layout)
        said += f" {listing(kind, options, REMAINING if left else '')}"
        if not options:
            other = "other " if layout.present(wish.part(role)) else ""
            what = "fruit or block" if kind == "thing" else kind
            return Response(f"{said} {ABSENT}{other}{what}. {REJECT}", wish)
        if len(options) > 1:
            return Response(f"{said} {question(kind)} {ASK}", wish, options)
        wish, left = wish.having(role, options[0]), ()
    return Response(f"{said} {wish.instruction}. {RESOLVED} {ACT}", wish)


def _options(wish: Goal, role: Role, layout: Layout) -> list[Thing]:
    return [each for each in layout.present(wish.part(role)) if each not in map(wish.part, ROLES)]


def _is_within_skill(wish: Goal) -> bool:
    """Whether the arm could do it, if all that it names were there."""
    thing, place = wish.thing, wish.place
    if wish.action == "pour":
        return thing.kind == "cup" and place == BOWL
    is_movable, is_place = (
        SOMETHING.covers(thing) or thing.kind == "thing",
        SOMEWHERE.covers(place) or place == SOMEWHERE,
    )
    return is_movable and is_place and not (thing.word and thing == place)
