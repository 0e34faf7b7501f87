"""What the page can ask of one log."""

import difflib
import hashlib
import threading
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path

from askfirst.clarifier import Clarifier
from askfirst.core.errors import InputError
from askfirst.formats.marks import Mark, Marks
from askfirst.formats.settings_edits import text_of, write_text
from askfirst.proxy.errors import ProxyError
from askfirst.proxy.explain import explain
from askfirst.proxy.review import listing
from askfirst.proxy.review.changes import Change, written_into
from askfirst.proxy.review.index import Index, Stop, judge
from askfirst.proxy.review.tuning import Tuning
from askfirst.relay.events import Json


class Review:
    """`load` gives today's clarifier. With no `settings_file`, as in the proxy, a review writes only marks, and it
    judges only the calls that are opened, so as to leave the processor to the live traffic."""

    def __init__(self, log: Path, load: Callable[[], Clarifier], settings_file: Path | None = None) -> None:
        self.log, self.settings_file, self._load = log, settings_file, load
        self._clarifier, self._marks = load(), Marks(log)
        self._index: Index | None = None
        self._lock = threading.Lock()

    @property
    def index(self) -> Index:
        """The log is not read until somebody looks."""
        with self._lock:
            self._index = self._index or Index(self.log, self._clarifier, rejudges=self.settings_file is not None)
            return self._index

    def marks(self) -> dict[str, Mark]:
        with self._lock:
            return dict(self._marks.read())

    def reread(self) -> None:
        self._clarifier = self._load()
        self.close()

    def close(self) -> None:
        with self._lock:
            if self._index:
                self._index.drop()
            self._index = None

    def overview(self, filters: listing.Filters, start: int, limit: int) -> Json:
        index, marks = self.index, self.marks()
        stage, stops = index.stage, index.stops[:]  # in this order, so that "done" is never said of a part
        numbers = list(islice(listing.matching(stops, marks, filters, start), limit + 1))
        return {
            "log": str(self.log),
            "stage": stage,
            "is_outdated": index.is_outdated,
            "tally": dict(index.tally),
            "faults": index.faults[:],
            "counts": listing.counts(stops, marks, filters),
            "rows": [_row(index, number, marks) for number in numbers[:limit]],
            "has_more": len(numbers) > limit,
        }

    def stop(self, number: int, digest: str) -> Json:
        index, stop = self._find(number, digest)
        conversation, story = index.open(stop)
        explained = explain(conversation, story.decision, today=judge(self._clarifier, conversation))
        return {**explained, "id": story.id, "line": story.line, "time": story.time, "is_logged": story.is_logged}

    def mark(self, digest: str, mark: Mark | None) -> None:
        self._marks.add(digest, mark)

    def proposals(self) -> Json:
        return self._tuning().proposals()

    def preview(self, changes: Sequence[Change]) -> Json:
        effects = self._tuning().effects(changes)
        old = text_of(self.settings_file) if self.settings_file else ""
        new = written_into(old, changes)
        shown = old if self.settings_file and self.settings_file.exists() else ""
        lines = list(difflib.unified_diff(shown.splitlines(), new.splitlines(), n=1, lineterm=""))[3:]
        file = self.settings_file and str(self.settings_file)
        return {"effects": effects, "diff": lines, "file": file, "seal": _seal(new)}

    def write(self, changes: Sequence[Change], seal: str) -> Json:
        if self.settings_file is None:
            raise ProxyError(403, "read_only", "the proxy does not change its own settings; use askfirst review")
        with self._lock:
            text = written_into(text_of(self.settings_file), changes)
            if _seal(text) != seal:
                raise InputError(f"{self.settings_file} has changed since the preview, so nothing was written")
            write_text(self.settings_file, text, "the settings")
        self._clarifier = self._load()
        return {"file": str(self.settings_file), "was_calibrated": bool(self._clarifier.settings.calibrated_for)}

    def _tuning(self) -> Tuning:
        if self.index.stage == "reading":
            raise _still_reading()
        self._clarifier = self._load()
        return Tuning(self.index, self.marks(), self._clarifier)

    def _find(self, number: int, digest: str) -> tuple[Index, Stop]:
        """The number may come from another worker, which has read more of the log, or a later state of it."""
        index = self.index
        stage, stops = index.stage, index.stops
        near = stops[number : number + 1]
        if stop := next((each for some in (near, stops) for each in some if each.digest == digest), None):
            return index, stop
        if stage == "done" and not index.is_outdated:
            raise ProxyError(404, "not_found", "the log no longer holds this stop")
        if stage == "done":
            self.reread()
        raise _still_reading()


def _row(index: Index, number: int, marks: dict[str, Mark]) -> Json:
    """It quotes no value and no words, which are masked only when a stop is opened."""
    stop = index.stops[number]
    story = index.story(stop)
    paths = list(dict.fromkeys(each.path for each in story.causes if each.path))
    own = {"number": number, "digest": stop.digest, "line": story.line, "mark": marks.get(stop.digest)}
    return {**own, **stop.kind._asdict(), "paths": paths[:5]}


def _seal(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _still_reading() -> ProxyError:
    return ProxyError(503, "still_reading", "the log is still being read")
