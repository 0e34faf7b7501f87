"""Pairs with no tool: whether a request is clear, and whether a reply settles a question."""

import random
from collections.abc import Iterator
from pathlib import Path

from askfirst.checker.reader.questions import on_reply, on_request
from askfirst.policies.requests import SETTLING
from fitting.folds import is_held_out
from fitting.reader.pairs import Origin, Pair
from fitting.replies import answers
from fitting.requests import requests

_KEPT = {"bfcl": 0.4, "in3": 0.6}


def open_talk_pairs(data: Path, draw: random.Random) -> Iterator[Pair]:
    for request in requests(data):
        if request.set != "real-calls" and draw.random() < _KEPT.get(request.set, 1):
            origin = Origin(request.set, request.is_unseen, request.language)
            yield origin.pair(on_request(request.text), not request.is_vague)
    for answer in answers(data):
        origin = Origin("replies", is_held_out(answer.request), "en")
        yield origin.pair(on_reply(answer.request, answer.question, answer.reply), answer.persona in SETTLING)
