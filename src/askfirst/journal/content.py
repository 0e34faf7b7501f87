"""Finds secrets in text, by their form or by the words around them."""

import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from itertools import takewhile

from askfirst.checker.lang.text import STOP_WORDS
from askfirst.core.conversation import ASKING
from askfirst.journal import cards
from askfirst.journal.labels import CODE, KEY, PASSWORD, is_secret_name
from askfirst.journal.spoken import SPOKEN_DIGITS, as_digits

_VENDORS = (
    "aws discord github_token gitlab_token mailchimp pypi_token sendgrid slack square_oauth stripe telegram_token"
)
_FORMS = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,6}-----((?:[^-]|-(?!----)){16,20000})"
    r"|\b(?i:authorization\W{1,4}(?:bearer|basic|token)) +(?!token\b)([\w.~+/-]{5,}[\w~+/]=*)"
    r"|\b(?i:bearer) +((?=[\w.~+/-]*[\d_A-Z-]|\w{16})[\w.~+/-]{5,}[\w~+/]=*)"
    r"|[?&](?i:key|sig|(?:x-amz-|x-goog-)?signature)=([\w%.~+/-]{16,})"
    r"|://[^\s:/@]{0,100}:([^\s/]{3,200})@"
    r"|\bcurl\b[^\n]{0,300}? (?:-u|--user) ?['\"]?[^\s:]{1,100}:([^\s'\"]{3,})"
    r"|\b(?:mysql\w*\b[^\n]{0,200}? -p|sshpass -p ?)['\"]?([^\s'\"]{4,})"
    r"|(?<![\w-])(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*"
    # The keys that detect-secrets does not know.
    r"|(?:sk-|[sr]k_(?:live|test)_|whsec_|hf_|gsk_|xai-|npm_|github_pat_|AIza|ya29\.)(?=[\w-]*[\dA-Z])[\w-]{16,})",
    re.ASCII,
)
_TOKEN_TAIL = re.compile(r"[\w-]*", re.ASCII)
_LONG_WORD = re.compile(r"[^\s]{20,}")
_LABEL = re.compile(
    rf"(?i)(?P<password>{PASSWORD}|(?<![a-z])(?:pw|clave))(?![a-z])|(?<![a-z])(?P<code>{CODE})(?![a-z])"
    rf"|(?:{KEY}|(?:(?<=my )|(?<=the )|(?<=with )|(?<=use )|(?<=your ))key|(?<=_)pass)(?![a-z])"
)
_SIGN_IN = re.compile(r"(?i)\b(?:(?:log|sign) ?(?:me )?(?:in|on)|credentials|creds|authenticate|unlock)")
_A_CODE = re.compile(r"(?i)\b(?:the|my|that) code\b[^\d.?!\n]{0,30}(?<![$€£#-])\b(\d{6,8}|\d{3} \d{3})\b(?![.,/-]\d)")
_SENT_A_CODE = re.compile(
    r"(?i)\b(?:sent|texted|e-?mailed)\b[^.?!\n]{0,30}\bcode\b|\bcode\b[^.?!\n]{0,20}\b(?:sent|texted)\b"
)
_GIVING = re.compile(r"(?i)(?:\b(?:with|using|use|and)(?: the| my)?|,) $")
_STRONG = re.compile(
    r"(?=.*\d)(?=.*[A-Za-z]{2})(?=.*[A-Za-z0-9][!#$%^&*]|[^.]*@[^.]*$)[A-Za-z0-9][\w!@#$%^&*-]{7,63}", re.A
)
_MIXED = re.compile(r"(?=.*\d)(?=.*[a-z])(?=.*[A-Z])[A-Za-z0-9]{8,63}")
_NAME = re.compile(r"[\w-]*$", re.ASCII)
_SET = re.compile(r"""["'`*]{0,2} ?(?::=|=>|[:=])(?!=) ?[*]{0,2} ?""")
_ELEMENT = re.compile(r"(?: [^<>]{1,300})?>\s{0,80}(?P<value>[^<>\s][^<>\n]{2,2000}?)\s{0,80}</(?P<name>[\w:-]{1,80})>")
_BRIDGE = re.compile(
    r"(?i)(?:\s(?:for|of|on|at|from|to|für|de|para)(?:\s\S+){1,5}?)??"
    r"(?:['’]s|\s(?:is|are|was|be|to|as|es|ist|lautet|est|é|auf)\b|\s?[:=：—–]|\s-\s|[是为は는은])(?:\s(?:now|still|just|actually))?[\s:]*"
)
_QUOTED = re.compile(r"""(["'`])([^\n]{3,200}?)(?:\1(?!\w)|\Z)|[“„«‘「]([^\n]{3,200}?)[”“»’」]""")
_WORD = re.compile(r"[^\s　-鿿가-힯＀-￯]+")
_BARE = re.compile(r"""[^\s"'`;,\\]+""")
_NUMBER = re.compile(
    rf"(?<![\w$€£#./:-])(?:\d(?:[ -]?\d){{2,18}}|{SPOKEN_DIGITS.pattern})(?![\w%]|[./:-]\d)", re.I | re.A
)
_CODE_LIKE = re.compile(r"[\w.]+[(\[].*|[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+|[$%<{\[(/~].*|\w+://.*|\S+@\S+\.\w+")
_SENTENCE_END = re.compile(r"[.!?]\s|[\n。？！]")
_REMARKS = STOP_WORDS | frozenset(
    """not no yes yeah ok okay sure nope none null true false wrong right correct incorrect invalid valid same weak
    strong long short too very already always never again also empty blank old new good bad fine safe secure unknown
    lost stolen broken forgotten gone reset set sent something anything nothing whatever different below above here
    there up out off ready due sorry wait cancel stop skip why dunno forgot falsch nicht abgelaufen incorrecta la el
    que die der das un una ein le manager policy change recovery field protection authentication login link hash
    prompt sensitive""".split()
)
_REACH = 80


def in_any_text(text: str) -> Iterator[str]:
    """What is a secret whoever wrote it. Source code that only handles passwords is left alone."""
    yield from (next(filter(None, found.groups())) for found in _FORMS.finditer(text))
    yield from cards.in_text(text)
    for word in _LONG_WORD.findall(text):
        for found in _vendors_keys().finditer(word):
            yield word[found.start() : _end_of(_TOKEN_TAIL, word, found.end())]
    for label in _LABEL.finditer(text):
        name = text[max(label.start() - _REACH, 0) : label.end()]
        name = name[-len(label[0]) :] if " " in label[0] else "".join(_NAME.findall(name)) or label[0]
        if is_secret_name(name) and (value := _assigned(text, label, name)):
            yield value


def in_speech(text: str) -> Iterator[str]:
    """What a person, or an assistant, calls a secret: "my PIN is 4821"."""
    for label in _LABEL.finditer(text):
        rest = text[label.end() : label.end() + 4 * _REACH]
        bridge = _BRIDGE.match(rest)
        stated = rest[bridge.end() :] if bridge else rest.lstrip(" ")
        sentence = _SENTENCE_END.split(rest, maxsplit=1)[0]
        before = text[max(label.start() - _REACH, 0) : label.start()]
        if label["code"]:
            found = _NUMBER.match(stated) or _NUMBER.match(sentence.lstrip(" ,(#"))
            yield from [as_digits(found[0])] if found else _first(stated, is_wanted=bool(bridge))
            yield from (as_digits(each) for each in re.findall(r"\bto (\d{4,8})\b", sentence) if "from" in sentence)
        elif label["password"]:
            yield from _password(stated, is_stated=bool(bridge or _GIVING.search(before)))
            yield from _password_like(sentence)
        else:
            yield from (value for value in _first(stated, is_wanted=True) if not value.isupper() or len(value) > 11)
        named = re.search(r"(\S+) (?:is|as) (?:my|the|our) (?:new )?$", before)
        if named and (label["code"] or label["password"]):
            yield from _first(named[1], is_wanted=True)


def in_request(text: str, may_sign_in: bool) -> Iterator[str]:
    """What a user gives without naming it. `may_sign_in` says that a tool on offer takes a password."""
    yield from _A_CODE.findall(text)
    for word in map(_trimmed, _WORD.findall(text)):
        if _STRONG.fullmatch(word) or (may_sign_in and _MIXED.fullmatch(word)):
            yield word
    for cue in _SIGN_IN.finditer(text):
        yield from _password_like(_SENTENCE_END.split(text[cue.end() : cue.end() + 2 * _REACH], maxsplit=1)[0])


def in_answer(question: str, answer: str) -> Iterator[str]:
    """What the user replies when the assistant has asked for a secret."""
    labels = list(_LABEL.finditer(question)) if ASKING.search(question) else []
    if any(label["code"] for label in labels) or _SENT_A_CODE.search(question):
        yield from (as_digits(found[0]) for found in _NUMBER.finditer(answer[: 4 * _REACH]))
    if any(not label["code"] for label in labels):
        yield from _password_like(answer[: 4 * _REACH])
        stated = re.sub(r"(?i)^(?:(?:sure|ok|okay|yes)\W+)?(?:it['’]?s|it is|use|try)\s", "", answer.strip())
        is_open = re.search(
            rf"(?i)\b(?:what|enter|provide|give|tell|need|type|share)\b[^.?]{{0,60}}(?:{PASSWORD})", question
        )
        if is_open or len(stated.split()) == 1:
            yield from _password(stated, is_stated=bool(is_open))


@cache
def _vendors_keys() -> re.Pattern[str]:
    """Only the library's patterns are used. Its scanner would try each key at its vendor."""
    from detect_secrets.plugins.base import RegexBasedDetector

    modules = (import_module(f"detect_secrets.plugins.{name}") for name in _VENDORS.split())
    kinds = (kind for module in modules for kind in vars(module).values() if isinstance(kind, type))
    detectors = (kind() for kind in kinds if RegexBasedDetector in kind.__bases__)
    patterns = (each.pattern for detector in detectors for each in detector.denylist if ".{" not in each.pattern)
    return re.compile(rf"(?<![A-Za-z0-9])(?:{'|'.join(patterns)})")


def _end_of(pattern: re.Pattern[str], text: str, start: int) -> int:
    found = pattern.match(text, start)
    return found.end() if found else start


def _assigned(text: str, label: re.Match[str], name: str) -> str | None:
    """`DB_PASSWORD=x`, `password: "x"`, `--password x` or `<password>x</password>`."""
    if (element := _ELEMENT.match(text, label.end())) and element["name"].endswith(name):
        return None if _CODE_LIKE.fullmatch(element["value"]) else element["value"]
    start = _end_of(_SET, text, label.end())
    is_a_flag = name.startswith("--") and text[label.end() : label.end() + 1] == " "
    if start == label.end() and not is_a_flag:
        return None
    start = label.end() + 1 if start == label.end() else start
    if quoted := _QUOTED.match(text, start):
        value = quoted[2] or quoted[3]
        return None if _CODE_LIKE.fullmatch(value) or (value.isalpha() and not label["password"]) else value
    value = _trimmed(re.split(r"&\w+=", text[start : _end_of(_BARE, text, start)])[0])
    is_a_setting = label["password"] and (is_a_flag or (name.isupper() and text[label.end() : start] == "="))
    return value if _is_opaque(value) or (is_a_setting and value.isalpha() and value.lower() not in _REMARKS) else None


def _first(text: str, is_wanted: bool) -> list[str]:
    """The first word, where it is no ordinary one."""
    word = _WORD.match(text)
    return [value] if is_wanted and word and _is_opaque(value := _trimmed(word[0])) else []


def _password(text: str, is_stated: bool) -> list[str]:
    """It may be ordinary words, where the sentence says that it comes next."""
    if quoted := _QUOTED.match(text):
        return [quoted[2] or quoted[3]]
    if (opaque := _first(text, is_wanted=True)) or not is_stated:
        return opaque
    if (word := _WORD.match(text)) and re.search(r"\d", value := _trimmed(word[0])) and "://" not in value:
        return [value]
    clause = re.split(r"[.,;!?\n]|\s(?:and|but|so|then|for|please|und|y)\s", text, maxsplit=1)[0].split()
    plain = list(takewhile(lambda word: re.fullmatch(r"\w+(?:-\w+)*", word) and word.lower() not in STOP_WORDS, clause))
    is_a_phrase = len(plain) == len(clause) and 4 <= len(plain) <= 24 and len(_REMARKS.intersection(plain)) < 2
    is_a_remark = any(word.lower() in _REMARKS or word.endswith(("ed", "ing")) for word in plain)
    is_short = 0 < len(plain) == len(clause) < 4 and not is_a_remark and all(map(_WORD.fullmatch, plain))
    return [" ".join(plain)] if is_a_phrase or is_short else []


def _password_like(text: str) -> Iterator[str]:
    for word in map(_trimmed, _WORD.findall(text)):
        if len(word) > 5 and _is_opaque(word) and any(map(str.islower, word)):
            yield word


def _is_opaque(value: str) -> bool:
    """It is no word, no address and no piece of a program."""
    has_more_than_letters = re.search(r"\d|\w[!@#$%^&*+]+\w|[a-z][A-Z]+[a-z]+[A-Z]+[a-z]{1,2}[A-Z]", value)
    return len(value) > 2 and has_more_than_letters is not None and not _CODE_LIKE.fullmatch(value)


def _trimmed(word: str) -> str:
    return word.lstrip("\"'`*“‘(").rstrip("\"'`*”’.,;:!?)}]")
