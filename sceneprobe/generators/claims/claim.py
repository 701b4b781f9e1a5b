"""What every kind of claim can do, and the one judge."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any, ClassVar, NamedTuple, Self

import msgspec
import polars as pl

from sceneprobe.generators.reliability.repainting import wearer_of
from sceneprobe.generators.reliability.scene_view import (
    DOMINANT,
    DOMINANT_AMONG_OTHERS,
    DOMINANT_IN_PAINT,
    HARDLY,
    SceneView,
    share_needed,
)
from sceneprobe.generators.reliability.windows import Windows
from sceneprobe.generators.scene_graph import SceneEntity, SceneGraph, ScenePhrase
from sceneprobe.generators.scene_reader import SceneReader
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.scenes.geometry import is_left_of
from sceneprobe.scenes.tables import phrase_key

# The witnesses.
EXCLUSIVE, GEOMETRY, COUNT, DENIAL, ABSENCE = "exclusive value", "geometry", "count", "denial", "absence"
UNSAID = "nothing says whether it holds"
COLOR_ELSEWHERE = "something else in the picture may have its new color"

Triplet = tuple[str, str, str]


class TwinQuery(NamedTuple):
    """A Cypher query for the images that may give quartets of a kind of claim."""

    name: str  # of a file in cypher/exams/twins
    parameters: dict[str, Any]
    only: pl.Expr | None = None  # which of its rows count


class Verdict(NamedTuple):
    """True, false with a witness, or unknown with the reason. What is merely not annotated is never false."""

    holds: bool | None
    reason: str = ""
    entities: tuple[SceneEntity, ...] = ()  # what the claim is about
    phrases: tuple[ScenePhrase, ...] = ()  # what the verdict rests on, the deciding one first
    candidate: bool = False  # a person must confirm the deciding phrase before an exam uses it


class Instance(NamedTuple):
    """A claim that a stored phrase makes of an image. Whether it may be stated is for the judge."""

    claim: "Claim"
    entities: tuple[SceneEntity, ...]
    phrase: ScenePhrase | None
    holds: bool = True


class Edge(NamedTuple):
    """A claim as a piece of a longer sentence: a relation to `object`, or with no predicate, a value."""

    subject: str
    predicate: str
    object: str


class Claim(msgspec.Struct, frozen=True, cache_hash=True):
    """One phrase, said of nouns rather than entities, so that it can be put to any view.

    A kind of claim must define `categories`, `instances`, `question`, `verdict`, `triplet` and `words`, and one
    or both of `twin_queries` and `edit_queries`. The rest has defaults.
    """

    categories: ClassVar[tuple[str, ...]] = ()
    most_per_image: ClassVar[int | None] = None  # quartets in a category, where boxes give no end of them
    # A weak kind fills at most this share of a category that has any other kind.
    most_of_category: ClassVar[float | None] = None
    takes_context: ClassVar[bool] = False  # it has an `edge`, from which a long statement can grow
    has_candidates: ClassVar[bool] = False  # some of its verdicts wait for a person

    category: str

    @classmethod
    def instances(cls, view: SceneView, category: str) -> Iterator[Instance]:
        """The claims of this kind that a whole picture makes, as it is mirrored and repainted."""
        raise NotImplementedError

    @classmethod
    def box_predicates(cls, category: str) -> tuple[str, ...]:
        """The relations between boxes that `instances` needs in a scene."""
        return ()

    @classmethod
    def twin_queries(cls, reader: SceneReader, category: str) -> list[TwinQuery]:
        """Find the photographs that have a natural twin: another photograph of which an alternative claim is true."""
        return []

    @classmethod
    def edit_queries(cls, reader: SceneReader, category: str) -> list[TwinQuery]:
        """Find the photographs that may have a made twin: a mirrored or repainted copy that reverses a claim."""
        return []

    @property
    def question(self) -> Hashable:
        """What it shares with its alternatives: all but the one element that decides, as in "the couch's color"."""
        raise NotImplementedError

    @property
    def needs_natural_twin(self) -> bool:
        """False if a mirror reverses it, so that no other photograph need be searched for."""
        return True

    def distance(self, other: Self, lexicon: Lexicon) -> int | None:
        """To another claim with the same question: the nearer, the harder the twin. None if it is no alternative."""
        return 0

    def is_fair_against(self, other: Self, picture: SceneView) -> bool:
        """False where the picture would let a reader tell it from the false `other` by a shortcut."""
        return True

    @property
    def referents(self) -> tuple["Referent", ...]:
        return ()

    @property
    def nouns(self) -> tuple[str, ...]:
        return tuple(noun for referent in self.referents for noun in referent.nouns)

    @property
    def concept(self) -> str:
        return self.nouns[0]

    def dominant(self, noun: str, scene: SceneGraph) -> float:
        """The share of a view that a thing of this name must fill."""
        return share_needed(noun, scene, DOMINANT if len(self.referents) == 1 else DOMINANT_AMONG_OTHERS)

    def judge(self, picture: SceneView) -> Verdict:
        """The one judge: finds what the claim's names mean in the picture, and whether it holds of them."""
        found = []
        for referent in self.referents:
            meant = referent.find(picture, self.dominant(referent.noun, picture.scene))
            if meant.holds is None:
                return meant
            found.append(meant)
        verdict = self.verdict(picture, *(meant.entities[0] for meant in found))
        if not found:
            return verdict
        entities = tuple(meant.entities[0] for meant in found)
        naming = tuple(phrase for meant in found for phrase in meant.phrases)
        return verdict._replace(entities=verdict.entities or entities, phrases=verdict.phrases + naming)

    def verdict(self, picture: SceneView, *entities: SceneEntity) -> Verdict:
        """Whether it holds of these entities, one for each referent."""
        raise NotImplementedError

    def windows(self, whole: SceneView, entities: Sequence[SceneEntity], tightest: bool = False) -> Windows:
        """The close-ups in which its things can be named."""
        scene = whole.scene
        held = self.close_up(scene, entities, tightest)
        if not self.referents:
            return Windows(whole, held, avoiding=self.rivals(scene, held) if held and not tightest else ())
        by_paint = [entity for referent, entity in zip(self.referents, entities, strict=False) if referent.color]
        shares = [
            DOMINANT_IN_PAINT if entity in by_paint else whole.share_to_fill(entity, self.dominant(entity.name, scene))
            for entity in held
        ]
        rivals = [(rival, entity) for rival, entity in self.rivals(scene, entities) if entity not in by_paint]
        return Windows(whole, held, shares, rivals)

    def close_up(self, scene: SceneGraph, entities: Sequence[SceneEntity], tightest: bool) -> Sequence[SceneEntity]:
        """What a close-up must hold, or nothing if the claim needs the whole picture."""
        return entities if self.referents else ()

    def rivals(self, scene: SceneGraph, entities: Sequence[SceneEntity]) -> list[tuple[SceneEntity, SceneEntity]]:
        """What a close-up must leave out, each with the entity that it could be taken for."""
        named = entities if self.referents else ()
        return [(rival, entity) for entity in named for rival in scene.rivals(entity) if rival not in entities]

    def is_elsewhere(self, picture: SceneView, entities: Sequence[SceneEntity]) -> bool | None:
        """Whether its value is on another thing in view than `entities`. None for a claim without a value."""
        return None

    def triplet(self, names: Sequence[str] = ()) -> Triplet:
        """`names` stand for the referents, if given."""
        raise NotImplementedError

    def phrases(self) -> tuple[Triplet, ...]:
        """All that it states, the deciding triplet first."""
        return (self.triplet(),)

    def key(self, picture: SceneView, entities: Sequence[SceneEntity]) -> str:
        """Names the claim as said of these things of this image, in whatever words. People's rejections hold it."""
        scene = picture.scene
        names = [_lasting_name(scene, entity) for entity in entities[: len(self.referents)]]
        subject, predicate, target = self.triplet(names if len(names) == len(self.referents) else ())
        place = "@{},{},{},{}".format(*picture.window) if picture.window and not self.referents else ""
        return phrase_key(f"{scene.image.key}: {subject}{place}", predicate, target)

    def words(self, lexicon: Lexicon) -> tuple[list[str], dict[str, str]]:
        """Its templates in wordings.toml, and what fills them."""
        raise NotImplementedError

    @property
    def edge(self) -> Edge | None:
        """None for a claim that needs a clause of its own."""
        return None

    def names(self, given: Sequence[str]) -> Sequence[str]:
        return given or [referent.label for referent in self.referents]


class Referent(msgspec.Struct, frozen=True, cache_hash=True):
    """How a claim names a thing: a noun, perhaps with one constraint."""

    noun: str
    owner: str = ""  # "the zebra's tail"
    side: str = ""  # "the dog on the left", of two
    color: str = ""  # of its paint: "the purple chair", or by a repainted top, "the person in purple"
    is_wearer: bool = False  # the `color` is that of a person's top
    hop: Claim | None = None  # a relation from this noun to another referent: "the pawn to the left of the king"

    @property
    def landmark(self) -> "Referent | None":
        return self.hop.referents[1] if self.hop else None

    @property
    def nouns(self) -> tuple[str, ...]:
        return (self.noun, *([self.owner] if self.owner else ()), *(self.landmark.nouns if self.landmark else ()))

    @property
    def label(self) -> str:
        if self.color:
            return f"{self.noun} in {self.color}" if self.is_wearer else f"{self.color} {self.noun}"
        if self.owner:
            return f"{self.owner}'s {self.noun}"
        return f"{self.noun} on the {self.side}" if self.side else self.noun

    def find(self, picture: SceneView, dominant: float) -> Verdict:
        """True with the one entity that it means, or unknown."""
        named = [entity for entity in picture.scene.named.get(self.noun, ()) if picture.shown(entity)]
        if not named:
            return Verdict(None, UNSAID)
        if self.hop:
            return self._by_hop(picture, named)
        if self.color:
            return self._by_paint(picture)
        entity, beside = max(named, key=lambda each: picture.size(each) or 0), None
        if self.side:
            if not (pair := side_by_side(picture, named)):
                return Verdict(None, UNSAID)
            entity, beside = pair if self.side == "left" else pair[::-1]
        if reason := picture.why_not_the_one(entity, dominant, beside):
            return Verdict(None, reason)
        if not self.owner:
            return Verdict(True, entities=(entity,))
        for relation in picture.scene.relations_of(entity):
            owner = relation.subject
            if relation.predicate == "has" and owner.name == self.owner and not relation.phrase.denied:
                reason = picture.why_unseen(owner) if owner.box else picture.why_not_the_one(owner, dominant)
                return Verdict(None, reason) if reason else Verdict(True, "", (entity,), (relation.phrase,))
        return Verdict(None, UNSAID)

    def _by_paint(self, picture: SceneView) -> Verdict:
        """One such thing in view must have the color, and the pixels must show that no other could be meant."""
        scene = picture.scene
        painted = [entity for entity, color in picture.visible_paint.items() if color == self.color]
        if self.is_wearer:
            painted = [each for each in painted if each.noun.kind == "clothing"]
        else:
            painted = [each for each in painted if scene.lexicon.could_be_same(each.name, self.noun)]
        # As with any rival, one that is a small fraction of the thing's size would not be taken for it.
        speck = HARDLY * sum(entity.mask_area or 0 for entity in painted)
        if len(painted) != 1 or not picture.is_only_paint(self.color, "" if self.is_wearer else self.noun, speck):
            return Verdict(None, COLOR_ELSEWHERE)
        entity = wearer_of(painted[0], scene) if self.is_wearer else painted[0]
        if entity is None or entity.name != self.noun:
            return Verdict(None, UNSAID)
        if reason := picture.why_unseen(painted[0]) or picture.why_not_plain_to_see(entity):
            return Verdict(None, reason)
        return Verdict(True, "", (entity,), (scene.paint_phrase(painted[0], self.color),))

    def _by_hop(self, picture: SceneView, named: list[SceneEntity]) -> Verdict:
        """Every rival must be marked, and the hop must be false of each."""
        assert self.hop and self.landmark
        scene = picture.scene
        landmark = self.landmark.find(picture, 0)
        if not landmark.holds or self.noun not in scene.complete or len(scene.could_be_meant(self.noun)) > len(named):
            return Verdict(None, UNSAID)
        verdicts = {entity: self.hop.verdict(picture, entity, landmark.entities[0]) for entity in named}
        meant = [entity for entity, verdict in verdicts.items() if verdict.holds is not False]
        if len(meant) != 1 or not verdicts[meant[0]].holds or any(each.plural for each in named):
            return Verdict(None, UNSAID)
        if reason := picture.why_unseen(meant[0]):
            return Verdict(None, reason)
        return Verdict(True, "", (meant[0], *landmark.entities), verdicts[meant[0]].phrases + landmark.phrases)


def side_by_side(picture: SceneView, entities: Sequence[SceneEntity]) -> tuple[SceneEntity, SceneEntity] | None:
    """The left and the right one, if there are just two and they stand clear of each other."""
    if len(entities) == 2:
        for left, right in (entities, entities[::-1]):
            if (a := picture.box(left)) and (b := picture.box(right)) and is_left_of(a, b):
                return left, right
    return None


def _lasting_name(scene: SceneGraph, entity: SceneEntity) -> str:
    """Its name as annotated, and what tells it from its namesakes in the whole image."""
    name = entity.noun.name
    namesakes = [each for each in scene.entities if each.noun.name == name]
    if len(namesakes) == 1:
        return name
    if pair := side_by_side(SceneView(scene), namesakes):
        return f"{name} on the {'left' if pair[0] is entity else 'right'}"
    return entity.key.removeprefix(f"{scene.image.key}/")
