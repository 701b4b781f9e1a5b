"""Pairs of whole frames: one that has a class, and one that lacks it but is otherwise as like the first as can be.

The true frames are one side and the false frames the other. The rarer side uses all of its frames, and each takes the
most similar frame that is left on the commoner side. Similarity is a sum of the costs below. Pairs are then dropped
until the number of marks in a frame no longer gives the label away.
"""

from collections import deque
from collections.abc import Iterator

import numpy as np

from sceneprobe.generators.by_class.marks import Marks, is_worn
from sceneprobe.language.classes.class_list import StoredClass

PAGE = 500  # the number of frames of the rarer side that are matched at a time
# A page chooses among this many frames of the commoner side for each of its own, within the two bounds.
CANDIDATES_EACH, LEAST_CANDIDATES, MOST_CANDIDATES = 20, 1000, 4000
# What a pair costs for each way in which its frames differ. Crowding is the logarithm of the ratio of their numbers of
# marks, so 4 marks against 6 cost about as much as a false frame that has none of the `Marks.nearest_classes`. A
# frame's *setting* is the set of its other classes.
CROWDING, NO_SIBLING, OTHER_SETTING, OTHER_SIZE = 3.0, 1.0, 1.0, 1.0
# What it costs to use the same set of classes again, so that a class meets all others, and the hardest most often.
REPETITION = 0.3
# The number of marks alone may tell the two sides apart with an AUC that is this far from 0.5.
TOLERANCE = 0.05
FEW_PAIRS = 10  # A class can't be evened out if that would leave it no more pairs than this.
UNMATCHED_PAIRS = 25  # Such a class keeps its best pairs, up to this many, and the audit flags it.
ALIKE = 0.25  # the most by which two frames differ in crowding, and are still a good match


def frame_pairs(marks: Marks, asked: StoredClass, starting: np.ndarray) -> Iterator[tuple[int, int]]:
    """Pairs of a true and a false frame, the hardest first. `starting` says for each frame if it may be a true one."""
    matcher = _Matcher(marks, asked, starting)
    rare, common = matcher.rare, matcher.common
    for start in range(0, len(rare), PAGE):
        page = rare[start : start + PAGE]
        wanted = int(np.clip(CANDIDATES_EACH * len(page), LEAST_CANDIDATES, MOST_CANDIDATES))
        own, other = matcher.matched(page, common[:wanted])
        common = common[~np.isin(common, other)]
        true, false = (own, other) if matcher.true_is_rare else (other, own)
        kept = _evenly_crowded(matcher.crowding(true), matcher.crowding(false))
        if not len(kept):
            # A defect is one more mark, so a frame with it always has more than a sound one. Noticing that mark is
            # the skill that is tested, so it is enough if the other marks are even.
            kept = _evenly_crowded(matcher.other_marks(true), matcher.other_marks(false))
        if not len(kept):
            kept = np.arange(min(len(true), UNMATCHED_PAIRS))
        yield from zip(true[kept].tolist(), false[kept].tolist(), strict=True)


class _Matcher:
    """Matches the frames of one class. `rare` and `common` are the frames of its two sides.

    It holds only the frames that it may need, since a data set can have a thousand classes, each with a matcher.
    """

    def __init__(self, marks: Marks, asked: StoredClass, starting: np.ndarray) -> None:
        self._marks = marks
        self._own_bit = marks.bit(asked)
        # The frame of each mark of the same part of a person, such as each head. For other classes, of each mark.
        self._family = marks.frame_of[marks.of([asked.name, *asked.siblings])] if is_worn(asked) else marks.frame_of
        self._own = marks.frame_of[marks.of([asked.name])]
        has_sibling = marks.counts(marks.of(marks.nearest_classes(asked))) > 0
        # Rainy weather is false of a sunny picture, and not of one that merely has no label.
        is_known = marks.completely_marked(asked) if asked.category == "presence" else has_sibling
        if is_worn(asked) and asked.siblings:
            # A person with neither `helmet` nor `no_helmet` was overlooked, or has no head to be seen.
            is_known &= has_sibling | (marks.counts(marks.of_people) == 0)
        true = np.flatnonzero((marks.counts(marks.of([asked.name])) > 0) & starting)
        false = np.flatnonzero(is_known & (marks.counts(marks.possibly_of(asked)) == 0))
        false = false[np.argsort(~has_sibling[false], kind="stable")]
        self.true_is_rare = len(true) <= len(false)
        rare, common = (true, false) if self.true_is_rare else (false, true)
        self.rare = rare
        self.common = common[: len(self.rare) + MOST_CANDIDATES].copy()
        false = self.common if self.true_is_rare else self.rare
        self._without_sibling = false[~has_sibling[false]]

    def crowding(self, frames: np.ndarray) -> np.ndarray:
        """How crowded each frame is, in two columns: the logarithms of its numbers of all marks and of family marks.

        For a worn class, such as `helmet`, the family is the class and its siblings. For any other it is all marks.
        """
        counts = self._marks.totals[frames], _occurrences(frames, self._family)
        return np.log1p(np.stack(counts, axis=1)).astype(np.float32)

    def other_marks(self, frames: np.ndarray) -> np.ndarray:
        """One column: the logarithm of the number of marks that are not of the class."""
        return np.log1p(self._marks.totals[frames] - _occurrences(frames, self._own))[:, None]

    def matched(self, page: np.ndarray, candidates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The page's frames that found a partner, and their partners, with the cheapest pairs first."""
        marks = self._marks
        own_crowding, crowding = self.crowding(page), self.crowding(candidates).T.copy()
        own_settings, settings = (marks.settings[frames] & ~self._own_bit for frames in (page, candidates))
        (widths, heights), photos = marks.sizes[candidates].T.copy(), marks.photos[candidates]
        # Candidates that are taken cost infinity.
        own_cost, cost = (NO_SIBLING * np.isin(frames, self._without_sibling) for frames in (page, candidates))
        kinds = np.unique(settings, return_inverse=True)[1]
        uses = np.zeros(len(candidates))
        pairs = []
        # Crowded frames have the fewest possible partners, so they choose first. One that finds no good match waits
        # until the others have chosen, or it would take a frame that is a good match for one of them.
        waiting = deque((place, False) for place in np.argsort(-own_crowding[:, 0], kind="stable").tolist())
        while waiting:
            place, has_waited = waiting.popleft()
            frame, setting = page[place], own_settings[place]
            gaps = np.abs(crowding - own_crowding[place, :, None])
            costs = cost + CROWDING * gaps.mean(axis=0)
            if not has_waited:
                costs[gaps[0] > ALIKE] = np.inf
            costs += OTHER_SETTING * np.bitwise_count(settings ^ setting) / np.bitwise_count(settings | setting).clip(1)
            costs += OTHER_SIZE * ((widths != marks.sizes[frame, 0]) | (heights != marks.sizes[frame, 1]))
            # Two augmented copies of one photograph differ in a class only where a crop or a slip lost its mark.
            costs[photos == marks.photos[frame]] = np.inf
            best = int((costs + REPETITION * np.log1p(uses)[kinds]).round(6).argmin())
            if costs[best] < np.inf:
                pairs.append((round(costs[best] + own_cost[place], 4), place, best))
                cost[best] = np.inf
                uses[kinds[best]] += 1
            elif not has_waited:
                waiting.append((place, True))
        pairs.sort()
        return page[[place for _, place, _ in pairs]], candidates[[best for _, _, best in pairs]]


def _occurrences(values: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    """How often each of the `values` occurs in the sorted array `ordered`."""
    return np.searchsorted(ordered, values, "right") - np.searchsorted(ordered, values, "left")


def _evenly_crowded(true: np.ndarray, false: np.ndarray) -> np.ndarray:
    """The places of the pairs to keep, so that counting marks does not answer them, or none if too few would be left.

    The arrays have a row for each pair, and a column for each way of counting. Uneven pairs are dropped first.
    """
    kept = np.ones(len(true), bool)
    while kept.sum() > FEW_PAIRS:
        leans = [_auc(true[kept, column], false[kept, column]) - 0.5 for column in range(true.shape[1])]
        worst = int(np.abs(leans).argmax())
        # A rare class needs its frames more than it needs to be exactly even, so one or two pairs may lean.
        if abs(leans[worst]) <= max(TOLERANCE, 2 / len(true)):
            return np.flatnonzero(kept)
        gaps = np.where(kept, np.sign(leans[worst]) * (true[:, worst] - false[:, worst]), -np.inf)
        kept[gaps.argmax()] = False
    return np.empty(0, int)


def _auc(true: np.ndarray, false: np.ndarray) -> float:
    """The chance that a true frame has more marks than a false one, with ties counting half."""
    ordered = np.sort(false)
    below = np.searchsorted(ordered, true, "left") + np.searchsorted(ordered, true, "right")
    return float(below.mean() / (2 * len(false)))
