"""`Claim`, the base class of all kinds of statement, and the small types that claims work with.

A claim names things by nouns, through `Referent`s. `Claim.judge` finds the entities that those mean in a view, and
gives a `Verdict`: true, false with a witness, or unknown.
"""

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

# The witnesses: the reasons for which a statement can be false. docs/exams.md explains them.
EXCLUSIVE, GEOMETRY, COUNT, DENIAL, ABSENCE = "exclusive value", "geometry", "count", "denial", "absence"
UNSAID = "nothing says whether it holds"
COLOR_ELSEWHERE = "something else in the picture may have its new color"

Triplet = tuple[str, str, str]


class TwinQuery(NamedTuple):
    """A Cypher query for the images that may give quartets of a kind of claim.

    It gets `$low` and `$high` beside its `parameters`. They are a range of salts, which are hashes of images' names.
    Each row has an `image` with its `salt`, and a `question` and an `answer`. Images with different answers to one
    question may be twins. If a query leaves the question and the answer empty, all of its images are read.
    """

    name: str  # the name of a file in cypher/exams/twins, without its ending
    parameters: dict[str, Any]
    only: pl.Expr | None = None  # a filter on its rows, or None to keep them all


class Verdict(NamedTuple):
    """Whether a claim holds in a view. `holds` is None if that is unknown: what is merely not annotated is never false.

    The `reason` of a false verdict is its witness. That of an unknown one says why, for `audit`.
    """

    holds: bool | None
    reason: str = ""
    entities: tuple[SceneEntity, ...] = ()  # what the claim is about
    phrases: tuple[ScenePhrase, ...] = ()  # what the verdict rests on, the deciding one first
    candidate: bool = False  # a person must confirm the deciding phrase before an exam uses it


class Instance(NamedTuple):
    """A claim that an image's annotations suggest, with the `entities` and the `phrase` that it comes from.

    `holds` is False if the phrase is a denial. An instance has not been judged: `Claim.judge` decides in which views it
    may be stated.
    """

    claim: "Claim"
    entities: tuple[SceneEntity, ...]
    phrase: ScenePhrase | None
    holds: bool = True


class Edge(NamedTuple):
    """A claim as a part of a long statement: a relation between two nouns, or an attribute.

    For an attribute the `predicate` is empty, and the `object` is the value.
    """

    subject: str
    predicate: str
    object: str


class Claim(msgspec.Struct, frozen=True, cache_hash=True):
    """What a statement says, such as "the couch is red". It names nouns and not entities, so it can be put to any view.

    A kind of claim is a frozen subclass whose fields hold what varies, here the noun and the color. A build uses it in
    four steps, and a subclass must define the members that are named for each:

    1. Cypher lists the images that are worth reading: `twin_queries`, `edit_queries` or both.
    2. Each image suggests its claims: `categories` and `instances`.
    3. Two claims with the same `question` make a quartet, if each one's `verdict` is true in its own view and false in
       the other's. A claim about particular things also lists its `referents`. Any other gives its `nouns`.
    4. The rows are written from `triplet` and `words`.

    All other members have defaults that suit a simple claim.
    """

    categories: ClassVar[tuple[str, ...]] = ()  # the categories that claims of this kind can test
    # How many quartets with a natural twin one image may be in, in a category. For kinds of which boxes give very many.
    most_per_image: ClassVar[int | None] = None
    # For a kind that tests its category poorly: the largest share of it to fill, unless there is no other kind.
    most_of_category: ClassVar[float | None] = None
    takes_context: ClassVar[bool] = False  # whether it has an `edge`, and so can decide a long statement
    has_candidates: ClassVar[bool] = False  # whether some of its verdicts wait for a person's confirmation
    # Whether it speaks of the picture's frame, as "in the left half" does. Its views are never put on a larger canvas.
    is_about_frame: ClassVar[bool] = False

    category: str

    @classmethod
    def instances(cls, view: SceneView, category: str) -> Iterator[Instance]:
        """The claims of this kind and category that an uncropped view suggests, after its mirror and its paint."""
        raise NotImplementedError

    @classmethod
    def box_predicates(cls, category: str) -> tuple[str, ...]:
        """The predicates of `scene_graph.OF_BOXES` that `instances` needs. Such relations are read only on demand."""
        return ()

    @classmethod
    def twin_queries(cls, reader: SceneReader, category: str) -> list[TwinQuery]:
        """The queries for photographs that may have a natural twin: another photograph with another answer."""
        return []

    @classmethod
    def edit_queries(cls, reader: SceneReader, category: str) -> list[TwinQuery]:
        """The queries for photographs that may have a made twin: a mirrored or repainted copy that reverses a claim."""
        return []

    @property
    def question(self) -> Hashable:
        """What the claim shares with its twin: all but the element that decides it.

        For "the couch is red" that is the couch's color. Only claims of one kind with equal questions are paired.
        """
        raise NotImplementedError

    @property
    def needs_natural_twin(self) -> bool:
        """False if a mirror reverses this claim, so that no other photograph need be searched for."""
        return True

    def distance(self, other: Self, lexicon: Lexicon) -> int | None:
        """How far another claim with the same question is from this one, or None if the two can't be twins.

        Nearer twins are harder, and are paired first: three dogs are nearer to four than to six.
        """
        return 0

    def is_fair_against(self, other: Self, view: SceneView) -> bool:
        """False if the view lets a reader tell this true claim from the false `other` without seeing what it tests."""
        return True

    @property
    def referents(self) -> tuple["Referent", ...]:
        """The particular things that the claim names, such as "the couch". `verdict` gets an entity for each."""
        return ()

    @property
    def nouns(self) -> tuple[str, ...]:
        """Every noun that the claim mentions."""
        return tuple(noun for referent in self.referents for noun in referent.nouns)

    @property
    def concept(self) -> str:
        """The concept under which reports list the claim."""
        return self.nouns[0]

    def dominant(self, noun: str, scene: SceneGraph) -> float:
        """The share of a view that a thing of this noun must fill, for "the `noun`" to be clear."""
        return share_needed(noun, scene, DOMINANT if len(self.referents) == 1 else DOMINANT_AMONG_OTHERS)

    def judge(self, view: SceneView) -> Verdict:
        """Finds the entities that the claim's referents mean in the view, and then asks `verdict` about them."""
        found = []
        for referent in self.referents:
            meant = referent.find(view, self.dominant(referent.noun, view.scene))
            if meant.holds is None:
                return meant
            found.append(meant)
        verdict = self.verdict(view, *(meant.entities[0] for meant in found))
        if not found:
            return verdict
        entities = tuple(meant.entities[0] for meant in found)
        naming = tuple(phrase for meant in found for phrase in meant.phrases)
        return verdict._replace(entities=verdict.entities or entities, phrases=verdict.phrases + naming)

    def verdict(self, view: SceneView, *entities: SceneEntity) -> Verdict:
        """Whether the claim holds of these entities, one for each referent. Boxes and attributes come from the view."""
        raise NotImplementedError

    def windows(self, whole: SceneView, entities: Sequence[SceneEntity], tightest: bool = False) -> Windows:
        """The close-ups of an uncropped view in which the claim's `entities` can be named."""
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
        """The entities that a close-up must hold, or none if the claim needs the whole picture.

        `tightest` is True for a clean exam, which shows each quartet in its smallest crops.
        """
        return entities if self.referents else ()

    def rivals(self, scene: SceneGraph, entities: Sequence[SceneEntity]) -> list[tuple[SceneEntity, SceneEntity]]:
        """The things that a close-up must leave out, each with the entity that it could be taken for."""
        named = entities if self.referents else ()
        return [(rival, entity) for entity in named for rival in scene.rivals(entity) if rival not in entities]

    def is_elsewhere(self, view: SceneView, entities: Sequence[SceneEntity]) -> bool | None:
        """Whether the claimed value is on another thing in view than the `entities`, which makes that a distractor.

        It is None for a claim without a value.
        """
        return None

    def triplet(self, names: Sequence[str] = ()) -> Triplet:
        """The claim as subject, predicate and object. If `names` are given, they replace the referents' own."""
        raise NotImplementedError

    def phrases(self) -> tuple[Triplet, ...]:
        """Every triplet that the claim states, with the deciding one first."""
        return (self.triplet(),)

    def key(self, view: SceneView, entities: Sequence[SceneEntity]) -> str:
        """The key under which a person's rejection of this claim about these entities is stored.

        It does not depend on the wording, so the rejection holds in every later exam.
        """
        scene = view.scene
        names = [_lasting_name(scene, entity) for entity in entities[: len(self.referents)]]
        subject, predicate, target = self.triplet(names if len(names) == len(self.referents) else ())
        place = "@{},{},{},{}".format(*view.window) if view.window and not self.referents else ""
        return phrase_key(f"{scene.image.key}: {subject}{place}", predicate, target)

    def words(self, lexicon: Lexicon) -> tuple[list[str], dict[str, str]]:
        """The claim's templates from wordings.toml, and the words for their placeholders."""
        raise NotImplementedError

    @property
    def edge(self) -> Edge | None:
        """The claim as a part of a long statement, or None if it needs a clause of its own."""
        return None

    def names(self, given: Sequence[str]) -> Sequence[str]:
        """For `triplet`: the `given` names, or else those of the referents."""
        return given or [referent.label for referent in self.referents]


class Referent(msgspec.Struct, frozen=True, cache_hash=True):
    """How a claim names a particular thing: by a noun, with at most one of the constraints below."""

    noun: str
    owner: str = ""  # "the zebra's tail"
    side: str = ""  # "left" or "right", to choose between two things: "the dog on the left"
    color: str = ""  # the color of its paint ("the purple chair"), or of a repainted top ("the person in purple")
    is_wearer: bool = False  # the `color` is that of a person's top
    hop: Claim | None = None  # a relation from this noun to another referent: "the pawn to the left of the king"

    @property
    def landmark(self) -> "Referent | None":
        """The referent at the other end of the `hop`, such as "the king"."""
        return self.hop.referents[1] if self.hop else None

    @property
    def nouns(self) -> tuple[str, ...]:
        return (self.noun, *([self.owner] if self.owner else ()), *(self.landmark.nouns if self.landmark else ()))

    @property
    def label(self) -> str:
        """The name without its article."""
        if self.color:
            return f"{self.noun} in {self.color}" if self.is_wearer else f"{self.color} {self.noun}"
        if self.owner:
            return f"{self.owner}'s {self.noun}"
        return f"{self.noun} on the {self.side}" if self.side else self.noun

    def find(self, view: SceneView, dominant: float) -> Verdict:
        """A true verdict with the one entity that the referent means in the view, or an unknown one with the reason.

        `dominant` is the share of the view that the entity must fill.
        """
        named = [entity for entity in view.scene.named.get(self.noun, ()) if view.shown(entity)]
        if not named:
            return Verdict(None, UNSAID)
        if self.hop:
            return self._by_hop(view, named)
        if self.color:
            return self._by_paint(view)
        entity, beside = max(named, key=lambda each: view.size(each) or 0), None
        if self.side:
            if not (pair := side_by_side(view, named)):
                return Verdict(None, UNSAID)
            entity, beside = pair if self.side == "left" else pair[::-1]
        if reason := view.why_not_the_one(entity, dominant, beside):
            return Verdict(None, reason)
        if not self.owner:
            return Verdict(True, entities=(entity,))
        for relation in view.scene.relations_of(entity):
            owner = relation.subject
            if relation.predicate == "has" and owner.name == self.owner and not relation.phrase.denied:
                reason = view.why_unseen(owner) if owner.box else view.why_not_the_one(owner, dominant)
                return Verdict(None, reason) if reason else Verdict(True, "", (entity,), (relation.phrase,))
        return Verdict(None, UNSAID)

    def _by_paint(self, view: SceneView) -> Verdict:
        """Finds "the purple chair": the one chair with that paint, if the pixels show that no other is purple."""
        scene = view.scene
        painted = [entity for entity, color in view.visible_paint.items() if color == self.color]
        if self.is_wearer:
            painted = [each for each in painted if each.noun.kind == "clothing"]
        else:
            painted = [each for each in painted if scene.lexicon.could_be_same(each.name, self.noun)]
        # As with any rival, one that is a small fraction of the thing's size would not be taken for it.
        speck = HARDLY * sum(entity.mask_area or 0 for entity in painted)
        if len(painted) != 1 or not view.is_only_paint(self.color, "" if self.is_wearer else self.noun, speck):
            return Verdict(None, COLOR_ELSEWHERE)
        entity = wearer_of(painted[0], scene) if self.is_wearer else painted[0]
        if entity is None or entity.name != self.noun:
            return Verdict(None, UNSAID)
        if reason := view.why_unseen(painted[0]) or view.why_not_plain_to_see(entity):
            return Verdict(None, reason)
        return Verdict(True, "", (entity,), (scene.paint_phrase(painted[0], self.color),))

    def _by_hop(self, view: SceneView, named: list[SceneEntity]) -> Verdict:
        """Finds "the pawn to the left of the king". All pawns must be marked, and the relation false of the others."""
        assert self.hop and self.landmark
        scene = view.scene
        landmark = self.landmark.find(view, 0)
        if not landmark.holds or self.noun not in scene.complete or len(scene.could_be_meant(self.noun)) > len(named):
            return Verdict(None, UNSAID)
        verdicts = {entity: self.hop.verdict(view, entity, landmark.entities[0]) for entity in named}
        meant = [entity for entity, verdict in verdicts.items() if verdict.holds is not False]
        if len(meant) != 1 or not verdicts[meant[0]].holds or any(each.plural for each in named):
            return Verdict(None, UNSAID)
        if reason := view.why_unseen(meant[0]):
            return Verdict(None, reason)
        return Verdict(True, "", (meant[0], *landmark.entities), verdicts[meant[0]].phrases + landmark.phrases)


def side_by_side(view: SceneView, entities: Sequence[SceneEntity]) -> tuple[SceneEntity, SceneEntity] | None:
    """The left and the right one, if there are just two and they stand clear of each other."""
    if len(entities) == 2:
        for left, right in (entities, entities[::-1]):
            if (a := view.box(left)) and (b := view.box(right)) and is_left_of(a, b):
                return left, right
    return None


def _lasting_name(scene: SceneGraph, entity: SceneEntity) -> str:
    """A name for the entity that is the same in every view: its annotated noun, and what tells it from others."""
    name = entity.noun.name
    namesakes = [each for each in scene.entities if each.noun.name == name]
    if len(namesakes) == 1:
        return name
    if pair := side_by_side(SceneView(scene), namesakes):
        return f"{name} on the {'left' if pair[0] is entity else 'right'}"
    return entity.key.removeprefix(f"{scene.image.key}/")
