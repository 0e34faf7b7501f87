"""Makes rows in the order of the input, on several threads, until the input or the limit is reached."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TypeVar

from askfirst.core.errors import InputError
from askfirst.episodes.workers import in_order
from askfirst.synth.dropped import Dropped
from askfirst.synth.output import Output
from askfirst.synth.recipe import Made

T = TypeVar("T")


def write_rows(
    items: Iterable[T | Dropped | InputError],
    make: Callable[[T], Made | Dropped],
    output: Output,
    limit: int | None = None,
    concurrency: int = 1,
) -> Iterator[Made | Dropped | InputError]:
    """Yields what came of each item, once it is recorded. Those that an earlier run finished are skipped."""
    progress = output.progress

    def work(item: T | Dropped | InputError) -> Made | Dropped | InputError:
        return item if isinstance(item, Dropped | InputError) else make(item)

    outcomes = in_order(work, islice(items, progress.taken, None), concurrency)
    while (limit is None or progress.rows < limit) and (outcome := next(outcomes, None)) is not None:
        if isinstance(outcome, Made):
            output.write(outcome.row)
            if outcome.twin:
                output.write(outcome.twin)
            progress.kinds.update(outcome.tags)
            progress.given_up.update(outcome.notes)
        elif isinstance(outcome, Dropped):
            progress.dropped[outcome.reason] += 1
        else:
            progress.unreadable += 1
        output.advance()
        yield outcome
