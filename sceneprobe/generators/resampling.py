"""The first paper's negatives: one element is drawn anew from its category. Nothing checks that the result is false."""

import random
from collections import defaultdict
from collections.abc import Iterator

from sceneprobe.generators.claim import Claim
from sceneprobe.generators.facts import Facts
from sceneprobe.generators.quartet import Quartet, Side, quartet_of
from sceneprobe.generators.truths import Truth

UNCHECKED = "none"
TRIES = 12


def annotated(facts: Facts) -> Iterator[Truth]:
    """The paper takes every phrase at its word, so none of our doubts apply."""
    things = [thing for namesakes in facts.named.values() for thing in namesakes if not thing.rejected]
    for (predicate, name), fact in facts.globals.items():
        if predicate == "is":
            yield Truth(facts, Claim(fact.category, "", "is", "", name), (), (fact,))
        elif namesakes := tuple(thing for thing in things if thing.noun.name == name):
            said = ("exactly", "", str(len(namesakes))) if predicate == "counts" else ("is", "", "present")
            yield Truth(facts, Claim(fact.category, name, *said), namesakes, (fact,))
    for thing in things:
        for value, fact in thing.values.items():
            yield Truth(facts, Claim(fact.category, thing.noun.name, fact.predicate, "", value), (thing,), (fact,))
    for link in facts.links:
        if link.subject.noun is not link.object.noun and not facts.lexicon.predicate(link.predicate).vague:
            yield Truth(facts, Claim(link.category, *link.triplet), (link.subject, link.object), (link,))


class Resampler:
    def __init__(self, truths: list[Truth], chance: random.Random) -> None:
        self.chance = chance
        self.pools: defaultdict[tuple[str, bool], list[Claim]] = defaultdict(list)
        self.said: set[tuple[Facts, Claim]] = set()
        for truth in truths:
            self.pools[_shape(truth.claim)].append(truth.claim)
            self.said.add((truth.facts, truth.claim))

    def pair(self, truth: Truth) -> Quartet | str:
        facts, claim = truth.facts, truth.claim
        places = [place for place in ("subject", "predicate", "object", "value") if getattr(claim, place)]
        for _ in range(TRIES):
            place = self.chance.choice(places)
            drawn = getattr(self.chance.choice(self.pools[_shape(claim)]), place)
            false = claim._replace(**{place: drawn})
            if (facts, false) not in self.said and not _is_annotated(facts, false) and _is_sayable(false):
                self.said.add((facts, false))
                truth.used = True
                return quartet_of((Side(facts, truth, false, UNCHECKED),), (claim, false))
        return "its category has nothing else to draw"


def _shape(claim: Claim) -> tuple[str, bool]:
    return f"{claim.category} {bool(claim.object)}", bool(claim.value)


def _is_sayable(claim: Claim) -> bool:
    return claim.subject != claim.object or not claim.subject


def _is_annotated(facts: Facts, claim: Claim) -> bool:
    if claim.category == "presence":
        return claim.subject in facts.named
    if claim.category == "counting":
        count, number = len(facts.named.get(claim.subject, ())), int(claim.value)
        return {"exactly": count == number, "at least": count >= number, "fewer than": count < number}[claim.predicate]
    if claim.value:
        return any(claim.value in thing.values for thing in facts.named.get(claim.object or claim.subject, ()))
    triplet = claim.subject, claim.predicate, claim.object
    return any(link.triplet == triplet for link in facts.links)
