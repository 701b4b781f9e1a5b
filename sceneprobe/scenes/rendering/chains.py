"""Lays out scenes that test long references, such as "the cup next to the book next to the lamp".

Such a scene has two rows of identical things. They can be told apart only by a landmark that stands at the end of one
row. Scenes come in pairs that differ in one way: the first things of the two rows swap a color or a pattern.
"""

from dataclasses import replace
from random import Random

from sceneprobe.scenes.rendering.catalogue import PATTERNS, catalogue
from sceneprobe.scenes.rendering.layout import (
    FLOOR,
    MARGIN,
    NEIGHBOUR_GAP,
    WIDTH,
    Thing,
    between,
    new_thing,
    pick,
    resize,
)

LONGEST = 3  # the most relations in one reference
SIZE = (52, 58)  # the range of sizes in pixels, measured as for `layout.SMALL`
GAP = (MARGIN + NEIGHBOUR_GAP) // 2  # pixels between neighbors in a row
APART = 75  # pixels between things that are not next to each other: more than any of them is wide


def arrange_chain(seed: int, index: int) -> list[Thing]:
    """The things of one scene. Successive pairs of scenes need references of 1, 2 and 3 relations."""
    random = Random(f"{seed}/chains/{index // 2}")
    hops = 1 + index // 2 % LONGEST
    while True:
        rows = _rows(hops, random)
        spare = WIDTH - 2 * MARGIN - APART * (len(rows) - 1) - sum(map(_width, rows))
        if spare >= 0:
            break
    first, second = rows[0][0], rows[-1][0]
    edited = pick(("color", "color", "pattern"), random)
    options = list(catalogue().colors) if edited == "color" else PATTERNS
    values = sorted(options, key=lambda _: random.random())[:2]
    for thing, value in zip((first, second), values[::-1] if index % 2 else values, strict=True):
        setattr(thing, edited, value)
    x, bottom = MARGIN + between(0, spare, random), between(*FLOOR, random)
    for row in rows if random.random() < 0.5 else rows[::-1]:
        for thing in row if random.random() < 0.5 else row[::-1]:
            thing.x, thing.y = x, bottom - thing.h
            x += thing.w + GAP
        x += APART - GAP
    return [thing for row in rows for thing in row]


def _rows(hops: int, random: Random) -> list[list[Thing]]:
    """The groups of things that stand together. The first and the last are the two identical rows."""
    designs = catalogue().things
    standing = [name for name, design in designs.items() if "floor" in design.places and not design.size]
    things = [new_thing(name, random) for name in sorted(standing, key=lambda _: random.random())[: hops + 1]]
    for thing in things:
        resize(thing, designs[thing.name], between(*SIZE, random))
    *row, landmark = things
    copy = [replace(thing) for thing in row]
    # One hop may also be a direction: "the cup to the left of the lamp".
    return [row, [landmark], copy] if hops == 1 and random.random() < 0.5 else [[*row, landmark], copy]


def _width(row: list[Thing]) -> int:
    return sum(thing.w for thing in row) + GAP * (len(row) - 1)
