"""Fits a curve of paired accuracy over a ladder's levels, and finds the *breaking point* at which it falls to 75%.

The curve is S-shaped. It falls from a ceiling, which is below 100% to allow for slips at easy levels, to a floor at or
near chance. The fit is Bayesian, on a grid: every candidate curve is weighted by how well it explains the answers,
which gives a posterior distribution for the breaking point. That posterior stays valid when the levels to ask at were
chosen from earlier answers, as `score --within` does.

Here a level is given by its *position* on the ladder, from 0 for the easiest to 1 for the hardest.
"""

from functools import cached_property, lru_cache

import numpy as np
from scipy.special import expit, logit, ndtri

from sceneprobe.analysis.figures.intervals import CONFIDENCE, GroupPhotos, Slicing

BREAKS_AT = 0.75  # the paired accuracy that defines a breaking point: halfway from guessing to perfect
# The candidate breaking points. A model may break before the easiest level, or after the hardest.
POINTS = np.linspace(-0.5, 1.5, 161)
WIDTHS = np.geomspace(0.015, 1.5, 10)  # the candidate widths of the curve's fall, in positions
# The candidate accuracies at the easy end and at the hard end, each with its prior weight.
CEILINGS = {0.995: 0.4, 0.97: 0.25, 0.93: 0.15, 0.88: 0.12, 0.82: 0.08}
FLOORS = {0.5: 0.8, 0.59: 0.13, 0.68: 0.07}
_TAILS = ((1 - CONFIDENCE) / 2, 0.5, (1 + CONFIDENCE) / 2)


class FittedCurve:
    """The posterior over curves, given a model's answers to some pairs.

    `positions` has the position of each level. The other arguments have one entry for each answered pair: `level` is
    its index in `positions`, `right` is 1, 0, or 0.5 for a tie, and `group_photos` names its photographs.
    """

    def __init__(
        self, positions: tuple[float, ...], level: np.ndarray, right: np.ndarray, group_photos: GroupPhotos
    ) -> None:
        self.positions = positions
        self._curves, log_right, log_wrong, log_prior = _grid(positions)
        rights, pairs = (np.bincount(level, weights, len(positions)) for weights in (right, None))
        likelihood = log_right @ rights + log_wrong @ (pairs - rights)
        best = self._curves[np.argmax(likelihood + log_prior)]
        posterior = likelihood / _design_effect(best, level, right, group_photos) + log_prior
        self._weights = np.exp(posterior - posterior.max())
        self._weights /= self._weights.sum()

    @cached_property
    def breaking_point(self) -> tuple[float, float, float]:
        """Three positions: the easier end of the 95% interval, the median, and the harder end. Each may be outside 0 to
        1.
        """
        shares = np.append(0, self._weights.reshape(len(POINTS), -1).sum(1).cumsum())
        half_step = (POINTS[1] - POINTS[0]) / 2
        easier, point, harder = np.interp(_TAILS, shares, np.append(POINTS - half_step, POINTS[-1] + half_step))
        return float(easier), float(point), float(harder)

    def accuracy_at(self, level: int) -> tuple[float, float, float]:
        """The curve's accuracy at the level with this index, as (low end of the 95% interval, median, high end)."""
        shares = np.bincount((self._curves[:, level] * 1000).astype(np.int64), self._weights).cumsum()
        low, accuracy, high = shares.searchsorted(_TAILS) / 1000
        return low, accuracy, high

    def gains(self, pairs: int) -> np.ndarray:
        """For each level, how much asking `pairs` more pairs there is expected to lower the breaking point's
        variance.
        """
        # The points are clipped, since it is of no interest how far beyond the ladder a model breaks.
        point = POINTS.clip(-0.1, 1.1).repeat(len(self._curves) // len(POINTS))
        mean, square = self._weights @ self._curves, self._weights @ self._curves**2
        covariance = (self._weights * (point - self._weights @ point)) @ self._curves
        return covariance**2 / (square - mean**2 + (mean - square) / pairs)


@lru_cache(maxsize=16)
def _grid(positions: tuple[float, ...]) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """All candidate curves, one a row: their accuracy at each position, its log, the log of 1 minus it, and the log
    prior.
    """
    axes = np.meshgrid(POINTS, WIDTHS, list(CEILINGS), list(FLOORS), indexing="ij")
    point, width, ceiling, floor = (axis.reshape(-1, 1) for axis in axes)
    height, ease = (BREAKS_AT - floor) / (ceiling - floor), (point - np.array(positions)) / width
    # A logistic curve is symmetric. Weibull's leaves its ceiling abruptly, and nears its floor slowly.
    logistic, weibull = expit(logit(height) + ease), 1 - (1 - height) ** np.exp(ease.clip(max=10))
    curves = np.stack([floor + (ceiling - floor) * each for each in (logistic, weibull)], 1).reshape(-1, len(positions))
    weights = np.outer(list(CEILINGS.values()), list(FLOORS.values())).ravel().repeat(2)
    prior = np.tile(weights, len(POINTS) * len(WIDTHS))
    return curves, np.log(curves), np.log1p(-curves), np.log(prior)


def _design_effect(curve: np.ndarray, level: np.ndarray, right: np.ndarray, group_photos: GroupPhotos) -> float:
    """How many of these pairs carry as much evidence as one independent pair. The log-likelihood is divided by this.

    Answers are not independent, because a photograph that is hard at one level is hard at all of them. The factor is
    the cluster-robust variance of the answers' influence on the breaking point, over the variance that independent
    answers would have. It is raised further when there are few photographs, by the ratio of Student's t to the normal
    quantile.
    """
    spread = curve * (1 - curve)
    # An answer influences the breaking point most at the levels where the curve is steep, far from both its floor and
    # 1.
    pull = (curve - min(FLOORS)) * (1 - curve) / spread + 1e-6
    mean = Slicing(group_photos, np.zeros(len(level)), 1).estimate(pull[level] * (right - curve[level]))
    if np.isnan(mean.error[0]):
        return float(len(level))  # All pairs share a photograph, so together they count as one.
    ratio = (mean.error[0] * len(level)) ** 2 / (pull**2 * spread)[level].sum()
    return float(min(len(level), max(1, ratio) * (mean.t_quantile()[0] / ndtri(_TAILS[2])) ** 2))
