"""Finds a true claim its twin: another image, of which another claim is true, each claim false of the other image."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator

from sceneprobe.generators.candidates import Candidates
from sceneprobe.generators.claim import Claim, reflected
from sceneprobe.generators.facts import Facts
from sceneprobe.generators.quartet import Quartet, Side, quartet_of
from sceneprobe.generators.truths import Truth
from sceneprobe.generators.witnesses import ABSENCE, witness

# How many images are weighed against each other at a time, and how many are tried in all, for one candidate.
SHORTLIST, MOST_TRIED = 16, 160
# An image that the exam already shows costs a model nothing more to look at. This is worth three shared phrases.
SHOWN_BONUS = 3

NO_WITNESS = "no other statement is surely false of its image"
NO_TWIN = "no other image is its opposite"
OVERUSED = "its phrase or its image would dominate the category"


class Twins:
    def __init__(self, truths: list[Truth], candidates: Candidates, chance: random.Random) -> None:
        self.candidates = candidates
        self.chance = chance
        self.true_of: defaultdict[Claim, list[Truth]] = defaultdict(list)
        for truth in truths:
            self.true_of[truth.claim].append(truth)
        self.shown: set[Facts] = set()
        self.uses: Counter[Claim] = Counter()
        self.called_false: set[tuple[Facts, Claim]] = set()
        self._attested: dict[Claim, list[Claim]] = {}
        self._lacking: dict[Claim, Iterator[Facts]] = {}

    def quartet(self, truth: Truth, most_uses: float, by_absence: bool = False) -> Quartet | str:
        """Or the reason why there is none. No claim is used more than `most_uses` times."""
        facts, claim = truth.facts, truth.claim
        if self.uses[claim] >= most_uses:
            return OVERUSED
        if reflection := reflected(claim, facts.lexicon):
            return self._mirrored(truth, reflection)
        reason = NO_WITNESS
        for other in self._others(truth, by_absence):
            if (facts, other) in self.called_false or not (why := witness(facts, other, by_absence)):
                continue
            if self.uses[other] >= most_uses:
                reason = OVERUSED
            elif side := self._other_side(truth, other, by_absence):
                sides = Side(facts, truth, other, why), side
                fallback = by_absence and ABSENCE in (why, side.witness)
                return self._taken(quartet_of(sides, (claim, other), fallback))
            elif reason != OVERUSED:
                reason = NO_TWIN
        return reason

    def half(self, truth: Truth, images: list[Facts]) -> Quartet | str:
        """One claim on two images, for where no second claim exists."""
        claim = truth.claim
        for other in self._lacking.setdefault(claim, iter(images)):
            if not other.is_same_photo(truth.facts) and (why := witness(other, claim)):
                sides = Side(truth.facts, truth, None, None), Side(other, None, claim, why)
                return self._taken(quartet_of(sides, (claim,)))
        return NO_TWIN

    def _others(self, truth: Truth, by_absence: bool) -> list[Claim]:
        """The hardest first; among equals, in a random order."""
        claim = truth.claim
        if claim not in self._attested:
            self._attested[claim] = sorted(other for other in self.candidates.of(claim) if other in self.true_of)
        others = self._attested[claim]
        if claim.category == "counting":
            return sorted(others, key=lambda other: abs(int(other.value) - int(claim.value)))
        if claim.category == "presence":
            near, draw = self.candidates.nearness, self.chance.random
            return sorted(others, key=lambda other: draw() - near.get((claim.subject, other.subject), 0))
        start = self.chance.randrange(len(others)) if len(others) > 1 else 0
        swapped = self.candidates.with_another_noun(claim, None if by_absence else truth.facts)
        return others[start:] + others[:start] + [other for other in swapped if other in self.true_of]

    def _other_side(self, truth: Truth, other: Claim, by_absence: bool) -> Side | None:
        claim, signature, shown = truth.claim, truth.facts.signature, self.shown
        waiting = self.true_of[other]
        waiting[:MOST_TRIED] = [twin for twin in waiting[:MOST_TRIED] if not twin.used]

        def likeness(twin: Truth) -> int:
            return (signature & twin.facts.signature).bit_count() + SHOWN_BONUS * (twin.facts in shown)

        for start in range(0, min(len(waiting), MOST_TRIED), SHORTLIST):
            for twin in sorted(waiting[start : start + SHORTLIST], key=likeness, reverse=True):
                if twin.used or (twin.facts, claim) in self.called_false or twin.facts.is_same_photo(truth.facts):
                    continue
                if why := witness(twin.facts, claim, by_absence):
                    return Side(twin.facts, twin, claim, why)
        return None

    def _mirrored(self, truth: Truth, other: Claim) -> Quartet | str:
        facts, claim = truth.facts, truth.claim
        if not (why := witness(facts, other)):
            return NO_WITNESS
        in_mirror = Truth(facts, other, truth.things, truth.grounds)
        sides = Side(facts, truth, other, why), Side(facts, in_mirror, claim, why, mirror=True)
        return self._taken(quartet_of(sides, (claim, other)))

    def _taken(self, quartet: Quartet) -> Quartet:
        self.uses.update(quartet.claims)
        for facts, truth, false, _, _ in quartet.sides:
            self.shown.add(facts)
            if truth:
                truth.used = True
            if false:
                self.called_false.add((facts, false))
        return quartet
