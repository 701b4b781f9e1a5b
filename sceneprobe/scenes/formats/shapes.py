"""Converts the outlines and bitmaps in annotation files to masks.

A mask is relative to its image, whose size a reader often does not know yet. So a reader returns a `Shape`, which is a
function that makes the mask later.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial

import msgspec
import numpy as np
from msgspec import Raw

from sceneprobe.scenes.files.input_file import decoder
from sceneprobe.scenes.image_files.headers import UNREADABLE, open_image
from sceneprobe.scenes.masks import Size, mask_from_array, mask_from_polygons, mask_from_rle, mask_pixels
from sceneprobe.scenes.scene import Entity

# Makes a mask, given the size of the image in the shape's units. That is (1, 1) if they are shares of the image.
Shape = Callable[[Size], str | None]
ELLIPSE_CORNERS = 48


class RunLengths(msgspec.Struct, gc=False):
    """A COCO segmentation in run-length encoding."""

    counts: str | list[int]
    size: tuple[int, int] | None = None  # height, width


def outline_shape(polygons: Sequence[Sequence[float]]) -> Shape:
    """The shape of some polygons, each given as `x, y, x, y, ...`."""
    return partial(outline_mask, polygons)


def outline_mask(polygons: Sequence[Sequence[float]], size: Size) -> str | None:
    return None if len(polygons) == 1 and _is_box(polygons[0]) else mask_from_polygons(polygons, size)


def _is_box(polygon: Sequence[float]) -> bool:
    """True if the polygon is only a box, upright or turned. Converters write those, and they are no real outlines."""
    if len(polygon) != 8 and not (len(polygon) == 10 and polygon[:2] == polygon[8:]):
        return False
    corners = np.reshape(polygon[:8], (4, 2))
    skew = np.abs(corners[0] + corners[2] - corners[1] - corners[3])
    return bool((skew <= 0.01 * np.ptp(corners, axis=0)).all())


def coco_mask(segmentation: Raw, size: Size) -> str | None:
    """A mask from the undecoded JSON of a COCO `segmentation`, which holds polygons or run lengths."""
    try:
        shape = decoder(list[list[float] | float] | RunLengths).decode(segmentation)
    except msgspec.DecodeError as error:
        raise ValueError(error) from None
    if isinstance(shape, RunLengths):
        return mask_from_rle(shape.counts, shape.size[::-1] if shape.size else size)
    # Some tools write their one polygon without the outer list.
    return outline_mask(shape if shape and isinstance(shape[0], list) else [shape], size)


def ellipse_shape(x: float, y: float, rx: float, ry: float, degrees: float = 0) -> Shape:
    angles = np.linspace(0, math.tau, ELLIPSE_CORNERS, endpoint=False)
    points = (rx * np.cos(angles) + 1j * ry * np.sin(angles)) * np.exp(1j * math.radians(degrees))
    return outline_shape([np.column_stack([x + points.real, y + points.imag]).ravel().tolist()])


def segment_mask(file: str, id: int, size: Size) -> str | None:
    """The mask of one segment of a panoptic PNG. `size` is ignored, since the PNG has its own."""
    return mask_from_array(_segment_ids(file) == id)


@lru_cache(maxsize=1)  # An image's segments are read one after the other.
def _segment_ids(file: str) -> np.ndarray:
    with open_image(file) as image:
        return np.asarray(image.convert("RGB")) @ np.array([1, 256, 256**2], np.int32)


def draw_masks(shapes: Iterable[tuple[Entity, Shape]], size: Size, notes: Counter[str]) -> None:
    """Sets each entity's mask to the union of its shapes. A thing whose shape is damaged keeps only its box."""
    pieces: dict[int, list[str | None]] = defaultdict(list)
    for entity, shape in shapes:
        try:
            pieces[id(entity)].append(shape(size))
        except UNREADABLE:
            notes["skipped masks that are damaged, and kept their boxes"] += 1
            pieces[id(entity)].append(None)
        entity.mask = _union(pieces[id(entity)], size)


def _union(masks: list[str | None], size: Size) -> str | None:
    if len(masks) == 1 or None in masks:
        return masks[0] if len(masks) == 1 else None
    canvas = (1024, 1024) if size == (1, 1) else size
    return mask_from_array(np.any([np.asarray(mask_pixels(mask, canvas)) for mask in masks if mask], axis=0))


def no_shape(size: Size) -> None:
    """The shape of a mark that has only a box.

    If such a mark is one piece of a thing, the thing gets no mask, since its other pieces would cover only part of it.
    """
