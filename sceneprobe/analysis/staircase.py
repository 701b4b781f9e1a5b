"""`score --within` on a hard exam: scores only as much as it takes to find each breaking point.

Far from a model's breaking point its answers are predictable, and say little. So after a first look at all levels, each
step asks at up to two levels, those whose answers should narrow the point's interval most. Psychophysics calls such a
procedure a *staircase*.

Each *track* has its own staircase. A track is the part of the exam that gets one breaking point: a ladder, or one
category of the ladder `size`. A level's *place* is its index among the track's levels, from the easiest.
"""

from collections.abc import Iterator

import numpy as np

from sceneprobe.analysis.figures.psychometric import FittedCurve
from sceneprobe.analysis.figures.sampling import PairSample
from sceneprobe.analysis.figures.tracks import Track

FIRST_PAIRS = 4  # The first step scores this many pairs at each level.
CONTROL_PAIRS = 40  # It scores this many at the control level of `which`, which has no rival and is not on the curve.
FEWEST_PAIRS = 60  # A track is not ended before this many pairs, so that a few lucky answers can't end it.
# At each of its levels, a later step scores this many pairs, or this share of all the pairs so far if that is more.
FEWEST_PAIRS_A_STEP, GROWTH = 4, 0.08
# A level is asked only if it is expected to lower the breaking point's variance by at least this share of what the best
# level would, even if that level has run out of statements.
LEAST_GAIN = 0.3
GOLDEN_SHARE = 0.618  # The fractional parts of its multiples spread evenly from 0 to 1, however many are taken.


def staircase_steps(sample: PairSample, track: Track, pairs: np.ndarray, reach: float) -> Iterator[np.ndarray]:
    """Yields the pairs of one track to score next. The caller scores them before it asks for more.

    `pairs` has all of the exam's pairs, each as the index of its true row, in the order in which to take them.

    A curve of accuracy over the levels is fitted after each step. The steps end when that accuracy is known to
    ± `reach`, which is a share, at the two levels beside the breaking point and at every level in its interval. They
    also end when the point is surely beyond an end of the ladder, or when no level that is worth asking has pairs left.
    """
    items, levels = sample.items, track.levels
    level_of = np.full(len(items), -1)
    level_of[track.rows] = track.level
    waiting = {level: pairs[level_of[pairs] == level] for level in np.unique(track.level).tolist()}
    # The levels hold the same quartets, and one that is hard at one level is hard at the next. So each level's queue is
    # rotated to start at a different quartet. Neighbouring levels start far apart, since they tend to be asked
    # together. The shift is even, which keeps a quartet's two pairs together.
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
        done = int(np.isin(level_of[rows], levels).sum()) // 2  # The control's pairs say nothing about the curve.
        count = max(FEWEST_PAIRS_A_STEP, 2 * round(GROWTH * done / 2))  # an even number, for whole quartets
        left = [place for place, level in enumerate(levels) if len(waiting[level])]
        if curve := track.fitted(items, right):
            left = [] if done >= FEWEST_PAIRS and _is_known(curve, reach) else _most_telling(curve, left, count)
        elif done >= FEWEST_PAIRS:
            return  # No curve can be fitted: the track has one level, or the model gives no answers.
        if not left:
            return
        yield np.concatenate([take(levels[place], count) for place in left])


def _is_known(curve: FittedCurve, reach: float) -> bool:
    """Whether the breaking point is known well enough to stop, by the rule in `staircase_steps`."""
    # These are the point and the ends of its interval, as positions from 0 (the easiest level) to 1 (the hardest).
    easier, point, harder = curve.breaking_point
    after = int(np.searchsorted(curve.positions, point))
    # The two levels beside the point are not enough: if both are near 75%, the curve may be flat, and the point could
    # lie anywhere. So the levels in its interval must be known too.
    near = [place for place, at in enumerate(curve.positions) if place in (after - 1, after) or easier <= at <= harder]
    return harder < 0 or easier > 1 or all(high - low <= 2 * reach for low, _, high in map(curve.accuracy_at, near))


def _most_telling(curve: FittedCurve, left: list[int], pairs: int) -> list[int]:
    """The places of up to two levels at which `pairs` more pairs would narrow the breaking point most.

    `left` has the places of the levels that still have unscored pairs.
    """
    gains = curve.gains(pairs)
    return sorted((place for place in left if gains[place] >= LEAST_GAIN * gains.max()), key=gains.__getitem__)[-2:]
