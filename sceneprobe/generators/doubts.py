"""Why an annotated phrase is not to be trusted, or not to be stated. Each rule answers a kind of wrong label."""

from collections import Counter

from sceneprobe.generators.facts import Fact, Facts, Link, Thing
from sceneprobe.generators.witnesses import POSTURES, PROVES, disproves
from sceneprobe.language.lexicon import Lexicon

LOOKS = ("color", "shape", "material")
# A noun in this many images is common enough for its usual relations to show more than once.
COMMON = 25
OF_CLOTHES = ("wearing", "has", "with", "holding", "carrying")


def why_not_value(facts: Facts, thing: Thing, fact: Fact) -> str | None:
    value, kind = facts.lexicon.value(fact.object), thing.noun.kind
    if value.subjective:
        return "a matter of opinion"
    if value.category in LOOKS and kind == "person":
        return "not said of people"
    if value.name in POSTURES and kind not in ("person", "animal"):
        return "a figure of speech"
    # Any animal with a white patch gets called white.
    motley = thing.noun.motley or (kind == "animal" and value.name == "white")
    if value.category == "color" and motley and fact.origin != "answered" and thing.noun.name not in facts.complete:
        return "such things have several colors"
    if len(thing.values) > 1 and any(facts.lexicon.excludes(other, value.name) for other in thing.values):
        return "it has several values of one kind"
    return None


def why_not_related(facts: Facts, link: Link) -> str | None:
    a, b = link.subject, link.object
    predicate = facts.lexicon.predicate(link.predicate)
    if a.noun is not b.noun and b.noun.name in facts.lexicon.could_mean(a.noun.name):
        return "its two nouns could mean one thing"
    if link.origin == "derived":
        return None
    if predicate.vague:
        return "its predicate is too vague to state"
    if link.triplet in facts.unlikely or _is_odd_of_clothes(a, predicate.name, b):
        return "probably an annotator's slip"
    if predicate.geometry and a.box and b.box:
        needs_proof = predicate.geometry in ("left", "right", "larger", "smaller")
        if disproves(predicate.geometry, a.box, b.box) or (
            needs_proof and not PROVES[predicate.geometry](a.box, b.box)
        ):
            return "its boxes don't bear it out"
    return None


def _is_odd_of_clothes(a: Thing, predicate: str, b: Thing) -> bool:
    if predicate == "wearing" and b.noun.known and b.noun.kind not in ("clothing", "object"):
        return True
    return {a.noun.kind, b.noun.kind} == {"person", "clothing"} and (
        a.noun.kind != "person" or predicate not in OF_CLOTHES
    )


def unlikely_triplets(images: list[Facts], lexicon: Lexicon) -> set[tuple[str, str, str]]:
    """A bare "on", "in" or "has" between two common nouns that no other image has: "the car is on the sign"."""
    nouns = Counter(name for facts in images for name in facts.named if name not in facts.complete)
    triplets: Counter[tuple[str, str, str]] = Counter()
    for facts in images:
        triplets.update({link.triplet for link in facts.told if link.origin in ("annotated", "parsed")})
    predicate = lexicon.predicate
    return {
        (subject, name, target)
        for (subject, name, target), count in triplets.items()
        if count == 1
        and min(nouns[subject], nouns[target]) >= COMMON
        and predicate(name).geometry in ("contact", None)
        and predicate(name).kind in ("spatial", "possession")
    }
