"""Downloads a data set's annotations and images into a folder that `import` and `vqg train` can read."""

import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import httpx

from sceneprobe.errors import SceneprobeError
from sceneprobe.scenes.download.contents import CONTENTS, Contents
from sceneprobe.scenes.download.transfer import Absent, fetch, redacted
from sceneprobe.scenes.files.archives import Archive
from sceneprobe.scenes.files.input_file import InputFile
from sceneprobe.scenes.image_files.headers import read_image_header
from sceneprobe.scenes.tables import salt_of
from sceneprobe.storage import check_version, replacing, shipped_toml, sole_writer

FORMAT_VERSION = 1
CONNECTIONS = 8
BATCH = 64  # Images are fetched in batches of this size. If the server has none of the first batch, the download stops.
TIMEOUT = httpx.Timeout(30, connect=10)
# A callback that is told what is being fetched, how much is done, and the total.
Progress = Callable[[str, int, int | None], object]


class Downloaded(NamedTuple):
    folder: Path
    images: int
    unavailable: int  # images that the server lacks or has damaged. They are left out, with their annotations.


def download(
    name: str,
    folder: str | Path,
    count: int | None = None,
    *,
    mirror: str | None = None,
    progress: Progress = lambda what, done, total: None,
) -> Downloaded:
    """Downloads "gqa", "visual-genome" or "vqa" into `folder`, and resumes an earlier attempt.

    With `count`, only that many images are kept, and a larger count includes the images of a smaller one. `mirror` is
    the address of a server that has the same files as the publishers.
    """
    if name not in CONTENTS:
        raise SceneprobeError(f"Can't download {name!r}. Choose from: {', '.join(CONTENTS)}.")
    if count is not None and count < 1:
        raise SceneprobeError("Ask for at least 1 image.")
    archives, images = _addresses(name, mirror)
    folder = Path(folder).expanduser()
    cache = _claim(folder, name)
    with sole_writer(cache / "download", str(folder)), httpx.Client(follow_redirects=True, timeout=TIMEOUT) as client:
        unpacked = [file for address in archives for file in _unpacked(client, address, cache, progress)]
        contents = CONTENTS[name](unpacked)
        kept, unavailable = _fetch_images(partial(_fetch_image, client, images, folder), contents, count, progress)
        if not kept:
            raise SceneprobeError(f"{redacted(images)} has none of the photographs. Name their place with --mirror.")
        for file, document in contents.documents.items():
            with replacing(folder / file) as draft, draft.open("wb") as target:
                document.write(kept, target)
    return Downloaded(folder, len(kept), unavailable)


def _addresses(name: str, mirror: str | None) -> tuple[list[str], str]:
    """The addresses of the data set's archives, and the base address of its images."""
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
    """Marks `folder` as holding this download, and returns its hidden folder for archives.

    A folder that holds anything else is refused, so that nobody's files are overwritten.
    """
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
    """Fetches an archive and returns the JSON files in it.

    A damaged archive is deleted, so that a retry starts anew.
    """
    path = cache / PurePosixPath(address).name
    fetch(client, address, path, partial(progress, path.name))
    with suppress(SceneprobeError):
        found = Archive(InputFile(path)).read(lambda name: name.suffix == ".json")
        if found and all(file.members or file.items for file in found):
            return found
    path.unlink()
    raise SceneprobeError(f"{redacted(address)} gave no whole archive of annotations. Run the command again to retry.")


def _fetch_image(client: httpx.Client, address: str, folder: Path, place: PurePosixPath) -> bool:
    """Downloads one image into `folder/images`. False if the server lacks it, or sends what is not an image."""
    path = folder / "images" / place.name
    path.parent.mkdir(exist_ok=True)
    try:
        fetch(client, f"{address}/{place}", path)
    except Absent:
        return False
    if read_image_header(str(path)) is None:
        path.unlink()
    return path.exists()


def _fetch_images(
    get: Callable[[PurePosixPath], bool], contents: Contents, count: int | None, progress: Progress
) -> tuple[list[str], int]:
    """Fetches images until `count` have arrived. Returns their ids, and the number of those that were unavailable."""
    # In a fixed random order, since the first images of a data set are not typical of it.
    waiting = iter(sorted(contents.image_paths, key=salt_of))
    wanted = min(count or len(contents.image_paths), len(contents.image_paths))
    kept: list[str] = []
    unavailable = 0
    pool = ThreadPoolExecutor(CONNECTIONS)
    try:
        while (kept or unavailable < BATCH) and (batch := list(islice(waiting, min(BATCH, wanted - len(kept))))):
            for image, found in zip(batch, pool.map(get, map(contents.image_paths.__getitem__, batch)), strict=True):
                kept += [image] * found
                unavailable += not found
                progress("images", len(kept), wanted)
    finally:
        pool.shutdown(cancel_futures=True)
    return kept, unavailable
