"""Conversations that the provider stores: the turns that a request leaves out, and how to go on after a stop."""

from askfirst.relay.apis.base import Api
from askfirst.relay.events import Json
from askfirst.relay.history.base import Fetch, History
from askfirst.relay.history.memory import Shelf
from askfirst.relay.history.responses import StoredConversation, StoredResponses
from askfirst.relay.history.threads import Thread

__all__ = ["History", "history_of"]


def history_of(api: Api, request: Json, shelf: Shelf, fetch: Fetch) -> History:
    if api.path == "responses":
        return (StoredConversation if request.get("conversation") else StoredResponses)(shelf, fetch)
    return Thread(shelf) if api.path == "messages" and request.get("thread") else History()
