"""Relations whose twin has another object: "the man is riding the horse", against "the man is riding the elephant".

The false statement's object is absent from the picture, so a model can answer by spotting nouns. These are therefore
used only where a category has nothing else, and reports keep their rows apart as `fallback`.
"""

from collections.abc import Hashable, Iterator, Sequence

from sceneprobe.generators.claims.claim import Instance, Referent, TwinQuery, Verdict
from sceneprobe.generators.claims.presence import Presence
from sceneprobe.generators.claims.relation import Between, Relation
from sceneprobe.generators.reliability.scene_view import SceneView
from sceneprobe.generators.scene_graph import SceneEntity, SceneGraph
from sceneprobe.generators.scene_reader import SceneReader


class Partner(Between, frozen=True):
    categories = ("possession", "activity", "movement")
    most_of_category = 0

    @classmethod
    def instances(cls, view: SceneView, category: str) -> Iterator[Instance]:
        scene = view.scene
        for relation in scene.relations:
            a, b, phrase = relation.subject, relation.object, relation.phrase
            if phrase.category == category and not phrase.denied:
                yield Instance(cls(category, Referent(a.name), relation.predicate, Referent(b.name)), (a, b), phrase)

    @classmethod
    def twin_queries(cls, reader: SceneReader, category: str) -> list[TwinQuery]:
        """Lists every image, and only in a small graph. A large one has better twins, and would take too long."""
        return [TwinQuery("holding", {"nouns": reader.concepts})] if reader.sample_is_everything else []

    @property
    def question(self) -> Hashable:
        return self.subject, self.predicate

    def judge(self, view: SceneView) -> Verdict:
        present = Presence("presence", self.object.noun).judge(view)
        subject = self.subject.find(view, self.dominant(self.subject.noun, view.scene))
        if present.holds is False and subject.holds:
            return present._replace(entities=subject.entities)
        return Relation(self.category, self.subject, self.predicate, self.object).judge(view)

    def close_up(self, scene: SceneGraph, entities: Sequence[SceneEntity], tightest: bool) -> Sequence[SceneEntity]:
        return () if tightest else entities

    @property
    def edge(self) -> None:
        return None
