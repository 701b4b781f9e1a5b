"""`score --within` on a hard exam: scores only as much as it takes to find each breaking point.

Far from a model's breaking point its answers are predictable, and say little. So after a first look at all levels, each
step asks at the two levels whose answers should narrow the point's interval most.
"""

from collections.abc import Iterator

import numpy as np

from sceneprobe.analysis.figures.psychometric import FittedCurve
from sceneprobe.analysis.figures.sampling import PairSample
from sceneprobe.analysis.figures.tracks import Track

FIRST_PAIRS = 4  # at each level
CONTROL_PAIRS = 40
FEWEST_PAIRS = 60  # of a track. An early run of luck must not end it.
FEWEST_PAIRS_A_STEP, GROWTH = 4, 0.08  # at each level of a step: so many pairs, or this share of all so far
# Once the best levels have run out of statements, another is asked only if it tells this share as much.
LEAST_GAIN = 0.3
GOLDEN_SHARE = 0.618  # Its multiples spread evenly around a circle, however many are taken.


def staircase_steps(sample: PairSample, track: Track, pairs: np.ndarray, reach: float) -> Iterator[np.ndarray]:
    """Yields the pairs of one track to score next. The caller scores them before it asks for more.

    `pairs` are the exam's, in the order to take them. It ends when the curve's accuracy is known to ± `reach` at the
    levels beside the breaking point and within its interval. It also ends when that point is surely beyond an end of
    the ladder, or when no statement is left that would say much.
    """
    items, levels = sample.items, track.levels
    level_of = np.full(len(items), -1)
    level_of[track.rows] = track.level
    waiting = {level: pairs[level_of[pairs] == level] for level in np.unique(track.level).tolist()}
    # A quartet that is hard at one level is hard at the next, so each level starts at a quartet of its own. Neighbours
    # start far apart, since they are asked most. The shift is even, which keeps a quartet's two pairs together.
    for place, level in enumerate(levels):
        waiting[level] = np.roll(waiting[level], -2 * round(place * GOLDEN_SHARE % 1 * len(waiting[level]) / 2))

    def take(level: int, count: int) -> np.ndarray:
        taken, waiting[level] = waiting[level][:count], waiting[level][count:]
        return taken

    yield np.concatenate([take(level, FIRST_PAIRS if level in levels else CONTROL_PAIRS) for level in waiting])
    while True:
        right = np.full(len(items), np.nan, np.float32)
        rows, values = sample.accuracies(track.rows)
        right[rows] = values
        done = len(rows) // 2
        count = max(FEWEST_PAIRS_A_STEP, 2 * round(GROWTH * done / 2))  # an even number, for whole quartets
        left = [place for place, level in enumerate(levels) if len(waiting[level])]
        if curve := track.fitted(items, right):
            left = [] if done >= FEWEST_PAIRS and _is_known(curve, reach) else _most_telling(curve, left, count)
        elif done >= FEWEST_PAIRS:
            return  # It has one level, or the model gives no answers.
        if not left:
            return
        yield np.concatenate([take(levels[place], count) for place in left])


def _is_known(curve: FittedCurve, reach: float) -> bool:
    easier, point, harder = curve.breaking_point
    after = int(np.searchsorted(curve.positions, point))
    # Two levels near 75% alone would fit a flat curve too, which breaks nowhere in particular.
    near = [place for place, at in enumerate(curve.positions) if place in (after - 1, after) or easier <= at <= harder]
    return harder < 0 or easier > 1 or all(high - low <= 2 * reach for low, _, high in map(curve.accuracy_at, near))


def _most_telling(curve: FittedCurve, left: list[int], pairs: int) -> list[int]:
    """The places of the two levels at which so many pairs would say most, of those that have statements `left`."""
    gains = curve.gains(pairs)
    return sorted((place for place in left if gains[place] >= LEAST_GAIN * gains.max()), key=gains.__getitem__)[-2:]
