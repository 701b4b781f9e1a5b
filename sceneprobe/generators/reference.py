"""When words can point at one entity, so that "the dog" leaves a reader in no doubt."""

from itertools import pairwise

from sceneprobe.generators.facts import Facts, Thing
from sceneprobe.scenes.geometry import coincide, is_mostly_inside, shared_area

# With others of its kind likely to be unmarked, only one that fills this much of the picture is "the" one.
PROMINENT_SHARE = 0.05
MAIN_SHARE = 0.12
# Times the least size, where a noun is not completely marked: small things get wrong names, those at the edge are
# mostly out of the picture, and small people come in crowds.
SIZE, SIZE_AT_THE_EDGE, SIZE_OF_PEOPLE = 1.5, 4, 4
SAME_BEING = 0.5
THINGS = {"object": PROMINENT_SHARE, "furniture": PROMINENT_SHARE, "vehicle": MAIN_SHARE}
WORN_OR_BORNE = {"clothing": ("person",), "body part": ("person", "animal")}

UNSPEAKABLE = "its noun is too vague to state"
TOO_SMALL = "too small to see"
HIDDEN = "it is inside a vehicle or a picture"
UNDESCRIBED = "nothing is said of it, so it may be hard to see"
AMBIGUOUS = "several things have its name"
UNMARKED_RIVALS = "others of its kind may be unmarked"


def why_unspeakable(facts: Facts, thing: Thing, min_share: float) -> str | None:
    noun = thing.noun
    complete = noun.name in facts.complete
    if thing.rejected or ((noun.vague or noun.kind == "abstract") and not complete):
        return UNSPEAKABLE
    if noun.kind in ("vehicle", "person") and not complete and _is_enclosed(facts, thing):
        return HIDDEN
    if thing.share is not None:
        least = min_share if complete else min_share * (SIZE_AT_THE_EDGE if _is_at_the_edge(facts, thing) else SIZE)
        if thing.share < least:
            return TOO_SMALL
        # Annotators stretch a word most for lesser things that they have nothing to say about.
        is_lesser = not (complete or noun.salient) and noun.kind in THINGS and thing.share < THINGS[noun.kind]
        return UNDESCRIBED if is_lesser and min_share and not facts.is_spoken_of(thing) else None
    if complete or not min_share:
        return None
    if noun.tiny or (noun.kind in ("part", "body part") and noun.number != "mass"):
        return TOO_SMALL
    # Without a box, the one sign that a thing is plain to see is that someone had more to say of it.
    return UNDESCRIBED if facts.described and noun.name not in facts.described else None


def why_not_the_one(facts: Facts, thing: Thing, min_share: float) -> str | None:
    noun = thing.noun
    is_prominent = (thing.share or 0) >= PROMINENT_SHARE and not noun.scenery
    if noun.scattered and not is_prominent and noun.name not in facts.complete:
        return UNMARKED_RIVALS
    if reason := why_unspeakable(facts, thing, min_share):
        return reason
    has_namesake = len(facts.named[noun.name]) > 1
    if thing.plural or (has_namesake and not facts.side_by_side(noun.name)):
        return AMBIGUOUS
    if noun.name in facts.complete:
        return None
    if not facts.surveyed or (has_namesake and (noun.scattered or not noun.salient)):
        return UNMARKED_RIVALS
    if noun.kind in WORN_OR_BORNE and _has_company(facts, noun.kind):
        return UNMARKED_RIVALS
    if noun.kind == "person" and ((thing.share or 1) < SIZE_OF_PEOPLE * min_share or _has_strays(facts, "clothing")):
        return UNMARKED_RIVALS
    if noun.kind == "animal" and _has_strays(facts, "body part"):
        return UNMARKED_RIVALS
    # A vehicle or a table that the frame cuts off is seldom the main one, which may be marked under another name.
    if noun.kind in ("vehicle", "furniture") and (thing.share or 1) < MAIN_SHARE and _is_at_the_side(facts, thing):
        return UNMARKED_RIVALS
    return None


def side_of(facts: Facts, thing: Thing) -> str:
    """How a thing is told from its namesake. Coordinates would give a comparison's answer away."""
    if len(facts.named[thing.noun.name]) == 1:
        return ""
    return "left" if facts.side_by_side(thing.noun.name)["left"] is thing else "right"


def _is_at_the_edge(facts: Facts, thing: Thing) -> bool:
    box, image = thing.box, facts.image
    return box is not None and (0 in box[:2] or box.x + box.w == image.width or box.y + box.h == image.height)


def _is_at_the_side(facts: Facts, thing: Thing) -> bool:
    box, width = thing.box, facts.image.width
    return box is not None and width is not None and min(box.x, width - box.x - box.w) < 0.02 * width


def _is_enclosed(facts: Facts, thing: Thing) -> bool:
    """As a train's car, a bus's driver and the woman on a sign are."""
    box = thing.box
    hosts = list(facts.of_kind["vehicle"])
    if thing.noun.kind == "person":
        hosts += (other for other in facts.of_kind["object"] if other.noun.motley)
    around = (other.box for other in hosts if other.box and other.noun is not thing.noun)
    return box is not None and any(
        shared_area(box, each) >= 0.9 * box.w * box.h and each.h > 1.2 * box.h for each in around
    )


def _wearers(facts: Facts, kind: str) -> list[Thing]:
    return [thing for wearer in WORN_OR_BORNE[kind] for thing in facts.of_kind[wearer]]


def _has_company(facts: Facts, kind: str) -> bool:
    """Everybody has a shirt and a head, marked or not."""
    beings = _wearers(facts, kind)
    # One person is often marked both as a man and as a skier.
    are_one = all(a.box and b.box and coincide(a.box, b.box, SAME_BEING) for a, b in pairwise(beings))
    return not are_one or any(being.plural for being in beings) or _has_strays(facts, kind)


def _has_strays(facts: Facts, kind: str) -> bool:
    """A shirt or a head that is on none of those marked is on someone unmarked."""
    beings = [being.box for being in _wearers(facts, kind) if being.box]
    worn = (thing.box for thing in facts.of_kind[kind] if thing.box)
    return bool(beings) and not all(any(is_mostly_inside(box, being) for being in beings) for box in worn)
