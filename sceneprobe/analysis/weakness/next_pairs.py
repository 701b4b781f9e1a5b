"""Chooses the pairs that a probe asks the model about next.

Each slice stands for a hypothesis: that the model is weak on that slice. Each hypothesis forecasts the model's accuracy
on every pair. The answer to a pair tells most when the likely hypotheses disagree about it, so the probe asks the pairs
on which they disagree most. This one rule has several useful effects:

- It prefers a pair that lies in several doubtful slices (a small red bus on the left), which tests them all at once.
- It keeps asking about a suspect until the suspect is nearly certain.
- To learn whether the weak spot is "dog" or "animal", it asks about a cat.
- If a suspect has had more pairs than the rest of its category, it asks about the rest, to have a comparison.
"""

import numpy as np
from scipy.special import softmax

from sceneprobe.analysis.weakness.slices import SliceTable
from sceneprobe.analysis.weakness.suspects import SliceOdds

# Each batch of pairs is chosen from only about this many pairs in doubtful slices, and as many random ones, so that
# choosing takes the same time on an exam of any size.
CANDIDATES = 600
# How strongly one answer is expected to count against a hypothesis whose forecast is off. It is about 1 / (2 *
# variance) of one pair's accuracy.
PRECISION = 4
# A photograph may be unusually hard or mislabelled. So a pair's worth is divided by 1 plus this much for each pair that
# was already asked on its photograph.
REUSE_COST = 0.2


class Forecasts:
    """The probability of each hypothesis, and the accuracy that each forecasts for the given `cells`.

    A cell is a group of rows that lie in the same slices: see `SliceTable`. The full matrix of hypotheses by cells
    would be large, so it is kept as two parts, `_lift` and `_drop`.
    """

    def __init__(self, table: SliceTable, odds: SliceOdds, cells: np.ndarray) -> None:
        self._chance = chances_of(odds)
        self._is_open, self._category = odds.unexplained[cells], table.category[cells]
        # Forecasts are relative to the category's measured accuracy. If a slice is weak, it has pulled that average
        # down. So its hypothesis forecasts a little more for every cell of the category (`_lift`, slices by
        # categories), and less by the slice's loss for the slice's own cells (`_drop`, cells by slices).
        self._lift = odds.loss[:, None] * odds.pull
        self._drop = table.slices_of[cells]
        slices, category = self._drop.indices, np.repeat(self._category, np.diff(self._drop.indptr))
        self._drop.data = odds.loss[slices]
        # A forecast is lift - drop, so its square is lift**2 plus this term, drop * (drop - 2 * lift).
        self._square = self._drop.copy()
        self._square.data *= self._drop.data - 2 * self._lift[slices, category]

    def disagreement(self) -> np.ndarray:
        """For each cell, the standard deviation of the hypotheses' forecasts, weighted by their probabilities.

        It is 0 for a cell that another suspect explains already.
        """
        mean = (self._chance @ self._lift)[self._category] - self._drop @ self._chance
        square = (self._chance @ self._lift**2)[self._category] + self._square @ self._chance
        return np.sqrt((square - mean**2).clip(0)) * self._is_open

    def expect_answer(self, place: int) -> None:
        """Updates the probabilities as if the cell at index `place` had been answered with the average forecast.

        All pairs of a batch are chosen before any is answered. Without this update they would all test the same
        hypothesis.
        """
        if not self._is_open[place]:
            return
        forecast, own = self._lift[:, self._category[place]].copy(), slice(*self._drop.indptr[place : place + 2])
        forecast[self._drop.indices[own]] -= self._drop.data[own]
        mean = self._chance @ forecast
        none = max(1 - self._chance.sum(), 0) * np.exp(-PRECISION * mean**2)
        self._chance *= np.exp(-PRECISION * (forecast - mean) ** 2)
        self._chance /= self._chance.sum() + none


def chances_of(odds: SliceOdds) -> np.ndarray:
    """For each slice, the probability that it is the weak one. What is missing from 1 is the chance that none is."""
    return softmax(np.append(odds.log_odds, 0))[:-1]


def most_informative(
    table: SliceTable, explanation: list[SliceOdds], cells: np.ndarray, photos: np.ndarray, used: np.ndarray, count: int
) -> np.ndarray:
    """Chooses the `count` most informative of the unscored pairs, and returns their indices in `cells`.

    `cells` and `photos` hold the cell and the photograph of each unscored pair, and must be in random order. `used`
    has, for each photograph, the number of pairs that were scored on it. `explanation` is the result of
    `suspects.explain`.
    """
    weak = ((table.slices_of @ chances_of(odds)) * odds.unexplained for odds in explanation)
    doubt, size = np.sum([chance * (1 - chance) for chance in weak], axis=0)[cells], CANDIDATES + count
    doubtful = np.argpartition(-doubt, size)[:size] if size < len(cells) else np.zeros(0, np.int64)
    places = np.union1d(np.arange(min(size, len(cells))), doubtful)
    forecasts, photos = [Forecasts(table, odds, cells[places]) for odds in explanation], photos[places]
    used, chosen = used[photos].astype(float), list[int]()
    for _ in range(min(count, len(places))):
        worth = np.sum([each.disagreement() for each in forecasts], axis=0) / (1 + REUSE_COST * used)
        worth[chosen] = -1
        chosen.append(best := int(worth.argmax()))
        used += photos == photos[best]
        for each in forecasts:
            each.expect_answer(best)
    return places[chosen]
