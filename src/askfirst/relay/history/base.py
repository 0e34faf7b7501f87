"""What an exchange asks of the place where a conversation is kept."""

from collections.abc import Awaitable, Callable, Mapping

from askfirst.relay.events import Json

Fetch = Callable[[str, Mapping[str, str], Json | None], Awaitable[Json | None]]
"""Takes a path beside the API's own, a query, and a body if it is to post one. Gives None for any failure."""

MAX_TURNS = 5000


class History:
    """That of a client which sends its whole conversation each time."""

    def outgoing(self, request: Json) -> Json:
        """What to send for the client's request: the very same object where nothing has to change."""
        return request

    async def whole(self, request: Json, reply: Json) -> Json:
        """The request as it would be with nothing stored. A reference stands for whatever cannot be had."""
        return request

    def again(self, request: Json, reply: Json, with_feedback: Json) -> Json:
        """What to send for a retry."""
        return with_feedback

    def aside(self, request: Json, whole: Json) -> Json:
        """What a second look goes on from. It must leave no trace in the stored conversation."""
        return request

    async def keep(self, request: Json, replies: list[Json], known_as: object, told: str | None) -> None:
        """After the last attempt. The client knows it by the id `known_as`, and got `told` in place of its calls."""

    async def mended(self, request: Json) -> Json | None:
        """After a 400, which may be for a call that another replica withheld: a request to send instead."""
        return None

    def refusal(self, request: Json, error: Json) -> Json:
        """The body of a 400 that could not be mended, for the client."""
        return error


def gap(name: object) -> Json:
    return {"type": "item_reference", "id": f"stored:{name}"}
