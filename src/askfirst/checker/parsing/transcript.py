"""A conversation as a body of evidence: who said what, and in answer to what."""

from dataclasses import dataclass, field, replace

from askfirst.checker.lang import ENGLISH, Language
from askfirst.checker.lang.text import FILLER, STOP_WORDS, WORD, Span, fold, has_other_script, stem, words
from askfirst.checker.parsing.clock import Clock, read_clock
from askfirst.checker.parsing.mentions.numbers import Quantity
from askfirst.checker.parsing.passage import Passage, read, read_stems
from askfirst.checker.parsing.questions import answer_in, is_a_question_tool, question_in
from askfirst.checker.parsing.replies import Reply, read_reply
from askfirst.core.conversation import Call, Conversation, Message, Role
from askfirst.core.decision import Evidence
from askfirst.core.lazy import cached_property
from askfirst.core.settings import Settings

_RECENT = 6
_QUALIFIERS = ("rough_before", "bound_before", "at_most_before", "located_before", "increment_before")


@dataclass(eq=False)
class Source:
    turn: float
    """The index of its message. A question put through a tool comes half a turn before its answer."""
    message: Message
    around: Language = ENGLISH
    """The language of the conversation."""
    prompt: "Source | None" = None
    """For a user's message, the assistant's words that it answers."""
    answer: "Source | None" = field(default=None, repr=False)
    """For the assistant's message, the user's words that follow it."""
    calls: tuple[Call, ...] = ()
    """For a tool result, the call behind it, or the whole batch where ids do not tell."""
    origin: Message | None = None
    """For the two sides of a question put through a tool, the message as it was given."""
    offset: int = 0
    """Where this text starts in that."""

    def __post_init__(self) -> None:
        self.role: Role = self.message.role

    @cached_property
    def passage(self) -> Passage:
        return read(self.message.text, self.around)

    @property
    def reports_error(self) -> bool:
        return self.role == "tool" and ENGLISH.cues["failure"].search(self.passage.folded[:300]) is not None

    @cached_property
    def passed(self) -> str:
        """The arguments of those calls, as folded text."""
        return fold(" ".join(str(call.arguments) for call in self.calls))


@dataclass(frozen=True)
class Citation:
    source: Source
    span: Span

    @property
    def text(self) -> str:
        return self.source.passage.quote(self.span)

    @cached_property
    def before(self) -> str:
        return self.source.passage.before(self.span)

    @cached_property
    def after(self) -> str:
        return self.source.passage.after(self.span)

    @property
    def lead(self) -> set[str]:
        """The stems of the last words before it in its clause."""
        passage = self.source.passage
        if self.numbered:
            return self.numbered
        if not passage.is_glossed:
            return set(map(stem, [word for word in WORD.findall(self.before)[-4:] if word not in STOP_WORDS][-2:]))
        terms = passage.terms_in(Span(self.span.start - len(self.before[-30:]), self.span.start))
        return set().union(*(term.stems for term in terms[-2 if passage.language.is_spaced else -1 :]))

    @cached_property
    def numbered(self) -> set[str]:
        """The stems of what a bare number labels, where that opens a phrase: the screen of "tickets for screen 2"."""
        passage, span = self.source.passage, self.span
        is_bare = isinstance(span, Quantity) and not span.unit and self.text.isdecimal() and passage.language.is_spaced
        terms = passage.terms_in(Span(span.start - len(self.before), span.start))[-2:] if is_bare else []
        if len(terms) < 2 or terms[1].end + 1 != span.start or terms[0].end + 1 == terms[1].start:
            return set()
        is_a_qualifier = terms[1].stem in FILLER or any(map(self.follows, _QUALIFIERS))
        return set() if is_a_qualifier or self.before.endswith("ly ") else terms[1].stems

    @property
    def sequel(self) -> set[str]:
        """The stems of the word that comes next."""
        passage = self.source.passage
        if not passage.is_glossed:
            return set(map(stem, WORD.findall(self.after)[:1]))
        terms = passage.terms_in(Span(self.span.end, self.span.end + len(self.after[:3])))
        return terms[0].stems if terms else set()

    def follows(self, cue: str) -> bool:
        return self.source.passage.cue(cue).search(self.before) is not None

    def precedes(self, cue: str) -> bool:
        return self.source.passage.cue(cue).search(self.after) is not None

    @property
    def order(self) -> tuple[float, int]:
        return self.source.turn, self.span.start

    def overlaps(self, other: "Citation") -> bool:
        return self.source is other.source and self.span.overlaps(other.span)

    def evidence(self) -> Evidence | None:
        """None for a question that was put through a tool, which stands in no message's text, and for no words."""
        message = self.source.origin or self.source.message
        start, end = self.span.start + self.source.offset, self.span.end + self.source.offset
        if not start < end <= len(message.text):
            return None
        return Evidence(message=message.position, role=message.role, start=start, end=end, text=message.text[start:end])


def whole(source: Source) -> Citation:
    return Citation(source, Span(0, len(source.message.text)))


def language_of(conversation: Conversation) -> Language:
    said = [message.text for message in conversation.history if message.role == "user"]
    return read(max(said[-_RECENT:], key=len, default="")).language


class Transcript:
    def __init__(self, conversation: Conversation, settings: Settings) -> None:
        self.settings = settings
        self.language = language_of(conversation)
        self.sources = _link(conversation.history, self.language)
        self.users, self.results, self.prompts, self.assistants = (
            [source for source in self.sources if source.role == role and (source.message.text or role == "tool")]
            for role in ("user", "tool", "system", "assistant")
        )

    def reply(self, source: Source) -> Reply:
        return read_reply(source.message.text, source.passage.language)

    @cached_property
    def request(self) -> list[Source]:
        """The user's latest messages about the task in hand: those since the last result that they saw."""
        last = self.users[-1].turn if self.users else 0
        since = max((result.turn for result in self.results if result.turn < last), default=-1)
        return [user for user in self.users[-_RECENT:] if user.turn > since]

    @property
    def last_prompt(self) -> Source | None:
        """The assistant's words that the user's latest message answers."""
        return self.users[-1].prompt if self.users else None

    @cached_property
    def asked(self) -> frozenset[str]:
        """The stems of the request, with those of the assistant's words that it answers."""
        sources = [source for user in self.request for source in (user.prompt, user) if source]
        return frozenset().union(*(source.passage.stems for source in sources)) - FILLER

    def stems_of(self, description: str) -> frozenset[str]:
        return read_stems(description, self.language)

    def last_run(self, tool: str) -> float:
        """The turn of the tool's latest result, or -1."""
        return next((r.turn for r in reversed(self.results) if any(call.name == tool for call in r.calls)), -1)

    @cached_property
    def clock(self) -> Clock:
        told = (result for result in self.results if any(map(_tells_the_time, result.calls)))
        prompts, users, results = ([each.passage for each in own] for own in (self.prompts, self.users, told))
        return read_clock(prompts, users, results, self.settings)

    @cached_property
    def fresh_results(self) -> list[Source]:
        """Those that came after the user last spoke. With any, the agent is in the middle of a task."""
        return [result for result in self.results if not self.users or result.turn > self.users[-1].turn]

    @cached_property
    def unanswered(self) -> Source | None:
        """The question that was last put through a tool, if the answer was empty and the user has not spoken since."""
        last = next((source for source in reversed(self.sources) if source.role == "user"), None)
        return last.prompt if last and last.origin and not last.message.text else None

    @cached_property
    def attachment(self) -> Source | None:
        """The latest content that cannot be read here, if it belongs to the task in hand."""
        unread = next((source for source in reversed(self.sources) if source.message.has_attachment), None)
        since = (source for source in self.sources if unread and source.role == "user" and source.turn > unread.turn)
        goes_on = (user.passage.has("attached") or (user.prompt and user.prompt.message.is_question) for user in since)
        return unread if all(goes_on) else None

    @cached_property
    def gap(self) -> Source | None:
        """The latest place at which turns are missing."""
        return next((source for source in reversed(self.sources) if source.message.is_gap), None)

    @property
    def may_lack_the_request(self) -> bool:
        return self.gap is not None and sum(user.turn > self.gap.turn for user in self.users) < 2

    @cached_property
    def is_foreign(self) -> bool:
        return any(user.passage.is_foreign for user in self.users[-_RECENT:])

    @cached_property
    def is_unread(self) -> bool:
        """Whether the user writes in a language that has no lexicon."""
        return any(user.passage.language.is_unread for user in self.users[-_RECENT:])

    @cached_property
    def has_other_script(self) -> bool:
        return any(has_other_script(user.passage.folded) for user in self.users[-_RECENT:])


def _link(messages: tuple[Message, ...], around: Language) -> list[Source]:
    sources: list[Source] = []
    spoken: Source | None = None
    batch: tuple[Call, ...] = ()
    for turn, message in enumerate(messages):
        if message.is_feedback:
            continue
        source = Source(turn, message, ENGLISH if message.role == "tool" else around)
        if message.role == "assistant":
            batch = message.calls or batch
            spoken = source if message.text and not message.calls else None
        elif message.role == "tool":
            own = (message.ran,) if message.ran else tuple(call for call in batch if call.id == message.call_id)
            source.calls = own or batch
            if len(source.calls) == 1 and is_a_question_tool(source.calls[0].name):
                sources += _question_and_answer(source, around)
                continue
        elif message.role == "user" and spoken:
            source.prompt, spoken.answer = spoken, spoken.answer or source
        sources.append(source)
    return sources


def _question_and_answer(result: Source, around: Language) -> tuple[Source, Source]:
    """What the user answers through a tool counts as their own words."""
    (offset, text), message = answer_in(result.message.text), result.message
    question = Source(
        result.turn - 0.5, Message("assistant", question_in(result.calls[0])), around, origin=Message("assistant")
    )
    answer = Source(
        result.turn, replace(message, role="user", text=text), around, question, origin=message, offset=offset
    )
    question.answer = answer if text else None
    return question, answer


def _tells_the_time(call: Call) -> bool:
    is_a_clock = ENGLISH.cues["clock_tool"].search(" ".join(words(call.name))) is not None
    return is_a_clock or str(call.arguments.get("command")).split()[:1] == ["date"]
