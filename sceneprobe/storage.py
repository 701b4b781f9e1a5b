"""Files: safe names, atomic writes and format versions for those that we store, and reading those that we ship."""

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

from sceneprobe.errors import SceneprobeError

NAME = re.compile(r"\w[\w.+@-]{0,99}")
SCRATCH = ".sceneprobe-"
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def checked_name(name: str, what: str) -> str:
    """The name of an exam, run or data set, once it is known to be usable as a file name."""
    if not NAME.fullmatch(name):
        raise SceneprobeError(f"{name!r} can't name {what}: use up to 100 letters, digits, and . _ + @ - inside.")
    return name


@contextmanager
def sole_writer(path: Path, what: str | None = None) -> Iterator[None]:
    """Refuses to start if another command is writing `path`, since both would report success and one result be lost.

    Hold it from the first look at `path` to the last write. `what` is how the refusal names the place.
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
    """A path to write to, which takes the place of `path` only if the block ends without an error.

    Of two writers the later one wins, which suits a cache. For a result that a user asked for, hold `sole_writer` too.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    with writing(path), _free_draft(path) as draft:
        yield draft
        with draft.open("r+b") as written:
            os.fsync(written.fileno())
        draft.replace(path)


@contextmanager
def replacing_own(path: Path, workspace_folder: Path) -> Iterator[Path]:
    """As `replacing`, for a path that a user names: it refuses to replace what `check_own` refuses."""
    check_own(path, workspace_folder)
    with replacing(path) as draft:
        yield draft
        mark_own(draft, workspace_folder)


def mark_own(path: Path, workspace_folder: Path) -> None:
    """Lets `check_own` pass a file with these bytes."""
    receipt = _receipt(path, workspace_folder)
    # Where the workspace is read-only a file is still written, and only its replacement is refused.
    with suppress(OSError):
        receipt.parent.mkdir(exist_ok=True)
        receipt.touch()


def check_own(path: Path, workspace_folder: Path) -> None:
    """Refuse a file that holds anything but the very bytes that `replacing_own` once wrote for this workspace."""
    if path.exists() and not path.is_file():
        raise SceneprobeError(f"{path} is not a plain file. Name a file.")
    if path.exists() and path.stat().st_size and not _receipt(path, workspace_folder).exists():
        raise SceneprobeError(
            f"{path} exists, and this workspace did not write it, or it was changed since. "
            "Name another place, or remove it."
        )


def _receipt(path: Path, workspace_folder: Path) -> Path:
    """An empty file that is named for the content of `path`."""
    import xxhash

    with path.open("rb") as file:
        return workspace_folder / "written" / hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()


@contextmanager
def scratch_in(parent: Path) -> Iterator[Path]:
    """A private folder that goes when the block ends. If a kill leaves it, the next one in `parent` clears it."""
    from filelock import FileLock

    for left in parent.glob(f"{SCRATCH}*.scratch"):
        # Timeout, for one whose maker lives, is an OSError too.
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


def shipped_toml(package: str, name: str) -> dict[str, Any]:
    """Reads a data file that comes with Sceneprobe, such as a word list, from the folder of `package`."""
    return tomllib.loads((files(package) / name).read_text(encoding="utf-8"))
