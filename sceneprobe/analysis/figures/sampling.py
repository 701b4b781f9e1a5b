"""Scoring an exam a few pairs at a time, in whatever order a caller chooses."""

from collections.abc import Callable

import numpy as np

from sceneprobe.analysis.figures.items import Items
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.exam import Exam

# Takes rows of the exam, and gives their margins, with NaN for none.
Judge = Callable[[np.ndarray], np.ndarray]


def paired_items(exam: Exam) -> Items:
    if not ((items := Items(exam)).partner >= 0).any():
        raise SceneprobeError(
            f'"{exam.name}" has no pairs of a true and a false statement to sample. Run: sceneprobe score {exam.name}'
        )
    return items


class PairSample:
    """The pairs that have been scored so far, each known by its true row. The same seed draws the same pairs.

    A pair is a view's two sentences, or with `across_views` a sentence on its two views.
    """

    def __init__(self, items: Items, judge: Judge, seed: int, across_views: bool = False) -> None:
        self.items, self._judge = items, judge
        self._partner = items.across_views if across_views else items.partner
        self._random = np.random.default_rng(seed)
        self.margin = np.full(len(items), np.nan, np.float32)
        self.is_scored = np.zeros(len(items), bool)

    @property
    def statements(self) -> int:
        return int(self.is_scored.sum())

    def pairs_in(self, rows: np.ndarray) -> np.ndarray:
        """The pairs that lie wholly in `rows`, shuffled so that every photo comes once before any comes twice."""
        items, is_inside = self.items, np.zeros(len(self.items) + 1, bool)
        is_inside[rows] = True
        pairs = self._random.permutation(rows[items.label[rows] & is_inside[self._partner[rows]]])
        by_photo = np.argsort(items.photo[pairs], kind="stable")
        photos = items.photo[pairs][by_photo]
        turn = np.empty(len(pairs), np.int64)
        turn[by_photo] = np.arange(len(pairs)) - photos.searchsorted(photos)
        return pairs[np.argsort(turn, kind="stable")]

    def score(self, pairs: np.ndarray) -> None:
        rows = np.sort(np.concatenate([pairs, self._partner[pairs]]))
        self.margin[rows], self.is_scored[rows] = self._judge(rows), True

    def accuracies(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Those of `rows` that are scored, and the paired accuracy of each: 1, 0, 0.5 for a tie, or NaN."""
        rows = rows[self.is_scored[rows]]
        own, other = self.margin[rows], self.margin[self._partner[rows]]
        return rows, (1 + np.sign(own - other) * np.where(self.items.label[rows], 1, -1)) / 2
