"""The phrases of an image that can stand around a focus as context."""

from typing import NamedTuple

from sceneprobe.generators.claim import Claim
from sceneprobe.generators.doubts import why_not_related, why_not_value
from sceneprobe.generators.facts import Fact, Facts, Link, Thing
from sceneprobe.generators.reference import why_unspeakable
from sceneprobe.generators.witnesses import AT_REST

# One wrong phrase spoils a whole statement, and most wrong names are on small things.
CONTEXT_SIZE = 2.5


class Hop(NamedTuple):
    """A phrase of context. A name stands for one entity throughout a statement."""

    claim: Claim
    plurals: frozenset[str]  # those of its nouns that stand for several


Context = list[tuple[Hop, Fact | Link]]


def hops_of(facts: Facts, chosen: tuple[Thing, ...], min_share: float) -> dict[Hop, Fact | Link]:
    """Of several namesakes only one is spoken of: the `chosen` one, or else the largest."""
    spoken: dict[Thing, frozenset[str]] = {}
    for name, things in facts.named.items():
        thing = things[0] if len(things) == 1 else max(things, key=lambda each: (each in chosen, each.share or 0))
        if not why_unspeakable(facts, thing, min_share if name in facts.complete else CONTEXT_SIZE * min_share):
            spoken[thing] = frozenset([name] if thing.plural else [])
    hops: dict[Hop, Fact | Link] = {}
    for thing, plurals in spoken.items():
        for name, fact in thing.values.items():
            loose = thing.noun.kind == "animal" and name in AT_REST
            # Clothes get the most wrong colors, and without a box there is no telling which are plain to see.
            loose |= fact.category == "color" and thing.box is None and thing.noun.kind == "clothing"
            if facts.lexicon.value(name).adjective and not loose and not why_not_value(facts, thing, fact):
                hops[Hop(Claim(fact.category, thing.noun.name, fact.predicate, "", name), plurals)] = fact
    for link in facts.links:
        a, b = link.subject, link.object
        if a in spoken and b in spoken and not _needs_no_image(link) and not why_not_related(facts, link):
            hops[Hop(Claim(link.category, *link.triplet), spoken[a] | spoken[b])] = link
    for (predicate, name), fact in facts.globals.items():
        if predicate == "is":
            hops[Hop(Claim(fact.category, "", "is", "", name), frozenset())] = fact
    for thing, plurals in spoken.items():
        present = facts.globals.get(("contains", thing.noun.name))
        if present and _is_plain_to_see(facts, thing):
            hops[Hop(Claim("presence", thing.noun.name, "is", "", "present"), plurals)] = present
    return hops


def _is_plain_to_see(facts: Facts, thing: Thing) -> bool:
    noun = thing.noun
    if noun.kind in ("body part", "part", "place", "background") or (noun.kind == "clothing" and thing.box is None):
        return False
    # A lone fence or pillow that nobody said anything of is often a stretch of the word.
    is_lone = noun.scattered and len(facts.named[noun.name]) == 1 and noun.name not in facts.complete
    return not is_lone or facts.is_spoken_of(thing)


def _needs_no_image(link: Link) -> bool:
    """As "the dog has an ear", "the man has pants" and "the hat is higher than the pants" don't."""
    if link.origin == "derived":
        return not {"clothing", "body part", "part"}.isdisjoint((link.subject.noun.kind, link.object.noun.kind))
    if link.object.noun.kind == "clothing" and link.predicate in ("has", "with"):
        return True
    return any(thing.noun.kind == "body part" and not thing.values for thing in (link.subject, link.object))
