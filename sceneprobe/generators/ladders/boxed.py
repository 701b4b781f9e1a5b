"""Claims that point at things by drawn boxes: "the person in the red box is holding the racket in the blue box"."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from sceneprobe.exams.edits import DrawBox
from sceneprobe.generators.claims.claim import (
    ABSENCE,
    EXCLUSIVE,
    GEOMETRY,
    UNSAID,
    Claim,
    Referent,
    Triplet,
    Verdict,
)
from sceneprobe.generators.claims.relation import why_not_related
from sceneprobe.generators.claims.wording import relation_templates, some, subject_words, templates_of
from sceneprobe.generators.ladders.rung import EditedView
from sceneprobe.generators.reliability import crowd
from sceneprobe.generators.reliability.scene_view import CUT_OFF, TOO_SMALL, SceneView, is_cut_off
from sceneprobe.generators.scene_graph import SceneEntity, SceneGraph, SceneRelation
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.scenes.geometry import Box, are_apart, coincide, shared_area

Ink = Literal["red", "blue"]

STROKE = 1 / 140  # the width of a drawn line, as a share of the view's longer side
LEAST_SIDE = 28  # the least square root of a box's area, in pixels. A line around a smaller box hides too much.
THINNEST = 14  # the least length of a box's shorter side, in pixels
# The share of a thing's box that lies in the box of the one who wears it, and of the one who holds or rides it.
WORN_INSIDE, HELD_INSIDE = 0.85, 0.1
LEAST_TOP = 0.1  # the share of its wearer's box that a shirt or a coat fills at least
LEAST_NAMED_SIDE = 40  # `LEAST_SIDE` for a thing whose noun is asked for. A smaller cup is hardly told from a bowl.
# Two people seldom hold or ride one thing that is smaller than this share of one of them.
TOO_SMALL_TO_SHARE = 0.3
# Crowd workers often box one thing twice. Two boxes are taken for that if their overlap is this share of their union.
MARKED_TWICE = 0.3


class Outline(NamedTuple):
    """A box to draw, with the entity inside it."""

    box: Box
    entity: SceneEntity | None  # None for a box around a place where nothing is marked


class BoxedView(EditedView):
    """A view with boxes drawn in it."""

    def __init__(self, plain: SceneView, outlines: Mapping[Ink, Outline]) -> None:
        super().__init__(plain.scene, plain.window, min_share=plain.min_share)
        assert self.bounds
        image, self.outlines = plain.scene.image, outlines
        size, stroke = (image.width or 0, image.height or 0), round(STROKE * max(self.bounds.w, self.bounds.h))
        self.edits = tuple(DrawBox(ink, (*each.box,), size, stroke) for ink, each in outlines.items())

    def why_unseen(self, entity: SceneEntity) -> str | None:
        box = entity.box
        is_small = box is None or box.w * box.h < LEAST_SIDE**2 or min(box.w, box.h) < THINNEST
        return TOO_SMALL if is_small else super().why_unseen(entity)


class InBox(Referent, frozen=True):
    """Names a thing by the box around it, however many others of its noun there are."""

    ink: Ink = "red"

    @property
    def label(self) -> str:
        return f"{self.noun} in the {self.ink} box"

    def find(self, view: SceneView, dominant: float) -> Verdict:
        assert isinstance(view, BoxedView)
        entity = view.outlines[self.ink].entity
        if entity is None or entity.name != self.noun or entity.plural:
            return Verdict(None, UNSAID)
        reason = view.why_unseen(entity)
        return Verdict(None, reason) if reason else Verdict(True, entities=(entity,))


class BoxedRelation(Claim, frozen=True):
    """A relation between the things in the red and in the blue box.

    It is false of a rival if someone else is annotated as holding that very thing, and the two can't both hold it.
    """

    subject: InBox
    predicate: str
    object: InBox

    @property
    def referents(self) -> tuple[Referent, ...]:
        return self.subject, self.object

    def verdict(self, view: SceneView, *entities: SceneEntity) -> Verdict:
        scene, (subject, thing) = view.scene, entities
        # Every phrase about the thing counts, under whichever of its boxes it was written.
        marks = [each for each in scene.could_be_meant(thing.name) if _is_one_thing(each, thing)]
        about = [each for each in scene.relations if each.object in marks and each.phrase.origin != "derived"]
        stated = [each for each in about if each.predicate == self.predicate and not each.phrase.denied]
        sound = [each for each in stated if each.object is thing and is_borne_out(each, scene)]
        if own := next((each for each in sound if each.subject is subject), None):
            return Verdict(True, phrases=(own.phrase,))
        if not sound or any(_is_one_thing(each.subject, subject) for each in about):
            return Verdict(None, UNSAID)
        assert subject.box and thing.box
        if are_apart(subject.box, thing.box):
            return Verdict(False, GEOMETRY, phrases=(sound[0].phrase,))
        is_shared = any(not _is_one_thing(each.subject, sound[0].subject) for each in stated)
        if is_shared or not self._has_one_owner(sound[0]):
            return Verdict(None, "both may share it")
        return Verdict(False, EXCLUSIVE, phrases=(sound[0].phrase,))

    def _has_one_owner(self, relation: SceneRelation) -> bool:
        owner, thing = relation.subject.box, relation.object.box
        assert owner and thing
        return self.predicate == "wearing" or thing.w * thing.h < TOO_SMALL_TO_SHARE * owner.w * owner.h

    def triplet(self, names: Sequence[str] = ()) -> Triplet:
        subject, thing = self.names(names)
        return subject, self.predicate, thing

    def words(self, lexicon: Lexicon) -> tuple[list[str], dict[str, str]]:
        words = {"predicate": self.predicate, "object": f"the {self.object.label}"}
        return relation_templates(self.predicate), subject_words(self.subject, lexicon) | words


class BoxedNoun(Claim, frozen=True):
    """ "The thing in the red box is a shark"."""

    noun: str

    @property
    def nouns(self) -> tuple[str, ...]:
        return (self.noun,)

    def verdict(self, view: SceneView, *entities: SceneEntity) -> Verdict:
        assert isinstance(view, BoxedView)
        scene, (box, entity) = view.scene, view.outlines["red"]
        if entity is None:
            is_empty = not any(shared_area(box, each.box) for each in scene.entities if each.box)
            return Verdict(False, ABSENCE) if is_empty and self.noun in scene.complete else Verdict(None, UNSAID)
        if reason := view.why_unseen(entity) or (UNSAID if entity.plural else None):
            return Verdict(None, reason)
        if box.w * box.h < LEAST_NAMED_SIDE**2 or is_cut_off(box, scene.image):
            return Verdict(None, CUT_OFF if is_cut_off(box, scene.image) else TOO_SMALL)
        phrase = scene.global_phrase("contains", entity.noun.name)
        phrases = (phrase,) if phrase else ()
        if entity.name == self.noun:
            return Verdict(True, "", (entity,), phrases)
        are_classes = not scene.trust.crowd and scene.lexicon.are_sibling_classes(entity.name, self.noun)
        if not are_classes and scene.lexicon.could_be_same(entity.name, self.noun):
            return Verdict(None, UNSAID)
        if any(coincide(box, each.box, MARKED_TWICE) for each in scene.named.get(self.noun, ()) if each.box):
            return Verdict(None, "the box fits a thing of that name too")
        return Verdict(False, EXCLUSIVE, (entity,), phrases)

    def triplet(self, names: Sequence[str] = ()) -> Triplet:
        return "thing in the red box", "is", self.noun

    def key(self, view: SceneView, entities: Sequence[SceneEntity]) -> str:
        assert isinstance(view, BoxedView)
        place = "@{},{},{},{}".format(*view.outlines["red"].box)
        return super().key(view.through(None), ()).replace("thing in the red box", f"thing{place}")

    def words(self, lexicon: Lexicon) -> tuple[list[str], dict[str, str]]:
        return templates_of("class in a box"), {"box": "the red box", "a_subject": some(self.noun, lexicon)}


def is_borne_out(relation: SceneRelation, scene: SceneGraph) -> bool:
    """Whether the boxes agree with an annotated relation. In a crowd, a thing is often tied to the wrong person."""
    owner, thing = relation.subject.box, relation.object.box
    if not (owner and thing) or relation.object.noun.kind == "body part" or why_not_related(scene, relation):
        return False
    # A small shirt in a large person's box is on someone behind them.
    if relation.object.name in crowd.TOPS and thing.w * thing.h < LEAST_TOP * owner.w * owner.h:
        return False
    least = WORN_INSIDE if relation.predicate == "wearing" else HELD_INSIDE
    return bool(shared_area(owner, thing) >= least * min(thing.w * thing.h, owner.w * owner.h))


def _is_one_thing(a: SceneEntity, b: SceneEntity) -> bool:
    return a is b or bool(a.box and b.box and coincide(a.box, b.box, MARKED_TWICE))
