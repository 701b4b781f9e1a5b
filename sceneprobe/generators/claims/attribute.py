"""Claims that one thing has a value: "the bench is made of wood", "the zebra's tail is black", "the person is sitting".

The functions below the class are shared with the other kinds of claim that state a value.
"""

from collections.abc import Hashable, Iterator, Sequence
from typing import Self

from sceneprobe.generators.claims.claim import (
    DENIAL,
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
from sceneprobe.generators.claims.wording import WORDINGS, subject_words, templates_of, value_words
from sceneprobe.generators.reliability import crowd
from sceneprobe.generators.reliability.repainting import GOOD_MASK, LEAST_PAINTED_AREA, is_a_patch
from sceneprobe.generators.reliability.scene_view import TOO_SMALL, SceneView
from sceneprobe.generators.scene_graph import SceneEntity, SceneGraph, ScenePhrase
from sceneprobe.generators.scene_reader import SceneReader
from sceneprobe.language.labels import label_attribute
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.scenes.colors import COLOR_WORDS

LOOKS = ("color", "shape", "material")
OF_WHOLE_IMAGES = ("scene", "room", "season")
NO_OWNER = "it is a part whose owner is not known"
# A crowd-sourced color must cover the first share of its thing's mask. A color that is called false of the thing must
# cover less than the second.
MAIN_COLOR, MINOR_COLOR = 0.4, 0.2


class Attribute(Claim, frozen=True):
    """The `subject` has the `value`. Its twin has another value of the same `group`."""

    categories = (*LOOKS, "attribute", "activity", "movement", "sentiment")
    takes_context = True

    subject: Referent
    group: str  # the lexicon's group of values that exclude each other, or the value itself if it is in none
    value: str

    @classmethod
    def of(cls, subject: Referent, phrase: ScenePhrase, lexicon: Lexicon) -> Self:
        """The claim that an attribute phrase makes about the subject."""
        value = phrase.object if phrase.denied else broadly(phrase.object, lexicon)
        return cls(phrase.category, subject, lexicon.value(value).group or value, value)

    @classmethod
    def instances(cls, view: SceneView, category: str) -> Iterator[Instance]:
        scene = view.scene
        for entity in scene.entities:
            for phrase in view.own_values(entity):
                if phrase.category == category:
                    claim = cls.of(Referent(entity.name, owner_of(scene, entity)), phrase, scene.lexicon)
                    yield Instance(claim, (entity,), phrase, not phrase.denied)

    @classmethod
    def twin_queries(cls, reader: SceneReader, category: str) -> list[TwinQuery]:
        return value_queries(reader, [category])

    @classmethod
    def edit_queries(cls, reader: SceneReader, category: str) -> list[TwinQuery]:
        return paint_queries(reader.any_color_nouns) if category == "color" else []

    @property
    def question(self) -> Hashable:
        return self.subject, self.group

    def distance(self, other: Self, lexicon: Lexicon) -> int | None:
        return 0 if lexicon.excludes(self.value, other.value) else None

    @property
    def referents(self) -> tuple[Referent, ...]:
        return (self.subject,)

    def judge(self, view: SceneView) -> Verdict:
        scene, noun = view.scene, self.subject.noun
        # Crowd workers mark one tail of many, so a statement must say whose it is. Other data leaves no such doubt.
        if scene.trust.crowd and not self.subject.owner and _needs_owner(noun, scene.lexicon):
            return Verdict(None, NO_OWNER)
        return super().judge(view)

    def verdict(self, view: SceneView, *entities: SceneEntity) -> Verdict:
        if entities[0] in view.paint and is_a_patch(entities[0], view.scene):
            return Verdict(None, TOO_SMALL)
        return value_verdict(view, entities[0], self.value)

    def is_elsewhere(self, view: SceneView, entities: Sequence[SceneEntity]) -> bool | None:
        return is_on_another(view, entities[0], self.value)

    def triplet(self, names: Sequence[str] = ()) -> Triplet:
        return self.names(names)[0], "made of" if self.category == "material" else "is", self.value

    def words(self, lexicon: Lexicon) -> tuple[list[str], dict[str, str]]:
        value = value_words(self.subject.noun, self.value, lexicon)
        templates = templates_of(self.category)
        if "wearing" in self.value.split():  # nobody "appears to be not wearing a hat"
            templates = [template for template in templates if "{appears}" not in template]
        return templates, subject_words(self.subject, lexicon) | {"value": value}

    @property
    def edge(self) -> Edge | None:
        subject = self.subject
        return Edge(subject.noun, "", self.value) if subject == Referent(subject.noun) else None


def broadly(value: str, lexicon: Lexicon) -> str:
    """The basic color or material for a value. People agree on "blue" and "metal" more than on "navy" and "steel"."""
    seen = [value]
    while lexicon.value(value).category in ("color", "material") and (value := lexicon.implied_value(value) or ""):
        if value in seen:  # A user's lists can make two values imply each other.
            break
        seen.append(value)
    return seen[-1]


def value_verdict(view: SceneView, entity: SceneEntity, name: str) -> Verdict:
    """Whether the entity has the value `name`. It is false only by a denial, or by a value that excludes it."""
    scene, lexicon = view.scene, view.scene.lexicon
    value = lexicon.value(name)
    if (value.subjective and (scene.trust.crowd or not value.declared)) or value.category in OF_WHOLE_IMAGES:
        return Verdict(None, "a matter of opinion")
    if value.category in LOOKS and entity.noun.kind == "person":
        return Verdict(None, "not said of people")
    phrases = view.values_of(entity)
    if denial := next((each for each in phrases if each.denied and each.object == name), None):
        return Verdict(False, DENIAL, (), (denial,))
    of_group = [
        each
        for each in phrases
        if not each.denied
        and (each.object == name or (value.group and lexicon.value(each.object).group == value.group))
    ]
    of_group.sort(key=lambda each: each.origin == "derived")
    same = [each for each in of_group if name in (each.object, broadly(each.object, lexicon))]
    against = [each for each in of_group if lexicon.excludes(each.object, name)]
    for phrase in same[:1] or against:
        if scene.is_crowd_sourced(phrase):
            if reason := crowd.why_not_value(scene, entity, lexicon.value(phrase.object)):
                return Verdict(None, reason)
            if not same and not crowd.tells_apart(scene, entity, phrase.object, name):
                return Verdict(None, UNSAID)
            if value.category == "color" and not _shows_color(entity, broadly(phrase.object, lexicon), name):
                return Verdict(None, "its mask does not clearly show that color")
    if same:
        return Verdict(None, "it has several values of one kind") if against else Verdict(True, "", (), (same[0],))
    # A black and white dog is neither "not black" nor "not gray".
    return Verdict(False, EXCLUSIVE, (), tuple(against)) if against and against == of_group else Verdict(None, UNSAID)


def _shows_color(entity: SceneEntity, annotated: str, asked: str) -> bool:
    """False if the entity's mask shows too little of the `annotated` color, or too much of another that is `asked`."""
    if not entity.surface or entity.surface.quality < GOOD_MASK or annotated not in COLOR_WORDS:
        return True
    shares = entity.surface.colors
    return shares.get(annotated, 0) >= MAIN_COLOR and (asked == annotated or shares.get(asked, 0) < MINOR_COLOR)


def is_on_another(view: SceneView, entity: SceneEntity, value: str) -> bool:
    """Whether a visible thing other than the entity has this value."""
    scene = view.scene
    marks = scene.marks_of(entity)
    return any(
        not phrase.denied and broadly(phrase.object, scene.lexicon) == value and _is_noticed(view, other)
        for other in scene.entities
        if other not in marks
        for phrase in view.own_values(other)
    )


def _is_noticed(view: SceneView, entity: SceneEntity) -> bool:
    size = view.size(entity)
    return not view.window if size is None else size >= max(view.min_share, 1e-9)


def value_queries(reader: SceneReader, categories: Sequence[str], nouns: Sequence[str] = ()) -> list[TwinQuery]:
    """The query for things of one noun that have different values in these categories. No `nouns` means any noun."""
    lexicon = reader.lexicon
    values = [
        {"name": name, "question": value.group or name, "answer": broadly(name, lexicon)}
        for name in reader.concepts
        if (value := lexicon.value(name)).known and (value.declared or not value.subjective)
        if any(label_attribute(lexicon, noun, name).category in categories for noun in ("person", "object"))
    ]
    names = [each["name"] for each in values]
    parameters = {"values": values, "names": names, "categories": list(categories), "people": reader.people}
    return [TwinQuery("attributes", parameters | {"nouns": list(nouns), "any_noun": int(not nouns)})] * bool(values)


def paint_queries(
    nouns: Sequence[str], namesakes: int = 1, least_area: int = LEAST_PAINTED_AREA, least_quality: float = GOOD_MASK
) -> list[TwinQuery]:
    """The query for photographs that have good masks of at least `namesakes` things of one of the `nouns`."""
    limits = {"namesakes": namesakes, "least_area": least_area, "least_quality": least_quality}
    return [TwinQuery("paintable", {"nouns": list(nouns)} | limits)] if nouns else []


def _needs_owner(noun: str, lexicon: Lexicon) -> bool:
    return lexicon.noun(noun).kind in crowd.PARTS and noun not in WORDINGS["parts"]["need_no_owner"]


def owner_of(scene: SceneGraph, entity: SceneEntity) -> str:
    """The noun of the one thing that this entity is a part of, or "" if it has none or needs none to be named."""
    if not _needs_owner(entity.name, scene.lexicon):
        return ""
    owners = {
        each.subject.name
        for each in scene.relations_of(entity)
        if each.predicate == "has"
        and each.subject is not entity
        and not (each.phrase.denied or each.subject.plural)
        and each.subject.noun.number == "count"
        and each.subject.noun.kind not in crowd.PARTS
        and not (scene.is_crowd_sourced(each.phrase) and crowd.why_not_related(scene, each))
    }
    return owners.pop() if len(owners) == 1 else ""
