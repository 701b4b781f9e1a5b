"""Unpacks archives of images into the workspace, since models need the images as ordinary files."""

import hashlib
import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

import xxhash

from sceneprobe.scenes.files.archives import Archive
from sceneprobe.scenes.files.input_file import InputFile
from sceneprobe.scenes.image_files.folders import is_image
from sceneprobe.storage import scratch_in
from sceneprobe.workspace import Workspace


def unpacked_images(archives: list[Path], workspace: Workspace) -> AbstractContextManager[Path]:
    """A context manager that gives a folder with the archives' images. The same archives are unpacked only once."""
    return kept_in_workspace(_fingerprint(archives), partial(_extract, archives), workspace)


@contextmanager
def kept_in_workspace(name: str, fill: Callable[[Path], None], workspace: Workspace) -> Iterator[Path]:
    """Gives the workspace's folder `images/<name>`, and calls `fill` to write it if it does not exist yet.

    If the body of the `with` block fails, a newly written folder is removed again.
    """
    folder = workspace.folder / "images" / name
    with ExitStack() as undo:
        for parent in reversed([parent for parent in folder.parents if not parent.exists()]):
            parent.mkdir(exist_ok=True)
            undo.callback(_remove_if_empty, parent)
        with scratch_in(folder.parent) as scratch:
            if not folder.exists():
                (scratch / "album").mkdir()
                fill(scratch / "album")
                (scratch / "album").rename(folder)
                undo.callback(shutil.rmtree, folder, ignore_errors=True)
        yield folder
        undo.pop_all()


def _extract(archives: list[Path], folder: Path) -> None:
    for archive in archives:
        # Each archive gets its own subfolder, since two may use the same name for different images.
        Archive(InputFile(archive)).extract(is_image, folder / archive.name if len(archives) > 1 else folder)


def _fingerprint(archives: list[Path]) -> str:
    digest = xxhash.xxh3_64()
    for archive in archives:
        with archive.open("rb") as stream:
            hashlib.file_digest(stream, lambda: digest)
    return digest.hexdigest()


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
