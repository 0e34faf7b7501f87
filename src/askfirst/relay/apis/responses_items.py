"""The items of OpenAI's Responses: which of them the client must act on, their results, and askfirst's own message."""

import re
import secrets
import zlib
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Callable

from askfirst.formats.items import CALL_ITEMS
from askfirst.relay.apis.base import text_of
from askfirst.relay.events import Json, member, objects

_OWN_ID = re.compile(r"msg_askfirst[\da-f]{12}([\w-]*)")
_LONGEST_SAYING = 64_000


def input_of(request: Json) -> list[Json]:
    given = request.get("input")
    return [{"role": "user", "content": given}] if isinstance(given, str) else objects(given)


def is_call(item: Json) -> bool:
    """One that the client is to run, and that can be given a result in words."""
    is_hosted = str(member(item, "environment").get("type")).startswith("container")
    return item.get("type") in CALL_ITEMS and not is_hosted


def awaits_client(item: Json) -> bool:
    """These go out with the batch or not at all, whether or not they can be judged."""
    is_a_search = item.get("type") == "tool_search_call" and item.get("execution") == "client"
    return is_call(item) or is_a_search or item.get("type") in ("computer_call", "mcp_approval_request")


def calls_in(output: list[Json]) -> list[Json]:
    """Less those that the provider has run itself."""
    answered = [item.get("call_id") for item in output if is_result(item)]
    return [item for item in output if is_call(item) and item.get("call_id", "") not in answered]


def is_result(item: Json) -> bool:
    return str(item.get("type")).endswith("_call_output")


def result_for(call: Json, text: str) -> Json:
    result = {"type": f"{call['type']}_output", "call_id": call.get("call_id"), "output": text}
    if call["type"] == "shell_call":
        return result | {"output": [{"stdout": "", "stderr": text, "outcome": {"type": "exit", "exit_code": 1}}]}
    return result | {"status": "failed"} if call["type"] == "apply_patch_call" else result


def without(is_dropped: Callable[[Json], bool], items: list[Json]) -> list[Json]:
    """The provider refuses reasoning that comes back without the item that it led to, so that goes too."""
    kept, is_stranded = [], True
    for item in reversed(items):
        is_stranded = is_stranded if item.get("type") == "reasoning" else is_dropped(item)
        if not is_stranded:
            kept.append(item)
    return kept[::-1]


def own_message(text: str, as_refusal: bool, is_packed: bool) -> Json:
    """The provider does not know it. So its id holds its text, and any replica can put that in place of a reference."""
    packed = urlsafe_b64encode(zlib.compress(text.encode(errors="replace"), wbits=-15)).decode().rstrip("=")
    spoken = {"type": "output_text", "text": text, "annotations": [], "logprobs": []}
    return {
        "type": "message",
        "id": f"msg_askfirst{secrets.token_hex(6)}{packed * is_packed}",
        "role": "assistant",
        "status": "completed",
        "content": [{"type": "refusal", "refusal": text} if as_refusal else spoken],
    }


def own_text(item: Json) -> str | None:
    """Of askfirst's own message, or of a reference to it."""
    if not (found := _OWN_ID.fullmatch(str(item.get("id")))):
        return None
    if text := text_of(item.get("content")):
        return text
    try:
        packed = urlsafe_b64decode(f"{found[1]}==")
        return zlib.decompressobj(wbits=-15).decompress(packed, _LONGEST_SAYING).decode()
    except (ValueError, zlib.error):
        return None


def completed(reply: Json, output: list[Json]) -> Json:
    summary = {"output_text": text_of(output[-1]["content"])} if "output_text" in reply else {}
    return reply | summary | {"output": output, "status": "completed", "incomplete_details": None}
