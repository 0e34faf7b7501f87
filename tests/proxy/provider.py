"""The rules of the real providers, for the scripted server: what they store, list and refuse."""

import hashlib
import json
from dataclasses import replace
from itertools import count, pairwise
from urllib.parse import parse_qs, urlsplit

from tests.proxy.upstream import Raw

PAGE = 3
THINKING = {"type": "thinking", "thinking": "Hm."}
"""Gets its signature as it is sent."""


class RefusedError(Exception):
    pass


def require(holds, message):
    if not holds:
        raise RefusedError(message)


def as_raw(body, status=200):
    return Raw(json.dumps(body).encode(), status)


def signature(messages):
    said = [(each["role"], [block.get("id") or block.get("text") for block in blocks(each)]) for each in messages]
    return hashlib.sha256(json.dumps(said).encode()).hexdigest()


def blocks(message):
    content = message["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


class Provider:
    def __init__(self, lists_all_input=False):
        self.lists_all_input = lists_all_input
        self.responses, self.items, self.led_to, self.conversations = {}, {}, {}, {"conv_1": []}
        self.threads, self.continued = {}, set()
        self.refused, self.fetched, self.contexts = [], [], []
        """The last has all that the model saw, for each request."""
        self._numbers = count()

    def answer(self, seen):
        """Its own answer, or None where the model is to reply."""
        url = urlsplit(seen.path)
        try:
            if seen.method == "GET":
                self.fetched.append(url.path)
                return as_raw(self._stored(url.path.split("/"), parse_qs(url.query).get("after", [None])[0]))
            if url.path.endswith("/items"):
                self.conversations[url.path.split("/")[-2]] += self._resolved(seen.json["items"])
                return as_raw({"object": "list"})
            read = {"responses": self._input, "messages": self._messages, "completions": self._chat}
            self.contexts.append(read[url.path.rpartition("/")[2]](seen.json))
        except (RefusedError, KeyError) as error:
            self.refused.append(str(error))
            return as_raw({"type": "error", "error": {"type": "invalid_request_error", "message": str(error)}}, 400)
        return None

    def signed(self, say, seen):
        signed = [
            block | {"signature": signature(self.contexts[-1])} if block is THINKING else block for block in say.first
        ]
        return replace(say, first=signed)

    def store(self, seen, reply):
        request, context = seen.json, self.contexts[-1]
        if "thread" in request:
            self.continued.add(request["thread"].get("previous_message_id"))
            self.threads[reply["id"]] = [*context, {"role": "assistant", "content": reply["content"]}]
        if "output" in reply and request.get("store", True):
            previous, conversation = request.get("previous_response_id"), request.get("conversation")
            own = context[len(context) - len(self._given(request)) :]
            listed = context if self.lists_all_input else own
            self.responses[reply["id"]] = (
                reply | {"previous_response_id": previous},
                listed,
                context + reply["output"],
            )
            self.items |= {item["id"]: item for item in reply["output"]}
            self.led_to |= {a["id"]: b for a, b in pairwise(reply["output"]) if a["type"] == "reasoning"}
            if conversation:
                self.conversations[conversation] += [*own, *reply["output"]]

    def _stored(self, path, after):
        if path[-2] == "responses":
            return self.responses[path[-1]][0]
        items = self.conversations[path[-2]] if path[-1] == "items" else self.responses[path[-2]][1]
        start = [item["id"] for item in items].index(after) + 1 if after else 0
        page = items[start : start + PAGE]
        return {"data": page, "has_more": start + PAGE < len(items), "last_id": page[-1]["id"] if page else None}

    def _given(self, request):
        return (
            [{"role": "user", "content": request["input"]}] if isinstance(request["input"], str) else request["input"]
        )

    def _resolved(self, items):
        require(all(len(item.get("id") or "") <= 64 for item in items), "an id is too long")
        named = (self.items[item["id"]] if item.get("type") == "item_reference" else item for item in items)
        return [{"type": "message", **item, "id": item.get("id") or f"in_{next(self._numbers)}"} for item in named]

    def _input(self, request):
        previous, conversation = request.get("previous_response_id"), request.get("conversation")
        earlier = self.responses[previous][2] if previous else self.conversations[conversation] if conversation else []
        items = [*earlier, *self._resolved(self._given(request))]
        ids = [item["id"] for item in items]
        require(len(set(ids)) == len(ids), "Duplicate item found")
        calls = {
            (f"{item['type']}_output", item["call_id"])
            for item in items
            if item["type"].endswith("_call") and "call_id" in item
        }
        results = {(item["type"], item["call_id"]) for item in items if item["type"].endswith("_call_output")}
        require(calls <= results, f"No tool output found for {calls - results}")
        require(results <= calls, f"No tool call found for {results - calls}")
        for item, after in pairwise([*items, {}]):
            key = "call_id" if "call_id" in self.led_to.get(item["id"], after) else "id"
            require(
                self.led_to.get(item["id"], after).get(key) == after.get(key), "reasoning without its following item"
            )
        return items

    def _messages(self, request):
        previous = request.get("thread", {}).get("previous_message_id")
        require(not previous or previous not in self.continued, "thread_already_continued")
        require(not previous or not request.keys() & {"system", "tools"}, "system and tools are create-only")
        messages = [*(self.threads[previous] if previous else []), *request["messages"]]
        for at, (before, message) in enumerate(pairwise([{"content": []}, *messages])):
            calls = {block["id"] for block in blocks(before) if block["type"] == "tool_use"}
            results = {block["tool_use_id"] for block in blocks(message) if block["type"] == "tool_result"}
            require(calls == results, "tool_use ids were found without tool_result blocks, or the other way round")
            signatures = {block["signature"] for block in blocks(message) if block["type"] == "thinking"}
            require(signatures <= {signature(messages[:at])}, "the thinking block is bound to another prefix")
        return messages

    def _chat(self, request):
        for at, message in enumerate(messages := request["messages"]):
            calls = [call["id"] for call in message.get("tool_calls") or ()]
            require(
                calls == [each.get("tool_call_id") for each in messages[at + 1 :][: len(calls)]], "a call has no result"
            )
            require(
                not calls or "deepseek" not in request["model"] or "reasoning_content" in message,
                "no reasoning_content",
            )
        return messages
