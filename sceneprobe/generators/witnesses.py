"""Why a claim is false of an image. What is merely not annotated has no witness, and is never called false."""

from collections.abc import Callable

from sceneprobe.generators.claim import Claim
from sceneprobe.generators.counts import count_differs
from sceneprobe.generators.facts import SIDEWAYS, Facts, Thing
from sceneprobe.generators.framing import OPPOSITE_FRAMING, framings
from sceneprobe.language.words import Predicate
from sceneprobe.scenes.geometry import (
    Box,
    are_apart,
    is_higher_than,
    is_larger_than,
    is_left_of,
)
from sceneprobe.scenes.tables import phrase_key

EXCLUSIVE, GEOMETRY, COUNT, DENIAL, ABSENCE = "exclusive value", "geometry", "count", "denial", "absence"
DIRECTIONS = {*SIDEWAYS, "above", "below", "higher than", "lower than", "behind", "in front of"}
AT_REST = frozenset({"sitting", "lying"})
POSTURES = AT_REST | {"standing"}

PROVES: dict[str, Callable[[Box, Box], bool]] = {
    "left": is_left_of,
    "right": lambda a, b: is_left_of(b, a),
    "above": is_higher_than,
    "below": lambda a, b: is_higher_than(b, a),
    "larger": is_larger_than,
    "smaller": lambda a, b: is_larger_than(b, a),
}


def disproves(geometry: str, a: Box, b: Box) -> bool:
    return bool(are_apart(a, b) if geometry == "contact" else PROVES[geometry](b, a))


def is_reversible(predicate: Predicate) -> bool:
    """Whether its opposite says the same from the other side: true of "behind", not of "near" or "standing behind"."""
    return predicate.opposite is not None and (predicate.kind == "compare" or predicate.name in DIRECTIONS)


def witness(facts: Facts, claim: Claim, by_absence: bool = False) -> str | None:
    """Outside `presence`, an absent noun is a witness only `by_absence`: it would test presence all over again."""
    if claim.category == "presence":
        return absence(facts, claim.subject)
    if claim.category == "counting":
        return COUNT if count_differs(facts, claim) else None
    if not claim.subject:
        return _other_label(facts, claim)
    if claim.subject not in facts.named or (claim.side and not facts.side_by_side(claim.subject)):
        return None
    subjects = facts.could_be_meant(claim.subject, claim.side)
    if claim.value in OPPOSITE_FRAMING:
        return GEOMETRY if all(OPPOSITE_FRAMING[claim.value] in framings(facts, thing) for thing in subjects) else None
    if not claim.object:
        return _other_value(facts, subjects, claim.predicate, claim.value)
    if claim.object not in facts.named:
        return absence(facts, claim.object) if by_absence else None
    objects = facts.could_be_meant(claim.object, claim.object_side)
    if claim.value:
        return _other_possession(facts, subjects, objects, claim.value)
    return _agreed([_other_relation(facts, a, claim.predicate, b) for a in subjects for b in objects if a is not b])


def absence(facts: Facts, noun: str) -> str | None:
    if facts.could_be_meant(noun):
        return None
    if facts.denied and phrase_key(facts.image.key, "contains", noun) in facts.denied:
        return DENIAL
    if noun in facts.complete:
        return ABSENCE
    # A data set that never marks giraffes says nothing by not marking one.
    would_be_marked = facts.lexicon.noun(noun).salient and noun in facts.vocabulary and facts.surveyed
    return ABSENCE if would_be_marked and facts.hinted.isdisjoint(facts.lexicon.could_mean(noun)) else None


def _other_label(facts: Facts, claim: Claim) -> str | None:
    if phrase_key(facts.image.key, "is", claim.value) in facts.denied:
        return DENIAL
    labels = [fact.object for fact in facts.globals.values() if fact.category == claim.category]
    return EXCLUSIVE if _all_exclude(facts, labels, claim.value) else None


def _all_exclude(facts: Facts, values: list[str], value: str) -> bool:
    """A black and white dog is neither "not black" nor "not gray"."""
    lexicon = facts.lexicon
    group = lexicon.value(value).group
    verdicts = [lexicon.excludes(other, value) for other in values if lexicon.value(other).group == group]
    return bool(verdicts) and all(verdicts)


def _has_other(facts: Facts, thing: Thing, value: str) -> bool:
    if thing.noun.kind != "person" and value in POSTURES and not POSTURES.isdisjoint(thing.values):
        # "Sitting" is said of a cat that lies and of a bird or a vase that stands.
        on_all_fours = thing.noun.kind == "animal" and "bird" not in (
            thing.noun.name,
            *facts.lexicon.hypernyms(thing.noun.name),
        )
        if not on_all_fours or {value, *POSTURES.intersection(thing.values)} <= AT_REST:
            return False
    return _all_exclude(facts, list(thing.values), value)


def _other_value(facts: Facts, things: list[Thing], predicate: str, value: str) -> str | None:
    def of(thing: Thing) -> str | None:
        if facts.denied and phrase_key(thing.key, predicate, value) in facts.denied:
            return DENIAL
        return EXCLUSIVE if _has_other(facts, thing, value) else None

    return _agreed([of(thing) for thing in things])


def _other_possession(facts: Facts, owners: list[Thing], things: list[Thing], value: str) -> str | None:
    """Each possible owner must have one of its own, and only those known to be someone else's are let off."""
    held = {(link.subject, link.object) for link in facts.told}
    if not all(any((owner, thing) in held for thing in things) for owner in owners):
        return None
    theirs = {thing for owner, thing in held if owner in owners}
    others = {thing for owner, thing in held if owner not in owners and owner.noun.kind == owners[0].noun.kind}
    return _other_value(facts, [thing for thing in things if thing in theirs or thing not in others], "is", value)


def _other_relation(facts: Facts, a: Thing, name: str, b: Thing) -> str | None:
    if facts.denied and phrase_key(a.key, name, b.key) in facts.denied:
        return DENIAL
    predicate = facts.lexicon.predicate(name)
    said = _said(facts, a, b)
    if name in said:
        return None
    if predicate.posture and _has_other(facts, a, predicate.posture):
        return EXCLUSIVE
    if predicate.geometry and a.box and b.box:
        # A box round several things says little about any one of them.
        return GEOMETRY if not (a.plural or b.plural) and disproves(predicate.geometry, a.box, b.box) else None
    the_other_way_round = is_reversible(predicate) and name in _said(facts, b, a)
    return EXCLUSIVE if predicate.opposite in said or the_other_way_round else None


def _said(facts: Facts, a: Thing, b: Thing) -> list[str]:
    return [link.predicate for link in facts.links if link.subject is a and link.object is b]


def _agreed(witnesses: list[str | None]) -> str | None:
    return witnesses[0] if witnesses and all(witnesses) else None
