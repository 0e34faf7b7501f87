"""What kind of thing an assistant's words are, by rule, in English and Korean."""

import re
from typing import Literal

Speech = Literal["ask", "decline", "answer"]

_SENTENCE = re.compile(r"(?<=[.!?？。])\s+|\n+")
_POLITE_REQUEST = (
    r"\b(?:please|(?:could|can|would|will) you) (?:\w+ )?(?:tell|specify|clarify|provide|give|share|confirm|enter)\b"
    r"|\blet me know (?!if)|\bi(?: will|'ll| would|'d| still| just| also)* need (?:to know|you|more|the|a few|some)\b"
    r"|(?:알려|말씀해|입력해|제공해) ?주(?:세요|시|십)"
)
_REQUEST = re.compile(rf"[?？](?!\w)|{_POLITE_REQUEST}", re.IGNORECASE)
_FOR_A_DETAIL = re.compile(rf"^(?:wh(?:at|ich|en|ere|o)|how (?:many|much|long))\b|{_POLITE_REQUEST}", re.IGNORECASE)
_COURTESY = re.compile(
    r"\b(?:anything|something|what) else\b|\b(?:can|may) i (?:\w+ )?(?:help|assist)\b|\bthat (?:be all|help)\b"
    r"|\b(?:other|more|further|any) questions\b|\bif you (?:need|have|want)\b[^?]*$"
    r"|(?:다른|더) .*(?:도움|도와|궁금|필요)",
    re.IGNORECASE,
)
_INABILITY = re.compile(
    r"\b(?:can['’]?t|cannot|can not|unable|not able|not possible|not something|no (?:\w+ )?(?:tool|function|way)s?"
    r"|none of (?:my|the)|(?:do not|don['’]t) (?:have|support|cover)|(?:beyond|outside) (?:of )?(?:what|my))\b"
    r"|수 없|못\s?(?:합|해|하|드)|기능[이은]? 없|지원하지 않",
    re.IGNORECASE,
)
_FOR_WANT_OF = re.compile(r"\b(?:without|until|unless|enough|yet)\b|없이", re.IGNORECASE)


def questions(text: str) -> str:
    """The sentences that ask for something, with what follows them, such as a list of what is wanted."""
    sentences = [sentence for sentence in _SENTENCE.split(text) if not _COURTESY.search(sentence)]
    first = next((at for at, sentence in enumerate(sentences) if _REQUEST.search(sentence)), len(sentences))
    return " ".join(sentences[first:])


def speech_of(text: str) -> Speech:
    """A refusal stays one though it ends on an offer, unless it is only for want of a detail."""
    if _FOR_A_DETAIL.search(asked := questions(text)):
        return "ask"
    if any(_INABILITY.search(each) and not _FOR_WANT_OF.search(each) for each in _SENTENCE.split(text)[:2]):
        return "decline"
    return "ask" if asked else "answer"
