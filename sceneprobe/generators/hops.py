"""The phrases of an image that can stand around a focus as context."""

from typing import NamedTuple

from sceneprobe.generators.claim import Claim
from sceneprobe.generators.doubts import why_not_related, why_not_value
from sceneprobe.generators.facts import Fact, Facts, Link, Thing
from sceneprobe.generators.reference import why_unspeakable
from sceneprobe.generators.witnesses import AT_REST

# One wrong phrase spoils a whole statement, and most wrong names are on small things.
CONTEXT_SIZE = 3
AXES = {
    **dict.fromkeys(("left", "right", "left half", "right half"), "across"),
    **dict.fromkeys(("above", "below", "top half", "bottom half"), "down"),
    **dict.fromkeys(("larger", "smaller"), "size"),
}


class Hop(NamedTuple):
    """A phrase of context. A name stands for one entity throughout a statement."""

    claim: Claim
    plurals: frozenset[str]  # those of its nouns that stand for several


def hops_of(facts: Facts, chosen: tuple[Thing, ...], min_share: float) -> dict[Hop, Fact]:
    """Of several namesakes only one is spoken of: the `chosen` one, or else the largest."""
    spoken: dict[Thing, frozenset[str]] = {}
    for name, things in facts.named.items():
        thing = things[0] if len(things) == 1 else max(things, key=lambda each: (each in chosen, each.share or 0))
        if not why_unspeakable(facts, thing, min_share if name in facts.complete else CONTEXT_SIZE * min_share):
            spoken[thing] = frozenset([name] if thing.plural else [])
    hops: dict[Hop, Fact] = {}
    for thing, plurals in spoken.items():
        for name, fact in thing.values.items():
            loose = thing.noun.kind == "animal" and name in AT_REST
            if facts.lexicon.value(name).adjective and not loose and not why_not_value(facts, thing, fact):
                hops[Hop(Claim(fact.category, thing.noun.name, fact.predicate, "", name), plurals)] = fact
    for link in facts.links:
        a, b, fact = link
        if a in spoken and b in spoken and not _needs_no_image(link) and not why_not_related(facts, link):
            hops[Hop(Claim(fact.category, a.noun.name, fact.predicate, b.noun.name), spoken[a] | spoken[b])] = fact
    for (predicate, name), fact in facts.globals.items():
        if predicate == "is":
            hops[Hop(Claim(fact.category, "", "is", "", name), frozenset())] = fact
    for thing, plurals in spoken.items():
        present = facts.globals.get(("contains", thing.noun.name))
        if present and thing.noun.kind not in ("body part", "part", "place", "background"):
            hops[Hop(Claim("presence", thing.noun.name, "is", "", "present"), plurals)] = present
    return hops


def _needs_no_image(link: Link) -> bool:
    """As "the dog has an ear" and "the hat is higher than the pants" don't."""
    if link.fact.origin == "derived":
        return "clothing" in (link.subject.noun.kind, link.object.noun.kind)
    return any(thing.noun.kind == "body part" and not thing.values for thing in (link.subject, link.object))


class Focus:
    """What context must keep clear of, so as neither to repeat the focus nor to give it away."""

    def __init__(self, claims: tuple[Claim, ...], facts: Facts, mirrored: bool) -> None:
        self.lexicon = facts.lexicon
        self.claim = claim = claims[0]
        first, last = set(claims[0].nouns), set(claims[-1].nouns)
        joins = claim.category not in ("presence", "counting") and claim.subject != claim.object
        self.anchors = [noun for noun in claim.nouns if noun in last] if joins else []  # context may hang on these
        self.nouns = first | last
        self.unspoken = self.nouns.difference(self.anchors)
        self.categories = {claim.category, "scene", "room"} if claim.category in ("scene", "room") else set()
        geometries = (each.value or self.lexicon.predicate(each.predicate).geometry or "" for each in claims)
        self.axes = {AXES[geometry] for geometry in geometries if geometry in AXES} | (
            {"across"} if mirrored else set()
        )
        self.groups = {self._group(each) for each in claims} - {None}
        self.values = {each.value for each in claims}

    def allows(self, hop: Hop) -> bool:
        claim = hop.claim
        if not claim.subject:
            return claim.category not in self.categories and (bool(self.nouns) or claim.category != self.claim.category)
        if claim.subject in self.unspoken or claim.object in self.unspoken:
            return False
        if claim.object:
            if claim.subject in self.nouns and claim.object in self.nouns:
                return False
            if AXES.get(self.lexicon.predicate(claim.predicate).geometry or "") in self.axes:
                return False
        if claim.subject not in self.nouns:
            return True
        return (
            claim.category != "presence"
            and claim.value not in self.values - {""}
            and self._group(claim) not in self.groups
        )

    def _group(self, claim: Claim) -> str | None:
        value = claim.value or self.lexicon.predicate(claim.predicate).posture
        return self.lexicon.value(value).group if value else None
