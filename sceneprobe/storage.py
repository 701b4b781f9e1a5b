"""What every stored file shares: a safe name, an atomic write and a format version."""

import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sceneprobe.errors import SceneprobeError

NAME = re.compile(r"\w[\w.+@-]{0,99}")


def checked_name(name: str, what: str) -> str:
    """The name of an exam, run or data set, once it is known to be usable as a file name."""
    if not NAME.fullmatch(name):
        raise SceneprobeError(f"{name!r} can't name {what}: use up to 100 letters, digits, and . _ + @ - inside.")
    return name


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` only if the block ends without an error."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.draft")
    try:
        yield draft
        with draft.open("r+b") as written:
            os.fsync(written.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def check_version(found: int, supported: int, where: object) -> None:
    if found > supported:
        raise SceneprobeError(
            f"{where} has format version {found}, and this Sceneprobe reads up to {supported}. Upgrade Sceneprobe."
        )
