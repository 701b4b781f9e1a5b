"""Makes sketches: the small gray versions of images that the search for near duplicates compares.

They are cached by the files' digests (hashes of their content), so that each file is decoded only once. A *bar* is a
plain band at an image's edge, as letterboxing leaves.
"""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from PIL import Image

from sceneprobe.scenes.image_files.identity import existing_file
from sceneprobe.scenes.image_files.pixels import UnreadableImage, load_image
from sceneprobe.storage import replacing

SKETCH_SIDE = 32
GRID = 128  # To find its bars, an image is stretched to a square of this many pixels a side.
CACHE_FILE = "sketches-1.parquet"  # the number is the format's version
# An image whose brightness, from 0 to 255, has a smaller standard deviation is blank.
LEAST_CONTRAST = 2
BAR_TOLERANCE = 10  # how far compression may move a bar's pixels from the bar's brightness
# A picture has detail if at least this share of its sketch's pixels differ from their neighbors.
LEAST_DETAIL = 0.3

Corners = tuple[int, int, int, int]  # left, top, right and bottom, on the grid
WHOLE = (0, 0, GRID, GRID)


class Sketches(NamedTuple):
    """The sketches of some images. Each field has one item for each sketch.

    An image has one sketch of all of it and, if it has bars, one of what they enclose. A blank or unreadable image has
    none.
    """

    digests: list[str]
    corners: list[Corners]
    pixels: np.ndarray


def sketches_of(files: Mapping[str, Path], cache: Path) -> Sketches:
    """The sketches of `files`, which maps digests to paths. New ones are added to a file in the folder `cache`."""
    known: dict[str, bytes] = {}
    with suppress(OSError, pl.exceptions.PolarsError):
        known = dict(pl.read_parquet(cache / CACHE_FILE, glob=False).iter_rows())
    if new := [digest for digest in files if digest not in known]:
        with ThreadPoolExecutor() as pool:
            known.update(zip(new, pool.map(_sketched, [existing_file(files[digest]) for digest in new]), strict=True))
        with suppress(OSError), replacing(cache / CACHE_FILE) as draft:
            pl.DataFrame({"digest": list(known), "sketches": list(known.values())}).write_parquet(draft)
    size = len(WHOLE) + SKETCH_SIDE**2
    digests = [digest for digest in sorted(files) for _ in range(len(known[digest]) // size)]
    stored = np.frombuffer(b"".join(known[digest] for digest in sorted(files)), np.uint8).reshape(-1, size)
    corners = list(map(tuple, stored[:, : len(WHOLE)].tolist()))
    return Sketches(digests, corners, stored[:, len(WHOLE) :].reshape(-1, SKETCH_SIDE, SKETCH_SIDE))


def thumbnail(file: Path, corners: Corners, side: int) -> Image.Image | None:
    """The part of the image within `corners`, in RGB and resized to a square of at most `side`. None if unreadable."""
    try:
        picture = load_image(file, reduced_to=side * 3 // 2)
    except UnreadableImage:
        return None
    left, top, right, bottom = (np.array(corners) / GRID * (2 * picture.size)).tolist()
    side = max(SKETCH_SIDE, int(min(side, right - left, bottom - top)))
    return picture.resize((side, side), Image.Resampling.BILINEAR, (left, top, right, bottom))


def has_detail(sketches: np.ndarray) -> np.ndarray:
    """For each sketch, whether it has detail. A few plain shapes on a plain ground have none.

    Sketches without detail are compared without alignment, since with enough cropping any of them would fit another.
    """
    levels = sketches.astype(np.int16)
    corner = levels[..., 1:, 1:]
    return ((corner != levels[..., :-1, 1:]) | (corner != levels[..., 1:, :-1])).mean(axis=(-2, -1)) >= LEAST_DETAIL


def _sketched(file: Path) -> bytes:
    """The file's sketches as the cache stores them: for each, its corners and then its pixels."""
    if (picture := thumbnail(file, WHOLE, GRID)) is None:
        return b""
    picture = picture.resize((GRID, GRID), Image.Resampling.BILINEAR)
    gray, stored = picture.convert("L"), b""
    for corners in dict.fromkeys([WHOLE, _inside_bars(np.asarray(gray, np.int16))]):
        sketch = np.asarray(gray.resize((SKETCH_SIDE, SKETCH_SIDE), Image.Resampling.BILINEAR, corners))
        if sketch.std() >= LEAST_CONTRAST and (corners == WHOLE or has_detail(sketch)):
            stored += bytes(corners) + sketch.tobytes()
    return stored


def _inside_bars(pixels: np.ndarray) -> Corners:
    (top, bottom), (left, right) = _bars(pixels), _bars(pixels.T)
    if max(top + bottom, left + right) > 0.8 * GRID:
        return WHOLE
    return left, top, GRID - right, GRID - bottom


def _bars(lines: np.ndarray) -> tuple[int, int]:
    """The widths of the bars at the start and at the end of these rows or columns.

    If there are two, both get the smaller width, since the rest of the wider one is a plain part of the image.
    """

    def width(lines: np.ndarray) -> int:
        if np.ptp(lines[0]) > BAR_TOLERANCE:
            return 0
        is_plain = np.abs(lines - lines[0, 0]).max(axis=1) <= BAR_TOLERANCE
        return int(is_plain.cumprod().sum()) + 1  # The next line is a blend of the bar and the picture.

    first, last = width(lines), width(lines[::-1])
    return (min(first, last),) * 2 if first and last else (first, last)
