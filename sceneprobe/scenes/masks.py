"""Encodes a mask, which says which pixels of an image a thing covers, as a short ASCII string.

A mask is relative to the whole upright image, so it fits that image at any size. It has one of two forms:

    p1:OUTLINE,OUTLINE,...   polygons, each as base64 of int16 x, y pairs in 16384ths of the image's width and height
    r1:WIDTH,HEIGHT,RUNS     a bitmap, as the lengths of alternating runs down its columns, starting outside the mask

The digit is the form's version. Polygons are kept as they are, so that an import need not draw them. The functions that
make a mask return None if it would cover nothing, and raise ValueError on malformed input.
"""

import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from sceneprobe.scenes.geometry import Box
from sceneprobe.scenes.image_files.pixels import MAX_PIXELS

Size = tuple[int, int]  # width, height

_POLYGONS, _RUNS = "p1:", "r1:"
# Coordinates are stored in this many steps across the image. An int16 then has room for corners outside it.
_STEPS = 1 << 14
_MEASURED_AT_ONCE = 2000  # Masks are measured in batches of this size, which fit the CPU's cache.


def mask_from_polygons(polygons: Iterable[ArrayLike], size: tuple[float, float]) -> str | None:
    """The union of polygons, each `[x, y, x, y, ...]` or `[(x, y), ...]`, in an image of `size`.

    For coordinates that are shares of the image, `size` is (1, 1). Polygons of fewer than three corners are skipped.
    """
    if min(size) <= 0:
        raise ValueError(f"the picture's size is {size[0]} x {size[1]}")
    scale = np.array([_STEPS / size[0], _STEPS / size[1]])
    outlines = []
    for polygon in polygons:
        try:
            corners = np.asarray(polygon, dtype=float).reshape(-1, 2) * scale
        except (TypeError, ValueError):
            raise ValueError("a polygon is not a list of x and y coordinates") from None
        if len(corners) < 3:
            continue
        if not np.abs(corners).max() < 2 * _STEPS - 1:
            if not np.isfinite(corners).all():
                raise ValueError("a polygon has a coordinate that is not a finite number")
            corners = corners.clip(1 - 2 * _STEPS, 2 * _STEPS - 1)
        outlines.append(b64encode(np.rint(corners).astype("<i2").tobytes()).decode())
    return _POLYGONS + ",".join(outlines) if outlines else None


def mask_from_rle(counts: str | bytes | Sequence[int], size: Size) -> str | None:
    """A mask from the `counts` of COCO's run-length encoding, compressed or not.

    `size` is (width, height), whereas COCO's own `size` is (height, width).
    """
    try:
        runs = _coco_runs(counts) if isinstance(counts, str | bytes) else np.asarray(counts, dtype=np.int64).ravel()
    except (TypeError, ValueError, OverflowError):
        raise ValueError("the counts of a run-length mask can't be read") from None
    if (runs < 0).any() or runs.sum() != size[0] * size[1]:
        raise ValueError(f"the counts of a run-length mask don't add up to {size[0]} x {size[1]} pixels")
    return _encode_runs(runs, size)


def mask_from_array(covered: ArrayLike, size: Size | None = None, corner: tuple[int, int] = (0, 0)) -> str | None:
    """A mask from a two-dimensional array of booleans.

    The array is the whole image, or else the part of an image of `size` whose top left is at `corner`.
    """
    pixels = np.asarray(covered, dtype=bool)
    if pixels.ndim != 2:
        raise ValueError("a mask's pixels are not rows and columns")
    width, height = size or (pixels.shape[1], pixels.shape[0])
    left, top = corner
    pixels = pixels[max(0, -top) : max(0, height - top), max(0, -left) : max(0, width - left)]
    columns, rows = np.nonzero(np.diff(pixels.T, axis=1, prepend=False, append=False))
    changes = (columns + max(0, left)) * height + rows + max(0, top)
    return _encode_runs(np.diff(changes, prepend=0, append=width * height), (width, height))


def mask_as_rle(mask: str) -> dict[str, list[int]]:
    """A mask that was made from a bitmap, as a COCO `segmentation` of uncompressed run lengths."""
    runs, (width, height) = _decode_runs(mask)
    return {"size": [height, width], "counts": runs.tolist()}


def mask_pixels(mask: str, size: Size) -> Image.Image:
    """Draws the mask at `size`, in Pillow's mode "L": 255 where it covers a pixel's center, and 0 elsewhere."""
    if mask.startswith(_POLYGONS):
        covered = np.zeros(size, np.uint8)
        for outline in _outlines(mask):
            covered |= _columns(_runs_inside(outline * size, size), size)
        return Image.fromarray(covered).transpose(Image.Transpose.TRANSPOSE)
    runs, own_size = _decode_runs(mask)
    if own_size[0] >= 2 * size[0] and own_size[1] >= 2 * size[1]:
        # Looking up the run of each pixel's center is much quicker than drawing a large bitmap only to reduce it.
        columns, rows = ((2 * np.arange(new) + 1) * old // (2 * new) for new, old in zip(size, own_size, strict=True))
        run = runs.cumsum().searchsorted(columns[:, None] * own_size[1] + rows, side="right")
        return Image.fromarray((run.T % 2 * 255).astype(np.uint8))
    picture = Image.fromarray(_columns(runs, own_size)).transpose(Image.Transpose.TRANSPOSE)
    if own_size == tuple(size):
        return picture
    return picture.resize(size, Image.Resampling.BILINEAR).point([0] * 128 + [255] * 128)


def mask_bounds(mask: str, size: tuple[float, float]) -> Box:
    """The x, y, width and height of the box around the mask, in an image of `size`."""
    left, top, right, bottom, _ = measure_masks([mask])[0].tolist()
    width, height = size
    x, y, w, h = left * width, top * height, (right - left) * width, (bottom - top) * height
    return Box(round(x, 6), round(y, 6), round(w, 6), round(h, 6))


def mask_area(mask: str, size: Size) -> int:
    """The number of pixels that the mask covers in an image of `size`. See `measure_masks`."""
    return round(measure_masks([mask])[0, 4] * size[0] * size[1])


def measure_masks(masks: Sequence[str]) -> np.ndarray:
    """For each mask, a row of its left, top, right, bottom and area, as shares of the image.

    The masks are not drawn for this. So the area of several polygons is the sum of their areas, and a part where two of
    them overlap counts twice.
    """
    measures = np.empty((len(masks), 5))
    is_polygons = np.array([mask.startswith(_POLYGONS) for mask in masks], dtype=bool)
    for place in np.flatnonzero(~is_polygons).tolist():
        measures[place] = _measure_runs(*_decode_runs(masks[place]))
    places = np.flatnonzero(is_polygons)
    for start in range(0, len(places), _MEASURED_AT_ONCE):
        some = places[start : start + _MEASURED_AT_ONCE]
        measures[some] = _measure_polygons([masks[place] for place in some.tolist()])
    return measures


def _measure_polygons(masks: list[str]) -> np.ndarray:
    """`measure_masks` for polygons, all at once. The areas come from the shoelace formula."""
    texts = [mask[len(_POLYGONS) :].split(",") for mask in masks]
    outlines = [b64decode(text) for own in texts for text in own]
    x, y = (np.frombuffer(b"".join(outlines), "<i2").reshape(-1, 2).clip(0, _STEPS) / _STEPS).T
    # Where each outline's corners start, and where each mask's outlines do.
    corners = np.cumsum([0, *(len(outline) // 4 for outline in outlines)])
    firsts = np.cumsum([0, *map(len, texts[:-1])])
    following = np.arange(1, len(x) + 1)
    following[corners[1:] - 1] = corners[:-1]
    areas = np.abs(np.add.reduceat(x * y[following] - x[following] * y, corners[:-1])) / 2
    edges = [extreme.reduceat(axis, corners[firsts]) for extreme in (np.minimum, np.maximum) for axis in (x, y)]
    return np.column_stack([*edges, np.add.reduceat(areas, firsts).clip(0, 1)])


def _measure_runs(runs: np.ndarray, size: Size) -> tuple[float, ...]:
    width, height = size
    lengths, ends = runs[1::2], runs.cumsum()[1::2]
    first, last = (ends - lengths)[lengths > 0], ends[lengths > 0] - 1
    # A run that goes on into the next column touches both the bottom and the top.
    wraps = (first // height != last // height).any()
    top, bottom = (0, height) if wraps else ((first % height).min(), (last % height).max() + 1)
    left, right = first[0] // height, last[-1] // height + 1
    return left / width, top / height, right / width, bottom / height, lengths.sum() / (width * height)


def _outlines(mask: str) -> list[np.ndarray]:
    """The corners of each polygon, as shares of the image's width and height."""
    texts = mask.removeprefix(_POLYGONS).split(",")
    return [np.frombuffer(b64decode(text), "<i2").reshape(-1, 2) / _STEPS for text in texts]


def _runs_inside(corners: np.ndarray, size: Size) -> np.ndarray:
    """Converts a polygon to run lengths. Each edge starts or ends a run in every column whose center it crosses."""
    width, height = size
    (x0, y0), (x1, y1) = corners.T, np.roll(corners, -1, axis=0).T
    first, stop = np.ceil(np.sort([x0, x1], axis=0) - 0.5).clip(0, width).astype(np.int64)
    crossings = stop - first
    edge = np.repeat(np.arange(len(corners)), crossings)
    columns = first[edge] + np.arange(len(edge)) - (crossings.cumsum() - crossings)[edge]
    y = y0[edge] + (columns + 0.5 - x0[edge]) * (y1 - y0)[edge] / (x1 - x0)[edge]
    changes = np.sort(columns * height + np.ceil(y - 0.5).clip(0, height).astype(np.int64))
    return np.diff(changes, prepend=0, append=width * height)


def _columns(runs: np.ndarray, size: Size) -> np.ndarray:
    """Converts run lengths to pixels of 0 or 255, indexed by x and then y."""
    return np.repeat((np.arange(len(runs)) % 2 * 255).astype(np.uint8), runs).reshape(size)


def _encode_runs(runs: np.ndarray, size: Size) -> str | None:
    if min(size) <= 0 or size[0] * size[1] > MAX_PIXELS:
        raise ValueError(f"the picture's size is {size[0]} x {size[1]}")
    if not runs[1::2].any():
        return None
    # A run is much like the one in the column before, so the differences are small numbers. Their bytes compress best
    # when all first bytes come first, then all second bytes, and so on.
    differences = runs.astype("<i4")
    differences[2:] -= runs[:-2].astype("<i4")
    packed = zlib.compress(differences.view(np.uint8).reshape(-1, 4).T.tobytes())
    return f"{_RUNS}{size[0]},{size[1]},{b64encode(packed).decode()}"


def _decode_runs(mask: str) -> tuple[np.ndarray, Size]:
    if not mask.startswith(_RUNS):
        raise ValueError(f"not a mask: {mask[:20]!r}")
    width, height, packed = mask.removeprefix(_RUNS).split(",")
    planes = np.frombuffer(zlib.decompress(b64decode(packed)), np.uint8).reshape(4, -1)
    runs = planes.T.copy().view("<i4").ravel().astype(np.int64)
    runs[0::2], runs[1::2] = runs[0::2].cumsum(), runs[1::2].cumsum()
    return runs, (int(width), int(height))


def _coco_runs(counts: str | bytes) -> np.ndarray:
    """Decodes COCO's compressed `counts` into run lengths.

    They are signed numbers with 5 bits in each character, lowest first, and a sixth bit that says that more follow.
    From the fourth on, each number is the difference from the run two before it.
    """
    codes = np.frombuffer(counts.encode("ascii") if isinstance(counts, str) else counts, np.uint8).astype(np.int64) - 48
    if not len(codes) or codes.min() < 0 or codes.max() > 63 or codes[-1] & 32:
        raise ValueError
    lasts = np.flatnonzero(codes & 32 == 0)
    lengths = np.diff(lasts, prepend=-1)
    firsts = lasts - lengths + 1
    places = np.arange(len(codes)) - np.repeat(firsts, lengths)
    runs = np.add.reduceat((codes & 31) << 5 * places, firsts) - ((codes[lasts] >> 4 & 1) << 5 * lengths)
    runs[1::2], runs[2::2] = runs[1::2].cumsum(), runs[2::2].cumsum()
    return runs
