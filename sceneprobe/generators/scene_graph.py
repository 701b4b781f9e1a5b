"""One image's entities and phrases in memory, in the form that claims are judged against.

`SceneReader` fills these objects from the database. A `SceneView` shows one through a crop, a mirror and paint.
"""

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

import msgspec

from sceneprobe.language.lexicon import Lexicon
from sceneprobe.language.words import Noun
from sceneprobe.scenes.geometry import Box, coincide
from sceneprobe.scenes.image_files.copies import photo_name
from sceneprobe.scenes.tables import mask_key, phrase_key

# Two boxes mark one thing twice if their names could mean one thing, and their overlap is this share of their union.
SAME_THING = 0.6
# The predicates that `import` derives from boxes alone. They are most of a graph's relations, so they are read only
# where a claim needs them.
SIDEWAYS, HEIGHTS, SIZES = (
    ("to the left of", "to the right of"),
    ("higher than", "lower than"),
    ("larger than", "smaller than"),
)
OF_BOXES = SIDEWAYS + HEIGHTS + SIZES
REPAINTED = "repainted"  # the origin of a color that a view's own paint gives


class ImageInfo(NamedTuple):
    """An `Image` node. `salt` is a hash of its name, `digest` one of its file. Without a file, `path` is None."""

    id: int
    salt: int
    key: str
    dataset: str
    name: str
    digest: str | None
    path: str | None
    width: int | None
    height: int | None

    @property
    def photo(self) -> str:
        """The name of the original photograph or video, which augmented copies and frames of one video share."""
        return photo_name(self.name)


class AnnotationTrust(NamedTuple):
    """How a data set was annotated, which decides what a missing annotation proves."""

    crowd: bool  # crowd workers marked what they liked, so the rules of `reliability.crowd` apply
    asked: bool  # people answered questions, so the data set holds only what somebody asked about
    complete: frozenset[str]  # the nouns of which every instance is marked
    vocabulary: frozenset[str]  # the `salient` nouns (hardly ever skipped by annotators) that this data set marks
    confirmed: frozenset[str]  # the keys of phrases that a person has confirmed


class MaskFindings(msgspec.Struct, gc=False):
    """A thing's mask, and what `import` or `segment` measured in the pixels inside it."""

    mask: str
    quality: float  # from 0 to 1: a segmenter's own estimate, or 1 for an annotated mask
    skin: float  # the share of the pixels that look like skin
    colors: dict[str, float]  # the share of the pixels that have each basic color


class SceneEntity(msgspec.Struct, gc=False, eq=False):
    """A marked thing in the image. Entities are compared by identity."""

    id: int
    key: str
    noun: Noun
    name: str  # the noun by which statements call it
    plural: bool
    box: Box | None
    origin: str
    rejected: bool  # A person rejected it. No statement names it, but it is still a rival of others of its noun.
    values: list["ScenePhrase"]  # its attributes
    mask_area: int | None = None  # in pixels
    surface: MaskFindings | None = None  # None unless its mask's colors were measured

    @property
    def mask_key(self) -> str:
        """The key under which a person's rejection of the entity's mask is stored. Another mask has another key."""
        assert self.surface
        return mask_key(self.key, self.surface.mask)


class ScenePhrase(msgspec.Struct, gc=False, eq=False):
    """One stored fact about an entity or the image. Its `status` is accepted, denied (known to be false) or rejected.

    A rejected phrase is judged and paired like an accepted one, and only then are the quartets that rest on it left
    out. So rejecting it changes no other quartet.
    """

    id: int
    subject: str  # the key of an entity, or of the image
    predicate: str
    object: str  # the key of an entity, or a concept's name
    category: str
    origin: str
    source: str | None
    status: str
    confidence: float | None  # for an imported answer, the share of people who say that the phrase holds
    amount: int | None = None  # the number in a count

    @property
    def key(self) -> str:
        return phrase_key(self.subject, self.predicate, self.object)

    @property
    def denied(self) -> bool:
        return self.status == "denied"


class SceneRelation(msgspec.Struct, gc=False, eq=False):
    """A relation between two entities, in canonical form. `phrase` is the relation as it was stored.

    They can differ: an annotator's "the shirt is on the man" is read as "the man is wearing the shirt".
    """

    subject: SceneEntity
    predicate: str
    object: SceneEntity
    phrase: ScenePhrase


class SceneGraph:
    """All that is known of one image: its entities with their attributes, its relations, and its global phrases.

    Global phrases are about the whole image: that it is a kitchen, that it contains a dog, or that it counts three.
    """

    def __init__(self, image: ImageInfo, trust: AnnotationTrust, lexicon: Lexicon) -> None:
        self.image = image
        self.trust = trust
        self.lexicon = lexicon
        self.complete = trust.complete  # the nouns of which every instance in this image is marked
        self.entities: list[SceneEntity] = []
        self.relations: list[SceneRelation] = []
        self.globals: list[ScenePhrase] = []
        self.colors: dict[str, float] = {}  # the share of the picture that might be called each color, if measured
        self.unmarked: list[SceneEntity] = []  # things that a detector saw and nobody boxed. They are only rivals.
        self.box_predicates: set[str] = set()  # the predicates of `OF_BOXES` whose relations have been read
        self._meant: dict[str, list[SceneEntity]] = {}
        self._aliases: dict[SceneEntity, list[SceneEntity]] = {}
        self._paints: dict[tuple[SceneEntity, str], ScenePhrase] = {}

    def add_relations(self, relations: list[SceneRelation]) -> None:
        """Adds relations, and drops the cached indexes that are built from them."""
        self.relations += relations
        for index in ("by_id", "_touching"):
            self.__dict__.pop(index, None)

    def is_crowd_sourced(self, phrase: ScenePhrase) -> bool:
        """Whether the phrase rests on a crowd worker's word alone, and no user has given or confirmed it."""
        if not self.trust.crowd or phrase.origin in ("answered", "proposed", REPAINTED):
            return False
        return not self.trust.confirmed or phrase.key not in self.trust.confirmed

    def paint_phrase(self, entity: SceneEntity, color: str) -> ScenePhrase:
        """The phrase "this entity is repainted in this color". It is not stored, and is one object for all views."""
        if (entity, color) not in self._paints:
            phrase = ScenePhrase(-1, entity.key, "is repainted", color, "color", REPAINTED, None, "accepted", None)
            self._paints[entity, color] = phrase
        return self._paints[entity, color]

    @cached_property
    def named(self) -> dict[str, list[SceneEntity]]:
        """The entities, by the name that statements call them."""
        named: dict[str, list[SceneEntity]] = {}
        for entity in self.entities:
            named.setdefault(entity.name, []).append(entity)
        return named

    @cached_property
    def surveyed(self) -> bool:
        """Whether someone set out to say what is in the image, as against answering questions about it."""
        return any(entity.origin in ("annotated", "parsed") for entity in self.entities)

    def could_be_meant(self, name: str) -> list[SceneEntity]:
        """Every entity that a reader might take "the `name`" for, such as a puppy for "the dog", boxed or not."""
        if name not in self._meant:
            known, could_mean = self.lexicon.could_mean(name), self.lexicon.could_mean
            self._meant[name] = [
                entity
                for entity in (*self.entities, *self.unmarked)
                # An unknown noun is in no other noun's list, so its own list is searched instead.
                if entity.noun.name in known or (not entity.noun.known and name in could_mean(entity.noun.name))
                if not self._are_told_apart(name, entity.noun.name)
            ]
        return self._meant[name]

    def _are_told_apart(self, a: str, b: str) -> bool:
        """Whether these are two completely marked classes of the user's, which their annotators never confuse."""
        return a in self.complete and b in self.complete and self.lexicon.are_sibling_classes(a, b)

    def marks_of(self, entity: SceneEntity) -> list[SceneEntity]:
        """The entity and its duplicates. Crowd workers often box one person twice, as a man and as a skier."""
        if not self.trust.crowd or entity.box is None or entity.noun.name in self.complete:
            return [entity]
        if entity not in self._aliases:
            self._aliases[entity] = [
                other
                for other in self.could_be_meant(entity.name)
                if other not in self.unmarked
                if other is entity or (other.box and not other.plural and coincide(entity.box, other.box, SAME_THING))
            ]
        return self._aliases[entity]

    def rivals(self, entity: SceneEntity) -> list[SceneEntity]:
        """The other things in the image that a reader could take this entity's name for."""
        marks = self.marks_of(entity)
        return [other for other in self.could_be_meant(entity.name) if other not in marks]

    def relations_of(self, entity: SceneEntity) -> list[SceneRelation]:
        """The relations whose subject or object is this entity, or a duplicate of it."""
        return [relation for mark in self.marks_of(entity) for relation in self._touching[mark]]

    def between(self, subject: SceneEntity, target: SceneEntity) -> list[SceneRelation]:
        """The relations from `subject` to `target`, or between their duplicates."""
        subjects, targets = self.marks_of(subject), self.marks_of(target)
        return [each for each in self.relations_of(subject) if each.subject in subjects and each.object in targets]

    def global_phrase(self, predicate: str, concept: str) -> ScenePhrase | None:
        return self._globals.get((predicate, concept))

    @cached_property
    def by_id(self) -> dict[int, SceneRelation | tuple[SceneEntity | None, ScenePhrase]]:
        """Finds a phrase by its id: a relation, an attribute with its entity, or a global phrase with None."""
        values = {phrase.id: (entity, phrase) for entity in self.entities for phrase in entity.values}
        return (
            {each.phrase.id: each for each in self.relations}
            | values
            | {each.id: (None, each) for each in self.globals}
        )

    @cached_property
    def _globals(self) -> dict[tuple[str, str], ScenePhrase]:
        return {(phrase.predicate, phrase.object): phrase for phrase in self.globals}

    @cached_property
    def _touching(self) -> defaultdict[SceneEntity, list[SceneRelation]]:
        touching: defaultdict[SceneEntity, list[SceneRelation]] = defaultdict(list)
        for relation in self.relations:
            touching[relation.subject].append(relation)
            touching[relation.object].append(relation)
        return touching
