"""Scores an exam a few pairs at a time, for callers that choose the next pairs from the answers so far.

`probe` and `score --within` both work this way.
"""

from collections.abc import Callable

import numpy as np

from sceneprobe.analysis.figures.items import Items
from sceneprobe.analysis.figures.metrics import right_by_sign
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.exam import Exam

# A function that has a model score the exam's rows at some indices, and returns their margins, with NaN for no answer.
Judge = Callable[[np.ndarray], np.ndarray]


def paired_items(exam: Exam) -> Items:
    """The exam's `Items`. Raises an error if the exam has no pairs to sample."""
    if not ((items := Items(exam)).partner >= 0).any():
        raise SceneprobeError(
            f'"{exam.name}" has no pairs of a true and a false statement to sample. Run: sceneprobe score {exam.name}'
        )
    return items


class PairSample:
    """The pairs of an exam that have been scored so far, with their margins.

    A pair is a true and a false row, and is identified by the index of its true row. By default it is the two sentences
    of one view. With `across_views` it is one sentence on its two views. The same seed gives the same random order of
    pairs.
    """

    def __init__(self, items: Items, judge: Judge, seed: int, across_views: bool = False) -> None:
        self.items, self._judge = items, judge
        self._partner = items.across_views if across_views else items.partner
        self._random = np.random.default_rng(seed)
        self.margin = np.full(len(items), np.nan, np.float32)
        self.is_scored = np.zeros(len(items), bool)

    @property
    def statements(self) -> int:
        """How many statements have been scored."""
        return int(self.is_scored.sum())

    def pairs_in(self, rows: np.ndarray) -> np.ndarray:
        """The pairs with both rows in `rows`, shuffled so that every photograph comes once before any comes twice."""
        items, is_inside = self.items, np.zeros(len(self.items) + 1, bool)
        is_inside[rows] = True
        pairs = self._random.permutation(rows[items.label[rows] & is_inside[self._partner[rows]]])
        by_photo = np.argsort(items.photo[pairs], kind="stable")
        photos = items.photo[pairs][by_photo]
        turn = np.empty(len(pairs), np.int64)
        turn[by_photo] = np.arange(len(pairs)) - photos.searchsorted(photos)
        return pairs[np.argsort(turn, kind="stable")]

    def score(self, pairs: np.ndarray) -> None:
        """Has the judge score both rows of each of these pairs."""
        rows = np.sort(np.concatenate([pairs, self._partner[pairs]]))
        self.margin[rows], self.is_scored[rows] = self._judge(rows), True

    def accuracies(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Those of `rows` that are scored, and the paired accuracy of each: 1, 0, 0.5 for a tie, or NaN."""
        rows = rows[self.is_scored[rows]]
        own, other = self.margin[rows], self.margin[self._partner[rows]]
        return rows, right_by_sign(own - other, self.items.label[rows]).astype(np.float64)
