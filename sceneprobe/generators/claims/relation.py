"""Claims of an annotated relation between two things: "the fence is behind the giraffe".

The twin is the other side of a contrast (see `reliability.contrasts`), or the same relation where a person denied it.
"""

from collections.abc import Hashable, Iterator, Sequence
from typing import Self

from sceneprobe.generators.claims.claim import (
    DENIAL,
    EXCLUSIVE,
    GEOMETRY,
    UNSAID,
    Claim,
    Edge,
    Instance,
    Referent,
    Triplet,
    TwinQuery,
    Verdict,
)
from sceneprobe.generators.claims.wording import definite, relation_templates, subject_words
from sceneprobe.generators.reliability import crowd
from sceneprobe.generators.reliability.contrasts import BOX_TESTS, Contrast, contrasts, sides_of
from sceneprobe.generators.reliability.scene_view import DOMINANT, DOMINANT_IN_TOUCH, SceneView, share_needed
from sceneprobe.generators.scene_graph import OF_BOXES, SceneEntity, SceneGraph, SceneRelation
from sceneprobe.generators.scene_reader import SceneReader
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.scenes.geometry import Box, are_apart, is_higher_than

SYMMETRIC = ("next to", "near")


class Between(Claim, frozen=True):
    """The base of the kinds of claim that have a subject, a predicate and an object."""

    subject: Referent
    predicate: str
    object: Referent

    @property
    def referents(self) -> tuple[Referent, ...]:
        return self.subject, self.object

    def triplet(self, names: Sequence[str] = ()) -> Triplet:
        subject, target = self.names(names)
        # A relation that can be said from either end has one key.
        if names and subject > target and (converse := CONVERSES.get(self.predicate)):
            return target, converse, subject
        return subject, self.predicate, target

    def words(self, lexicon: Lexicon) -> tuple[list[str], dict[str, str]]:
        words = {"predicate": self.predicate, "object": definite(self.object, lexicon)}
        return relation_templates(self.predicate), subject_words(self.subject, lexicon) | words

    @property
    def edge(self) -> Edge | None:
        return None if self.subject.side else Edge(self.subject.noun, self.predicate, self.object.noun)


_PAIRS = (*zip(OF_BOXES[::2], OF_BOXES[1::2], strict=True), ("in front of", "behind"), ("above", "below"))
CONVERSES = {one: other for pair in _PAIRS for one, other in (pair, pair[::-1])}


class Relation(Between, frozen=True):
    """An annotated relation. Without a `contrast` it can be false only by a denial, or by its boxes."""

    categories = ("compare", "attribute", "possession", "spatial", "activity", "movement")
    takes_context = has_candidates = True

    contrast: Contrast | None = None

    @classmethod
    def of(cls, relation: SceneRelation) -> Self:
        """The claim that a relation makes as it is annotated, for use as context in a long statement."""
        category = "possession" if relation.predicate in ("has", "wearing") else relation.phrase.category
        return cls(category, Referent(relation.subject.name), relation.predicate, Referent(relation.object.name))

    @classmethod
    def instances(cls, view: SceneView, category: str) -> Iterator[Instance]:
        scene = view.scene
        for relation in scene.relations:
            a, b, phrase = relation.subject, relation.object, relation.phrase
            if relation.predicate in OF_BOXES or a.name == b.name:
                continue
            found = None if phrase.denied else _contrast_of(scene, relation)
            if found is None:
                if phrase.category == category:
                    yield Instance(cls.of(relation), (a, b), phrase, not phrase.denied)
            elif category == (found[0].category or phrase.category):
                contrast, side = found
                # Twins must name their nouns in one order.
                if contrast.reversible and a.name > b.name:
                    a, b, side = b, a, 1 - side
                claim = cls(category, Referent(a.name), contrast.sides[side].said, Referent(b.name), contrast)
                yield Instance(claim, (a, b), phrase)

    @classmethod
    def twin_queries(cls, reader: SceneReader, category: str) -> list[TwinQuery]:
        listed = {(name, "") for contrast in contrasts() for side in contrast.sides for name in side.annotated}
        sides: dict[bool, list[dict]] = {True: [], False: []}
        for predicate, of_category in sorted(listed | {each[:2] for each in reader.predicates}):
            for contrast, side in sides_of(predicate, reader.lexicon):
                if predicate not in OF_BOXES and category == (contrast.category or of_category):
                    found = {"predicate": predicate, "question": contrast.name, "answer": side}
                    sides[contrast.checked or reader.with_candidates].append(
                        found | {"turns": int(contrast.reversible)}
                    )
        queries = relation_queries(reader, sides[True], DOMINANT_IN_TOUCH)
        if reader.trusted is not None:
            queries += [
                query._replace(only=reader.trusted)
                for query in relation_queries(reader, sides[False], DOMINANT_IN_TOUCH)
            ]
        denied = [name for name, of_category, is_denied in reader.predicates if is_denied and of_category == category]
        return queries + [TwinQuery("related", {"predicates": denied})] * bool(denied)

    @property
    def question(self) -> Hashable:
        return self.subject, self.object, self.contrast.name if self.contrast else self.predicate

    def dominant(self, noun: str, scene: SceneGraph) -> float:
        return share_needed(noun, scene, DOMINANT_IN_TOUCH)

    def verdict(self, view: SceneView, *entities: SceneEntity) -> Verdict:
        scene, (a, b) = view.scene, entities
        relations = scene.between(a, b) + (scene.between(b, a) if self.predicate in SYMMETRIC else [])
        said = [each for each in relations if each.predicate == self.predicate]
        if denial := next((each.phrase for each in said if each.phrase.denied), None):
            return Verdict(False, DENIAL, (), (denial,))
        if self.contrast:
            return self._contrasted(scene, self.contrast, a, b)
        if said:
            reason = why_not_related(scene, said[0])
            return Verdict(None, reason) if reason else Verdict(True, "", (), (said[0].phrase,))
        return Verdict(False, GEOMETRY) if _boxes_rule_out(scene, self.predicate, a, b) else Verdict(None, UNSAID)

    def _contrasted(self, scene: SceneGraph, contrast: Contrast, a: SceneEntity, b: SceneEntity) -> Verdict:
        """True if only the claim's side of the contrast is annotated, and false if only the other side is."""
        own = next(number for number, side in enumerate(contrast.sides) if side.said == self.predicate)
        directions = [(a, b, 0), (b, a, 1)] if contrast.reversible else [(a, b, 0)]
        found = [
            (relation, number ^ turned)
            for subject, target, turned in directions
            for relation in scene.between(subject, target)
            for number, side in enumerate(contrast.sides)
            if relation.predicate in side.annotated and not relation.phrase.denied
        ]
        if len({side for _, side in found}) != 1:
            return Verdict(None, "it is annotated both ways" if found else UNSAID)
        for relation, side in found:
            if (proven := _contrast_of(scene, relation)) and proven[0] == contrast:
                is_candidate = scene.is_crowd_sourced(relation.phrase) and not contrast.checked
                return Verdict(side == own, "" if side == own else EXCLUSIVE, (), (relation.phrase,), is_candidate)
        return Verdict(None, UNSAID)


def relation_queries(
    reader: SceneReader, sides: list[dict], share: float, unsaid: Sequence[str] = (), common: Sequence[str] = ()
) -> list[TwinQuery]:
    """The query for pairs of nouns that occur on both `sides` of a contrast. relations.cypher describes a side.

    It skips pairs that no close-up could show: each thing must be able to fill `share` of one, and a thing of the
    `common` nouns must be able to dominate it. Things of the `unsaid` nouns are skipped too.
    """
    parameters = {"sides": sides, "predicates": sorted({side["predicate"] for side in sides})}
    shares = {"share": share, "more": DOMINANT, "common": list(common), "complete": reader.complete_nouns}
    # Only on crowd-sourced data are a man and a woman both called "the person".
    has_people = reader.trusted is not None or not set(reader.people).isdisjoint(reader.complete_nouns)
    nouns = {"people": reader.people, "namesakes": reader.complete_nouns + ["person"] * has_people}
    nouns["unsaid"] = [*unsaid, *reader.vague_nouns]
    return [TwinQuery("relations", parameters | shares | nouns)] if sides else []


def why_not_related(scene: SceneGraph, relation: SceneRelation) -> str | None:
    """Why an annotated relation is too doubtful to state, or None if it may be stated."""
    a, b = relation.subject, relation.object
    predicate = scene.lexicon.predicate(relation.predicate)
    if scene.lexicon.could_be_same(a.name, b.name):
        return "its two nouns could mean one thing"
    if predicate.vague:
        return "its predicate is too vague to state"
    if _boxes_rule_out(scene, relation.predicate, a, b) or _is_askew(relation):
        return "its boxes don't bear it out"
    return crowd.why_not_related(scene, relation) if scene.is_crowd_sourced(relation.phrase) else None


def _contrast_of(scene: SceneGraph, relation: SceneRelation) -> tuple[Contrast, int] | None:
    """The first contrast that suits the relation's things and boxes, with the number of the relation's side.

    A crowd-sourced relation without boxes has none.
    """
    a, b = relation.subject, relation.object
    for contrast, side in sides_of(relation.predicate, scene.lexicon):
        if a.box and b.box:
            is_shown = BOX_TESTS[contrast.sides[side].boxes](a.box, b.box)
        else:
            is_shown = not scene.is_crowd_sourced(relation.phrase)
        if is_shown and contrast.suits(a, b, scene.lexicon) and not scene.lexicon.could_be_same(a.name, b.name):
            return contrast, side
    return None


def _boxes_rule_out(scene: SceneGraph, name: str, a: SceneEntity, b: SceneEntity) -> bool:
    """Whether the boxes show that the predicate `name` can't hold from `a` to `b`."""
    # A box round several things says little about any one of them.
    if not (a.box and b.box) or a.plural or b.plural:
        return False
    if name in SYMMETRIC:
        return name == "next to" and _are_far(a.box, b.box)
    geometry = scene.lexicon.predicate(name).geometry
    if geometry in ("above", "below"):
        upper, lower = (a.box, b.box) if geometry == "above" else (b.box, a.box)
        return bool(is_higher_than(lower, upper))
    return geometry == "contact" and bool(are_apart(a.box, b.box))


def _is_askew(relation: SceneRelation) -> bool:
    """Whether one thing is called above or under another that is far to its side. Readers disagree about those."""
    a, b = relation.subject, relation.object
    if not (a.box and b.box) or a.plural or b.plural:
        return False
    return relation.predicate in ("above", "over", "below", "under") and _are_far_across(a.box, b.box)


def _are_far(a: Box, b: Box) -> bool:
    """Whether the distance between the boxes, across or down, exceeds the square root of the larger one's area."""
    return _are_far_across(a, b) or _are_far_across(Box(a.y, a.x, a.h, a.w), Box(b.y, b.x, b.h, b.w))


def _are_far_across(a: Box, b: Box) -> bool:
    return bool(max(a.x - b.x - b.w, b.x - a.x - a.w) > max(a.w * a.h, b.w * b.h) ** 0.5)
