"""A shell command or SQL holds an id that nobody gave, and that looks like a typo of one that was given."""

import re
from itertools import islice

from rapidfuzz import process
from rapidfuzz.distance import OSA

from askfirst.checker.lang.text import fold
from askfirst.checker.model import Claim, Slot
from askfirst.checker.parsing.transcript import Citation

_ID = re.compile(r"(?<![\w-])(?!\d{4}-\d\d-\d\d)(?=[a-z_-]{0,60}\d)[a-z\d][a-z\d_-]{4,99}(?![\w-])")
_MAX_IDS = 20
_SEARCHED = 12


def garbled(slot: Slot, _: Citation | None) -> Claim | None:
    if slot.effect.reads or slot.matcher.text != slot.effect.script.strip():
        return None
    script, sources = fold(slot.matcher.text), slot.transcript.sources
    for written in (found[0] for found in islice(_ID.finditer(script), _MAX_IDS)):
        if any(written in source.passage.folded or written in source.passed for source in sources):
            continue
        for source in reversed((*slot.transcript.results[-_SEARCHED:], *slot.transcript.users[-_SEARCHED:])):
            known = {source.passage.folded[span.start : span.end]: span for span in source.passage.spans_of(_ID)}
            allowed = 1 if len(written) < 16 else 2
            near = process.extractOne(written, list(known), scorer=OSA.distance, score_cutoff=allowed)
            if near and near[0] not in script:
                original = Citation(source, known[near[0]])
                signals = {
                    "from_user": float(source.role == "user"),
                    "next_in_line": -float(near[0][:-1] == written[:-1]),
                }
                return Claim(
                    "wrong", f'"{written}" could not be traced; the nearest is "{original.text}"', [original], signals
                )
    return None
