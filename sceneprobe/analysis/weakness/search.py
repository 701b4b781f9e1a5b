"""Spending a budget of statements where they tell most about a model's weak spots."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Any

import numpy as np

from sceneprobe.analysis.figures.sampling import PairSample
from sceneprobe.analysis.weakness.confirmation import Confirmation, Suspect, confirmable, isolated, sides
from sceneprobe.analysis.weakness.disputes import most_disputed
from sceneprobe.analysis.weakness.slices import Conditions, SliceTable
from sceneprobe.analysis.weakness.suspects import LEAST_ODDS, Step, explain, tally_of

ROUNDS = 40
FEWEST_PAIRS_A_ROUND = 2
# The shares of the budget that are kept for confirming. Between them, it is what the suspects need.
LEAST_KEPT, MOST_KEPT = 0.2, 0.45
FEWEST_PAIRS_KEPT, FEWEST_PAIRS_A_SUSPECT = 28, 8
# A suspect gets the pairs that make its loss this many standard errors: enough even if luck has exaggerated it.
ERRORS_A_LOSS = 3.3
# A suspect with lower odds is tested only if there are pairs to spare, since it takes power from the others.
FIRM_ODDS = 2
# For each pair of a suspect, this many outside it. A model that does well there varies less.
REFERENCE_SHARE = 0.7


class BudgetedSearch:
    def __init__(self, sample: PairSample, table: SliceTable) -> None:
        self.sample, self.table = sample, table
        self._searched, self._confirming = sides(sample.items, np.flatnonzero(table.cell >= 0))
        self.eligible = confirmable(self.table, self._confirming)
        self.likeliest: Conditions | None = None  # of the suspects, confirmed or not

    def run(self, budget: int) -> list[dict[str, Any]]:
        """The confirmed weak spots, for at most `budget` statements."""
        if not self.eligible.any():
            return []
        self._explore(budget // 2)
        room = (budget - self.sample.statements) // 2
        steps = sorted(self._explanation(LEAST_ODDS)[:-1], key=lambda step: -step.log_odds.max())
        steps = steps[: max(1, room // FEWEST_PAIRS_A_SUSPECT - 1)]
        self.likeliest = self.table.conditions[steps[0].best] if steps else None
        fit = np.cumsum([_pairs_to_confirm(step) for step in steps]) <= room
        firm = [step.log_odds.max() >= np.log(FIRM_ODDS) for step in steps]
        return self.confirm([step.best for step in steps[: max(1, fit.sum(), sum(firm))]], room)

    def confirm(self, suspected: Sequence[int], room: int) -> list[dict[str, Any]]:
        """Tests some slices, the likeliest first, on `room` pairs from photos that the search can't have used."""
        if tested := isolated(self.table, suspected):
            self.sample.score(self._confirming_pairs(tested, room))
        rows, values = self.sample.accuracies(self._confirming)
        return Confirmation(self.table, self.sample.items, rows, values, 2).confirmed(tested)

    def _explanation(self, least_odds: float) -> list[Step]:
        tally = tally_of(self.table, self.sample.items, *self.sample.accuracies(self._searched))
        return explain(self.table, tally, self.eligible, least_odds)

    def _explore(self, budget: int) -> None:
        """Until what is left of `budget`, in pairs, is needed to confirm the suspects."""
        sample, photo = self.sample, self.sample.items.photo
        pairs, a_round = sample.pairs_in(self._searched), max(budget // ROUNDS, FEWEST_PAIRS_A_ROUND)
        while len(pairs := pairs[~sample.is_scored[pairs]]):
            explanation = self._explanation(least_odds=1)
            needed = max(sum(map(_pairs_to_confirm, explanation[:-1])), FEWEST_PAIRS_KEPT)
            kept = int(np.clip(needed, LEAST_KEPT * budget, MOST_KEPT * budget))
            if (count := min(a_round, budget - sample.statements // 2 - kept)) <= 0:
                return
            used = np.bincount(photo[sample.is_scored], minlength=len(sample.items.lot)) / 2
            sample.score(
                pairs[most_disputed(self.table, explanation, self.table.cell[pairs], photo[pairs], used, count)]
            )

    def _confirming_pairs(self, tested: list[Suspect], room: int) -> np.ndarray:
        """Pairs inside each suspect, and pairs outside all of them from the same categories."""
        table, pairs = self.table, self.sample.pairs_in(self._confirming)
        cells = table.cell[pairs]
        category = table.category[cells]

        def drawn(each: int) -> np.ndarray:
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


def _pairs_to_confirm(step: Step) -> float:
    """Those inside the step's suspect and outside it together."""
    return float(4 * step.variance[step.best] * (ERRORS_A_LOSS / step.loss[step.best]) ** 2)
