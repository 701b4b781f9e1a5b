"""When words can point at one entity, so that "the dog" leaves a reader in no doubt."""

from itertools import pairwise

from sceneprobe.generators.facts import Facts, Thing
from sceneprobe.scenes.geometry import coincide

# With others of its kind likely to be unmarked, only one that fills this much of the picture is "the" one.
PROMINENT_SHARE = 0.05
SAME_BEING = 0.5
WORN_OR_BORNE = {"clothing": ("person",), "body part": ("person", "animal")}

UNSPEAKABLE = "its noun is too vague to state"
TOO_SMALL = "too small to see"
AMBIGUOUS = "several things have its name"
UNMARKED_RIVALS = "others of its kind may be unmarked"


def why_unspeakable(facts: Facts, thing: Thing, min_share: float) -> str | None:
    noun = thing.noun
    if thing.rejected or ((noun.vague or noun.kind == "abstract") and noun.name not in facts.complete):
        return UNSPEAKABLE
    if thing.share is None:
        # Without a box there is no size, but parts are mostly small.
        return TOO_SMALL if min_share and noun.kind in ("part", "body part") and noun.number != "mass" else None
    return TOO_SMALL if thing.share < min_share else None


def why_not_the_one(facts: Facts, thing: Thing, min_share: float) -> str | None:
    if reason := why_unspeakable(facts, thing, min_share):
        return reason
    noun = thing.noun
    if thing.plural or (len(facts.named[noun.name]) > 1 and not facts.side_by_side(noun.name)):
        return AMBIGUOUS
    if noun.name in facts.complete:
        return None
    if not facts.surveyed or (len(facts.named[noun.name]) > 1 and (noun.scattered or not noun.salient)):
        return UNMARKED_RIVALS
    prominent = (thing.share or 0) >= PROMINENT_SHARE and not noun.scenery
    if noun.kind in WORN_OR_BORNE and _has_company(facts, WORN_OR_BORNE[noun.kind]):
        return UNMARKED_RIVALS
    return UNMARKED_RIVALS if noun.scattered and not prominent else None


def side_of(facts: Facts, thing: Thing) -> str:
    """How a thing is told from its namesake. Coordinates would give a comparison's answer away."""
    if len(facts.named[thing.noun.name]) == 1:
        return ""
    return "left" if facts.side_by_side(thing.noun.name)["left"] is thing else "right"


def _has_company(facts: Facts, wearers: tuple[str, ...]) -> bool:
    """Everybody has a shirt and a head, marked or not."""
    beings = [thing for things in facts.named.values() for thing in things if thing.noun.kind in wearers]
    if any(thing.plural for thing in beings):
        return True
    # One person is often marked both as a man and as a skier.
    return not all(a.box and b.box and coincide(a.box, b.box, SAME_BEING) for a, b in pairwise(beings))
