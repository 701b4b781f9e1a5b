"""Claims about the whole image: "this is a kitchen", "it is winter"."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Self

from sceneprobe.generators.claims.claim import DENIAL, EXCLUSIVE, UNSAID, Claim, Instance, Triplet, TwinQuery, Verdict
from sceneprobe.generators.claims.wording import templates_of
from sceneprobe.generators.reliability.scene_view import SceneView
from sceneprobe.generators.scene_graph import SceneEntity
from sceneprobe.generators.scene_reader import SceneReader
from sceneprobe.language.inflection import indefinite
from sceneprobe.language.lexicon import Lexicon


class Label(Claim, frozen=True):
    """The image has this `value`. It is false where a person denied that, or where another value excludes it."""

    categories = ("scene", "room", "season", "weather")

    value: str

    @classmethod
    def instances(cls, view: SceneView, category: str) -> Iterator[Instance]:
        scene = view.scene
        for phrase in scene.globals:
            if phrase.category == category:
                yield Instance(cls(category, phrase.object), (), phrase, not phrase.denied)

    @classmethod
    def twin_queries(cls, reader: SceneReader, category: str) -> list[TwinQuery]:
        labels = [name for name in reader.concepts if reader.lexicon.value(name).category == category]
        return [TwinQuery("labels", {"labels": labels})] if labels else []

    @property
    def question(self) -> Hashable:
        return ()

    @property
    def concept(self) -> str:
        return self.value

    def distance(self, other: Self, lexicon: Lexicon) -> int | None:
        return 0 if lexicon.excludes(self.value, other.value) else None

    def verdict(self, view: SceneView, *entities: SceneEntity) -> Verdict:
        scene, lexicon = view.scene, view.scene.lexicon
        if view.window:
            return Verdict(None, "it speaks of the whole picture")
        group = lexicon.value(self.value).group
        said = [each for each in scene.globals if each.category == self.category and not each.denied]
        others = [each for each in said if group and lexicon.value(each.object).group == group]
        against = [each for each in others if lexicon.excludes(each.object, self.value)]
        if phrase := scene.global_phrase("is", self.value):
            if phrase.denied:
                return Verdict(False, DENIAL, (), (phrase,))
            return Verdict(None, "it has several values of one kind") if against else Verdict(True, "", (), (phrase,))
        return Verdict(False, EXCLUSIVE, (), tuple(against)) if against and against == others else Verdict(None, UNSAID)

    def triplet(self, names: Sequence[str] = ()) -> Triplet:
        return self.category, "is", self.value

    def words(self, lexicon: Lexicon) -> tuple[list[str], dict[str, str]]:
        return templates_of(self.category), {"value": self.value, "a_value": indefinite(self.value)}
