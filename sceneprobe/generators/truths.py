"""The claims that are true of an image beyond dispute, and a count of the phrases that each rule keeps out."""

from collections import Counter
from collections.abc import Iterator

import msgspec

from sceneprobe.generators.claim import Claim
from sceneprobe.generators.counts import count_readings
from sceneprobe.generators.doubts import why_not_related, why_not_value
from sceneprobe.generators.facts import Fact, Facts, Link, Thing
from sceneprobe.generators.framing import LEVELS, SIDES, framings
from sceneprobe.generators.reference import (
    AMBIGUOUS,
    side_of,
    why_not_the_one,
    why_unspeakable,
)
from sceneprobe.generators.witnesses import is_reversible
from sceneprobe.scenes.deriving import COMPARED_KINDS, ENDS
from sceneprobe.scenes.geometry import is_mostly_inside


class Truth(msgspec.Struct, gc=False, eq=False):
    facts: Facts
    claim: Claim
    things: tuple[Thing, ...]  # the subject, then the object; for presence and counting, all of the kind
    grounds: tuple[Fact | Link, ...]
    used: bool = False


class TruthFinder:
    def __init__(self, facts: Facts, min_share: float, dropped: Counter[tuple[str, str]]) -> None:
        self.facts = facts
        self.lexicon = facts.lexicon
        self.min_share = min_share
        self.dropped = dropped
        self.doubts = {
            thing: why_not_the_one(facts, thing, min_share) for things in facts.named.values() for thing in things
        }

    def truths(self) -> Iterator[Truth]:
        doubts, dropped = self.doubts, self.dropped
        for fact in self.facts.globals.values():
            if fact.predicate == "is":
                yield Truth(self.facts, Claim(fact.category, "", "is", "", fact.object), (), (fact,))
            elif fact.predicate == "contains" and (things := self.facts.named.get(fact.object)):
                if things[0].noun.salient or fact.object in self.facts.complete:
                    yield from self._presence(things, fact)
                else:
                    dropped["presence", "annotators may skip it"] += 1
        for thing, doubt in doubts.items():
            for fact in thing.values.values():
                if doubt:
                    dropped[fact.category, doubt] += 1
                else:
                    yield from self._value(thing, fact)
            if not doubt:
                yield from self._framings(thing)
        for link in self.facts.links:
            is_possession = link.category == "possession"
            if doubt := doubts[link.subject] or (None if is_possession else doubts[link.object]):
                dropped[link.category, doubt] += 1
            else:
                yield from self._possessions(link) if is_possession else self._relation(link)

    def _passes(self, category: str, reason: str | None) -> bool:
        if reason:
            self.dropped[category, reason] += 1
        return not reason

    def _side(self, thing: Thing) -> str:
        return side_of(self.facts, thing)

    def _presence(self, things: list[Thing], fact: Fact) -> Iterator[Truth]:
        facts, noun = self.facts, things[0].noun
        reasons = [why_unspeakable(facts, thing, self.min_share) for thing in things]
        if self._passes("presence", reasons[0] if all(reasons) else None):
            yield Truth(facts, Claim("presence", noun.name, "is", "", "present"), tuple(things), (fact,))
        # One of a kind is a count too, though the graph stores counts from two up.
        if noun.number == "count":
            yield from self._counts(things, facts.globals.get(("counts", noun.name), fact))

    def _counts(self, things: list[Thing], fact: Fact) -> Iterator[Truth]:
        name = things[0].noun.name
        reasons = list(filter(None, map(self._why_uncountable, things)))
        readings = count_readings(self.facts, name, len(reasons))
        if self._passes("counting", None if readings else [*reasons, "its count is only a lower bound"][0]):
            for predicate, number in readings:
                yield Truth(self.facts, Claim("counting", name, predicate, "", str(number)), tuple(things), (fact,))

    def _why_uncountable(self, thing: Thing) -> str | None:
        if thing.box is None and thing.noun.name not in self.facts.complete:
            return "it has no box"
        return why_unspeakable(self.facts, thing, self.min_share)

    def _value(self, thing: Thing, fact: Fact) -> Iterator[Truth]:
        name, facts = thing.noun.name, self.facts
        if self._passes(fact.category, why_not_value(facts, thing, fact)):
            side = self._side(thing)
            agreed = all(fact.object in rival.values for rival in facts.could_be_meant(name, side))
            if self._passes(fact.category, None if agreed else AMBIGUOUS):
                claim = Claim(fact.category, name, fact.predicate, "", self._broadly(fact), side)
                yield Truth(facts, claim, (thing,), (fact,))

    def _broadly(self, fact: Fact) -> str:
        """People agree on "blue" and "metal" far more than on "navy" and "steel"."""
        broader = self.lexicon.implied_value(fact.object) if fact.category in ("color", "material") else None
        return broader or fact.object

    def _framings(self, thing: Thing) -> Iterator[Truth]:
        noun = thing.noun
        present = self.facts.globals.get(("contains", noun.name))
        complete = noun.name in self.facts.complete
        # Often only a part of a garment or a table is boxed.
        has_place = complete or noun.name in ENDS or (noun.kind in COMPARED_KINDS and noun.kind != "clothing")
        has_size = complete or (
            (noun.kind == "person" or (noun.salient and not noun.scattered)) and not self._engulfs(thing)
        )
        if present and has_place and not self._side(thing):
            for framing in framings(self.facts, thing):
                if framing in SIDES + LEVELS:
                    yield Truth(self.facts, Claim("spatial", noun.name, "in", "", framing), (thing,), (present,))
                elif has_size:
                    yield Truth(self.facts, Claim("compare", noun.name, "spans", "", framing), (thing,), (present,))

    def _engulfs(self, thing: Thing) -> bool:
        """A box with another whole thing in it, as a toilet's with the sink, is drawn round more than it names."""
        others = (each for things in self.facts.named.values() for each in things if each.noun is not thing.noun)
        wholes = (each.box for each in others if each.box and (each.noun.salient or each.noun.kind == "furniture"))
        return any(thing.box and is_mostly_inside(box, thing.box) for box in wholes)

    def _possessions(self, link: Link) -> Iterator[Truth]:
        """A possession is stated with a value, since "the dog has an ear" needs no image."""
        owner, thing = link.subject, link.object
        if not self._passes("possession", why_unspeakable(self.facts, thing, self.min_share)):
            return
        looks = [value for value in thing.values.values() if not why_not_value(self.facts, thing, value)]
        if not looks and thing.noun.kind not in ("body part", "part"):
            yield from self._relation(link)
        elif self._passes("possession", why_not_related(self.facts, link) if looks else "it needs no image"):
            for value in looks:
                if self.lexicon.value(value.object).adjective and not thing.plural:
                    claim = Claim(
                        "possession",
                        owner.noun.name,
                        link.predicate,
                        thing.noun.name,
                        self._broadly(value),
                        self._side(owner),
                    )
                    yield Truth(self.facts, claim, (owner, thing), (value, link))

    def _relation(self, link: Link) -> Iterator[Truth]:
        a, b = link.subject, link.object
        if not self._passes(link.category, self.doubts[b] or why_not_related(self.facts, link)):
            return
        predicate = self.lexicon.predicate(link.predicate)
        name = predicate.name
        side, other_side = self._side(a), self._side(b)
        namesakes = a.noun is b.noun
        lateral = predicate.geometry in ("left", "right")
        if not self._passes(link.category, AMBIGUOUS if (side or other_side) and (lateral or not namesakes) else None):
            return
        # Twins must name their nouns in one order.
        if is_reversible(predicate) and predicate.opposite and (a.noun.name, side) > (b.noun.name, other_side):
            a, b, name, side = b, a, predicate.opposite, other_side
        yield Truth(self.facts, Claim(link.category, a.noun.name, name, b.noun.name, "", side), (a, b), (link,))
