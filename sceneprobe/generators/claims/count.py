"""Claims about how many things of a noun there are: "there are exactly three zebras".

The number is exact only if a person counted, or if the noun is completely marked. Other boxes prove only bounds, which
give "at least four" and "fewer than four".
"""

from collections.abc import Hashable, Iterator, Sequence
from typing import Self

from sceneprobe.generators.claims.claim import COUNT, Claim, Instance, Triplet, TwinQuery, Verdict
from sceneprobe.generators.claims.wording import templates_of, verbs
from sceneprobe.generators.reliability import crowd
from sceneprobe.generators.reliability.scene_view import SHARP, WHOLE, SceneView, is_cut_off
from sceneprobe.generators.scene_graph import SceneEntity, SceneGraph, ScenePhrase
from sceneprobe.generators.scene_reader import SceneReader
from sceneprobe.language.inflection import number_word
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.scenes.geometry import Box, is_mostly_inside

BOUNDS = (4, 6)  # the numbers that "at least" and "fewer than" are said of
FARTHEST_TWIN = 3  # the most by which twins' numbers differ
MOST_COUNTED = 12  # With more boxes in view, a count has no upper bound, since annotators and readers alike miss one.
FRAGMENT = 0.08  # a mask under this share of the largest one of its noun is a fragment


class Count(Claim, frozen=True):
    categories = ("counting",)
    most_per_image = 3

    noun: str
    bound: str  # exactly, at least, or fewer than
    number: int

    @classmethod
    def instances(cls, view: SceneView, category: str) -> Iterator[Instance]:
        scene = view.scene
        nouns = (phrase.object for phrase in scene.globals if phrase.predicate != "is" and not phrase.denied)
        for noun in dict.fromkeys(nouns):
            # The graph stores counts from two up, unless all are marked.
            phrase = scene.global_phrase("counts", noun) or scene.global_phrase("contains", noun)
            entities = tuple(scene.named.get(noun, ()))
            if scene.lexicon.noun(noun).number != "count":
                continue
            if stated := _stated(scene, noun):
                readings = [("exactly", stated.amount or 0)]
            elif noun in scene.complete:
                readings = [("exactly", sum(not entity.rejected for entity in entities))]
            else:
                readings = [("at least", number) for number in BOUNDS if len(entities) >= number][-1:]
                most = crowd.most_there_may_be(scene, noun, len(entities))
                readings += [("fewer than", number) for number in BOUNDS if most and most < number][:1]
            yield from (Instance(cls(category, noun, *each), entities, phrase) for each in readings if each[1])

    @classmethod
    def twin_queries(cls, reader: SceneReader, category: str) -> list[TwinQuery]:
        complete, salient = reader.complete_nouns, reader.salient_nouns
        return [TwinQuery("counts", {"nouns": sorted({*complete, *salient}), "complete": complete, "many": BOUNDS[0]})]

    @property
    def question(self) -> Hashable:
        return self.noun, 0 if self.bound == "exactly" else self.number

    @property
    def nouns(self) -> tuple[str, ...]:
        return (self.noun,)

    def distance(self, other: Self, lexicon: Lexicon) -> int | None:
        apart = abs(self.number - other.number)
        return apart if apart <= FARTHEST_TWIN else None

    def verdict(self, view: SceneView, *entities: SceneEntity) -> Verdict:
        scene = view.scene
        named = tuple(entity for entity in scene.named.get(self.noun, ()) if view.shown(entity))
        phrase = scene.global_phrase("counts", self.noun) or scene.global_phrase("contains", self.noun)
        if stated := _stated(scene, self.noun):
            least, most = (0, None) if view.window else (stated.amount or 0, stated.amount)
        else:
            least, most = self._marked(view, named)
        too_few, enough = most is not None and most < self.number, least >= self.number
        true, false = {
            "exactly": (least == most == self.number, too_few or least > self.number),
            "at least": (enough, too_few),
            "fewer than": (too_few and least > 0, enough),
        }[self.bound]
        if not (true or false):
            return Verdict(None, "its count is only a bound")
        return Verdict(true, "" if true else COUNT, named, (phrase,) if phrase else ())

    def _marked(self, view: SceneView, named: Sequence[SceneEntity]) -> tuple[int, int | None]:
        """The least and the greatest number that the boxes in view allow. The second is None if there is no limit."""
        scene = view.scene
        meant = [entity for entity in scene.could_be_meant(self.noun) if view.shown(entity)]
        seen = [entity for entity in named if not view.why_unseen(entity) and view.shown(entity) >= WHOLE]
        is_open = any(entity.plural for entity in meant) or len(meant) > MOST_COUNTED
        if self.noun in scene.complete:
            return len(_without_fragments(_without_specks(seen), scene)), None if is_open else len(meant)
        distinct: list[Box] = []
        for box in sorted((entity.box for entity in seen if entity.box), key=lambda box: box.w * box.h):
            if not any(is_mostly_inside(other, box) for other in distinct):
                distinct.append(box)
        return len(distinct), None if is_open else crowd.most_there_may_be(scene, self.noun, len(meant))

    def close_up(self, scene: SceneGraph, entities: Sequence[SceneEntity], tightest: bool) -> Sequence[SceneEntity]:
        return entities if tightest else ()

    def triplet(self, names: Sequence[str] = ()) -> Triplet:
        return self.noun, f"count {self.bound}", str(self.number)

    def words(self, lexicon: Lexicon) -> tuple[list[str], dict[str, str]]:
        is_plural = self.number != 1
        nouns = lexicon.noun(self.noun).plural if is_plural else self.noun
        words = {"predicate": self.bound, "number": number_word(self.number), "nouns": nouns}
        return templates_of("counting"), verbs(is_plural) | words


def _without_specks(entities: list[SceneEntity]) -> list[SceneEntity]:
    """Leaves out tiny things beside much larger ones of their noun, which a reader may well not count."""
    areas = {entity: entity.box.w * entity.box.h for entity in entities if entity.box}
    least = min(SHARP**2, max(areas.values(), default=0) / 4)
    return [entity for entity in entities if areas.get(entity, least) >= least]


def _without_fragments(entities: list[SceneEntity], scene: SceneGraph) -> list[SceneEntity]:
    """Leaves out masks of mere fragments, such as an arm at the edge or a head behind another person."""
    largest = max((entity.mask_area or 0 for entity in entities), default=0)

    def is_fragment(entity: SceneEntity) -> bool:
        if not (entity.mask_area and (box := entity.box)):
            return False
        is_behind = any(is_mostly_inside(box, other.box) for other in entities if other.box and other is not entity)
        return is_behind or is_cut_off(box, scene.image) or entity.mask_area < FRAGMENT * largest

    return [entity for entity in entities if not is_fragment(entity)]


def _stated(scene: SceneGraph, noun: str) -> ScenePhrase | None:
    """The phrase in which a person gave the number of these things, if there is one."""
    phrase = scene.global_phrase("counts", noun)
    return phrase if phrase and phrase.origin != "derived" and not phrase.denied else None
