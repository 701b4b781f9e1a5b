"""Helpers for writing files safely, and for reading the data files that come with the package.

A file is first written as a hidden *draft* beside its destination and then renamed, so a killed command never leaves
half a file. For files at places that the user names, such as exports, the workspace keeps a *receipt*: an empty file in
`written/` that is named after the hash of the content. `replacing_own` overwrites a file only if it is empty or its
content has a receipt, so Sceneprobe never destroys content that it did not write.
"""

import errno
import hashlib
import os
import re
import shutil
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.resources import files
from itertools import count
from pathlib import Path
from typing import Any

import xxhash

from sceneprobe.errors import SceneprobeError

NAME = re.compile(r"\w[\w.+@-]{0,99}")  # a valid name of an exam, a run or a data set
SCRATCH = ".sceneprobe-"  # how the name of a temporary folder begins
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def checked_name(name: str, what: str) -> str:
    """Returns the name of an exam, run or data set, or raises an error if it can't be used as a file name.

    `what` says in the error message what is being named, such as "an exam".
    """
    if not NAME.fullmatch(name):
        raise SceneprobeError(f"{name!r} can't name {what}: use up to 100 letters, digits, and . _ + @ - inside.")
    return name


@contextmanager
def sole_writer(path: Path, what: str | None = None) -> Iterator[None]:
    """Locks `path` for the block, and raises an error at once if another command holds that lock.

    Without it, two commands that write the same place would both report success, and one result would be lost. Hold it
    from the first read of `path` to the last write. `what` names the place in the error message.
    """
    from filelock import FileLock, Timeout

    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path.with_name(f".{path.name}.writer"))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise SceneprobeError(
            f"Another command is writing {what or path}. Wait for it to end, or choose another name."
        ) from None
    try:
        yield
    finally:
        with suppress(OSError):
            Path(lock.lock_file).unlink()
        lock.release()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a draft path to write to. The draft replaces `path` atomically if the block ends without an error.

    If two processes write the same path, the later one wins, which suits a cache. For a result that a user asked for,
    hold `sole_writer` too.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    with writing(path), _free_draft(path) as draft:
        yield draft
        with draft.open("r+b") as written:
            os.fsync(written.fileno())
        draft.replace(path)


@contextmanager
def replacing_own(path: Path, workspace_folder: Path) -> Iterator[Path]:
    """Like `replacing`, but only overwrites a file that this workspace wrote, and keeps a receipt for the new file."""
    check_own(path, workspace_folder)
    with replacing(path) as draft:
        yield draft
        mark_own(draft, workspace_folder)


def mark_own(path: Path, workspace_folder: Path) -> None:
    """Stores a receipt for the file's present content, so that `check_own` will allow overwriting it."""
    receipt = _receipt(path, workspace_folder)
    # In a read-only workspace no receipt can be stored. The export still succeeds, but can't be overwritten later.
    with suppress(OSError):
        receipt.parent.mkdir(exist_ok=True)
        receipt.touch()


def check_own(path: Path, workspace_folder: Path) -> None:
    """Raises an error if `path` holds content for which this workspace has no receipt. An empty file is allowed."""
    if path.exists() and not path.is_file():
        raise SceneprobeError(f"{path} is not a plain file. Name a file.")
    if path.exists() and path.stat().st_size and not _receipt(path, workspace_folder).exists():
        raise SceneprobeError(
            f"{path} exists, and this workspace did not write it, or it was changed since. "
            "Name another place, or remove it."
        )


def _receipt(path: Path, workspace_folder: Path) -> Path:
    """The path of the receipt for the content that `path` has now."""
    return workspace_folder / "written" / digest_file(path)


@contextmanager
def scratch_in(parent: Path) -> Iterator[Path]:
    """Yields a temporary folder inside `parent`, and removes it when the block ends.

    It first removes any such folders that killed commands left in `parent`.
    """
    from filelock import FileLock

    for left in parent.glob(f"{SCRATCH}*.scratch"):
        # A folder that a running command still uses is locked. That raises Timeout, an OSError, so it is skipped.
        with suppress(OSError), FileLock(f"{left}.lock", timeout=0):
            _remove_scratch(left)
    folder = parent / f"{SCRATCH}{os.urandom(8).hex()}.scratch"
    with FileLock(f"{folder}.lock"):
        try:
            folder.mkdir(mode=0o700)
            yield folder
        finally:
            _remove_scratch(folder)


def _remove_scratch(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    with suppress(OSError):
        Path(f"{folder}.lock").unlink()


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Adds `path` to a "disk full" error raised in the block, since the operating system's error names no file.

    Polars raises such errors without an errno, so their text is checked too.
    """
    try:
        yield
    except OSError as error:
        for number in NO_ROOM:
            if error.errno == number or (error.errno is None and os.strerror(number) in str(error)):
                raise OSError(number, os.strerror(number), str(path)) from error
        raise


@contextmanager
def _free_draft(path: Path) -> Iterator[Path]:
    """Yields the lowest-numbered draft path for `path` that no running process has locked.

    Reusing the numbers means that the next writer removes any draft that a killed one left behind.
    """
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


def digest_file(path: str | Path) -> str:
    """A hash of the file's content, by which Sceneprobe tells whether two files are the same or one has changed."""
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()


def check_version(found: int, supported: int, where: object) -> None:
    """Raises an error if a stored file's format version is newer than this release can read."""
    if found > supported:
        raise SceneprobeError(
            f"{where} has format version {found}, and this Sceneprobe reads up to {supported}. Upgrade Sceneprobe."
        )


def shipped_toml(package: str, name: str) -> dict[str, Any]:
    """Reads a data file that comes with Sceneprobe, such as a word list, from the folder of `package`."""
    return tomllib.loads((files(package) / name).read_text(encoding="utf-8"))
