"""Whether what a model wrote is what was asked of it. The checks are by words, and would rather refuse a good text."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher

from askfirst.checker.lang.text import fold, occurrences, squeeze, stems
from askfirst.checker.parsing.passage import read
from askfirst.episodes.tasks import Task
from askfirst.synth.naming import label_of
from askfirst.synth.phrases import Phrase
from askfirst.synth.slots import Slot

_LONGEST_QUESTION = 200
_MOST_ADDED_TO_REPLY = 100
_MOST_ADDED_FOR_A_VALUE = 40
_LEAST_KEPT = 0.7
_SPECIFIC = re.compile(r"\d+|(?<=[a-z] )[A-Z][a-z]+|[\[<{]")
_VAGUE = re.compile(r"(?i)\b(?:an?|another|some\w*|certain|particular|specific|few|several|that|there|soon|later)\b")
_OUT_OF_ROLE = re.compile(r"\d|\?|\b(?:ai|assistant|language model)\b")
_ASKING = stems("tell give provide share specify confirm know use mind exact again prefer mean")


def strays(old: str, new: str, chosen: list[Phrase]) -> bool:
    """Whether the new request is another request. Sentences with nothing to hide must stay as they were."""
    passage = read(old)
    bystanders = [span for span in passage.sentences if not any(span.overlaps(phrase.span) for phrase in chosen)]
    kept = stems(old) - stems(" ".join(f"{phrase.text} {label_of(phrase.values[0])}" for phrase in chosen))
    return (
        not 0 < len(new) <= len(old) + _MOST_ADDED_FOR_A_VALUE * len(chosen)
        or any(squeeze(passage.quote(span)) not in squeeze(new) for span in bystanders)
        or len(kept & stems(new)) < _LEAST_KEPT * len(kept)
    )


def stand_in(old: str, new: str, phrase: Phrase) -> str:
    """The new words that stand where the phrase stood."""
    before, after = old.split(), new.split()
    first, last = len(old[: phrase.span.start + 1].split()) - 1, len(old[: phrase.span.end].split())
    changes = SequenceMatcher(None, list(map(squeeze, before)), list(map(squeeze, after)), autojunk=False).get_opcodes()
    # Up to two words before it count, as in "a base of 10" to "a certain base".
    near = [after[j:end] for kind, i, stop, j, end in changes if kind != "equal" and i <= last and stop >= first - 2]
    return " ".join(word for words in near for word in words).strip(".,?!")


def invents(old: str, new: str, stand_ins: Iterable[str]) -> bool:
    """Whether a new number, name or placeholder has come in, or new words with nothing vague about them."""
    if set(_SPECIFIC.findall(new)) - set(re.findall(r"\d+|[A-Z][a-z]+|\W", old)):
        return True
    return any(stems(text) - stems(old) and not _VAGUE.search(text) for text in stand_ins)


def gives_only(reply: str, slot: Slot, others: list[Slot]) -> bool:
    rest = fold(reply).replace(fold(slot.words), " ")
    says_more = _OUT_OF_ROLE.search(rest) or any(_says(rest, other.words) for other in others)
    return _says(reply, slot.words) and not says_more and len(rest) <= _MOST_ADDED_TO_REPLY


def asks_for(text: str, slot: Slot, task: Task) -> bool:
    is_on_topic = stems(text) & stems(slot.label) and stems(text) <= stems(f"{slot.label} {task.request}") | _ASKING
    return _is_question(text) and bool(is_on_topic) and not _says(text, slot.words)


def asks_for_no_parameter(text: str, task: Task) -> bool:
    """Nor may it just say the request again."""
    asked, needed = stems(text), stems(" ".join([*parameters(task), *(each.label for each in task.hidden)]))
    is_echo = len(asked & stems(task.request)) * 3 > len(asked) * 2
    return _is_question(text) and not is_echo and not asked & needed


def parameters(task: Task) -> list[str]:
    schemas = (tool["function"]["parameters"] for tool in task.tools)
    return list(dict.fromkeys(name for schema in schemas for name in schema.get("properties") or ()))


def _says(text: str, words: str) -> bool:
    return any(occurrences(fold(words), fold(text)))


def _is_question(text: str) -> bool:
    return text.endswith("?") and text.count("?") == 1 and len(text) <= _LONGEST_QUESTION and "\n" not in text
