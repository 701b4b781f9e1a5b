"""Which things of a photograph may be cut out and counted, and what their look-alikes are.

A thing and its look-alike come from one photograph, so a pasted view needs no file but its row's own. Out of its
photograph, a cup or a toothbrush is often a shape that nobody could name. So a look-alike is the same thing in another
paint, and statements count "red objects". Only animals are known by their outlines, and may be counted among other
animals, unpainted.
"""

from collections.abc import Container, Sequence
from itertools import permutations
from math import sqrt
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from sceneprobe.exams.edits import CutOut, Paint
from sceneprobe.generators.reliability.scene_view import SceneView
from sceneprobe.generators.scene_graph import SceneEntity, SceneGraph
from sceneprobe.generators.stable_random import stable_random
from sceneprobe.graphdb import Graph
from sceneprobe.language.words import Noun
from sceneprobe.scenes.geometry import Box, shared_area
from sceneprobe.scenes.masks import mask_pixels
from sceneprobe.scenes.tables import mask_key

# A cut-out must look like one whole thing, so these are stricter than the rules for paint.
LEAST_QUALITY = 0.85  # the least quality that a segmenter gives its own mask
LEAST_AREA = 40 * 40  # the least area of a mask, in pixels
LEAST_FILL = 0.4  # the least share of its box that a mask fills
LONGEST = 2.5  # the largest ratio of a box's longer side to its shorter one
EDGE = 0.01  # a box within this share of the photograph's edge holds a thing that is cut off
HIDDEN = 0.1  # the share of its box that another thing's box may cover
IN_ONE_PIECE = 0.99  # the share of a mask that its largest piece must have. A second piece looks like a second thing.
COUNTED_KINDS = ("animal", "vehicle", "furniture", "food", "object")
# The two paints of each pair are neighbouring hues, so that the targets don't leap out, but nobody gives them one name.
PAINT_PAIRS: tuple[tuple[Paint, Paint], ...] = (("red", "orange"), ("blue", "purple"), ("blue", "green"))


class CountedThing(NamedTuple):
    """A thing that may be cut out."""

    entity: SceneEntity
    cut_out: CutOut
    solidity: float  # the side of a square with its mask's area, as a share of its box's longer side

    @property
    def name(self) -> tuple[str, str]:
        """The color, or "", and the noun by which statements call the thing."""
        return (self.cut_out.color, "object") if self.cut_out.color else ("", self.entity.name)

    @property
    def mask_key(self) -> str:
        return mask_key(self.entity.key, self.cut_out.mask)

    def painted(self, color: Paint) -> "CountedThing":
        return self._replace(cut_out=CutOut(self.cut_out.mask, color))


def can_be_counted(noun: Noun) -> bool:
    return noun.kind in COUNTED_KINDS and noun.number == "count" and not noun.kept_out


def masks_of(graph: Graph, scenes: Sequence[SceneGraph]) -> dict[int, str]:
    """The masks that are good and large enough, by the id of their entity."""
    salts = [scene.image.salt for scene in scenes]
    images = {"images": [scene.image.id for scene in scenes], "low": min(salts), "high": max(salts) + 1}
    rows = graph.read("exams/scenes/masks", **images, least_area=LEAST_AREA, least_quality=LEAST_QUALITY)
    return dict(rows.select("id", "mask").rows())


def target_and_look_alike(
    plain: SceneView, masks: dict[int, str], may_paint: bool, rejected: Container[str], seed: int
) -> tuple[CountedThing, CountedThing] | None:
    """The thing to count and its look-alike, from one photograph, or None if it has no suitable thing.

    `masks` are those of `masks_of`, and `rejected` has the keys of the masks and entities that people rejected.
    """
    scene = plain.scene
    found = (_thing(entity, masks[entity.id], plain) for entity in scene.entities if entity.id in masks)
    things = [each for each in found if each and each.mask_key not in rejected and each.entity.key not in rejected]
    things.sort(key=lambda each: (-(each.entity.mask_area or 0), each.entity.id))
    if pair := next((pair for pair in permutations(things, 2) if _are_look_alikes(*pair, scene)), None):
        return pair
    if not (things and may_paint):
        return None
    draw = stable_random(seed, things[0].entity.key)
    colors = PAINT_PAIRS[draw // 2 % len(PAINT_PAIRS)]
    return things[0].painted(colors[draw % 2]), things[0].painted(colors[1 - draw % 2])


def _thing(entity: SceneEntity, mask: str, plain: SceneView) -> CountedThing | None:
    """The entity as a cut-out, if it is whole, compact, in one piece and not hidden by anything."""
    scene, box, area = plain.scene, entity.box, entity.mask_area or 0
    width, height = scene.image.width, scene.image.height
    if not (box and width and height and can_be_counted(entity.noun)) or entity.plural or plain.why_unseen(entity):
        return None
    # Crowd workers box a bunch as "banana", and a hedge as "tree".
    if scene.trust.crowd and (entity.noun.scenery or entity.noun.kind == "food"):
        return None
    if area < LEAST_FILL * box.w * box.h or max(box.w, box.h) > LONGEST * min(box.w, box.h):
        return None
    if min(box.x, width - box.x - box.w) < EDGE * width or min(box.y, height - box.y - box.h) < EDGE * height:
        return None
    marks = scene.marks_of(entity)
    if any(_may_hide(other, box) for other in (*scene.entities, *scene.unmarked) if other not in marks):
        return None
    covered = mask_pixels(mask, (width, height))
    covered = covered.crop(covered.getbbox())
    pieces = np.bincount(ndimage.label(np.asarray(covered))[0].ravel())[1:]
    if not pieces.size or pieces.max() < IN_ONE_PIECE * pieces.sum():
        return None
    return CountedThing(entity, CutOut(mask), sqrt(pieces.sum()) / max(covered.size))


def _may_hide(other: SceneEntity, box: Box) -> bool:
    """Whether `other` may stand in front of the thing in `box`. That thing's parts and its surroundings do not."""
    if other.box is None or other.noun.kind in ("part", "body part", "background", "place"):
        return False
    shared, area = shared_area(box, other.box), box.w * box.h
    is_around = shared > (1 - HIDDEN) * area and other.box.w * other.box.h > 2 * area
    return bool(shared > HIDDEN * area and (not is_around or other.noun.kind in ("person", "animal")))


def _are_look_alikes(target: CountedThing, other: CountedThing, scene: SceneGraph) -> bool:
    """Whether these are two animals of a like shape, with nouns that nobody takes for each other."""
    a, b = target.entity.noun, other.entity.noun
    is_like_in_shape = max(target.solidity, other.solidity) < 1.3 * min(target.solidity, other.solidity)
    return a.kind == b.kind == "animal" and is_like_in_shape and not scene.lexicon.could_be_same(a.name, b.name)
