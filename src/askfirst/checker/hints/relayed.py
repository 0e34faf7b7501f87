"""A task that is handed to another agent holds a code or an email address that nobody gave."""

import re
from itertools import islice

from askfirst.checker.kinds.identifier import EMAIL
from askfirst.checker.model import Claim, Slot
from askfirst.checker.parsing.transcript import Citation

_CODE = re.compile(rf"(?<![\w./-])(?=(?:[A-Z#-]{{0,8}}\d){{3}})[A-Z][A-Z\d-]{{4,40}}(?![\w/-])|{EMAIL.pattern}")
_AGENT = re.compile(r"(?i)agent|assistant|specialist|expert|delegate")
_TASKS = "input|task|request|instructions?|prompt"
_MAX_CODES = 20


def relayed(slot: Slot, _: Citation | None) -> Claim | None:
    tool = slot.tool
    is_an_agent = _AGENT.search(f"{tool.name} {tool.description[:300]}") or list(tool.properties) == ["input"]
    if slot.source or not (is_an_agent and slot.leaf.is_named(_TASKS)):
        return None
    given = [source.passage for source in slot.transcript.sources if source.role != "assistant"]
    for code in (found[0] for found in islice(_CODE.finditer(slot.matcher.text[:4000]), _MAX_CODES)):
        if not any(passage.find_loosely(code) for passage in given):
            detail = f'"{code}" in it could not be traced to anything that was said or returned'
            return Claim("wrong", detail, signals={"invented_code": 1.0})
    return None
