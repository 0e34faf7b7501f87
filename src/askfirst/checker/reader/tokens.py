"""Turns a claim and its passages into the model's input, the same way in training and in use."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tokenizers import Tokenizer

_MOST = 200


class Tokens(NamedTuple):
    ids: list[int]
    lines: list[int]
    """For each token, the line that it stands in, or -1 outside the passages."""


def tokens_of(tokenizer: "Tokenizer", claim: str, lines: Sequence[str]) -> Tokens:
    claim, passages = (text.encode("utf-8", "replace").decode() for text in (claim, " ".join(lines)))
    encoding, ends = tokenizer.encode(claim, passages), list(accumulate(len(line) + 1 for line in lines))
    places = zip(encoding.sequence_ids, encoding.offsets, strict=True)
    numbers = [bisect_right(ends, end - 1) if sequence == 1 else -1 for sequence, (_, end) in places]
    return Tokens(encoding.ids[:_MOST], numbers[:_MOST])
