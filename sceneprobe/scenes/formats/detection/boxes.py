"""Boxes from the shapes that labelling tools draw, and the layout of four bare numbers."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from sceneprobe.scenes import geometry
from sceneprobe.scenes.files.input_file import InputFile
from sceneprobe.scenes.formats.format import Draft, box_between
from sceneprobe.scenes.formats.shapes import Shape, no_shape
from sceneprobe.scenes.scene import Box, Entity, Source

LARGEST_SHARE = 1.05  # tools let a box overshoot a little
LEAST_FOR_PERCENT = 20  # boxes
SAME_MARK = 0.5  # the `overlap` of two people's boxes of one thing
OTHER_LAYOUTS: dict[str, Callable[[float, float, float, float], Box]] = {
    "two corners": lambda left, top, right, bottom: (left, top, right - left, bottom - top),
    "a centre and a size": lambda x, y, w, h: (x - w / 2, y - h / 2, w, h),
}


def box_around(xs: Sequence[float], ys: Sequence[float]) -> Box:
    return box_between(min(xs), min(ys), max(xs), max(ys))


def rotated(box: Box, degrees: float) -> Box:
    """The upright box around one that is turned about its centre."""
    x, y, w, h = box
    if not degrees:
        return box
    cos, sin = abs(math.cos(math.radians(degrees))), abs(math.sin(math.radians(degrees)))
    across, down = w * cos + h * sin, w * sin + h * cos
    return x + (w - across) / 2, y + (h - down) / 2, across, down


class Mark(NamedTuple):
    entity: Entity
    group: object  # None for a mark that is a whole thing
    shape: Shape = no_shape


def add_marks(draft: Draft, marks: Iterable[Mark]) -> None:
    """Marks of one class and one group are the pieces of one thing."""
    things: dict[object, Entity] = {}
    shapes = []
    for number, (entity, group, shape) in enumerate(marks):
        known = things.setdefault(number if group is None else (entity.name, group), entity)
        shapes.append((known, shape))
        if known is not entity and known.box and entity.box:
            xs, ys = ([at for box in (known.box, entity.box) for at in (box[n], box[n] + box[n + 2])] for n in (0, 1))
            known.box = box_around(xs, ys)
            known.add_attributes(entity.attributes)
    draft.entities, draft.shapes = list(things.values()), shapes


def overlap(one: Entity, other: Entity) -> float:
    """The share of their union that two marks of one class have in common."""
    if one.name != other.name or not (one.box and other.box):
        return float((one.name, one.box) == (other.name, other.box))
    a, b = geometry.Box(*one.box), geometry.Box(*other.box)
    shared = geometry.shared_area(a, b)
    return float(shared / ((a.w * a.h + b.w * b.h - shared) or 1))


def settle_units(drafts: Sequence[Draft], file: InputFile, source: Source, may_differ: bool = False) -> None:
    """Tells pixels from shares of the image, by all of a file's boxes.

    With `may_differ`, boxes that don't fit their images as x, y, width and height are later tried in other layouts.
    """
    boxes = [entity.box for draft in drafts for entity in draft.entities if entity.box]
    if not boxes:
        return
    largest = max(map(max, boxes))
    relative = 0 < largest <= LARGEST_SHARE
    for draft in drafts if relative else filter(_has_shares, drafts):
        source.notes["read boxes as shares of the image, since no number exceeds 1"] += len(draft.entities)
        draft.relative = True
    if 50 < largest <= 100 and _are_percentages(boxes, drafts):
        raise file.error("no box reaches beyond 100, so they seem to be percentages. Give them in pixels or shares.")
    for draft in drafts if may_differ else ():
        draft.has_open_layout = draft.relative == relative


def are_corners(marks: Sequence[tuple[Sequence[float] | None, object]], source: Source) -> bool:
    """Whether the area that is given with each box shows that its four numbers are two corners."""
    sized = [(box, area) for box, area in marks if box and isinstance(area, int | float)]
    as_corners = all(c > a and d > b and abs((c - a) * (d - b) - area) <= 1 for (a, b, c, d), area in sized)
    if corners := as_corners and sum(abs(c * d - area) > 1 for (_, _, c, d), area in sized) > 1:
        source.notes["read boxes as two corners, as their areas show"] += len(marks)
    return corners


def _has_shares(draft: Draft) -> bool:
    """Files that were joined may mix units. A box of 0, 0, 1, 1 only stands in for none."""
    if not draft.entities or any(entity.box and max(entity.box) > LARGEST_SHARE for entity in draft.entities):
        return False
    return any(number % 1 for entity in draft.entities for number in entity.box or ())


def refuse_predictions(scores: Sequence[object], file: InputFile) -> None:
    """Where only some marks have a score, people have gone over a model's proposals."""
    if scores and all(isinstance(score, int | float) for score in scores) and len(set(scores)) > 1:
        raise file.error(
            'every mark has a "score", so they are a model\'s predictions. If people checked them, drop it.'
        )


def _are_percentages(boxes: list[Box], drafts: Sequence[Draft]) -> bool:
    are_large = all(min(draft.width or 200, draft.height or 200) >= 200 for draft in drafts)
    return are_large and len(set(boxes)) >= LEAST_FOR_PERCENT and all(x + w < 101 > y + h for x, y, w, h in boxes)


def is_inside(box: Box, size: Sequence[float | None]) -> bool:
    (x, y, w, h), width, height = box, size[0] or 0, size[1] or 0
    slack = LARGEST_SHARE - 1
    within = x >= -slack * width and y >= -slack * height
    return within and w >= 0 <= h and x + w <= LARGEST_SHARE * width and y + h <= LARGEST_SHARE * height
