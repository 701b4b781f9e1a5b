"""When words can point at one entity, so that "the dog" leaves a reader in no doubt."""

from itertools import pairwise

from sceneprobe.generators.facts import Facts, Thing
from sceneprobe.scenes.geometry import coincide, is_mostly_inside

# With others of its kind likely to be unmarked, only one that fills this much of the picture is "the" one.
PROMINENT_SHARE = 0.05
# Times the least size. A small thing at the edge is mostly out of the picture, and small people come in crowds.
SIZE_AT_THE_EDGE, SIZE_OF_PEOPLE = 4, 2
SAME_BEING = 0.5
WORN_OR_BORNE = {"clothing": ("person",), "body part": ("person", "animal")}

UNSPEAKABLE = "its noun is too vague to state"
TOO_SMALL = "too small to see"
UNDESCRIBED = "it has no box and no phrase, so it may be hard to see"
AMBIGUOUS = "several things have its name"
UNMARKED_RIVALS = "others of its kind may be unmarked"


def why_unspeakable(facts: Facts, thing: Thing, min_share: float) -> str | None:
    noun = thing.noun
    complete = noun.name in facts.complete
    if thing.rejected or ((noun.vague or noun.kind == "abstract") and not complete):
        return UNSPEAKABLE
    if thing.share is not None:
        least = min_share * (SIZE_AT_THE_EDGE if not complete and _is_at_the_edge(facts, thing) else 1)
        return TOO_SMALL if thing.share < least else None
    if complete or not min_share:
        return None
    if noun.tiny or (noun.kind in ("part", "body part") and noun.number != "mass"):
        return TOO_SMALL
    # Without a box, the one sign that a thing is plain to see is that someone had more to say of it.
    return UNDESCRIBED if facts.described and noun.name not in facts.described else None


def why_not_the_one(facts: Facts, thing: Thing, min_share: float) -> str | None:
    if reason := why_unspeakable(facts, thing, min_share):
        return reason
    noun = thing.noun
    has_namesake = len(facts.named[noun.name]) > 1
    if thing.plural or (has_namesake and not facts.side_by_side(noun.name)):
        return AMBIGUOUS
    if noun.name in facts.complete:
        return None
    if not facts.surveyed or (has_namesake and (noun.scattered or not noun.salient)):
        return UNMARKED_RIVALS
    if noun.kind in WORN_OR_BORNE and _has_company(facts, thing):
        return UNMARKED_RIVALS
    if noun.kind == "person" and thing.share is not None and thing.share < SIZE_OF_PEOPLE * min_share:
        return UNMARKED_RIVALS
    prominent = (thing.share or 0) >= PROMINENT_SHARE and not noun.scenery
    return UNMARKED_RIVALS if noun.scattered and not prominent else None


def side_of(facts: Facts, thing: Thing) -> str:
    """How a thing is told from its namesake. Coordinates would give a comparison's answer away."""
    if len(facts.named[thing.noun.name]) == 1:
        return ""
    return "left" if facts.side_by_side(thing.noun.name)["left"] is thing else "right"


def _is_at_the_edge(facts: Facts, thing: Thing) -> bool:
    box, image = thing.box, facts.image
    return box is not None and (0 in box[:2] or box.x + box.w == image.width or box.y + box.h == image.height)


def _has_company(facts: Facts, worn: Thing) -> bool:
    """Everybody has a shirt and a head, marked or not. And one that is not on the only person marked is on another."""
    kinds = WORN_OR_BORNE[worn.noun.kind]
    things = [thing for namesakes in facts.named.values() for thing in namesakes]
    beings = [thing for thing in things if thing.noun.kind in kinds]
    if any(thing.plural for thing in beings):
        return True
    # One person is often marked both as a man and as a skier.
    if not all(a.box and b.box and coincide(a.box, b.box, SAME_BEING) for a, b in pairwise(beings)):
        return True
    wearer = beings[0].box if beings else None
    alike = (thing.box for thing in things if thing.noun.kind == worn.noun.kind and thing.box)
    return wearer is not None and not all(is_mostly_inside(box, wearer) for box in alike)
