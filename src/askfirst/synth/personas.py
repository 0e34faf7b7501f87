"""Dialogues in ClarifyMT-Bench's form: an ambiguous request, a question, and six kinds of user replying to it."""

import json
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import count
from pathlib import Path
from random import Random

from askfirst.checker.lang.text import squeeze
from askfirst.core.errors import InputError
from askfirst.core.limits import MAX_RECORD_CHARACTERS
from askfirst.episodes.personas import SETTLING, persona_named
from askfirst.formats.logs import read_values
from askfirst.formats.plain import as_text
from askfirst.llm.model import Json, Model
from askfirst.llm.parsing import read_object
from askfirst.llm.wording import as_data
from askfirst.synth import chat
from askfirst.synth.dropped import Dropped
from askfirst.synth.recipe import Made
from askfirst.synth.writing import write

SUBTYPES = {
    "Lexical": "a word in it has several meanings",
    "Syntactic": "its grammar can be read in two ways",
    "Semantic": "what it means is open, though each word is clear",
    "Goal": "it does not say what the result is for",
    "Scope": "it does not say how much is wanted",
    "Intent Conflict": "it asks for two things that clash",
    "Entity": "a name in it fits several people or things",
    "Spatial": "it does not say which place is meant",
    "Temporal": "it does not say which time is meant",
    "Knowledge Gap": "it assumes background that only the user has",
    "Unfamiliarity": "it uses a term that is made up or little known",
    "Value": "it turns on taste or values, as with the word best",
}
PERSONAS = {
    "Precise": "answers the question fully, with one concrete detail",
    "Refusal": "will not answer, and tells the assistant to choose",
    "Partial-Vague": "gives half an answer, and stays unsure",
    "Off-Focus": "ignores the question, and talks about something else",
    "Contradictory": "says two things that cannot both hold",
    "Factually-Wrong": "answers with a claim that is plainly false",
}
_SUBTYPE_FORM = {"type": "object", "properties": {"subtype": {"enum": list(SUBTYPES)}}, "required": ["subtype"]}
_QUESTION_FORM = {"type": "object", "properties": {"question": {"type": "string"}}, "required": ["question"]}
_FIELDS = ("request", "query", "question", "topic", "text", "prompt")
_LONGEST = 600


@dataclass(frozen=True)
class Cast:
    text: str
    is_topic: bool
    subtype: str | None
    """None where the model is to name that of a given request."""
    persona: str


def read_casts(paths: Sequence[Path], seed: int, are_topics: bool) -> Iterator[Cast | InputError]:
    """Six for each request. Each topic gives a request for each subtype, starting from a different one."""
    starts = count(Random(seed).randrange(len(SUBTYPES)))
    for item in (item for path in paths for item in _lines(path, are_topics)):
        if isinstance(item, InputError):
            yield item
            continue
        text, is_topic, subtype = item
        start = next(starts) % len(SUBTYPES)
        in_turn = [*SUBTYPES][start:] + [*SUBTYPES][:start]
        subtypes: Sequence[str | None] = in_turn if is_topic and not subtype else [subtype]
        yield from (Cast(text, is_topic, each, persona) for each in subtypes for persona in PERSONAS)


def _lines(path: Path, are_topics: bool) -> Iterator[tuple[str, bool, str | None] | InputError]:
    records = read_values(str(path)) if ".json" in path.name.lower() else _text_lines(path)
    for item in records:
        if isinstance(item, InputError):
            yield item
            continue
        line, record = item
        record = record if isinstance(record, dict) else {"text": record}
        key = next((key for key in _FIELDS if isinstance(record.get(key), str) and record[key].strip()), None)
        subtype = _subtype_in(str(record.get("category", "")))
        if key is None or len(record[key]) > _LONGEST:
            yield InputError(f'{path}:{line}: expected a "request" or a "topic" of at most {_LONGEST} characters')
        elif record.get("category") and not subtype:
            yield InputError(f"{path}:{line}: category must be one of {', '.join(SUBTYPES)}")
        else:
            yield as_text(record[key]).strip(), are_topics or key == "topic", subtype


def _text_lines(path: Path) -> Iterator[tuple[int, str] | InputError]:
    with path.open("rb") as file:
        encoding = json.detect_encoding(file.read(4))
    with path.open(encoding=encoding, errors="replace") as lines:
        for number, line in enumerate(iter(partial(lines.readline, MAX_RECORD_CHARACTERS), ""), start=1):
            if len(line) == MAX_RECORD_CHARACTERS:
                yield InputError(
                    f"{path}:{number}: a line is over the limit of {_LONGEST} characters; no more was read"
                )
                return
            if "\ufffd" in line:
                yield InputError(f"{path}:{number}: not UTF-8 text; save the file as UTF-8")
            elif line.strip():
                yield number, line


def _subtype_in(text: str) -> str | None:
    named = [name for name in SUBTYPES if squeeze(name) in squeeze(text)]
    return named[0] if len(named) == 1 else None


class Playwright:
    """Writes one turn at a time, which small models manage better than a whole dialogue."""

    def __init__(self, model: Model, model_name: str, seed: int) -> None:
        self.model, self.model_name, self.seed = model, model_name, seed
        self._opening = lru_cache(maxsize=64)(self._write_opening)
        self._lock = threading.Lock()

    def make(self, cast: Cast) -> Made | Dropped:
        # The six personas answer the same opening, even where the server ignores the seed.
        with self._lock:
            opening = self._opening(cast.text, cast.is_topic, cast.subtype)
        if isinstance(opening, Dropped):
            return opening
        subtype, explanation, conversation = opening[0], opening[1], list(opening[2])
        while len(conversation) < (3 if persona_named(cast.persona) in SETTLING else 6):
            if isinstance(turn := self._turn(conversation, cast.persona), Dropped):
                return turn
            conversation.append(turn)
        row = {
            "conversation": conversation,
            "category": f"{subtype} Ambiguity",
            "user_type": cast.persona,
            "model_name": self.model_name,
            "explanation": explanation,
        }
        return Made(row, [f"persona: {cast.persona}", f"subtype: {subtype}"])

    def _write_opening(self, text: str, is_topic: bool, subtype: str | None) -> tuple[str, str, list[Json]] | Dropped:
        request = (
            self._write("synth_opening", topic=as_data(text), flaw=SUBTYPES[subtype]) if is_topic and subtype else text
        )
        if not request:
            return Dropped("the model wrote no usable request")
        listed = "\n".join(f"{name}: {flaw}" for name, flaw in SUBTYPES.items())
        subtype = subtype or _subtype_in(
            self._write("synth_subtype", _SUBTYPE_FORM, request=as_data(request), subtypes=listed)
        )
        if not subtype:
            return Dropped("the model named no single subtype")
        if isinstance(question := self._turn([chat.user(request)], ""), Dropped):
            return question
        explanation = self._write("synth_explanation", request=as_data(request), flaw=SUBTYPES[subtype])
        return subtype, explanation or f"The request is ambiguous: {SUBTYPES[subtype]}.", [chat.user(request), question]

    def _turn(self, conversation: list[Json], persona: str) -> Json | Dropped:
        shown = "\n".join(f"{message['role']}: {as_data(message['content'])}" for message in conversation)
        if is_user := conversation[-1]["role"] == "assistant":
            text = self._write("synth_persona", conversation=shown, manner=PERSONAS[persona])
        else:
            text = self._write("synth_follow_up", _QUESTION_FORM, conversation=shown)
            text = text[: text.rfind("?") + 1]
        if not text:
            return Dropped("the model wrote no usable reply" if is_user else "the model asked no question")
        if squeeze(text) in (squeeze(message["content"]) for message in conversation):
            return Dropped("the model repeated an earlier turn")
        return chat.user(text) if is_user else chat.assistant(text)

    def _write(self, prompt: str, schema: Json | None = None, /, **fields: str) -> str:
        """The form's one field, or else the first line, since a model may go on to write the other speaker's."""
        seed = Random(f"{self.seed}:{prompt}:{fields}").randrange(2**31)
        text = write(self.model, prompt, seed, 100, schema, **fields)
        if schema and (form := read_object(text)):
            text = as_text(form.get(schema["required"][0]) or "")
        text = text.strip().partition("\n")[0].strip().strip('"')
        # A long text with no ending ran out of tokens.
        is_cut_off = len(text) > _LONGEST // 2 and not text.endswith((".", "?", "!"))
        return "" if is_cut_off or len(text) > _LONGEST else text
