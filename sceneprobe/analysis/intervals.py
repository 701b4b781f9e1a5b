"""From means and their errors to 95% intervals and p-values."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

CONFIDENCE = 0.95


class Estimates(NamedTuple):
    """One entry a slice. A slice without data is NaN, and one on a single photo or quartet has no error."""

    value: np.ndarray
    error: np.ndarray
    freedom: np.ndarray
    statements: np.ndarray
    photos: np.ndarray
    binomial: np.ndarray  # the variance of the mean if every row were an independent draw of variance 1

    def reach(self) -> np.ndarray:
        return stdtrit(self.freedom, (1 + CONFIDENCE) / 2)

    def share_interval(self, rows_a_draw: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """Wilson's interval at the effective sample size, so that 20 right of 20 is not reported as certain."""
        share, t = self.value.clip(0, 1), self.reach()
        with np.errstate(divide="ignore", invalid="ignore"):
            draws = 1 / (self.binomial * rows_a_draw)
            # Twins can cancel each other's errors, but an estimate far below the binomial one is luck.
            size = np.minimum(share * (1 - share) / self.error**2, 2 * draws)
            size = np.where(share * (1 - share) < 1e-9, np.minimum(draws, self.photos), size)
            centre = (share + t**2 / (2 * size)) / (1 + t**2 / size)
            half = t * np.sqrt(share * (1 - share) / size + t**2 / (4 * size**2)) / (1 + t**2 / size)
        return (centre - half).clip(0, share), (centre + half).clip(share, 1)

    def as_difference(self, rows_a_draw: int = 1) -> "Estimates":
        """With the error taken about zero, as McNemar does, so that three losses of three prove nothing."""
        return self._replace(error=np.sqrt(self.error**2 + self.value**2 * self.binomial * rows_a_draw))

    def difference_interval(self, rows_a_draw: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """Where no outcome changed in n draws, up to 3 in n still might: the rule of three."""
        half = np.where(self.error < 1e-9, 3 * self.binomial * rows_a_draw, self.reach() * self.error)
        return (self.value - half).clip(-1, 1), (self.value + half).clip(-1, 1)

    def p_below(self, level: float = 0) -> np.ndarray:
        """The one-sided p-value for lying below `level`; 1 where nothing can be said."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.nan_to_num(stdtr(self.freedom, (self.value - level) / self.error), nan=1)


def holm(p_values: np.ndarray) -> np.ndarray:
    """P-values corrected for the number tried, whatever the dependence between them."""
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return corrected.clip(max=1)
