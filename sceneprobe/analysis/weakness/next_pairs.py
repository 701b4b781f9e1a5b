"""Choosing the pairs that a probe asks about next.

Each slice stands for a hypothesis: that the model is weak there. Each hypothesis forecasts the model's accuracy on
every pair. The pairs on which the likely hypotheses disagree most are the ones whose answers tell most, so those are
asked. This one rule does several useful things:

- A pair that lies in several doubtful slices (a small red bus, on the left) tests them all at once.
- A suspect is followed until it is certain.
- "Animal" is told from "dog" by asking about a cat.
- Where a suspect has had more pairs than the rest of its category, the rest is asked about.
"""

import numpy as np
from scipy.special import softmax

from sceneprobe.analysis.weakness.slices import SliceTable
from sceneprobe.analysis.weakness.suspects import SliceOdds

# A round chooses among this many pairs in doubtful slices, and as many others, so its cost is the same for any exam.
CANDIDATES = 600
# About 1 / (2 * variance) of one pair's accuracy: how fast an answer is expected to refute a wrong forecast.
PRECISION = 4
# A photo may be hard or mislabelled, so each pair on it makes the next one worth less.
REUSE_COST = 0.2


class Forecasts:
    """The accuracy that each hypothesis forecasts for some cells, and the probability of each hypothesis."""

    def __init__(self, table: SliceTable, odds: SliceOdds, cells: np.ndarray) -> None:
        self._chance = chances_of(odds)
        self._is_open, self._category = odds.unexplained[cells], table.category[cells]
        # A forecast is relative to the category's measured accuracy. If a slice is weak, it has dragged that down, so
        # all cells of the category are higher (`_lift`), and the slice's own cells are lower by its loss (`_drop`).
        self._lift = odds.loss[:, None] * odds.pull
        self._drop = table.slices_of[cells]
        slices, category = self._drop.indices, np.repeat(self._category, np.diff(self._drop.indptr))
        self._drop.data = odds.loss[slices]
        # What the drop adds to the square of a forecast, which the standard deviation needs.
        self._square = self._drop.copy()
        self._square.data *= self._drop.data - 2 * self._lift[slices, category]

    def disagreement(self) -> np.ndarray:
        """The standard deviation of the forecasts for each cell."""
        mean = (self._chance @ self._lift)[self._category] - self._drop @ self._chance
        square = (self._chance @ self._lift**2)[self._category] + self._square @ self._chance
        return np.sqrt((square - mean**2).clip(0)) * self._is_open

    def expect_answer(self, place: int) -> None:
        """Updates the probabilities as if this cell's answer had come in, and was the average forecast.

        A round's pairs are all chosen before any is answered. Without this they would all test the same hypothesis.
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
    """For each slice, the probability that it is the weak one. The rest of 1 is the probability that none is."""
    return softmax(np.append(odds.log_odds, 0))[:-1]


def most_informative(
    table: SliceTable, explanation: list[SliceOdds], cells: np.ndarray, photos: np.ndarray, used: np.ndarray, count: int
) -> np.ndarray:
    """Chooses `count` of the pairs that are not yet scored, and gives their places in `cells`.

    `cells` and `photos` describe those pairs, in random order. `used` is the number of pairs that each photo has had.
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
