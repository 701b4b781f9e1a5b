"""Claims about what someone wears or has: "the man is wearing a red hat".

The thing's value decides the claim. That a dog has a tail would need no image.
"""

from collections.abc import Hashable, Iterator, Sequence
from typing import Self

from sceneprobe.generators.claims.attribute import (
    LOOKS,
    broadly,
    is_on_another,
    paint_queries,
    value_queries,
    value_verdict,
)
from sceneprobe.generators.claims.claim import UNSAID, Claim, Instance, Referent, Triplet, TwinQuery, Verdict
from sceneprobe.generators.claims.relation import why_not_related
from sceneprobe.generators.claims.wording import relation_templates, some, subject_words
from sceneprobe.generators.reliability.scene_view import DOMINANT_IN_TOUCH, RIVALS, SceneView, share_needed
from sceneprobe.generators.scene_graph import SceneEntity, SceneGraph
from sceneprobe.generators.scene_reader import SceneReader
from sceneprobe.language.lexicon import Lexicon


class Possession(Claim, frozen=True):
    """The `owner` wears or has a `thing` with this `value`. Its twin has another value of the same `group`."""

    categories = ("possession",)

    owner: Referent
    predicate: str
    thing: str
    group: str
    value: str

    @classmethod
    def instances(cls, view: SceneView, category: str) -> Iterator[Instance]:
        scene = view.scene
        lexicon = scene.lexicon
        for relation in scene.relations:
            owner, thing = relation.subject, relation.object
            if lexicon.predicate(relation.predicate).kind != "possession" or relation.phrase.denied:
                continue
            for phrase in view.own_values(thing):
                value = lexicon.value(broadly(phrase.object, lexicon))
                if value.group and value.adjective and value.category != "activity" and not phrase.denied:
                    claim = cls(category, Referent(owner.name), relation.predicate, thing.name, value.group, value.name)
                    yield Instance(claim, (owner, thing), phrase)

    @classmethod
    def twin_queries(cls, reader: SceneReader, category: str) -> list[TwinQuery]:
        worn = (name for name in reader.concepts if reader.lexicon.noun(name).kind == "clothing")
        nouns = sorted({*worn, *reader.in_sample("possessed_nouns")["noun"]})
        return value_queries(reader, (*LOOKS, "attribute"), nouns) if nouns else []

    @classmethod
    def edit_queries(cls, reader: SceneReader, category: str) -> list[TwinQuery]:
        return paint_queries([name for name in reader.any_color_nouns if reader.lexicon.noun(name).kind == "clothing"])

    @property
    def question(self) -> Hashable:
        return self.owner, self.predicate, self.thing, self.group

    def distance(self, other: Self, lexicon: Lexicon) -> int | None:
        return 0 if lexicon.excludes(self.value, other.value) else None

    @property
    def referents(self) -> tuple[Referent, ...]:
        return (self.owner,)

    @property
    def nouns(self) -> tuple[str, ...]:
        return self.owner.noun, self.thing

    def verdict(self, view: SceneView, *entities: SceneEntity) -> Verdict:
        scene, (owner,) = view.scene, entities
        relations = [each for thing in scene.named.get(self.thing, ()) for each in scene.between(owner, thing)]
        relation = next(
            (each for each in relations if each.predicate == self.predicate and not each.phrase.denied), None
        )
        if relation is None:
            return Verdict(None, UNSAID)
        thing = relation.object
        if scene.trust.crowd and thing.noun.scattered:
            return Verdict(None, RIVALS)  # a building with a red door may have a blue one too
        if reason := why_not_related(scene, relation) or view.why_not_the_one(
            thing, share_needed(thing.name, scene, DOMINANT_IN_TOUCH)
        ):
            return Verdict(None, reason)
        verdict = value_verdict(view, thing, self.value)
        return verdict._replace(entities=(owner, thing), phrases=(*verdict.phrases, relation.phrase))

    def close_up(self, scene: SceneGraph, entities: Sequence[SceneEntity], tightest: bool) -> Sequence[SceneEntity]:
        return entities[:1]

    def is_elsewhere(self, view: SceneView, entities: Sequence[SceneEntity]) -> bool | None:
        return is_on_another(view, entities[1], self.value)

    def triplet(self, names: Sequence[str] = ()) -> Triplet:
        return self.names(names)[0], self.predicate, f"{self.value} {self.thing}"

    def words(self, lexicon: Lexicon) -> tuple[list[str], dict[str, str]]:
        thing = some(self.thing, lexicon, lexicon.value(self.value).adjective or self.value)
        words = subject_words(self.owner, lexicon) | {"predicate": self.predicate, "object": thing}
        return relation_templates(self.predicate), words
