"""No rule found the value, and the reader finds it given in other words."""

from askfirst.checker.model import Claim
from askfirst.checker.parsing.transcript import Citation


def implied(grounds: Citation) -> Claim:
    return Claim("supported", "the conversation implies it", [grounds])
