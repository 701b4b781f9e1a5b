"""Claims that two boxes decide: "the racket is to the left of the man", "the cup is higher than the plate"."""

from collections.abc import Callable, Hashable, Iterator
from typing import ClassVar, Self

from sceneprobe.generators.claims.claim import (
    DENIAL,
    EXCLUSIVE,
    GEOMETRY,
    UNSAID,
    Edge,
    Instance,
    Referent,
    TwinQuery,
    Verdict,
)
from sceneprobe.generators.claims.relation import CONVERSES, Between, relation_queries
from sceneprobe.generators.reliability import crowd
from sceneprobe.generators.reliability.scene_view import (
    DOMINANT,
    DOMINANT_AMONG_OTHERS,
    LEGIBLE,
    SceneView,
    is_cut_off,
    is_scenery,
    share_needed,
)
from sceneprobe.generators.scene_graph import HEIGHTS, OF_BOXES, SIDEWAYS, SIZES, SceneEntity, SceneGraph, SceneRelation
from sceneprobe.generators.scene_reader import SceneReader
from sceneprobe.scenes.geometry import Box, is_higher_than, is_larger_than, is_left_of

ATTACHED = ("clothing", *crowd.PARTS)
PROVES: dict[str, Callable[[Box, Box], bool]] = {
    "to the left of": is_left_of,
    "higher than": is_higher_than,
    "larger than": is_larger_than,
}


class Position(Between, frozen=True):
    """One thing is left of, right of, higher, lower, larger or smaller than another. Its twin is the converse."""

    categories: ClassVar[tuple[str, ...]] = ("spatial", "compare")
    most_per_image = 4
    takes_context = True

    @classmethod
    def of(cls, relation: SceneRelation) -> Self:
        subject, target = Referent(relation.subject.name), Referent(relation.object.name)
        return cls(relation.phrase.category, subject, relation.predicate, target)

    @classmethod
    def box_predicates(cls, category: str) -> tuple[str, ...]:
        return SIZES if category == "compare" else SIDEWAYS + HEIGHTS

    @classmethod
    def instances(cls, view: SceneView, category: str) -> Iterator[Instance]:
        scene = view.scene
        placed = {entity for entity in scene.entities if can_be_placed(entity, scene)}
        for relation in scene.relations:
            a, predicate, b, phrase = relation.subject, relation.predicate, relation.object, relation.phrase
            if predicate not in OF_BOXES or phrase.category != category or phrase.denied:
                continue
            if a not in placed or b not in placed:
                continue
            if view.mirror and predicate in SIDEWAYS:
                predicate = CONVERSES[predicate]
            if a.name != b.name:
                sides, is_turned = ("", ""), a.name > b.name
            elif a.box and b.box and predicate not in SIDEWAYS and a.name in scene.complete:
                sides, is_turned = ("left", "right"), (a.box.x > b.box.x) != view.mirror
            else:
                continue
            # Twins must name their nouns in one order.
            if is_turned:
                a, predicate, b = b, CONVERSES[predicate], a
            subject, target = Referent(a.name, side=sides[0]), Referent(b.name, side=sides[1])
            yield Instance(cls(category, subject, predicate, target), (a, b), phrase)

    @classmethod
    def twin_queries(cls, reader: SceneReader, category: str) -> list[TwinQuery]:
        pair = SIZES if category == "compare" else HEIGHTS
        sides = [{"predicate": name, "question": pair[0], "answer": side, "turns": 1} for side, name in enumerate(pair)]
        nouns = reader.incomplete_nouns
        by_crowd = nouns if reader.trusted is None else []
        unsaid = [noun.name for noun in nouns if noun.kind in ATTACHED]
        unsaid += [noun.name for noun in by_crowd if noun.scenery]
        unsaid += [noun.name for noun in by_crowd if category == "compare" and crowd.is_mostly_gaps(noun)]
        common = [noun.name for noun in by_crowd if noun.scattered and noun.kind not in ("person", *ATTACHED)]
        return relation_queries(reader, sides, DOMINANT_AMONG_OTHERS, unsaid, common)

    @classmethod
    def edit_queries(cls, reader: SceneReader, category: str) -> list[TwinQuery]:
        """A mirror reverses left and right. It also turns "the dog on the left" into the other dog."""
        between_namesakes = {
            "predicates": list(SIZES if category == "compare" else HEIGHTS),
            "nouns": reader.complete_nouns,
        }
        queries = [TwinQuery("namesakes", between_namesakes)] if reader.complete_nouns else []
        return queries + [TwinQuery("related", {"predicates": list(SIDEWAYS)})] * (category == "spatial")

    @property
    def question(self) -> Hashable:
        return self.subject, self.object, min(self.predicate, CONVERSES[self.predicate])

    @property
    def edge(self) -> Edge | None:
        """The claim's edge if it is about left and right. "Higher in the picture than" makes long statements clumsy."""
        return super().edge if self.predicate in SIDEWAYS else None

    def dominant(self, noun: str, scene: SceneGraph) -> float:
        """The share of a view to fill. It is higher for a crowd-sourced noun that comes in numbers, such as "car"."""
        is_common = scene.trust.crowd and scene.lexicon.noun(noun).scattered
        return share_needed(noun, scene, DOMINANT if is_common else DOMINANT_AMONG_OTHERS, LEGIBLE)

    @property
    def needs_natural_twin(self) -> bool:
        return self.predicate not in SIDEWAYS and not self.subject.side

    def verdict(self, view: SceneView, *entities: SceneEntity) -> Verdict:
        scene, (a, b) = view.scene, entities
        if a.name != b.name and scene.lexicon.could_be_same(a.name, b.name):
            return Verdict(None, "its two nouns could mean one thing")
        converse = CONVERSES[self.predicate]
        if scene.trust.crowd and self.predicate in SIZES and any(map(crowd.is_mostly_gaps, (a.noun, b.noun))):
            return Verdict(None, "its box says little of its size")
        stored = [
            (relation.phrase, (relation.predicate == self.predicate) == (relation.subject is a))
            for relation in scene.relations_of(a)
            if relation.predicate in (self.predicate, converse) and {relation.subject, relation.object} == {a, b}
        ]
        stored.sort(key=lambda each: each[0].origin == "derived")
        if denial := next((phrase for phrase, _ in stored if phrase.denied), None):
            return Verdict(None, DENIAL, (), (denial,))
        phrases = tuple(phrase for phrase, _ in stored[:1])
        first, second = view.box(a), view.box(b)
        if first and second and not (a.plural or b.plural):
            if self.predicate not in PROVES:
                first, second = second, first
            proves = PROVES.get(self.predicate) or PROVES[converse]
            if proves(first, second) or proves(second, first):
                holds = bool(proves(first, second))
                return Verdict(holds, "" if holds else GEOMETRY, (), phrases)
            return Verdict(None, "its boxes don't bear it out")
        if len({agrees for _, agrees in stored}) != 1 or scene.is_crowd_sourced(phrases[0]):
            return Verdict(None, "it has no boxes to bear it out" if stored else UNSAID)
        holds = stored[0][1] != (view.mirror and self.predicate in SIDEWAYS)
        return Verdict(holds, "" if holds else EXCLUSIVE, (), phrases)


def can_be_placed(entity: SceneEntity, scene: SceneGraph) -> bool:
    """Whether a claim on positions may name the entity by its noun alone.

    A tree may not be, since another one may well stand on the other side. Nor may a garment, or a thing that is cut
    off.
    """
    is_partial = entity.box and is_cut_off(entity.box, scene.image)
    is_everywhere = entity.noun.kind in ("background", "place") and entity.name not in scene.complete
    return not (is_attached(entity, scene) or is_scenery(entity, scene) or is_partial or is_everywhere)


def is_attached(entity: SceneEntity, scene: SceneGraph) -> bool:
    """Whether the entity is a garment or a part, whose position follows from its owner's and needs no image."""
    return entity.noun.kind in ATTACHED and entity.name not in scene.complete
