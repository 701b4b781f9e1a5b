"""Claims that pick out repainted things by their color: "there is a purple shirt".

They are made only where the pixels show that nothing unpainted has the paint's color. If the noun is completely marked,
it is enough that no unpainted thing of that noun has it. Unmarked rivals then
don't matter, so they can be made of whole, crowded photographs.
"""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from itertools import combinations

from sceneprobe.generators.claims.attribute import is_on_another, paint_queries
from sceneprobe.generators.claims.claim import (
    COLOR_ELSEWHERE,
    COUNT,
    EXCLUSIVE,
    UNSAID,
    Claim,
    Edge,
    Instance,
    Referent,
    Triplet,
    TwinQuery,
    Verdict,
)
from sceneprobe.generators.claims.position import PROVES, Position, can_be_placed, is_attached
from sceneprobe.generators.claims.relation import CONVERSES
from sceneprobe.generators.claims.wording import some, templates_of, verbs
from sceneprobe.generators.reliability.repainting import RECOGNISABLE_AREA, is_a_patch, wearer_of
from sceneprobe.generators.reliability.scene_view import DOMINANT_IN_PAINT, TOO_SMALL, SceneView
from sceneprobe.generators.reliability.windows import Windows
from sceneprobe.generators.scene_graph import HEIGHTS, SIDEWAYS, SceneEntity
from sceneprobe.generators.scene_reader import SceneReader
from sceneprobe.language.inflection import number_word
from sceneprobe.language.lexicon import Lexicon


class OfPaint(Claim, frozen=True):
    """The base of the claims about the repainted things of one noun and one color."""

    noun: str
    color: str

    @property
    def nouns(self) -> tuple[str, ...]:
        return (self.noun,)

    def painted(self, view: SceneView) -> tuple[list[SceneEntity], str | None]:
        """The repainted things of this noun in view, and why they can't decide the claim (None if they can)."""
        could_be_same = view.scene.lexicon.could_be_same
        paint = {each: color for each, color in view.visible_paint.items() if could_be_same(each.name, self.noun)}
        things = [each for each in paint if each.name == self.noun]
        # Whoever takes a purple jacket for a shirt would find "a purple shirt".
        is_confusable = any(color == self.color and each.name != self.noun for each, color in paint.items())
        if is_confusable or not view.is_only_paint(self.color, self.noun):
            return things, COLOR_ELSEWHERE
        return things, next(filter(None, map(view.why_not_plain_to_see, things)), None if things else UNSAID)

    def windows(self, whole: SceneView, entities: Sequence[SceneEntity], tightest: bool = False) -> Windows:
        return Windows(whole, entities, [DOMINANT_IN_PAINT] * len(entities))


class ColoredThing(OfPaint, frozen=True):
    """ "There is a purple shirt". It is false where the shirt was repainted in another color."""

    categories = ("color",)
    takes_context = True

    @classmethod
    def instances(cls, view: SceneView, category: str) -> Iterator[Instance]:
        for entity, color in view.paint.items():
            yield Instance(cls(category, entity.name, color), (entity,), view.scene.paint_phrase(entity, color))

    @classmethod
    def edit_queries(cls, reader: SceneReader, category: str) -> list[TwinQuery]:
        return paint_queries(reader.any_color_nouns)

    @property
    def question(self) -> Hashable:
        return self.noun

    def verdict(self, view: SceneView, *entities: SceneEntity) -> Verdict:
        things, reason = self.painted(view)
        if reason:
            return Verdict(None, reason)
        thing = max(things, key=lambda each: view.paint[each] == self.color)
        if is_a_patch(thing, view.scene):
            return Verdict(None, TOO_SMALL)
        holds = view.paint[thing] == self.color
        phrase = view.scene.paint_phrase(thing, view.paint[thing])
        return Verdict(holds, "" if holds else EXCLUSIVE, (thing,), (phrase,))

    def is_elsewhere(self, view: SceneView, entities: Sequence[SceneEntity]) -> bool | None:
        return is_on_another(view, entities[0], self.color)

    def triplet(self, names: Sequence[str] = ()) -> Triplet:
        return self.noun, "is", self.color

    def words(self, lexicon: Lexicon) -> tuple[list[str], dict[str, str]]:
        words = verbs(lexicon.noun(self.noun).number == "pair") | {"a_subject": some(self.noun, lexicon, self.color)}
        return templates_of("color of something"), words

    @property
    def edge(self) -> Edge | None:
        return Edge(self.noun, "", self.color)


class ColorCount(OfPaint, frozen=True):
    """ "There are exactly two purple chairs", however many chairs nobody marked."""

    categories = ("counting",)

    number: int

    @classmethod
    def instances(cls, view: SceneView, category: str) -> Iterator[Instance]:
        for (noun, color), number in Counter((each.name, color) for each, color in view.paint.items()).items():
            if view.scene.lexicon.noun(noun).number == "count":
                yield Instance(cls(category, noun, color, number), tuple(e for e in view.paint if e.name == noun), None)

    @classmethod
    def edit_queries(cls, reader: SceneReader, category: str) -> list[TwinQuery]:
        return paint_queries(reader.any_color_nouns, namesakes=2, least_area=RECOGNISABLE_AREA)

    @property
    def question(self) -> Hashable:
        return self.noun, self.color

    def verdict(self, view: SceneView, *entities: SceneEntity) -> Verdict:
        things, reason = self.painted(view)
        if reason:
            return Verdict(None, reason)
        if any((each.mask_area or 0) < RECOGNISABLE_AREA for each in things):
            return Verdict(None, TOO_SMALL)
        holds = sum(view.paint[each] == self.color for each in things) == self.number
        phrases = tuple(view.scene.paint_phrase(each, view.paint[each]) for each in things)
        return Verdict(holds, "" if holds else COUNT, tuple(things), phrases)

    def triplet(self, names: Sequence[str] = ()) -> Triplet:
        return f"{self.color} {self.noun}", "count exactly", str(self.number)

    def words(self, lexicon: Lexicon) -> tuple[list[str], dict[str, str]]:
        nouns = self.noun if self.number == 1 else lexicon.noun(self.noun).plural
        words = {"predicate": "exactly", "number": number_word(self.number), "nouns": f"{self.color} {nouns}"}
        return templates_of("counting"), verbs(self.number != 1) | words


class PositionByPaint(Position, frozen=True):
    """ "The red car is to the left of the blue car": paint says which of several things is meant."""

    categories = ("spatial",)
    takes_context = False

    @classmethod
    def box_predicates(cls, category: str) -> tuple[str, ...]:
        return ()

    @classmethod
    def instances(cls, view: SceneView, category: str) -> Iterator[Instance]:
        if not view.paint:
            return
        scene = view.scene
        names = [name for entity in view.paint for name in _names_by_paint(entity, view)]
        names += [(Referent(each.name), each) for each in scene.entities if can_be_placed(each, scene)]
        # Both views must name the two things in one order.
        for pair in combinations(sorted(names, key=lambda each: each[0].label), 2):
            (subject, a), (target, b) = pair
            first, second = view.box(a), view.box(b)
            if not (subject.color or target.color) or subject == target or not (first and second):
                continue
            is_worn = is_attached(a, scene) or is_attached(b, scene)
            # A garment is not set against someone who may be its wearer.
            if is_worn and any(not name.color and thing.noun.kind == "person" for name, thing in pair):
                continue
            # That a shirt is higher than pants needs no image.
            for predicate in (SIDEWAYS[0],) if is_worn else (SIDEWAYS[0], HEIGHTS[0]):
                if PROVES[predicate](first, second):
                    yield Instance(cls(category, subject, predicate, target), (a, b), None)
                elif PROVES[predicate](second, first):
                    yield Instance(cls(category, subject, CONVERSES[predicate], target), (a, b), None)

    @classmethod
    def twin_queries(cls, reader: SceneReader, category: str) -> list[TwinQuery]:
        return []

    @classmethod
    def edit_queries(cls, reader: SceneReader, category: str) -> list[TwinQuery]:
        return paint_queries(reader.any_color_nouns)

    @property
    def edge(self) -> None:
        return None


def _names_by_paint(painted: SceneEntity, view: SceneView) -> Iterator[tuple[Referent, SceneEntity]]:
    """The names that paint gives a thing and its wearer, each with the entity so named."""
    yield Referent(painted.name, color=view.paint[painted]), painted
    if wearer := wearer_of(painted, view.scene):
        yield Referent(wearer.name, color=view.paint[painted], is_wearer=True), wearer
