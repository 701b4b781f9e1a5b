"""The order in which a block's quartets are taken, so that any number of them is balanced and dense."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import partial

from sceneprobe.generators.candidates import Candidates
from sceneprobe.generators.facts import Facts
from sceneprobe.generators.framing import OPPOSITE_FRAMING
from sceneprobe.generators.options import Options
from sceneprobe.generators.quartet import Quartet
from sceneprobe.generators.resampling import Resampler
from sceneprobe.generators.truths import Truth
from sceneprobe.generators.twins import OVERUSED, Twins

# In one category, an image starts at most this many quartets (a tenth, while there are few), and a claim is in at
# most this share of them.
MOST_PER_IMAGE = 6
MOST_SHARE = 0.12
FREE_USES = 3
CROWDED = "its image has enough"
# In the other categories an absent noun is never a witness.
FALLBACK_CATEGORIES = ("possession", "activity", "movement")

Pairing = Callable[[Truth, float], Quartet | str]


class Drawing:
    """The categories take turns. Each works through the images already shown before it brings in a new one."""

    def __init__(
        self,
        truths: list[Truth],
        images: list[Facts],
        candidates: Candidates,
        options: Options,
        dropped: Counter[tuple[str, str]],
    ) -> None:
        self.options = options
        self.dropped = dropped
        self.chance = random.Random(f"{options.seed}/{images[0].image.key}")
        wealth = Counter(truth.facts for truth in truths)
        rank = {facts: self.chance.random() / (1 + wealth[facts]) for facts in images}
        self.images = sorted(images, key=rank.__getitem__)
        self.truths = sorted(truths, key=lambda truth: (rank[truth.facts], self.chance.random()))
        self.twins = Twins(self.truths, candidates, self.chance)
        self.shown: list[Facts] = []
        self._shown: set[Facts] = set()

    def quartets(self, may_start: Callable[[Truth], bool], may_fall_back: bool) -> Iterator[Quartet]:
        by_category: defaultdict[str, list[Truth]] = defaultdict(list)
        for truth in filter(may_start, self.truths):
            by_category[truth.claim.category].append(truth)
        resampler = Resampler(self.truths, self.chance) if self.options.negatives == "resampled" else None
        turns = [
            self._of_category(by_category[category], self._pairings(category, resampler, may_fall_back))
            for category in self.options.categories
            if category in by_category
        ]
        while turns:
            for turn in list(turns):
                if quartet := next(turn, None):
                    self._show(quartet)
                    yield quartet
                else:
                    turns.remove(turn)

    def _show(self, quartet: Quartet) -> None:
        for side in quartet.sides:
            if side.facts not in self._shown:
                self._shown.add(side.facts)
                self.shown.append(side.facts)

    def _pairings(self, category: str, resampler: Resampler | None, may_fall_back: bool) -> list[Pairing]:
        """The best first. A later one is tried only where the category would otherwise be empty."""
        if resampler:
            return [lambda truth, _: resampler.pair(truth)]
        # Elsewhere than in presence, only a person's "no" can be a witness without giving a second claim too.
        lacking = [facts for facts in self.images if category == "presence" or facts.denied]
        pairings: list[Pairing] = [self.twins.quartet, lambda truth, _: self.twins.half(truth, lacking)]
        if may_fall_back and category in FALLBACK_CATEGORIES:
            pairings.append(partial(self.twins.quartet, by_absence=True))
        return pairings

    def _of_category(self, truths: list[Truth], pairings: list[Pairing]) -> Iterator[Quartet]:
        reasons: dict[Truth, str] = {}
        for pairing in pairings:
            taken = 0
            for quartet in self._paired(truths, pairing, reasons if pairing is pairings[0] else {}):
                taken += 1
                yield quartet
            if taken:
                break
        self.dropped.update((truth.claim.category, reason) for truth, reason in reasons.items() if not truth.used)

    def _paired(self, truths: list[Truth], pairing: Pairing, reasons: dict[Truth, str]) -> Iterator[Quartet]:
        # With few claims to choose from, each must have a large share.
        share = max(MOST_SHARE, 2 / len({truth.claim for truth in truths}))
        started: Counter[Facts] = Counter()
        taken, before = 0, -1
        while truths and taken > before:
            before = taken
            for truth in self._in_order(truths):
                if truth.used:
                    continue
                if started[truth.facts] >= min(MOST_PER_IMAGE, FREE_USES + taken // 10):
                    found: Quartet | str = CROWDED if started[truth.facts] == MOST_PER_IMAGE else OVERUSED
                else:
                    found = pairing(truth, FREE_USES + share * taken)
                if isinstance(found, str):
                    reasons[truth] = found
                else:
                    taken += 1
                    started[truth.facts] += 1
                    yield found
            truths = [truth for truth in truths if not truth.used and reasons.get(truth) == OVERUSED]

    def _in_order(self, truths: list[Truth]) -> Iterator[Truth]:
        """How two things stand to each other is a better question than how one stands to the frame."""
        for of_frame in (False, True):
            yield from self._shown_first(
                [each for each in truths if (each.claim.value in OPPOSITE_FRAMING) == of_frame]
            )

    def _shown_first(self, truths: list[Truth]) -> Iterator[Truth]:
        waiting: dict[Facts, list[Truth]] = {}
        for truth in truths:
            waiting.setdefault(truth.facts, []).append(truth)
        position = 0
        for facts in list(waiting):
            while position < len(self.shown):
                position += 1
                yield from waiting.pop(self.shown[position - 1], ())
            yield from waiting.pop(facts, ())
