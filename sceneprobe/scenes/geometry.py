"""The `Box` type, ways to make one, and tests of how two boxes lie to each other.

The tests on two boxes work both on numbers and on polars columns (see `box_columns`). That is why they use `&`, `|` and
`abs` in place of `and`, `or` and `min`.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import polars as pl

# Boxes are drawn loosely, so two things that are side by side may overlap by this share of their width or height.
SLIVER = 0.1
LARGER = 2.5  # One thing is larger than another if its box has this many times the area.
# A thing whose box covers less than this share of the image is too small to ask about.
VISIBLE_SHARE = 0.005
OVERSHOOT = 0.05  # Labelling tools let a box reach beyond its image by this share of the image's side.


class Box(NamedTuple):
    """An upright rectangle: its top left corner, its width and its height."""

    x: Any
    y: Any
    w: Any
    h: Any


def box_columns(suffix: str = "") -> Box:
    """A `Box` of the polars columns x, y, w and h, with `suffix` added to their names."""
    return Box(*(pl.col(name + suffix) for name in Box._fields))


def box_between(left: float, top: float, right: float, bottom: float) -> Box:
    """The box with these two opposite corners, in whichever direction it was dragged."""
    return Box(min(left, right), min(top, bottom), abs(right - left), abs(bottom - top))


def box_from_center(x: float, y: float, w: float, h: float) -> Box:
    return Box(x - w / 2, y - h / 2, w, h)


def box_around(xs: Sequence[float], ys: Sequence[float]) -> Box:
    """The smallest box that holds the points with these coordinates."""
    return box_between(min(xs), min(ys), max(xs), max(ys))


def rotated(box: Box, degrees: float) -> Box:
    """The upright box around a box that is rotated about its center."""
    x, y, w, h = box
    if not degrees:
        return box
    cos, sin = abs(math.cos(math.radians(degrees))), abs(math.sin(math.radians(degrees)))
    across, down = w * cos + h * sin, w * sin + h * cos
    return Box(x + (w - across) / 2, y + (h - down) / 2, across, down)


def fits_in_image(box: Box, size: Sequence[float | None]) -> bool:
    """True if the box lies within an image of this width and height, or overshoots it only a little."""
    (x, y, w, h), width, height = box, size[0] or 0, size[1] or 0
    within = x >= -OVERSHOOT * width and y >= -OVERSHOOT * height
    return within and w >= 0 <= h and x + w <= (1 + OVERSHOOT) * width and y + h <= (1 + OVERSHOOT) * height


def is_left_of(a: Box, b: Box) -> Any:
    """True if `a` is so clearly to the left of `b` that nobody looking at the image would dispute it."""
    overlap = a.x + a.w - b.x
    return (overlap < SLIVER * a.w) & (overlap < SLIVER * b.w)


def is_higher_than(a: Box, b: Box) -> Any:
    overlap = a.y + a.h - b.y
    return (overlap < SLIVER * a.h) & (overlap < SLIVER * b.h)


def is_larger_than(a: Box, b: Box) -> Any:
    # A long thing that lies at an angle has a large box but little area, so `a` must be both wider and taller. The
    # boxes must also be nearly apart, since a thing that overlaps another may hide it or be a part of it.
    return (a.w * a.h >= LARGER * b.w * b.h) & (a.w >= b.w) & (a.h >= b.h) & (shared_area(a, b) <= SLIVER * b.w * b.h)


def are_apart(a: Box, b: Box) -> Any:
    """True if the gap between the boxes is so wide that the two things can't be touching."""
    across, down = SLIVER * (a.w + b.w), SLIVER * (a.h + b.h)
    return (b.x - a.x - a.w > across) | (a.x - b.x - b.w > across) | (b.y - a.y - a.h > down) | (a.y - b.y - b.h > down)


def shared_area(a: Box, b: Box) -> Any:
    return _shared_length(a.x, a.w, b.x, b.w) * _shared_length(a.y, a.h, b.y, b.h)


def is_mostly_inside(a: Box, b: Box) -> Any:
    return shared_area(a, b) > a.w * a.h / 2


def coincide(a: Box, b: Box, least: float) -> Any:
    """True if the boxes' intersection over union is at least `least`."""
    shared = shared_area(a, b)
    return shared >= least * (a.w * a.h + b.w * b.h - shared)


def _shared_length(start: Any, length: Any, other_start: Any, other_length: Any) -> Any:
    """The length that two intervals have in common, or 0."""
    shared = (length + other_length - abs(start - other_start) - abs(start + length - other_start - other_length)) / 2
    return (shared + abs(shared)) / 2
