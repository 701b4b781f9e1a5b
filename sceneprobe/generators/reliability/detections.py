"""Things that a detector saw and that nobody boxed. They keep statements out of an exam, and never decide one."""

from collections.abc import Sequence

from sceneprobe.generators.scene_graph import SceneEntity, SceneGraph
from sceneprobe.scenes.geometry import Box, coincide, is_mostly_inside, shared_area

LEAST_SCORE = 0.7  # Detections with a lower confidence are ignored.
# A detection is of a marked thing if their boxes' overlap is this share of their union.
SAME_THING = 0.3

Detection = tuple[str, int, int, int, int, float]  # noun, x, y, width, height, score


def unmarked_things(scene: SceneGraph, detections: Sequence[Detection]) -> list[SceneEntity]:
    """The confident detections that no annotated box accounts for, as entities that no statement may name.

    A single thing's box accounts for the one detection that fits it best. The box of a group, such as "people",
    accounts for all detections inside it.
    """
    lexicon = scene.lexicon
    unmarked = [
        SceneEntity(-1, "", lexicon.noun(noun), noun, False, Box(*box), "detected", True, [])
        for noun, *box, score in detections
        if score >= LEAST_SCORE and noun not in scene.complete and box[2] > 0 and box[3] > 0
    ]
    for marked in scene.entities:
        alike = {each: each.box for each in unmarked if each.box and lexicon.could_be_same(each.name, marked.noun.name)}
        if not alike or marked.box is None:
            continue
        box = marked.box
        if marked.plural:
            matched = [each for each in alike if is_mostly_inside(alike[each], box)]
        else:
            best = max(alike, key=lambda each: _overlap(alike[each], box))
            matched = [best] if coincide(alike[best], box, SAME_THING) else []
        unmarked = [each for each in unmarked if each not in matched]
    return unmarked


def _overlap(a: Box, b: Box) -> float:
    """The intersection of two boxes over their union."""
    shared = shared_area(a, b)
    return float(shared / (a.w * a.h + b.w * b.h - shared))
