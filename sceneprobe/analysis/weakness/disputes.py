"""Which pairs to ask about next: those on which the hypotheses about what is weak disagree most.

One rule covers all cases. A pair that lies in several doubtful slices (a small red bus, on the left) tests them all at
once. A suspect is followed until it is certain. "Animal" is set against "dog" by asking about a cat. And where a
suspect has more pairs than the rest of its category, the rest is asked about.
"""

import numpy as np
from scipy.special import softmax

from sceneprobe.analysis.weakness.slices import SliceTable
from sceneprobe.analysis.weakness.suspects import Step

# A round chooses among this many pairs in doubtful slices, and as many others, so its cost is the same for any exam.
CANDIDATES = 600
# About 1 / (2 * variance) of one pair's accuracy: how fast an answer is expected to refute a wrong forecast.
PRECISION = 4
# A photo may be hard or mislabelled, so each pair on it makes the next one worth less.
REUSE_COST = 0.2


class Dispute:
    """What each hypothesis of one step forecasts for some cells, and the chance of each hypothesis."""

    def __init__(self, table: SliceTable, step: Step, cells: np.ndarray) -> None:
        self._chance = chances_of(step)
        self._is_open, self._category = step.unexplained[cells], table.category[cells]
        # If a slice is weak, its own cells are lower by its loss, and its categories are better than they look.
        self._lift = step.loss[:, None] * step.pull
        self._drop = table.slices_of[cells]
        slices, category = self._drop.indices, np.repeat(self._category, np.diff(self._drop.indptr))
        self._drop.data = step.loss[slices]
        self._square = self._drop.copy()
        self._square.data *= self._drop.data - 2 * self._lift[slices, category]

    def disagreement(self) -> np.ndarray:
        """The standard deviation of the forecasts for each cell."""
        mean = (self._chance @ self._lift)[self._category] - self._drop @ self._chance
        square = (self._chance @ self._lift**2)[self._category] + self._square @ self._chance
        return np.sqrt((square - mean**2).clip(0)) * self._is_open

    def expect_answer(self, place: int) -> None:
        """Supposes that a cell's answer is the average forecast, so that the round's next pair tests something else."""
        if not self._is_open[place]:
            return
        forecast, own = self._lift[:, self._category[place]].copy(), slice(*self._drop.indptr[place : place + 2])
        forecast[self._drop.indices[own]] -= self._drop.data[own]
        mean = self._chance @ forecast
        none = max(1 - self._chance.sum(), 0) * np.exp(-PRECISION * mean**2)
        self._chance *= np.exp(-PRECISION * (forecast - mean) ** 2)
        self._chance /= self._chance.sum() + none


def chances_of(step: Step) -> np.ndarray:
    """Of each slice. What they leave is the chance that none is weak."""
    return softmax(np.append(step.log_odds, 0))[:-1]


def most_disputed(
    table: SliceTable, explanation: list[Step], cells: np.ndarray, photos: np.ndarray, used: np.ndarray, count: int
) -> np.ndarray:
    """The places of `count` pairs, among those that `cells` and `photos` give in random order.

    `used` is the number of pairs that each photo has had.
    """
    weak = ((table.slices_of @ chances_of(step)) * step.unexplained for step in explanation)
    doubt, size = np.sum([chance * (1 - chance) for chance in weak], axis=0)[cells], CANDIDATES + count
    doubtful = np.argpartition(-doubt, size)[:size] if size < len(cells) else np.zeros(0, np.int64)
    places = np.union1d(np.arange(min(size, len(cells))), doubtful)
    disputes, photos = [Dispute(table, step, cells[places]) for step in explanation], photos[places]
    used, chosen = used[photos].astype(float), list[int]()
    for _ in range(min(count, len(places))):
        worth = np.sum([dispute.disagreement() for dispute in disputes], axis=0) / (1 + REUSE_COST * used)
        worth[chosen] = -1
        chosen.append(best := int(worth.argmax()))
        used += photos == photos[best]
        for dispute in disputes:
            dispute.expect_answer(best)
    return places[chosen]
