"""Decides which things of a photograph may be repainted.

Each rule guards against one way in which paint would land on something else, such as skin, or the food on a plate.
"""

from collections.abc import Container

from sceneprobe.generators.reliability import crowd
from sceneprobe.generators.reliability.scene_view import is_cut_off
from sceneprobe.generators.scene_graph import SceneEntity, SceneGraph
from sceneprobe.scenes.geometry import Box, coincide, is_mostly_inside, shared_area

GOOD_MASK = 0.8  # the least quality that a segmenter gives its own mask
LEAST_PAINTED_AREA = 32 * 32  # pixels
RECOGNISABLE_AREA = 70 * 70  # the least area in pixels of a repainted thing that is counted; see also `is_a_patch`
# A mask that fills less of its box is of a thing that is mostly hidden or mostly gaps, or it has missed the thing.
LEAST_FILL = 0.35
MOST_SKIN = 0.06  # If more of a garment's mask than this share looks like skin, it has taken in an arm or a face.
# A garment was boxed with its wearer if the overlap of its box and a person's is this share of their union.
WHOLE_PERSON = 0.75
HEAD = 0.04  # a top that starts within this share of a person's height from their crown was boxed with the head
NEVER_PAINTED = ("person", "body part", "animal", "food")
# The mask of a holder, such as a plate, takes in what lies on it or in it, marked or not. So a holder is repainted only
# if the share `ONE_COLOR` of its mask has one color.
HOLDERS = frozenset(crowd.WORDS["nouns"]["holders"])
ONE_COLOR = 0.75
# One box holds another if their overlap is the share `HELD` of the inner box, and the share `NOTICED` of the outer.
HELD, NOTICED = 0.7, 0.03


def paintable_things(scene: SceneGraph, rejected: Container[str]) -> list[SceneEntity]:
    """The things that may be repainted, from the largest. Of two that overlap much, only the larger is listed.

    `rejected` has the keys of the masks that people rejected.
    """
    found = {
        entity: entity.mask_area or 0
        for entity in scene.entities
        if entity.surface and _may_be_painted(entity, scene) and entity.mask_key not in rejected
    }
    apart: list[SceneEntity] = []
    for entity in sorted(found, key=lambda each: (-found[each], each.id)):
        if not any(_overlap_much(entity.box, other.box) for other in apart if entity.box and other.box):
            apart.append(entity)
    return apart


def _may_be_painted(entity: SceneEntity, scene: SceneGraph) -> bool:
    surface, box = entity.surface, entity.box
    if not (surface and box and entity.noun.any_color) or entity.plural or entity.rejected:
        return False
    if surface.quality < GOOD_MASK or (entity.mask_area or 0) < max(LEAST_PAINTED_AREA, LEAST_FILL * box.w * box.h):
        return False
    if _has_color_in_its_name(entity, scene):
        return False
    others = [(other, other.box) for other in (*scene.entities, *scene.unmarked) if other.box and other is not entity]
    if entity.noun.kind == "clothing":
        return surface.skin <= MOST_SKIN and not any(_takes_in(entity, box, *other, scene) for other in others)
    if is_cut_off(box, scene.image):
        return False  # Without its own colors, a part of a couch is a shapeless patch.
    held = [other for other, inner in others if _holds(box, inner)]
    if not HOLDERS.isdisjoint((entity.noun.name, *scene.lexicon.hypernyms(entity.noun.name))):
        return max(surface.colors.values()) >= ONE_COLOR and not held
    return not any(other.noun.kind in NEVER_PAINTED for other in held)


def _takes_in(garment: SceneEntity, box: Box, other: SceneEntity, other_box: Box, scene: SceneGraph) -> bool:
    """Whether a garment's box holds its whole wearer, or the box of a top holds the wearer's head.

    The mask then probably covers skin too. The test on its pixels misses that where the skin is in shade.
    """
    if other.noun.kind != "person":
        return other.name in ("face", "head") and _is_top(garment, scene) and _holds(box, other_box)
    is_on_head = is_mostly_inside(box, other_box) and box.y < other_box.y + HEAD * other_box.h
    return bool(coincide(box, other_box, WHOLE_PERSON) or (is_on_head and _is_top(garment, scene)))


def _is_top(garment: SceneEntity, scene: SceneGraph) -> bool:
    return not crowd.TOPS.isdisjoint((garment.noun.name, *scene.lexicon.hypernyms(garment.noun.name)))


def _has_color_in_its_name(entity: SceneEntity, scene: SceneGraph) -> bool:
    """Whether the data set's own classes or attributes sort such things by color, as "red-team jersey" does."""
    colors = (scene.lexicon.value(phrase.object) for phrase in entity.values if phrase.category == "color")
    written = entity.key.removeprefix(scene.image.key).lower()
    return any(color.declared or (not scene.trust.crowd and color.name in written) for color in colors)


def _holds(outer: Box, inner: Box) -> bool:
    shared = shared_area(outer, inner)
    return bool(shared >= HELD * inner.w * inner.h and shared >= NOTICED * outer.w * outer.h)


def _overlap_much(a: Box, b: Box) -> bool:
    """Whether two boxes overlap so much that they may mark one thing twice, or a thing and its part."""
    return bool(shared_area(a, b) > 0.4 * min(a.w * a.h, b.w * b.h))


def is_a_patch(painted: SceneEntity, scene: SceneGraph) -> bool:
    """Whether a repainted thing is too small to be recognised, since paint hides its details.

    A garment that somebody wears is recognised by its wearer, at any size.
    """
    if not scene.trust.crowd or (painted.mask_area or 0) >= RECOGNISABLE_AREA:
        return False
    return not any(relation.predicate == "wearing" for relation in scene.relations_of(painted))


def wearer_of(garment: SceneEntity, scene: SceneGraph) -> SceneEntity | None:
    """The one person who wears this garment, if it is a top. "The person in red" then means that person.

    A red hat is not enough for that phrase.
    """
    if not _is_top(garment, scene):
        return None
    wearers = [
        relation.subject
        for relation in scene.relations_of(garment)
        if relation.predicate == "wearing" and relation.phrase.status == "accepted" and not relation.subject.plural
        if not crowd.why_not_related(scene, relation)
    ]
    return wearers[0] if wearers and set(wearers) <= set(scene.marks_of(wearers[0])) else None
