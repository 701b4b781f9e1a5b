"""The things, colors and shapes in things.toml."""

from functools import cache
from typing import Literal

import msgspec

from sceneprobe.storage import shipped_toml

PATTERNS = ("plain", "striped", "dotted")
Place = Literal["floor", "top", "under", "inside", "wall"]


class Stroke(msgspec.Struct, forbid_unknown_fields=True):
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
    centre: tuple[float, float] = (50, 50)
    inner: float = 1  # how much smaller the details must be to fit


class Design(msgspec.Struct, forbid_unknown_fields=True):
    places: list[Place]
    aspect: float | dict[str, float]
    strokes: list[Stroke]
    size: tuple[int, int] | None = None
    # Where it takes other things, in shares of its box: left and right; for the last two, left, ceiling and right.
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
