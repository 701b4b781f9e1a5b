"""A data set's annotations and photographs, in a folder that `import` or `vqg train` reads as it is."""

import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import httpx
from filelock import FileLock, Timeout

from sceneprobe.errors import SceneprobeError
from sceneprobe.scenes.download.contents import CONTENTS, Contents
from sceneprobe.scenes.download.transfer import Absent, fetch, shown
from sceneprobe.scenes.files.archives import Archive
from sceneprobe.scenes.files.input_file import InputFile
from sceneprobe.scenes.image_files.headers import read_image_header
from sceneprobe.scenes.tables import salt_of
from sceneprobe.storage import check_version, replacing, shipped_toml

FORMAT_VERSION = 1
CONNECTIONS = 8
BATCH = 64
PATIENCE = httpx.Timeout(30, connect=10)
Progress = Callable[[str, int, int | None], object]  # what is being fetched, how much of it is done, and of how much


class Downloaded(NamedTuple):
    folder: Path
    images: int
    unavailable: int  # photographs that the server lacks or has damaged. They are left out, with their annotations.


def download(
    name: str,
    folder: str | Path,
    count: int | None = None,
    *,
    mirror: str | None = None,
    progress: Progress = lambda what, done, total: None,
) -> Downloaded:
    """Fetches "gqa", "visual-genome" or "vqa", or `count` of its images. A larger count includes a smaller one's."""
    if name not in CONTENTS:
        raise SceneprobeError(f"Can't download {name!r}. Choose from: {', '.join(CONTENTS)}.")
    if count is not None and count < 1:
        raise SceneprobeError("Ask for at least 1 image.")
    archives, images = _addresses(name, mirror)
    folder = Path(folder).expanduser()
    cache = _claim(folder, name)
    try:
        with FileLock(cache / "lock", timeout=0), httpx.Client(follow_redirects=True, timeout=PATIENCE) as client:
            unpacked = [file for address in archives for file in _unpacked(client, address, cache, progress)]
            contents = CONTENTS[name](unpacked)
            kept, unavailable = _photographs(partial(_photograph, client, images, folder), contents, count, progress)
            if not kept:
                raise SceneprobeError(f"{shown(images)} has none of the photographs. Name their place with --mirror.")
            for file, document in contents.documents.items():
                with replacing(folder / file) as draft, draft.open("wb") as target:
                    document.write(kept, target)
    except Timeout:
        raise SceneprobeError(f"Another download into {folder} is running. Wait for it to end.") from None
    return Downloaded(folder, len(kept), unavailable)


def _addresses(name: str, mirror: str | None) -> tuple[list[str], str]:
    published = shipped_toml(__package__, "addresses.toml")[name]
    if mirror is None:
        return published["archives"], published["images"]
    try:
        usable = httpx.URL(mirror).scheme in ("http", "https")
    except httpx.InvalidURL:
        usable = False
    if not usable:
        raise SceneprobeError("The mirror must be an address that starts with http:// or https://.")
    mirror = mirror.rstrip("/")
    return [f"{mirror}/{PurePosixPath(address).name}" for address in published["archives"]], mirror


def _claim(folder: Path, name: str) -> Path:
    """The hidden folder for archives, once it is sure that nobody's files will be overwritten."""
    cache = folder / ".download"
    manifest = cache / "manifest.json"
    ours = InputFile(manifest) if manifest.is_file() else None
    if ours:
        check_version(ours.member("version", int), FORMAT_VERSION, manifest)
    if ours is None or ours.member("dataset", str) != name:
        if taken := next(folder.glob("[!.]*"), None):
            raise SceneprobeError(f"{folder} already holds {taken.name}. Download into a new or empty folder.")
        with replacing(manifest) as draft:
            draft.write_text(json.dumps({"version": FORMAT_VERSION, "dataset": name}))
    return cache


def _unpacked(client: httpx.Client, address: str, cache: Path, progress: Progress) -> list[InputFile]:
    path = cache / PurePosixPath(address).name
    fetch(client, address, path, partial(progress, path.name))
    with suppress(SceneprobeError):
        found = Archive(InputFile(path)).read(lambda name: name.suffix == ".json")
        if found and all(file.members or file.items for file in found):
            return found
    path.unlink()
    raise SceneprobeError(f"{shown(address)} gave no whole archive of annotations. Run the command again to retry.")


def _photograph(client: httpx.Client, address: str, folder: Path, place: PurePosixPath) -> bool:
    path = folder / "images" / place.name
    path.parent.mkdir(exist_ok=True)
    try:
        fetch(client, f"{address}/{place}", path)
    except Absent:
        return False
    if read_image_header(str(path)) is None:
        path.unlink()
    return path.exists()


def _photographs(
    get: Callable[[PurePosixPath], bool], contents: Contents, count: int | None, progress: Progress
) -> tuple[list[str], int]:
    # In a fixed random order, since the first images of a data set are not typical of it.
    waiting = iter(sorted(contents.photographs, key=salt_of))
    wanted = min(count or len(contents.photographs), len(contents.photographs))
    kept: list[str] = []
    unavailable = 0
    pool = ThreadPoolExecutor(CONNECTIONS)
    try:
        while (kept or unavailable < BATCH) and (batch := list(islice(waiting, min(BATCH, wanted - len(kept))))):
            for image, found in zip(batch, pool.map(get, map(contents.photographs.__getitem__, batch)), strict=True):
                kept += [image] * found
                unavailable += not found
                progress("images", len(kept), wanted)
    finally:
        pool.shutdown(cancel_futures=True)
    return kept, unavailable
