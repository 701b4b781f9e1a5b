"""Referring chains: "the pawn to the left of the king is white", where another pawn is black.

In this module, a *hop* is one relation in the subject's name, and its *landmark* is the thing that it leads to, here
the king. A chain is used only if every hop is needed. Whichever hop a reader ignores, as many of the things that remain
have the true value as have the false one. To know that, every rival must be marked, so chains are for completely marked
nouns only.
"""

from collections.abc import Iterator, Sequence
from typing import Self

from sceneprobe.generators.claims.attribute import Attribute, paint_queries, value_verdict
from sceneprobe.generators.claims.claim import Instance, Referent, Triplet, TwinQuery, Verdict
from sceneprobe.generators.claims.position import Position
from sceneprobe.generators.claims.relation import Between, Relation
from sceneprobe.generators.reliability.scene_view import SceneView
from sceneprobe.generators.scene_graph import HEIGHTS, OF_BOXES, SIDEWAYS, SceneEntity, SceneGraph
from sceneprobe.generators.scene_reader import SceneReader

LONGEST = 3  # the most hops in a chain
MOST_NAMESAKES = 8  # A chain uses no noun with more things in the image. The search would grow, and a reader be lost.


class Chain(Attribute, frozen=True):
    """An attribute claim whose subject is named through relations."""

    most_per_image = 4

    @classmethod
    def instances(cls, view: SceneView, category: str) -> Iterator[Instance]:
        scene = view.scene
        for entity in scene.entities:
            phrases = [
                phrase for phrase in view.own_values(entity) if phrase.category == category and not phrase.denied
            ]
            if phrases and len(scene.named[entity.name]) > 1:
                for referent in _referents(view, entity, LONGEST, frozenset()):
                    yield from (Instance(cls.of(referent, each, scene.lexicon), (entity,), each) for each in phrases)

    @classmethod
    def twin_queries(cls, reader: SceneReader, category: str) -> list[TwinQuery]:
        return super().twin_queries(reader, category) if len(reader.complete) else []

    @classmethod
    def edit_queries(cls, reader: SceneReader, category: str) -> list[TwinQuery]:
        """The queries for photographs in which a mirror may lead the chain to a rival, or paint may recolor one."""
        repainted = [name for name in reader.any_color_nouns if name in reader.complete_nouns and category == "color"]
        return cls.twin_queries(reader, category) + paint_queries(repainted, namesakes=2)

    @property
    def hops(self) -> list[Triplet]:
        """The relations that name the subject, from the subject outwards."""
        hops, referent = [], self.subject
        while referent.hop and referent.landmark:
            hops.append(referent.hop.triplet())
            referent = referent.landmark
        return hops

    def judge(self, view: SceneView) -> Verdict:
        found = self.subject.find(view, 0)
        if not found.holds:
            return found
        verdict = value_verdict(view, found.entities[0], self.value)
        return verdict._replace(entities=found.entities, phrases=verdict.phrases + found.phrases)

    def is_fair_against(self, other: Self, view: SceneView) -> bool:
        """Whether a reader who ignores any one hop is left with as many things of the one value as of the other."""
        for hops in (each for ignored in range(len(self.hops)) for each in without_hop(self.hops, ignored)):
            things = things_left(view, hops, self.subject.noun)
            counts = [
                sum(bool(value_verdict(view, each, claim.value).holds) for each in things) for claim in (self, other)
            ]
            if counts[0] != counts[1]:
                return False
        return True

    def close_up(self, scene: SceneGraph, entities: Sequence[SceneEntity], tightest: bool) -> Sequence[SceneEntity]:
        return ()

    def phrases(self) -> tuple[Triplet, ...]:
        return self.triplet(), *self.hops


def hop_of(subject: str, predicate: str, landmark: Referent) -> Between:
    return (Position if predicate in OF_BOXES else Relation)("spatial", Referent(subject), predicate, landmark)


def without_hop(hops: Sequence[Triplet], ignored: int) -> list[Sequence[Triplet]]:
    """The two ways to ignore one hop: to stop reading before it, and to skip it and read on."""
    return [hops[:ignored], [*hops[:ignored], *hops[ignored + 1 :]]]


def shares_without_a_hop(view: SceneView, phrases: Sequence[Sequence[str]]) -> list[float]:
    """For each way to ignore a hop of a row's chain, the share of the things left that have its value."""
    (noun, _, value), *hops = ((a, b, c) for a, b, c in phrases)
    shares = []
    for way in (each for ignored in range(len(hops)) for each in without_hop(hops, ignored)):
        verdicts = [bool(value_verdict(view, thing, value).holds) for thing in things_left(view, way, noun)]
        shares.append(sum(verdicts) / len(verdicts) if verdicts else 0.5)
    return shares


def things_left(view: SceneView, hops: Sequence[Triplet], noun: str) -> list[SceneEntity]:
    """The entities that fit `noun` with only these hops. Any thing of a landmark's noun counts as that landmark."""
    things = view.scene.named.get(noun, [])
    if not hops:
        return things
    _, predicate, target = hops[0]
    hop, landmarks = hop_of(noun, predicate, Referent(target)), things_left(view, hops[1:], target)
    return [thing for thing in things if any(hop.verdict(view, thing, each).holds for each in landmarks)]


def _referents(view: SceneView, entity: SceneEntity, hops: int, used: frozenset[str]) -> Iterator[Referent]:
    """The referents that single out the entity with at most `hops` relations, and with no noun that is in `used`."""
    scene = view.scene
    namesakes = scene.named[entity.name]
    if entity.name not in scene.complete or entity.name in used or len(namesakes) > MOST_NAMESAKES:
        return
    if len(namesakes) == 1:
        yield Referent(entity.name)
        return
    if not hops:
        return
    for predicate, landmark in _steps(scene, entity):
        for inner in _referents(view, landmark, hops - 1, used | {entity.name}):
            referent = Referent(entity.name, hop=hop_of(entity.name, predicate, inner))
            if referent.find(view, 0).entities[:1] == (entity,):
                yield referent


def _steps(scene: SceneGraph, entity: SceneEntity) -> Iterator[tuple[str, SceneEntity]]:
    """The relations that may lead from the entity to a landmark, each as its predicate and that landmark.

    Left, right, higher and lower lead only to things that need no further hop. "The cup to the left of" anything is the
    leftmost cup, so a hop after it would not be needed.
    """
    for relation in scene.relations_of(entity):
        if relation.predicate not in OF_BOXES and not relation.phrase.denied:
            if relation.subject is entity:
                yield relation.predicate, relation.object
            elif relation.predicate == "next to":
                yield relation.predicate, relation.subject
    for others in scene.named.values():
        if len(others) == 1:
            yield from ((predicate, others[0]) for predicate in SIDEWAYS + HEIGHTS)
