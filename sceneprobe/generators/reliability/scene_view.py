"""A scene as one view shows it, and the rules for when a name picks out one thing in that view.

A *rival* of a thing is another thing that its name could mean. A statement may say "the X" if the view shows X whole
and shows no marked rival, and if no unmarked rival is likely. That is so if X's noun is completely marked, or else if
its box *dominates* the view: it fills at least a certain share of it.

A thing without a box can't be cropped to, so it must be the only one marked. On crowd-sourced data it must also be of a
kind that is nearly always large and alone.

A statement may say "the red X" of a repainted thing if the pixels show that nothing else is red.

A method named `why_...` returns the reason to leave a thing out, which `audit` shows to the user, or None.
"""

from collections.abc import Mapping
from types import MappingProxyType

from sceneprobe.generators.reliability import crowd
from sceneprobe.generators.scene_graph import ImageInfo, SceneEntity, SceneGraph, ScenePhrase
from sceneprobe.scenes.geometry import VISIBLE_SHARE, Box, shared_area

# The share of a view that a thing must fill to dominate it. The first applies if a statement names it alone, the second
# if it names others too, and the third if another thing points it out by touching it, as a wearer does with a hat.
DOMINANT, DOMINANT_AMONG_OTHERS, DOMINANT_IN_TOUCH = 0.2, 0.08, 0.03
# Scenery, such as a tree, has unmarked rivals in most views. It is named only where it leaves them little room.
DOMINANT_SCENERY = 0.5
# A repainted thing has no rival of its color, and need only be large enough to be recognised.
DOMINANT_IN_PAINT = 0.02
# Complete annotations also mark things that can hardly be made out. To be compared with another, a thing must fill
# this share of the view.
LEGIBLE = 0.025
# Complete annotations also mark slivers: boxes at the photograph's edge that reach less than the share `SLIVER_REACH`
# of the way into it, and whose depth is under the share `FLAT` of their length.
SLIVER_REACH, FLAT = 0.15, 0.7
LARGE_AT_EDGE = 0.1  # `is_cut_off` is false of a box that fills at least this share of the photograph.
# A mask usually fills this much of its box. A thing that fills less, as a fork does, counts as that much smaller.
USUAL_FILL = 0.55
# Boxes are loose. A thing counts as whole with the first share of its box in view. A crowd-sourced rival counts as
# out of view with the second share or less.
WHOLE, HARDLY = 0.9, 0.15
# The smallest thing that a close-up may enlarge, in pixels: its box's shorter side, and the square root of its area.
THINNEST, SMALLEST = 12, 28
# Crowd workers also describe what is a blur when enlarged, so on their data a named thing needs a side of
# this many pixels.
SHARP = 48
# A color is absent from a picture below the first share of its pixels, which the speckles of JPEG reach by themselves.
# It is absent from a thing below the second share of its mask.
TRACE_IN_PICTURE, TRACE_ON_THING = 0.003, 0.05
# The categories of the values that paint leaves as they were. It may hide any other: a material, a pattern, dirt.
UNDER_PAINT = ("activity", "movement", "sentiment", "shape")

Paint = Mapping[SceneEntity, str]  # the repainted things, each with its new color
NO_PAINT: Paint = MappingProxyType({})

VAGUE = "its noun is too vague to state"
TOO_SMALL = "too small to see"
CUT_OFF = "it is not all in view"
RIVALS = "no view sets it apart from others of its name"
UNMARKED_RIVALS = "others of its kind may be unmarked"


class SceneView:
    """A scene as one view shows it: repainted, then cropped to the `window` if there is one, then mirrored.

    Claims read boxes and attributes through it, so they judge the changed scene. A thing that fills less than
    `min_share` of the view counts as too small to see. `dominant` caps the share that a claim may demand of a thing
    that it names.
    """

    __slots__ = ("bounds", "dominant", "min_share", "mirror", "paint", "scene", "window")

    def __init__(
        self,
        scene: SceneGraph,
        window: Box | None = None,
        *,
        mirror: bool = False,
        paint: Paint = NO_PAINT,
        min_share: float = VISIBLE_SHARE,
        dominant: float = DOMINANT,
    ) -> None:
        self.scene = scene
        self.window = window
        self.mirror = mirror
        self.paint = paint
        self.min_share = min_share
        self.dominant = dominant
        width, height = scene.image.width, scene.image.height
        self.bounds = window or (Box(0, 0, width, height) if width and height else None)

    @property
    def area(self) -> int:
        """The view's area in pixels, or 0 if that is not known."""
        return self.bounds.w * self.bounds.h if self.bounds else 0

    def through(self, window: Box | None) -> "SceneView":
        """The same view with another crop."""
        return self._changed(window, self.mirror, self.paint)

    def edited(self, paint: Paint, mirror: bool) -> "SceneView":
        """The same crop with other edits."""
        return self._changed(self.window, mirror, paint)

    def _changed(self, window: Box | None, mirror: bool, paint: Paint) -> "SceneView":
        return SceneView(
            self.scene, window, mirror=mirror, paint=paint, min_share=self.min_share, dominant=self.dominant
        )

    @property
    def visible_paint(self) -> Paint:
        """The repainted things of which any part is in view."""
        return {entity: color for entity, color in self.paint.items() if self.shown(entity)} if self.paint else NO_PAINT

    def own_values(self, entity: SceneEntity) -> list[ScenePhrase]:
        """The entity's attributes in this view.

        A repainted entity has its new color. It loses the attributes that paint may hide, and so does every entity
        whose box overlaps a repainted one.
        """
        if not self.paint or not any(
            not entity.box or shared_area(entity.box, each.box) for each in self.paint if each.box
        ):
            return entity.values
        kept = [phrase for phrase in entity.values if phrase.category in UNDER_PAINT]
        return [*kept, self.scene.paint_phrase(entity, self.paint[entity])] if entity in self.paint else kept

    def values_of(self, entity: SceneEntity) -> list[ScenePhrase]:
        """The attributes of the entity and of its duplicates, in this view."""
        return [phrase for mark in self.scene.marks_of(entity) for phrase in self.own_values(mark)]

    def is_only_paint(self, color: str, noun: str = "", ignored: float = 0) -> bool:
        """Whether the pixels prove that only repainted things have this color.

        If `noun` is completely marked, it is enough that no other thing of that noun has the color. Up to `ignored`
        pixels of the color may be anywhere.
        """
        scene = self.scene
        if not (scene.colors and scene.image.width and scene.image.height):
            return False
        covered = sum((each.mask_area or 0) * each.surface.colors.get(color, 0) for each in self.paint if each.surface)
        area = scene.image.width * scene.image.height
        if scene.colors.get(color, 0) * area - covered < max(TRACE_IN_PICTURE * area, ignored):
            return True
        others = (each for each in scene.could_be_meant(noun) if each not in self.paint and self.shown(each))
        return noun in scene.complete and all(
            each.surface and each.surface.colors.get(color, 0) < TRACE_ON_THING for each in others
        )

    def box(self, entity: SceneEntity) -> Box | None:
        """The entity's box after the crop and the mirror, measured from the view's own corner."""
        box, bounds = entity.box, self.bounds
        if box is None or not (self.window or self.mirror):
            return box
        if bounds is None:
            return box._replace(x=-box.x - box.w)
        left, top = max(box.x - bounds.x, 0), max(box.y - bounds.y, 0)
        right, bottom = min(box.x + box.w - bounds.x, bounds.w), min(box.y + box.h - bounds.y, bounds.h)
        return Box(bounds.w - right if self.mirror else left, top, right - left, bottom - top)

    def shown(self, entity: SceneEntity) -> float:
        """The share of the entity's box that is in view. It is 1 for a thing without a box, which may be anywhere."""
        if not (entity.box and self.window):
            return 1
        # This is `shared_area`, which also takes columns and is too slow for the innermost loop.
        (x, y, w, h), (left, top, width, height) = entity.box, self.window
        across, down = min(x + w, left + width) - max(x, left), min(y + h, top + height) - max(y, top)
        return across * down / (w * h) if across > 0 and down > 0 else 0

    def size(self, entity: SceneEntity) -> float | None:
        """The share of the view that the entity's box fills, or None if that is not known."""
        box, bounds = entity.box, self.bounds
        return self.shown(entity) * box.w * box.h / (bounds.w * bounds.h) if box and bounds else None

    def why_unseen(self, entity: SceneEntity) -> str | None:
        """Why a reader might not find the entity in this view, or not call it by its name."""
        noun, box, size = entity.noun, entity.box, self.size(entity)
        complete = noun.name in self.scene.complete
        if entity.rejected or noun.kept_out or (noun.names_nothing_definite and not complete):
            return VAGUE
        if box is None and self.window:
            return CUT_OFF
        if box and complete and _is_a_sliver(box, self.scene.image):
            return CUT_OFF
        if size is not None and (not size or size < self.min_share):
            return TOO_SMALL
        if box and self.window and (min(box.w, box.h) < THINNEST or box.w * box.h < SMALLEST**2):
            return TOO_SMALL
        return crowd.why_not_named(self.scene, entity) if self.scene.trust.crowd and not complete else None

    def why_not_the_one(self, entity: SceneEntity, dominant: float, beside: SceneEntity | None = None) -> str | None:
        """Why "the X" does not clearly mean this entity, by the rule at the top of this module.

        The entity must fill the share `dominant` of the view. `beside` is a rival that does not count, because the
        statement tells the two apart, as "the dog on the left" does.
        """
        if reason := self.why_unseen(entity):
            return reason
        if self.window and entity.box and entity.box.w * entity.box.h < self._sharp(entity) ** 2:
            return TOO_SMALL
        if self.shown(entity) < WHOLE:
            return CUT_OFF
        if entity.plural or any(
            self.distracts(rival, entity) for rival in self.scene.rivals(entity) if rival is not beside
        ):
            return RIVALS
        if (size := self.size(entity)) is None:
            return UNMARKED_RIVALS if self.lacks_a_box(entity) else None
        if self.scene.trust.crowd and crowd.is_one_of_a_crowd(self.scene, entity):
            return UNMARKED_RIVALS
        if size >= self.share_to_fill(entity, dominant):
            return None
        return TOO_SMALL if entity.noun.name in self.scene.complete else UNMARKED_RIVALS

    def share_to_fill(self, entity: SceneEntity, dominant: float) -> float:
        """The share of the view that a thing named by its noun alone must fill, given what its claim asks for."""
        if is_scenery(entity, self.scene):
            return DOMINANT_SCENERY
        share = min(dominant, self.dominant)
        if entity in self.paint:
            share = max(share, DOMINANT_IN_PAINT)
        if entity.mask_area and entity.box and entity.noun.name in self.scene.complete:
            share *= max(1, USUAL_FILL * entity.box.w * entity.box.h / entity.mask_area)
        return share

    def why_not_plain_to_see(self, entity: SceneEntity) -> str | None:
        """Why a thing that is named by its paint is not clear enough. Such a thing may have rivals."""
        if reason := self.why_unseen(entity):
            return reason
        if self.shown(entity) < WHOLE:
            return CUT_OFF
        is_sharp = entity.box and entity.box.w * entity.box.h >= SHARP**2
        return None if is_sharp and (self.size(entity) or 0) >= DOMINANT_IN_PAINT else TOO_SMALL

    def _sharp(self, entity: SceneEntity) -> int:
        """The least side, in pixels, of a thing that a close-up may enlarge and a statement may name."""
        return SHARP if self.scene.trust.crowd and entity.noun.name not in self.scene.complete else SMALLEST

    def lacks_a_box(self, entity: SceneEntity) -> bool:
        """For an entity without a box: whether it would need one to be named. See `crowd.needs_a_box`."""
        scene = self.scene
        return scene.trust.crowd and entity.noun.name not in scene.complete and crowd.needs_a_box(scene, entity)

    def distracts(self, rival: SceneEntity, entity: SceneEntity) -> bool:
        """Whether enough of the rival shows for a reader to take it for the entity."""
        shown = self.shown(rival)
        if not shown or not (self.scene.trust.crowd and rival.box and entity.box):
            return bool(shown)
        return shown > HARDLY or shown * rival.box.w * rival.box.h > HARDLY * entity.box.w * entity.box.h


def is_scenery(entity: SceneEntity, scene: SceneGraph) -> bool:
    """Whether the entity is a background thing, such as a tree, of which crowd workers mark one and skip the rest."""
    return entity.noun.scenery and entity.noun.name not in scene.complete and scene.trust.crowd


def is_cut_off(box: Box, image: ImageInfo) -> bool:
    """Whether the box is small and touches the photograph's edge, so that most of its thing may lie outside."""
    width, height = image.width, image.height
    if not (width and height) or box.w * box.h >= LARGE_AT_EDGE * width * height:
        return False
    return bool(
        min(box.x, width - box.x - box.w) <= 0.01 * width or min(box.y, height - box.y - box.h) <= 0.01 * height
    )


def _is_a_sliver(box: Box, image: ImageInfo) -> bool:
    """Whether the box lies flat along the photograph's edge, so that only a strip of the thing is in the picture."""
    if box.w < box.h:
        start, depth, length, whole = box.x, box.w, box.h, image.width
    else:
        start, depth, length, whole = box.y, box.h, box.w, image.height
    if not whole or depth >= min(SLIVER_REACH * whole, FLAT * length):
        return False
    return bool(min(start, whole - start - depth) <= 0.01 * whole)


def share_needed(noun: str, scene: SceneGraph, dominant: float, legible: float = 0) -> float:
    """The share of a view that a thing of this noun must fill to be named: `dominant`, or else `legible`.

    The second applies to a completely marked noun, which has no unmarked rivals and so need not dominate the view.
    """
    return legible if noun in scene.complete else dominant
