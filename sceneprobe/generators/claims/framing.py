"""Claims that relate a thing to the picture's edges: "the dog is in the left half", "it spans over half the width"."""

from collections.abc import Hashable, Iterator, Sequence

from sceneprobe.generators.claims.claim import GEOMETRY, Claim, Instance, Referent, Triplet, TwinQuery, Verdict
from sceneprobe.generators.claims.wording import subject_words, templates_of
from sceneprobe.generators.reliability.scene_view import SceneView
from sceneprobe.generators.scene_graph import SceneEntity, SceneGraph
from sceneprobe.generators.scene_reader import SceneReader
from sceneprobe.language.lexicon import Lexicon

SIDES, LEVELS = ("left half", "right half"), ("top half", "bottom half")
WIDTHS = ("less than half the width", "more than half the width")
HEIGHTS = ("less than half the height", "more than half the height")
OPPOSITES = {one: other for pair in (SIDES, LEVELS, WIDTHS, HEIGHTS) for one, other in (pair, pair[::-1])}
# Shares of the picture's width or height. A box is in one half if it stays this far from the middle. It spans less than
# half up to `SHORT`, and more than half from `LONG`. Nearer to a half, nobody could say without a ruler.
CLEAR_OF_THE_MIDDLE = 0.05
SHORT, LONG = 0.35, 0.65


class Framing(Claim, frozen=True):
    """The `subject` lies in one half of the picture, or spans more or less than half of it.

    It is only said of completely marked nouns. Of others, an unmarked one may be in the other half.
    """

    categories = ("spatial", "compare")
    most_of_category = 0.25
    most_per_image = 2
    is_about_frame = True

    subject: Referent
    value: str

    @classmethod
    def instances(cls, view: SceneView, category: str) -> Iterator[Instance]:
        scene = view.scene
        for name, entities in scene.named.items():
            if name in scene.complete and len(entities) == 1:
                for value in _framings(view, entities[0]):
                    if (value in SIDES + LEVELS) == (category == "spatial"):
                        phrase = scene.global_phrase("contains", name)
                        yield Instance(cls(category, Referent(name), value), (entities[0],), phrase)

    @classmethod
    def twin_queries(cls, reader: SceneReader, category: str) -> list[TwinQuery]:
        nouns = reader.complete_nouns
        return [TwinQuery("holding", {"nouns": nouns})] if nouns else []

    @classmethod
    def edit_queries(cls, reader: SceneReader, category: str) -> list[TwinQuery]:
        return cls.twin_queries(reader, category) if category == "spatial" else []

    @property
    def question(self) -> Hashable:
        return self.subject, min(self.value, OPPOSITES[self.value])

    @property
    def needs_natural_twin(self) -> bool:
        return self.value not in SIDES

    @property
    def referents(self) -> tuple[Referent, ...]:
        return (self.subject,)

    def verdict(self, view: SceneView, *entities: SceneEntity) -> Verdict:
        scene = view.scene
        found = _framings(view, entities[0]) if self.subject.noun in scene.complete else []
        phrase = scene.global_phrase("contains", self.subject.noun)
        if self.value not in found and OPPOSITES[self.value] not in found:
            return Verdict(None, "it is too near the middle")
        return Verdict(self.value in found, "" if self.value in found else GEOMETRY, (), (phrase,) if phrase else ())

    def close_up(self, scene: SceneGraph, entities: Sequence[SceneEntity], tightest: bool) -> Sequence[SceneEntity]:
        return ()

    def triplet(self, names: Sequence[str] = ()) -> Triplet:
        return self.names(names)[0], "in" if self.category == "spatial" else "spans", self.value

    def words(self, lexicon: Lexicon) -> tuple[list[str], dict[str, str]]:
        return templates_of(f"{self.category} in the frame"), subject_words(self.subject, lexicon) | {
            "value": self.value
        }


def _framings(view: SceneView, entity: SceneEntity) -> list[str]:
    """The values of this module that are clearly true of the entity in the view."""
    box, bounds = view.box(entity), view.bounds
    if not (box and bounds):
        return []
    found = []
    for start, length, halves, spans in (
        (box.x / bounds.w, box.w / bounds.w, SIDES, WIDTHS),
        (box.y / bounds.h, box.h / bounds.h, LEVELS, HEIGHTS),
    ):
        found += [halves[0]] * (start + length <= 0.5 - CLEAR_OF_THE_MIDDLE)
        found += [halves[1]] * (start >= 0.5 + CLEAR_OF_THE_MIDDLE)
        found += [spans[0]] * (length <= SHORT) + [spans[1]] * (length >= LONG)
    return found
