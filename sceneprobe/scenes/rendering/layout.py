"""Decides at random what stands where in a rendered scene. The graph and the image are both made from this alone.

A *support* is a thing that others can be put on, under or in, such as a table.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import TypeVar

from sceneprobe.scenes.rendering.catalogue import PATTERNS, Design, Place, catalogue

WIDTH, HEIGHT = 640, 480
WALL_BOTTOM = 300  # No thing on the wall reaches below this y.
FLOOR = (425, 462)  # the range of y in which things stand on the floor
MARGIN = 10  # free pixels around every thing
NEIGHBOUR_GAP = 22  # Things with at most this many pixels between them are "next to" each other.
# Ranges of size, as the side of a square with the area of the thing's box. They are the same for every noun, so a
# sentence alone does not give away which thing is larger.
SMALL, LARGE = (52, 64), (104, 128)
SMALLEST = 46  # A thing is not shrunk below this size to fit a support.
ATTEMPTS = 10  # A thing is left out if this many tries find no free place for it.
T = TypeVar("T")


@dataclass(slots=True, eq=False)
class Thing:
    name: str
    color: str
    pattern: str
    shape: str | None
    place: Place = "floor"
    support: "Thing | None" = None  # what it is on top of, under or inside
    x: int = 0
    y: int = 0
    w: int = 0
    h: int = 0


def arrange(seed: int, index: int) -> list[Thing]:
    """The things of one scene, with supports before what they hold. They depend only on `seed` and `index`."""
    random = Random(f"{seed}/{index}")
    placed: list[Thing] = []
    for name, sizes in _choose_things(random):
        design, thing = catalogue().things[name], new_thing(name, random)
        if any(_try_to_place(thing, design, between(*sizes, random), placed, random) for _ in range(ATTEMPTS)):
            placed.append(thing)
    return placed


def new_thing(name: str, random: Random) -> Thing:
    aspect = catalogue().things[name].aspect
    shape = pick(list(aspect), random) if isinstance(aspect, dict) else None
    return Thing(name, pick(list(catalogue().colors), random), pick(PATTERNS, random), shape)


def pick(options: Sequence[T], random: Random) -> T:
    # Unlike `choice`, `random` is promised to give the same numbers in every version of Python.
    return options[int(random.random() * len(options))]


def between(low: float, high: float, random: Random) -> int:
    return round(low + (high - low) * random.random())


def _choose_things(random: Random) -> list[tuple[str, tuple[int, int]]]:
    """The names of a scene's things, each with its range of sizes.

    They may include supports, a large and a small thing of one name to compare, and several of one name to count.
    """
    designs = catalogue().things
    supports = [
        (name, it.size) for name, it in designs.items() if it.size and random.random() < (0.6 if it.top else 0.2)
    ]
    crowd, pair, *others = sorted((name for name in designs if not designs[name].size), key=lambda _: random.random())
    return [
        *supports,
        *([(pair, LARGE), (pair, SMALL)] if random.random() < 0.7 else []),
        *[(crowd, SMALL)] * pick((0, 0, 0, 0, 3, 4, 5), random),
        *[(name, pick((SMALL, LARGE), random)) for name in others[: between(3, 5, random)]],
    ]


def _try_to_place(thing: Thing, design: Design, size: int, placed: list[Thing], random: Random) -> bool:
    """Gives the thing this `size` and a random place. Returns False if it does not fit there."""
    thing.place, thing.support = pick(design.places, random), None
    resize(thing, design, size)
    if thing.place == "floor":
        room = MARGIN, 0, WIDTH - MARGIN, between(*FLOOR, random)
    elif thing.place == "wall":
        room = MARGIN, 0, WIDTH - MARGIN, between(MARGIN + thing.h, WALL_BOTTOM, random)
    elif not (room := _room_at_support(thing, design, placed)):  # type: ignore[assignment]
        return False
    left, _, right, bottom = room
    peers = [other for other in placed if (other.place, other.support) == (thing.place, thing.support)]
    if peers and random.random() < 0.75:
        peer, gap = pick(peers, random), between(MARGIN + 1, NEIGHBOUR_GAP - 2, random)
        thing.x = peer.x + peer.w + gap if random.random() < 0.5 else peer.x - gap - thing.w
        bottom = peer.y + peer.h
    else:
        thing.x = between(left, right - thing.w, random)
    thing.y = bottom - thing.h
    return left <= thing.x <= right - thing.w and thing.y >= MARGIN and _is_free(thing, placed)


def resize(thing: Thing, design: Design, size: float) -> None:
    aspect = design.aspect[thing.shape or ""] if isinstance(design.aspect, dict) else design.aspect
    thing.w, thing.h = round(size * aspect**0.5), round(size / aspect**0.5)


def _room_at_support(thing: Thing, design: Design, placed: list[Thing]) -> tuple[int, int, int, int] | None:
    """The left, top, right and bottom of the space that a support offers, or None. Shrinks the thing to fit it."""
    for support in placed:
        if shares := getattr(catalogue().things[support.name], thing.place):
            left, right = (round(support.x + share * support.w) for share in (shares[0], shares[-1]))
            floor = support.y + support.h - 2
            top, bottom = (MARGIN, support.y) if thing.place == "top" else (support.y + shares[1] * support.h, floor)
            scale = min(1, (right - left - 1) / thing.w, (bottom - top - 4) / thing.h)
            size = scale * (thing.w * thing.h) ** 0.5
            resize(thing, design, size)
            thing.support = support
            return (left, round(top), right, bottom) if size >= SMALLEST else None
    return None


def _is_free(thing: Thing, placed: list[Thing]) -> bool:
    """True if the thing keeps its distance from all others, except its own support."""
    left, top = thing.x - MARGIN, thing.y - MARGIN
    right, bottom = thing.x + thing.w + MARGIN, thing.y + thing.h + MARGIN
    for other in placed:
        touches = other.x < right and left < other.x + other.w and other.y < bottom and top < other.y + other.h
        if touches and other is not thing.support:
            return False
    return True
