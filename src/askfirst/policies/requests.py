"""Judges the user's last message where no call is proposed: a request too vague, or a reply that settles nothing."""

import re

from askfirst.checker.judges.linear import logistic, shipped_weights
from askfirst.checker.judges.reader import log_odds
from askfirst.checker.kinds.base import Signals
from askfirst.checker.parsing.heads import Features, head
from askfirst.checker.parsing.passage import read
from askfirst.checker.parsing.proper_names import proper_names
from askfirst.checker.parsing.replies import persona_features, read_reply, word_features
from askfirst.checker.reader.model import ask
from askfirst.checker.reader.questions import Question, on_reply, on_request
from askfirst.core.conversation import Conversation, Message
from askfirst.policies.base import Assessment, about_request

SETTLING = ("precise", "refusal")

_LEAD_INS = {
    "vague": "Could you be a little more specific?",
    "off_focus": "One thing first.",
    "contradictory": "Those seem to conflict.",
    "factually_wrong": "Part of that may not be right.",
}
_LEAD_IN = re.compile("|".join(map(re.escape, _LEAD_INS.values())))
_SMALL_TALK = re.compile(r"\W*(?:(?:hi|hello|hey|thanks?|thank you|good \w+|there|how are you|bye)\W*)*")
_SURE = 0.8


def request_features(text: str) -> Features:
    passage = read(text[:1000])
    return {
        **word_features(text),
        "@figures": 2.0 * bool(re.search(r"\d", passage.text)),
        "@names": min(sum(1 for _ in proper_names(passage)), 3),
        "@quotation": 2.0 * bool(re.search(r"(?<!\w)['\"“‘`]\w|\w[/_@]\w", passage.text)),
    }


def judge_request(conversation: Conversation, with_reader: bool, threshold: float) -> Assessment:
    """The heads are fitted to decide at one half, and their risks are moved to the scale on which `threshold` does."""
    message = conversation.messages[-1]
    passage = read(message.text)
    if (
        passage.is_foreign
        or any(each.has_attachment for each in conversation.messages[-3:])
        or not message.text.strip()
    ):
        return Assessment(unchecked="with no call, only a request in English text can be judged")
    if question := conversation.last_question:
        return _judge_reply(conversation, question, with_reader, threshold)
    if any(each.role == "assistant" for each in conversation.messages):
        return Assessment(unchecked="with no call, only an opening request or the reply to a question can be judged")
    if _SMALL_TALK.fullmatch(passage.folded[:200]):
        return Assessment()
    text = " ".join(each.text for each in conversation.messages if each.role == "user")
    vagueness = head("vagueness")(request_features(text))["vague"]
    if with_reader:
        vagueness = _with_the_reader(vagueness, on_request(text))
    finding = about_request("vague", _rescaled(vagueness, threshold), "the request leaves too much open")
    return Assessment((finding,), trace={"vagueness": round(vagueness, 3)})


def _judge_reply(conversation: Conversation, question: Message, with_reader: bool, threshold: float) -> Assessment:
    asked_at = next(at for at, message in enumerate(conversation.messages) if message is question)
    users = [(at, message.text) for at, message in enumerate(conversation.messages) if message.role == "user"]
    request, reply = (
        next((text for at, text in users if at < asked_at), ""),
        " ".join(text for at, text in users if at > asked_at),
    )
    asked = _LEAD_IN.sub("", question.text).strip() or question.text
    personas = head("persona")(persona_features(reply, asked, request))
    unsettled = 1 - sum(personas[name] for name in SETTLING)
    if with_reader:
        unsettled = _with_the_reader(unsettled, on_reply(request, asked, reply))
    persona = max(_LEAD_INS if unsettled >= 0.5 else SETTLING, key=personas.__getitem__)
    act = read_reply(reply)
    if act.kind in ("accept", "refuse") and act.confidence > _SURE and _is_yes_or_no(asked):
        return Assessment(trace={"reply": "precise"})
    unclear = max(_LEAD_INS, key=personas.__getitem__)
    finding = about_request(unclear, _rescaled(unsettled, threshold), f"the reply seems {unclear.replace('_', ' ')}")
    return Assessment((finding,), question=f"{_LEAD_INS[unclear]} {_only_questions(asked)}", trace={"reply": persona})


def signals_of(by_words: float, question: Question) -> Signals:
    """That the claim does not hold: by a head's probability, and by the reader."""
    return {"by words": log_odds(by_words), "against": -ask(question).odds}


def _with_the_reader(by_words: float, question: Question) -> float:
    return logistic(shipped_weights()["requests"][question.topic], signals_of(by_words, question))


def _is_yes_or_no(question: str) -> bool:
    return not re.search(
        r"\b(?:or|wh(?:at|ich|en|ere|o|y)|how|tell me|specify|clarify)\b", _only_questions(question), re.IGNORECASE
    )


def _only_questions(text: str) -> str:
    passage = read(text)
    return " ".join(quote for span in passage.sentences if (quote := passage.quote(span).strip()).endswith("?")) or text


def _rescaled(probability: float, threshold: float) -> float:
    return round(probability * threshold / (probability * threshold + (1 - probability) * (1 - threshold)), 3)
