"""The search that a probe runs, and how it divides its budget between finding suspects and confirming them.

A *suspect* is a slice that looks weak. The search first explores in *rounds*: small batches of pairs, each chosen from
the answers so far. It stops exploring when the rest of the budget is just what the present suspects need for their
test, and then spends that rest on the test.
"""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Any

import numpy as np

from sceneprobe.analysis.figures.sampling import PairSample
from sceneprobe.analysis.weakness.confirmation import (
    Confirmation,
    Suspect,
    confirmable,
    search_and_confirming_rows,
    without_overlaps,
)
from sceneprobe.analysis.weakness.next_pairs import most_informative
from sceneprobe.analysis.weakness.slices import Conditions, SliceTable
from sceneprobe.analysis.weakness.suspects import LEAST_ODDS, SliceOdds, cell_totals, explain

# Each round of exploring takes this fraction (one in ROUNDS) of the budget.
ROUNDS = 40
FEWEST_PAIRS_PER_ROUND = 2
# The smallest and the largest share of the budget that is kept for confirming. Between these, as much is kept as the
# suspects need.
LEAST_KEPT, MOST_KEPT = 0.2, 0.45
# The pairs that confirming is taken to need even without suspects, and the fewest to allow for each tested suspect.
FEWEST_PAIRS_KEPT, FEWEST_PAIRS_PER_SUSPECT = 28, 8
# A suspect gets enough pairs for its expected loss of accuracy to be this many standard errors. That is more than the
# test needs, since the search tends to overestimate a loss.
LOSS_IN_STANDARD_ERRORS = 3.3
# A suspect with odds below this is tested only if there are pairs to spare, since each further test weakens the others.
FIRM_ODDS = 2
# For each pair inside a suspect, this many are scored outside it for comparison. Fewer are enough there, since accuracy
# is higher outside and so varies less.
REFERENCE_SHARE = 0.7


class BudgetedSearch:
    """Finds and confirms weak spots by scoring pairs through `sample`, which must be made with `across_views=True`."""

    def __init__(self, sample: PairSample, table: SliceTable) -> None:
        self.sample, self.table = sample, table
        self._searched, self._confirming = search_and_confirming_rows(sample.items, np.flatnonzero(table.cell >= 0))
        self.eligible = confirmable(self.table, self._confirming)
        self.likeliest: Conditions | None = None  # set by `run`: the likeliest suspect, whether or not it was confirmed

    def run(self, budget: int) -> list[dict[str, Any]]:
        """Scores at most `budget` statements, two for each pair, and returns the confirmed weak spots."""
        if not self.eligible.any():
            return []
        self._explore(budget // 2)
        room = (budget - self.sample.statements) // 2
        ranked = sorted(self._explanation(LEAST_ODDS)[:-1], key=lambda odds: -odds.log_odds.max())
        ranked = ranked[: max(1, room // FEWEST_PAIRS_PER_SUSPECT - 1)]
        self.likeliest = self.table.conditions[ranked[0].best] if ranked else None
        fit = np.cumsum([_pairs_to_confirm(odds) for odds in ranked]) <= room
        firm = [odds.log_odds.max() >= np.log(FIRM_ODDS) for odds in ranked]
        return self.confirm([odds.best for odds in ranked[: max(1, fit.sum(), sum(firm))]], room)

    def confirm(self, suspected: Sequence[int], room: int) -> list[dict[str, Any]]:
        """Tests the `suspected` slices, given likeliest first, on at most `room` pairs of the held-out photographs."""
        if tested := without_overlaps(self.table, suspected):
            self.sample.score(self._confirming_pairs(tested, room))
        rows, values = self.sample.accuracies(self._confirming)
        return Confirmation(self.table, self.sample.items, rows, values, 2).confirmed(tested)

    def _explanation(self, least_odds: float) -> list[SliceOdds]:
        """The present suspects, judged from the answers on the search's photographs. See `suspects.explain`."""
        totals = cell_totals(self.table, self.sample.items, *self.sample.accuracies(self._searched))
        return explain(self.table, totals, self.eligible, least_odds)

    def _explore(self, budget: int) -> None:
        """Scores rounds of pairs until the rest of `budget`, counted in pairs, is needed to confirm the suspects."""
        sample, photo = self.sample, self.sample.items.photo
        pairs, per_round = sample.pairs_in(self._searched), max(budget // ROUNDS, FEWEST_PAIRS_PER_ROUND)
        while len(pairs := pairs[~sample.is_scored[pairs]]):
            explanation = self._explanation(least_odds=1)
            needed = max(sum(map(_pairs_to_confirm, explanation[:-1])), FEWEST_PAIRS_KEPT)
            kept = int(np.clip(needed, LEAST_KEPT * budget, MOST_KEPT * budget))
            if (count := min(per_round, budget - sample.statements // 2 - kept)) <= 0:
                return
            used = np.bincount(photo[sample.is_scored], minlength=len(sample.items.random_key)) / 2
            sample.score(
                pairs[most_informative(self.table, explanation, self.table.cell[pairs], photo[pairs], used, count)]
            )

    def _confirming_pairs(self, tested: list[Suspect], room: int) -> np.ndarray:
        """Chooses at most `room` pairs for the test.

        Each suspect gets equally many. Pairs that are in no suspect are added for comparison, from the same categories.
        """
        table, pairs = self.table, self.sample.pairs_in(self._confirming)
        cells = table.cell[pairs]
        category = table.category[cells]

        def drawn(each: int) -> np.ndarray:
            """The pairs to score if every suspect gets `each` pairs, with their comparison pairs."""
            chosen = np.zeros(len(pairs), bool)
            for suspect in tested:
                inside = np.flatnonzero(suspect.inside[cells])[:each]
                outside = np.flatnonzero(suspect.outside[cells])
                chosen[inside] = True
                if table.is_category[suspect.number]:
                    chosen[outside[:each]] = True
                    continue
                counts = np.bincount(category[inside]) * REFERENCE_SHARE * each / max(len(inside), 1)
                for code in np.flatnonzero(counts):
                    chosen[outside[category[outside] == code][: int(np.ceil(counts[code]))]] = True
            return pairs[chosen]

        return drawn(bisect_right(range(1, room + 1), room, key=lambda each: len(drawn(each))))


def _pairs_to_confirm(odds: SliceOdds) -> float:
    """About how many pairs it takes to confirm the likeliest slice, counting those inside and outside it."""
    return float(4 * odds.variance[odds.best] * (LOSS_IN_STANDARD_ERRORS / odds.loss[odds.best]) ** 2)
