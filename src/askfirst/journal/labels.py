"""The words that say that a value is a secret, in a field's name or in a sentence."""

import re
from functools import lru_cache

from askfirst.checker.lang.text import words

_ = r"[ _-]?"
PASSWORD = (
    rf"pass{_}(?:word|wd|phrase|code)|pwd|kennwort|passwort|contrase[nñ]a|mot de passe|senha|пароль"
    r"|密码|密碼|口令|パスワード|비밀번호|비번"
)
KEY = (
    rf"(?:api|access|private|auth|secret|signing|encryption|licen[cs]e|master|session|account|subscription){_}key"
    rf"|token|secret|credential|authorization|cookie|jwt|mnemonic|(?:seed|recovery){_}phrase|security{_}answer"
)
CODE = (
    rf"pin(?:{_}(?:code|number))?|cv[vc]2?|csc|digits{_}on{_}the{_}back|[th]?otp(?:{_}code)?|ssn|social{_}security(?:{_}number)?"
    rf"|(?:card|cc){_}(?:number|num|no|code)|geheimzahl|c[oó]digo de seguridad|验证码|暗証番号|인증번호"
    rf"|(?:security|verification|recovery|backup|access|auth(?:entication|enticator|orization)?|one{_}time|2{_}fa|mfa"
    rf"|two{_}factor|sms|login){_}code"
)

_SECRET = re.compile(
    rf"(?:{PASSWORD}|\b(?:{KEY}|{CODE}|pw|(?:db|user|admin|smtp) pass|^pass))s?"
    r"(?: (?:\d|value|text|plain|hash|new|old|confirm\w*|again|repeat))?$"
)
_OF_PAGING = re.compile(r"\b(?:page|next|continuation|pagination|sync|cursor|max|min|num|idempotency)\b|tokens$")
_HOLDER = re.compile(r"\b(?:cred(?:ential)?s|credential|secrets|auth(?:entication)?|cookies|passwords|api keys)$")
_DESCRIBING = re.compile(
    r"\b(?:type|kind|method|scheme|mode|provider|user(?:name)?|login|e ?mail|name|id|host|port|ur[il]|region|domain"
    r"|scopes?|description|status|path|file|at|in|version)$"
)
_LONGEST_NAME = 80


def is_secret_name(name: str) -> bool:
    """By its last words: `api_token` is a secret, and `token_type` is not."""
    spaced = _spaced(name[-_LONGEST_NAME:])
    return _SECRET.search(spaced) is not None and not _OF_PAGING.search(spaced)


def is_secret_field(name: str, holder: str) -> bool:
    """All that an object such as `credentials` holds is secret, except what only describes it."""
    is_held = _HOLDER.search(_spaced(holder[-_LONGEST_NAME:])) and not _DESCRIBING.search(
        _spaced(name[-_LONGEST_NAME:])
    )
    return bool(is_held) or is_secret_name(name)


def holds_secrets(name: str) -> bool:
    return _HOLDER.search(_spaced(name[-_LONGEST_NAME:])) is not None


@lru_cache(maxsize=4096)
def _spaced(name: str) -> str:
    return " ".join(words(name)) if name.isascii() else name.lower().replace("_", " ")
