"""Writes a file so that a kill, a full disk or another process never meets half of it."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

_PREFIX, _SUFFIX = ".askfirst-", ".part"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives the place for a draft, which becomes `path` if the block ends well. It may be a file or a new folder.

    A link is followed, and a file that is there already keeps its permissions.
    """
    target = path.resolve()
    with TemporaryDirectory(_SUFFIX, _PREFIX, target.parent) as folder:
        draft = Path(folder, target.name)
        yield draft
        with suppress(FileNotFoundError):
            shutil.copymode(target, draft)
        draft.replace(target)


def is_draft(path: Path) -> bool:
    """Whether this is what `replacing` left behind when it was killed."""
    return path.name.startswith(_PREFIX) and path.name.endswith(_SUFFIX)
