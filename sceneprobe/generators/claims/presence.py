"""Claims that a thing is in the picture: "a horse is visible"."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Self

from sceneprobe.generators.claims.claim import ABSENCE, DENIAL, UNSAID, Claim, Instance, Triplet, TwinQuery, Verdict
from sceneprobe.generators.claims.wording import some, templates_of, verbs
from sceneprobe.generators.reliability import crowd
from sceneprobe.generators.reliability.scene_view import CUT_OFF, WHOLE, SceneView
from sceneprobe.generators.scene_graph import SceneEntity, SceneGraph
from sceneprobe.generators.scene_reader import SceneReader
from sceneprobe.language.lexicon import Lexicon


class Presence(Claim, frozen=True):
    """There is a `noun`. Its twin is the same claim about another noun, on a picture that has only that one."""

    categories = ("presence",)
    most_per_image = 2

    noun: str

    @classmethod
    def instances(cls, view: SceneView, category: str) -> Iterator[Instance]:
        scene = view.scene
        for phrase in scene.globals:
            if phrase.predicate == "contains":
                entities = tuple(scene.named.get(phrase.object, ()))
                yield Instance(cls(category, phrase.object), entities, phrase, not phrase.denied)
        # An image with nothing in it is the twin of any other, as a sound part is of one with a dent.
        if not scene.entities:
            yield from (Instance(cls(category, noun), (), None, holds=False) for noun in sorted(scene.complete))

    @classmethod
    def twin_queries(cls, reader: SceneReader, category: str) -> list[TwinQuery]:
        complete, salient = reader.complete_nouns, reader.salient_nouns
        return [TwinQuery("presence", {"nouns": sorted({*complete, *salient}), "some_complete": int(bool(complete))})]

    @property
    def question(self) -> Hashable:
        return ()

    @property
    def nouns(self) -> tuple[str, ...]:
        return (self.noun,)

    def distance(self, other: Self, lexicon: Lexicon) -> int | None:
        """Minus the two nouns' nearness in the lexicon: a horse and a cow are harder twins than a horse and a bus.

        It is None for nouns that could mean one thing. It is None too for two of a user's classes that each have a
        nearer sibling: the tank alone tells a penguin from a shark.
        """
        a, b = self.noun, other.noun
        if not lexicon.are_sibling_classes(a, b):
            return None if lexicon.could_be_same(a, b) else -lexicon.nearness(a, b)
        nearness = lexicon.nearness(a, b)
        return None if nearness < min(lexicon.nearest_sibling(a), lexicon.nearest_sibling(b)) else -nearness

    def verdict(self, view: SceneView, *entities: SceneEntity) -> Verdict:
        scene = view.scene
        phrase = scene.global_phrase("contains", self.noun)
        phrases = (phrase,) if phrase else ()
        shown = [entity for entity in scene.could_be_meant(self.noun) if view.shown(entity)]
        if phrase and not phrase.denied and phrase.origin == "answered" and not view.window:
            return Verdict(True, "", tuple(scene.named.get(self.noun, ())), phrases)
        if not shown:
            if phrase and phrase.denied:
                return Verdict(False, DENIAL, (), phrases)
            is_absent = self.noun in scene.complete or (not phrase and crowd.would_be_marked(scene, self.noun))
            return Verdict(False, ABSENCE) if is_absent else Verdict(None, UNSAID)
        named = [entity for entity in shown if entity.name == self.noun]
        if scene.trust.crowd and not (self.noun in scene.complete or scene.lexicon.noun(self.noun).salient):
            return Verdict(None, "annotators may skip it")
        reasons = [view.why_unseen(each) or (CUT_OFF if view.shown(each) < WHOLE else "") for each in named]
        if all(reasons):
            return Verdict(None, reasons[0] if reasons else UNSAID)
        return Verdict(True, "", tuple(named), phrases)

    def close_up(self, scene: SceneGraph, entities: Sequence[SceneEntity], tightest: bool) -> Sequence[SceneEntity]:
        """The largest instance, if the noun is completely marked. A crop lacks more nouns, and so has more twins."""
        boxed = [(entity.box.w * entity.box.h, -entity.id, entity) for entity in entities if entity.box]
        return [max(boxed)[2]] if boxed and (tightest or self.noun in scene.complete) else ()

    def rivals(self, scene: SceneGraph, entities: Sequence[SceneEntity]) -> list[tuple[SceneEntity, SceneEntity]]:
        """The things of other nouns of the same kind. Only where a close-up lacks them can they be its twins."""
        kind = entities[0].noun.kind
        return [(other, entities[0]) for other in scene.entities if other.name != self.noun and other.noun.kind == kind]

    def triplet(self, names: Sequence[str] = ()) -> Triplet:
        return self.noun, "is", "present"

    def words(self, lexicon: Lexicon) -> tuple[list[str], dict[str, str]]:
        is_plural = lexicon.noun(self.noun).number == "pair"
        return templates_of("presence"), verbs(is_plural) | {"a_subject": some(self.noun, lexicon)}
