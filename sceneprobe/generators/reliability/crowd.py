"""Rules against the mistakes that crowd workers typically make, as in Visual Genome and GQA.

Each rule is against a kind of wrong label that was found when statements were checked against their images. The rules
are meant for crowd-sourced data, and most leave it to their callers to test for that. A *reader* is the person or model
that judges a statement.

A function named `why_not_...` returns the reason to leave something out, or None if it may be stated. `audit` shows
those reasons to the user. The word lists are in words.toml. A noun's traits, such as `salient` (hardly ever skipped by
annotators), `scattered` (often one of many) and `motley` (many-colored), are defined in language/words.py.
"""

from sceneprobe.generators.scene_graph import SceneEntity, SceneGraph, SceneRelation
from sceneprobe.language.words import Noun, Value
from sceneprobe.scenes.geometry import are_apart, is_mostly_inside, shared_area
from sceneprobe.storage import shipped_toml

# Data in these formats is crowd-sourced, unless it was imported with --exhaustive.
FORMATS = ("gqa", "visual-genome", "vrd", "vrr-vg", "open-images", "psg", "captions")
# Data in these formats holds only what somebody asked a question about.
QUESTION_FORMATS = ("vqa", "visual7w", "conversations")

WORDS = shipped_toml(__package__, "words.toml")
POSTURES, AT_REST = frozenset(WORDS["values"]["postures"]), frozenset(WORDS["values"]["resting_postures"])
TOPS = frozenset(WORDS["nouns"]["tops"])
PARTS, BEINGS = ("part", "body part"), ("person", "animal")  # kinds of noun in the lexicon
SMALL_FIGURE = 0.05  # a person whose box fills less of the photograph may be one of a crowd
SLIP = "probably an annotator's slip"


def spoken_name(noun: Noun) -> str:
    """The name that statements use for a noun. Every kind of person is called "person", unless the noun is vague.

    Annotators guess at sex, age and occupation, and mark one person under several such names.
    """
    return "person" if noun.kind == "person" and not noun.vague else noun.name


def as_meant(relation: SceneRelation) -> SceneRelation:
    """The relation in canonical form: "shirt on man" and "man has shirt" both become "man wearing shirt"."""
    a, predicate, b = relation.subject, relation.predicate, relation.object
    if predicate == "on" and (a.noun.kind, b.noun.kind) == ("clothing", "person"):
        return SceneRelation(b, "wearing", a, relation.phrase)
    if predicate in ("has", "with", "in") and (a.noun.kind, b.noun.kind) == ("person", "clothing"):
        return SceneRelation(a, "wearing", b, relation.phrase)
    if predicate in ("on", "in") and _is_part_of(a.noun, b.noun):
        return SceneRelation(b, "has", a, relation.phrase)
    return SceneRelation(a, "has", b, relation.phrase) if predicate == "with" else relation


def _is_part_of(part: Noun, whole: Noun) -> bool:
    if part.kind == "body part":
        is_of_a_thing = whole.kind in ("furniture", "vehicle") and part.name in WORDS["nouns"]["parts_of_things"]
        return whole.kind in BEINGS or is_of_a_thing
    return part.kind == "part" and whole.kind in ("vehicle", "object", "furniture")


def why_not_named(scene: SceneGraph, entity: SceneEntity) -> str | None:
    """Why a reader might not find or recognise this entity by its noun."""
    noun, box = entity.noun, entity.box
    if not noun.known:
        return "its noun is not in the lexicon"
    if box is None:
        is_small = noun.tiny or (noun.kind in PARTS and noun.number != "mass")
        # A thing that comes from a person's answer to a question is taken to be visible.
        return "too small to see" if is_small and entity.origin != "answered" else None
    if noun.kind not in ("vehicle", "person"):
        return None
    # A train's car, a bus's driver and the woman on a sign lie inside another box, and a reader would not count them.
    for other in scene.entities:
        is_vehicle_or_picture = other.noun.kind == "vehicle" or (other.noun.motley and other.noun.kind == "object")
        around = other.box if is_vehicle_or_picture and other.noun is not noun else None
        if around and around.h > 1.2 * box.h and shared_area(box, around) >= 0.9 * box.w * box.h:
            return "it is inside a vehicle or a picture"
    return None


def is_one_of_a_crowd(scene: SceneGraph, entity: SceneEntity) -> bool:
    """Whether it is a small person in an image that also has a box around "people".

    Such a box holds only some of the crowd, so a close-up of the person would show unmarked others.
    """
    box, image = entity.box, scene.image
    if entity.noun.kind != "person" or not (box and image.width and image.height):
        return False
    is_small = box.w * box.h < SMALL_FIGURE * image.width * image.height
    return is_small and any(rival.plural for rival in scene.rivals(entity))


def needs_a_box(scene: SceneGraph, entity: SceneEntity) -> bool:
    """Whether this entity can be named only if it has a box.

    Without a box, nothing shows that a thing is plain to see and the only one of its noun. That is taken on trust only
    for the kinds of thing that nearly always are.
    """
    noun = entity.noun
    if entity.origin == "answered":
        return False
    if not TOPS.isdisjoint((noun.name, *scene.lexicon.hypernyms(noun.name))):
        # Nearly everybody wears a top, marked or not, so "the shirt" is unclear wherever there are several people.
        people = [each for each in scene.entities if each.noun.kind == "person"]
        return len(people) > 1 or any(each.plural for each in people)
    return noun.scattered or not (noun.salient or noun.kind in (*BEINGS, "vehicle", "furniture"))


def is_mostly_gaps(noun: Noun) -> bool:
    """Whether such a thing fills little of its box, as a fence, a chair or a bicycle does."""
    return noun.scenery or noun.kind == "furniture" or noun.name in WORDS["nouns"]["mostly_gaps"]


def why_not_value(scene: SceneGraph, entity: SceneEntity, value: Value) -> str | None:
    """Why an annotator's attribute of this entity can't be taken literally."""
    noun = entity.noun
    # Annotators write that a vase is "sitting", a sky "empty", a street "open" and a tree "full".
    is_scenery = noun.kind in ("background", "place") or "plant" in scene.lexicon.hypernyms(noun.name)
    if (value.name in POSTURES and noun.kind not in BEINGS) or (is_scenery and value.group in ("fullness", "openness")):
        return "a figure of speech"
    # Any animal with a white patch gets called white.
    if value.category == "color" and (noun.motley or (noun.kind == "animal" and value.name == "white")):
        return "such things have several colors"
    return None


def tells_apart(scene: SceneGraph, entity: SceneEntity, said: str, other: str) -> bool:
    """Whether annotators who wrote `said` meant that it is not `other`."""
    if entity.noun.kind != "animal" or not {said, other} <= POSTURES:
        return True
    # "Sitting" is said of a cat that lies and of a bird that stands.
    is_bird = "bird" in (entity.noun.name, *scene.lexicon.hypernyms(entity.noun.name))
    return not is_bird and not {said, other} <= AT_REST


def why_not_related(scene: SceneGraph, relation: SceneRelation) -> str | None:
    """Why an annotated relation is probably a mistake: its predicate does not suit its nouns, or their boxes."""
    a, b = relation.subject, relation.object
    predicate = scene.lexicon.predicate(relation.predicate)
    if not predicate.known or predicate.kind in ("compare", "other"):
        return SLIP
    if predicate.kind == "spatial" and predicate.name not in WORDS["predicates"]["literal_places"]:
        return SLIP
    # A person "on" a laptop or a phone is using it.
    if predicate.name in ("on", "in") and (a.noun.kind, b.noun.kind) == ("person", "object"):
        return SLIP
    if predicate.name == "wearing":
        if (a.noun.kind, b.noun.kind) != ("person", "clothing"):
            return SLIP
    elif predicate.name == "has":
        if not _is_part_of(b.noun, a.noun):
            return SLIP
    # Clothes and body parts are trusted in no other relation. An action needs a person or an animal as its subject,
    # unless it also says where the subject is, as "walking toward" does. Between booleans, `x > y` is "x and not y".
    elif {a.noun.kind, b.noun.kind} & {"clothing", "body part"} or (predicate.kind == "action") > (
        a.noun.kind in BEINGS or predicate.spatial
    ):
        return SLIP
    if not (a.box and b.box):
        return None
    if predicate.kind == "possession":
        return None if is_mostly_inside(b.box, a.box) else SLIP
    # A bare "on" or "in" is also written the wrong way round: "the table is on the plate".
    if predicate.name in ("on", "in", "on top of") and a.box.w * a.box.h > 2 * b.box.w * b.box.h:
        return SLIP
    return SLIP if predicate.spatial and are_apart(a.box, b.box) else None


def would_be_marked(scene: SceneGraph, name: str) -> bool:
    """Whether a thing of this name would have been marked if it were in the image, so that it can be called absent.

    Annotators hardly ever skip a giraffe, provided that their data set marks giraffes at all, and that they described
    the image (`surveyed`) rather than answering questions about it. A marked thing that suggests it, as a saddle does a
    horse, or that has it in its name ("giraffe neck"), hints that one was skipped.
    """
    lexicon = scene.lexicon
    if not (scene.trust.crowd and scene.surveyed and lexicon.noun(name).salient and name in scene.trust.vocabulary):
        return False
    meant = lexicon.could_mean(name)
    return all(
        meant.isdisjoint(entity.noun.wholes) and meant.isdisjoint(entity.noun.name.split()) for entity in scene.entities
    )


def most_there_may_be(scene: SceneGraph, name: str, marked: int) -> int | None:
    """An upper bound on the true number of things, given that `marked` of them have boxes, or None if there is none.

    Annotators stop marking early in a herd. But where they marked one or two, there are hardly ever many more.
    """
    noun = scene.lexicon.noun(name)
    is_bounded = scene.trust.crowd and scene.surveyed and noun.salient and not noun.scattered
    return 2 * marked + 1 if is_bounded and 0 < marked <= 2 else None
