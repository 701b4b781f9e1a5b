"""What every stored file shares: a safe name, an atomic write and a format version."""

import errno
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from sceneprobe.errors import SceneprobeError

NAME = re.compile(r"\w[\w.+@-]{0,99}")
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def checked_name(name: str, what: str) -> str:
    """The name of an exam, run or data set, once it is known to be usable as a file name."""
    if not NAME.fullmatch(name):
        raise SceneprobeError(f"{name!r} can't name {what}: use up to 100 letters, digits, and . _ + @ - inside.")
    return name


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` only if the block ends without an error."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with writing(path), _free_draft(path) as draft:
        yield draft
        with draft.open("r+b") as written:
            os.fsync(written.fileno())
        draft.replace(path)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Names the file when there is no room for it, as the system doesn't. Polars gives the cause only in words."""
    try:
        yield
    except OSError as error:
        for number in NO_ROOM:
            if error.errno == number or (error.errno is None and os.strerror(number) in str(error)):
                raise OSError(number, os.strerror(number), str(path)) from error
        raise


@contextmanager
def _free_draft(path: Path) -> Iterator[Path]:
    """The first of a file's drafts that no living writer holds, so the next writer clears what a killed one left."""
    from filelock import FileLock, Timeout

    for number in count():
        draft = path.with_name(f".{path.name}.{number}.draft")
        lock = FileLock(f"{draft}.lock")
        with suppress(Timeout):
            lock.acquire(blocking=False)
            break
    try:
        draft.unlink(missing_ok=True)
        yield draft
    finally:
        with suppress(OSError):
            draft.unlink(missing_ok=True)
            Path(lock.lock_file).unlink()
        lock.release()


def check_version(found: int, supported: int, where: object) -> None:
    if found > supported:
        raise SceneprobeError(
            f"{where} has format version {found}, and this Sceneprobe reads up to {supported}. Upgrade Sceneprobe."
        )
