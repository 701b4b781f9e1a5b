"""Writes the scene graph of a rendered scene, in GQA's format."""

from collections.abc import Sequence
from typing import Any

from sceneprobe.scenes.masks import mask_as_rle
from sceneprobe.scenes.rendering.layout import HEIGHT, NEIGHBOUR_GAP, WIDTH, Thing

SUPPORTED = {"top": "on top of", "under": "under", "inside": "in"}


def graph_of(things: list[Thing], masks: Sequence[str | None] = ()) -> dict[str, Any]:
    objects: dict[str, dict[str, Any]] = {
        str(number): {
            "name": thing.name,
            "x": thing.x,
            "y": thing.y,
            "w": thing.w,
            "h": thing.h,
            "attributes": [thing.color, thing.pattern, *([thing.shape] if thing.shape else [])],
            "relations": [
                {"name": name, "object": str(other_number)}
                for other_number, other in enumerate(things)
                if other is not thing and (name := _relation(thing, other, other_number < number))
            ],
        }
        for number, thing in enumerate(things)
    }
    for number, mask in enumerate(masks):
        if mask:
            objects[str(number)]["segmentation"] = mask_as_rle(mask)
    return {"width": WIDTH, "height": HEIGHT, "location": "indoors", "exhaustive": True, "objects": objects}


def _relation(thing: Thing, other: Thing, other_came_first: bool) -> str | None:
    """The predicate that holds between `thing` and `other`, if any."""
    if other is thing.support:
        return SUPPORTED[thing.place]
    # "Next to" is stated in one direction only. Otherwise a long statement could say the same fact twice.
    if other_came_first and thing.place == other.place and _are_neighbours(thing, other):
        return "next to"
    if thing.place == "wall" and thing.y + thing.h < other.y and other.x < thing.x + thing.w / 2 < other.x + other.w:
        return "above"
    return None


def _are_neighbours(one: Thing, other: Thing) -> bool:
    gap = max(one.x - other.x - other.w, other.x - one.x - one.w)
    level = min(one.y + one.h, other.y + other.h) - max(one.y, other.y) > min(one.h, other.h) / 2
    return 0 <= gap <= NEIGHBOUR_GAP and level and one.support is other.support
