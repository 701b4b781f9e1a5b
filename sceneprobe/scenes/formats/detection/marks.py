"""Code that the detection formats share on *marks*, which are the boxes and outlines that a labeller drew."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sceneprobe.scenes.files.input_file import InputFile
from sceneprobe.scenes.formats.format import DraftScene
from sceneprobe.scenes.formats.shapes import Shape, no_shape
from sceneprobe.scenes.geometry import box_around, shared_area
from sceneprobe.scenes.scene import Entity

SAME_MARK = 0.5  # Two people's boxes are of the same thing if their `overlap` is at least this.


class Mark(NamedTuple):
    """One box or outline. Marks with the same class and `group` are pieces of one thing."""

    entity: Entity
    group: object  # None for a mark that is a whole thing
    shape: Shape = no_shape


def add_marks(draft: DraftScene, marks: Iterable[Mark]) -> None:
    """Sets the draft's entities and shapes. The pieces of one thing become one entity, with a box around them all."""
    things: dict[object, Entity] = {}
    shapes = []
    for number, (entity, group, shape) in enumerate(marks):
        known = things.setdefault(number if group is None else (entity.name, group), entity)
        shapes.append((known, shape))
        if known is not entity and known.box and entity.box:
            a, b = known.box, entity.box
            known.box = box_around([a.x, a.x + a.w, b.x, b.x + b.w], [a.y, a.y + a.h, b.y, b.y + b.h])
            known.add_attributes(entity.attributes)
    draft.entities, draft.shapes = list(things.values()), shapes


def overlap(one: Entity, other: Entity) -> float:
    """The intersection over union of two entities' boxes. It is 0 if their classes differ or one lacks a box.

    Two entities of one class that both lack a box get 1.
    """
    if one.name != other.name or not (one.box and other.box):
        return float((one.name, one.box) == (other.name, other.box))
    a, b = one.box, other.box
    shared = shared_area(a, b)
    return float(shared / ((a.w * a.h + b.w * b.h - shared) or 1))


def refuse_predictions(scores: Sequence[object], file: InputFile) -> None:
    """Refuses a file in which every mark has a score, since those are a model's predictions and not labels.

    If only some marks have one, people have gone over the predictions. If all scores are equal, they mean nothing.
    """
    if scores and all(isinstance(score, int | float) for score in scores) and len(set(scores)) > 1:
        raise file.error(
            'every mark has a "score", so they are a model\'s predictions. If people checked them, drop it.'
        )
