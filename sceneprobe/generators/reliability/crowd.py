"""Crowd workers' habits. Each rule answers a kind of wrong label, and applies to crowd-sourced data only."""

from sceneprobe.generators.scene_graph import SceneEntity, SceneGraph, SceneRelation
from sceneprobe.language.words import Noun, Value
from sceneprobe.scenes.geometry import are_apart, is_mostly_inside, shared_area

# Data in these formats is crowd-sourced, unless it is exhaustive.
FORMATS = ("gqa", "visual-genome", "vrd", "vrr-vg", "open-images", "psg", "captions")
QUESTION_FORMATS = ("vqa", "visual7w", "conversations")

AT_REST = frozenset({"sitting", "lying"})
POSTURES = AT_REST | {"standing"}
PARTS = ("part", "body part")
BEINGS = ("person", "animal")
TOPS = frozenset({"shirt", "jacket", "coat", "sweater", "dress"})
# The other prepositions are stretched too far: "the bench is on the front of the water".
PLAIN_PLACES = frozenset(
    {"on", "in", "on top of", "under", "next to", "near", "behind", "in front of", "at", "against", "attached to"}
    | {"covered in", "covered with", "filled with", "topped with"}
)
SMALL_FIGURE = 0.05  # of the photograph
SLIP = "probably an annotator's slip"


def spoken_name(noun: Noun) -> str:
    """Annotators guess at sex, age and trade, and mark one person under several such names."""
    return "person" if noun.kind == "person" and not noun.vague else noun.name


def as_meant(relation: SceneRelation) -> SceneRelation:
    """One predicate for what annotators write in several ways."""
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
        return whole.kind in BEINGS or (whole.kind in ("furniture", "vehicle") and part.name in ("leg", "wing", "tail"))
    return part.kind == "part" and whole.kind in ("vehicle", "object", "furniture")


def why_not_named(scene: SceneGraph, entity: SceneEntity) -> str | None:
    noun, box = entity.noun, entity.box
    if not noun.known:
        return "its noun is not in the lexicon"
    if box is None:
        is_small = noun.tiny or (noun.kind in PARTS and noun.number != "mass")
        return "too small to see" if is_small and entity.origin != "answered" else None
    if noun.kind not in ("vehicle", "person"):
        return None
    # As a train's car, a bus's driver and the woman on a sign are.
    for other in scene.entities:
        is_host = other.noun.kind == "vehicle" or (other.noun.motley and other.noun.kind == "object")
        around = other.box if is_host and other.noun is not noun else None
        if around and around.h > 1.2 * box.h and shared_area(box, around) >= 0.9 * box.w * box.h:
            return "it is inside a vehicle or a picture"
    return None


def is_one_of_a_crowd(scene: SceneGraph, entity: SceneEntity) -> bool:
    """A box called "people" holds only some of them, so a close-up of a small figure shows unmarked others."""
    box, image = entity.box, scene.image
    if entity.noun.kind != "person" or not (box and image.width and image.height):
        return False
    is_small = box.w * box.h < SMALL_FIGURE * image.width * image.height
    return is_small and any(rival.plural for rival in scene.rivals(entity))


def needs_a_box(scene: SceneGraph, entity: SceneEntity) -> bool:
    """Without one, nothing shows that a thing is plain to see and the only one. Only some kinds nearly always are."""
    noun = entity.noun
    if entity.origin == "answered":
        return False
    if not TOPS.isdisjoint((noun.name, *scene.lexicon.hypernyms(noun.name))):
        # Everybody has a shirt, marked or not.
        people = [each for each in scene.entities if each.noun.kind == "person"]
        return len(people) > 1 or any(each.plural for each in people)
    return noun.scattered or not (noun.salient or noun.kind in (*BEINGS, "vehicle", "furniture"))


def is_mostly_gaps(noun: Noun) -> bool:
    """The box of a fence, a chair or a bicycle holds more of other things than of it."""
    return noun.scenery or noun.kind == "furniture" or noun.name == "bicycle"


def why_not_value(scene: SceneGraph, entity: SceneEntity, value: Value) -> str | None:
    noun = entity.noun
    # A vase sits, a sky is empty, a street open and a tree full.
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
    a, b = relation.subject, relation.object
    predicate = scene.lexicon.predicate(relation.predicate)
    if not predicate.known or predicate.kind in ("compare", "other"):
        return SLIP
    if predicate.kind == "spatial" and predicate.name not in PLAIN_PLACES:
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
    """Annotators hardly ever skip a giraffe, if their data set marks giraffes and nothing marked hints at one."""
    lexicon = scene.lexicon
    if not (scene.trust.crowd and scene.surveyed and lexicon.noun(name).salient and name in scene.trust.vocabulary):
        return False
    meant = lexicon.could_mean(name)
    return all(
        meant.isdisjoint(entity.noun.wholes) and meant.isdisjoint(entity.noun.name.split()) for entity in scene.entities
    )


def most_there_may_be(scene: SceneGraph, name: str, marked: int) -> int | None:
    """Annotators stop marking early in a herd, but where they marked one or two there are hardly ever many more."""
    noun = scene.lexicon.noun(name)
    is_bounded = scene.trust.crowd and scene.surveyed and noun.salient and not noun.scattered
    return 2 * marked + 1 if is_bounded and 0 < marked <= 2 else None
