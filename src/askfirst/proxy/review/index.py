"""Goes through a log in the background, and lists its stops as it finds them."""

import logging
import threading
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

from askfirst.clarifier import Clarifier
from askfirst.clarifier.clarifier import first_look
from askfirst.clarifier.twins import Sample
from askfirst.core.conversation import Conversation
from askfirst.core.decision import Decision, Finding
from askfirst.core.errors import InputError
from askfirst.formats.labels import (
    Proposal,
    lacks_its_conversation,
    logged_action,
    logged_decision,
    proposals_in,
    went_unchecked,
)
from askfirst.formats.logs import read_log
from askfirst.proxy.review.shelf import Shelf

ONLY_TODAY = "today"
"""In place of an action, for a call that the log let through and today's settings stop."""

_JUDGED_AT_ONCE = 100
"""So that there is something to review while the rest of a log is counted."""
_SHOWN_FAULTS = 50
_GOOD_CALLS_A_TOOL = 50

logger = logging.getLogger("askfirst")


class Kind(NamedTuple):
    action: str
    rules: tuple[str, ...]
    tools: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Stop:
    digest: str
    kind: Kind
    shelved: int


@dataclass(frozen=True)
class Story:
    """What is kept beside a stop's conversation."""

    id: str | None
    line: int
    time: str | None
    decision: Decision
    """As it was logged or, where none was, as it was judged here."""
    is_logged: bool
    causes: tuple[Finding, ...]


def judge(clarifier: Clarifier, conversation: Conversation) -> Decision:
    """With no second look, so that a review sends nothing anywhere, and sees what `calibrate` sees."""
    return first_look(clarifier, conversation, has_model=False)[0]


def causes_of(decision: Decision) -> tuple[Finding, ...]:
    """Those behind the action come first. A call that was not checked has none, whatever became of it."""
    stopping = (each for each in decision.findings if each.action != "proceed" and decision.checked)
    return tuple(sorted(stopping, key=lambda each: (each.action != decision.action, -each.risk)))


class Index:
    """One reading of a log. A stop's number is the same in every reading, and so in every worker."""

    def __init__(self, log: Path, clarifier: Clarifier, rejudges: bool) -> None:
        self.log, self._clarifier, self._rejudges = log, clarifier, rejudges
        self.stage: Literal["reading", "judging", "done"] = "reading"
        self.stops: list[Stop] = []
        self.tally = Counter(dict.fromkeys(("calls", "stopped", "unchecked", "unreadable", "to_judge", "judged"), 0))
        self.faults: list[str] = []
        self.good: defaultdict[str, Sample[int]] = defaultdict(partial(Sample, _GOOD_CALLS_A_TOOL))
        """By tool, where some of the calls that went through are shelved."""
        self.shelf, self._stamp = Shelf(), _stamp(log)
        self._kinds: dict[Kind, Kind] = {}
        self._is_dropped = False
        self._thread = threading.Thread(target=self._run, name="askfirst-review")
        self._thread.start()

    @property
    def is_outdated(self) -> bool:
        return self._stamp != _stamp(self.log)

    def open(self, stop: Stop) -> tuple[Conversation, Story]:
        return self.shelf.get(stop.shelved)

    def story(self, stop: Stop) -> Story:
        story: Story = self.shelf.beside(stop.shelved)
        return story

    def wait(self) -> None:
        self._thread.join()

    def drop(self) -> None:
        self._is_dropped = True

    def _run(self) -> None:
        try:
            count = 0
            for count, proposal in enumerate(self._proposals(is_first=True), start=1):
                if self._is_put_off(count, proposal):
                    self.tally["to_judge"] += 1
                if logged_action(proposal.entry):
                    self._take_logged(proposal)
                elif count <= _JUDGED_AT_ONCE:
                    self._take_judged(proposal)
            self.stage = "judging"
            again = islice(self._proposals(is_first=False), count if self.tally["to_judge"] else 0)
            for _, proposal in filter(lambda each: self._is_put_off(*each), enumerate(again, start=1)):
                self._take_judged(proposal)
                self.tally["judged"] += 1
        except Exception as error:  # the page must not wait for ever
            logger.debug("the review's reading failed", exc_info=True)
            cause = error if isinstance(error, OSError | InputError) else type(error).__name__
            self._fault(f"{self.log}: the rest was not read: {cause}")
        finally:
            self.stage = "done"

    def _is_put_off(self, number: int, proposal: Proposal) -> bool:
        action = logged_action(proposal.entry)
        if action is None:
            return number > _JUDGED_AT_ONCE
        return action == "proceed" and self._rejudges and not lacks_its_conversation(proposal.entry)

    def _proposals(self, is_first: bool) -> Iterator[Proposal]:
        seen: set[str] = set()
        for entry in read_log(str(self.log)):
            if isinstance(entry, InputError):
                if is_first:
                    self._fault(entry)
            elif went_unchecked(entry):
                self.tally.update(calls=is_first, unchecked=is_first)
            else:
                for proposal in proposals_in(entry):
                    if self._is_dropped or not threading.main_thread().is_alive():
                        return
                    if not (proposal.is_history and proposal.digest in seen):
                        seen.add(proposal.digest)
                        self.tally["calls"] += is_first
                        yield proposal

    def _take_logged(self, proposal: Proposal) -> None:
        if logged_action(proposal.entry) == "proceed":
            if not lacks_its_conversation(proposal.entry):
                self._keep_good(proposal.conversation)
            return
        try:
            if decision := logged_decision(proposal.entry):
                self._add(proposal, decision, decision, is_logged=True)
        except InputError as error:
            self._fault(error)

    def _take_judged(self, proposal: Proposal) -> None:
        try:
            today = judge(self._clarifier, proposal.conversation)
            if today.checked and today.action != "proceed":
                logged = logged_decision(proposal.entry)
                self._add(proposal, logged or today, today, is_logged=logged is not None)
            elif not logged_action(proposal.entry):
                self.tally["unchecked"] += not today.checked
                self._keep_good(proposal.conversation)
        except InputError as error:
            self._fault(f"{proposal.entry.place}: {str(error).removeprefix(f'{proposal.entry.place}: ')}")

    def _add(self, proposal: Proposal, decision: Decision, stopping: Decision, is_logged: bool) -> None:
        entry, causes, called = proposal.entry, causes_of(stopping), proposal.conversation.calls
        tools = [each.tool for each in causes if each.tool] or [call.name for call in called]
        action = ONLY_TODAY if decision.action == "proceed" else decision.action
        kind = Kind(action, tuple(dict.fromkeys(each.rule for each in causes)), tuple(dict.fromkeys(tools)))
        name = None if entry.id == entry.place else str(entry.id)
        time = given if isinstance(given := entry.record.get("time"), str) else None
        shelved = self.shelf.put(proposal.conversation, Story(name, entry.line, time, decision, is_logged, causes))
        self.stops.append(Stop(proposal.digest, self._kinds.setdefault(kind, kind), shelved))
        self.tally["stopped"] += action != ONLY_TODAY

    def _keep_good(self, conversation: Conversation) -> None:
        self.good[conversation.calls[0].name].offer(partial(self.shelf.put, conversation))

    def _fault(self, error: object) -> None:
        self.tally["unreadable"] += 1
        if len(self.faults) < _SHOWN_FAULTS:
            self.faults.append(str(error))


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns
