"""Loads things.toml, which describes the things, colors and shapes of rendered scenes and explains these fields."""

from functools import cache
from typing import Literal

import msgspec

from sceneprobe.storage import shipped_toml

PATTERNS = ("plain", "striped", "dotted")
Place = Literal["floor", "top", "under", "inside", "wall"]


class Stroke(msgspec.Struct, forbid_unknown_fields=True):
    """One filled area of a drawing: a polygon, an ellipse, a line or a text."""

    paint: str = "body"
    polygon: tuple[float, ...] = ()
    ellipse: tuple[float, ...] = ()
    line: tuple[float, ...] = ()
    text: str = ""
    outline: float = 0
    at: tuple[float, ...] = ()
    size: float = 0
    width: float = 0
    round: float = 0
    bulge: float = 0
    frill: bool = False  # a wavy edge
    fixed: bool = False  # stays where it is, whatever the thing's shape


class Shape(Stroke):
    """An outline that a thing can have, such as round or square."""

    centre: tuple[float, float] = (50, 50)
    inner: float = 1  # the factor by which a drawing's other strokes are scaled to fit inside this outline


class Design(msgspec.Struct, forbid_unknown_fields=True):
    """How one kind of thing is drawn, and where it can be placed."""

    places: list[Place]
    aspect: float | dict[str, float]
    strokes: list[Stroke]
    size: tuple[int, int] | None = None
    # Where other things can be put, in shares of its box. `top` is left and right. `under` and `inside` are left,
    # ceiling and right.
    top: tuple[float, float] | None = None
    under: tuple[float, float, float] | None = None
    inside: tuple[float, float, float] | None = None


class Catalogue(msgspec.Struct):
    colors: dict[str, str]
    backgrounds: dict[str, list[str]]
    shapes: dict[str, Shape]
    things: dict[str, Design]


@cache
def catalogue() -> Catalogue:
    return msgspec.convert(shipped_toml(__package__, "things.toml"), Catalogue)
