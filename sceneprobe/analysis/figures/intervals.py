"""Computes means over slices of an exam, with 95% intervals and p-values that allow for shared photographs.

Statements are not independent. A hard photograph makes all of its statements hard, and a quartet links two photographs.
So two rows may be correlated whenever their quartets have a photograph in common, and a plain binomial interval would
be too narrow.

The variance used here is the *dyadic cluster-robust* one. It sums the products of residuals over all pairs of rows that
share a photograph. That is what a bootstrap over photographs would estimate, but it takes only a few sums.
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa
from scipy.special import stdtr, stdtrit

CONFIDENCE = 0.95
# A category with fewer statements than this is too noisy to get an equal weight in an average over categories.
ENOUGH_STATEMENTS = 40


class Estimates(NamedTuple):
    """The mean of some values in each slice, with what its interval needs. Every field has one entry for each slice.

    A slice without data has the value NaN. A slice that rests on a single photograph or quartet has the error NaN.

    Several methods take `rows_per_outcome`, the number of rows that repeat one outcome. It is 2 for paired accuracy,
    where both rows of a pair get the same value.
    """

    value: np.ndarray
    error: np.ndarray  # the standard error of the value
    freedom: np.ndarray  # the degrees of freedom of that error
    statements: np.ndarray
    photos: np.ndarray
    binomial: np.ndarray  # the variance of the mean if every row were an independent draw of variance 1

    def t_quantile(self) -> np.ndarray:
        """How many standard errors a 95% interval reaches to each side."""
        return stdtrit(self.freedom, (1 + CONFIDENCE) / 2)

    def share_interval(self, rows_per_outcome: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """The 95% interval of a share, as (low, high).

        It is Wilson's interval at the effective sample size, so that 20 right of 20 is not reported as certain.
        """
        share, t = self.value.clip(0, 1), self.t_quantile()
        with np.errstate(divide="ignore", invalid="ignore"):
            draws = 1 / (self.binomial * rows_per_outcome)
            # The errors of twins can cancel, so the effective size may exceed the number of outcomes. More than twice
            # that number would be luck, so it is capped there.
            size = np.minimum(share * (1 - share) / self.error**2, 2 * draws)
            size = np.where(share * (1 - share) < 1e-9, np.minimum(draws, self.photos), size)
            return wilson_interval(share, size, t)

    def as_difference(self, rows_per_outcome: int = 1) -> "Estimates":
        """These estimates of a difference between two runs, with the error taken about zero and not about the mean.

        McNemar's test does the same. Otherwise three losses out of three would have no variance, and look certain.
        """
        return self._replace(error=np.sqrt(self.error**2 + self.value**2 * self.binomial * rows_per_outcome))

    def difference_interval(self, rows_per_outcome: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """The 95% interval of a difference. If none of n outcomes changed, it is ±3/n, by the "rule of three"."""
        half = np.where(self.error < 1e-9, 3 * self.binomial * rows_per_outcome, self.t_quantile() * self.error)
        return (self.value - half).clip(-1, 1), (self.value + half).clip(-1, 1)

    def p_below(self, level: float = 0) -> np.ndarray:
        """The one-sided p-value of the test that the true value is below `level`. It is 1 for a slice without an
        error.
        """
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.nan_to_num(stdtr(self.freedom, (self.value - level) / self.error), nan=1)


def wilson_interval(share: Any, size: Any, quantile: Any) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's interval for a share of `size` outcomes. Unlike SciPy's, it takes sizes that are not whole numbers."""
    weight = quantile**2 / size
    centre, half = share + weight / 2, np.sqrt(weight * share * (1 - share) + weight**2 / 4)
    return np.clip((centre - half) / (1 + weight), 0, share), np.clip((centre + half) / (1 + weight), share, 1)


def holm(p_values: np.ndarray) -> np.ndarray:
    """Corrects p-values for the number of tests by Holm's method, which holds however the tests depend on each
    other.
    """
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return corrected.clip(max=1)


class GroupPhotos(NamedTuple):
    """For each row, the numbers of the two photographs that its quartet shows.

    They are the same number if both views are made from one photograph, as with a mirrored or a repainted twin.
    """

    first: np.ndarray
    second: np.ndarray

    def take(self, rows: np.ndarray) -> "GroupPhotos":
        return GroupPhotos(self.first[rows], self.second[rows])


class _Sample(NamedTuple):
    """The part of an estimate that depends only on which rows have a value.

    A *stratum* is one part of a slice, and a *stretch* is neighbouring rows with the same stratum and photographs.
    """

    size: np.ndarray  # for each stratum, the number of its rows that have a value
    weight: np.ndarray  # for each stratum, the weight of one of its rows in the slice's mean
    row_weight: np.ndarray  # for each stretch, the weight of one of its rows
    load: np.ndarray  # for each stretch, the total weight of its rows that have a value
    figures: Estimates  # the estimates without their values; `error` holds a factor that corrects the error's bias


class Slicing:
    """Rows sorted into slices, prepared once so that `estimate` is quick for any number of runs and metrics.

    `slices` has each row's slice as a number below `count`. By default a slice's value is the plain mean of its rows.

    `strata` divides each slice further, for example by category. The slice's value is then the unweighted average of
    its strata's means, over the strata that `counted` marks. If the slice has none of those, its rows are pooled.
    """

    def __init__(
        self,
        group_photos: GroupPhotos,
        slices: np.ndarray,
        count: int,
        strata: np.ndarray | None = None,
        counted: np.ndarray | None = None,
    ) -> None:
        self.count = count
        self._counted = np.ones(1, bool) if counted is None else counted
        self.width = len(self._counted)
        slices = slices.astype(np.int64)
        self.stratum = slices if strata is None else slices * self.width + strata
        photos = int(max(group_photos.first.max(initial=0), group_photos.second.max(initial=0))) + 1

        # Neighbouring rows mostly have the same stratum and photographs, as they belong to one quartet. Each such
        # *stretch* of rows is summed first, which makes all later arrays several times shorter.
        changes = np.ones(len(self.stratum), bool)
        changes[1:] = np.logical_or.reduce([column[1:] != column[:-1] for column in (self.stratum, *group_photos)])
        self._starts = np.flatnonzero(changes)
        self._stratum = self.stratum[self._starts]
        first, second = group_photos.take(self._starts)
        owner = self._stratum // self.width
        ends, keys = factorized(np.concatenate([owner * photos + first, owner * photos + second]))
        self._first, self._second = np.split(ends, 2)
        self._two = first != second
        self._photo_slice = keys // photos
        self._photo_pair, keys = factorized(self._first * len(keys) + self._second)
        self._photo_pair_slice = self._photo_slice[keys // max(len(self._photo_slice), 1)]

    def estimate(self, values: np.ndarray) -> Estimates:
        """The mean of `values` in each slice, with its error. Rows whose value is NaN are left out."""
        missing = np.isnan(values)
        if missing.any():
            sample, values = self._sample(~missing), np.where(missing, 0, values)
        else:
            sample = self._whole_sample
        sums = self._merge(values)
        totals = np.bincount(self._stratum, sums, len(sample.size))
        mean = totals / sample.size.clip(1)
        variance = self._clustered_variance(sums * sample.row_weight - sample.load * mean[self._stratum])
        value = np.where(sample.figures.statements > 0, self._by_slice(totals * sample.weight), np.nan)
        return sample.figures._replace(value=value, error=np.sqrt(variance) * sample.figures.error)

    @cached_property
    def rows_by_stratum(self) -> list[np.ndarray]:
        """The rows of each stratum that has any."""
        return rows_by(self.stratum)

    @cached_property
    def _whole_sample(self) -> "_Sample":
        return self._sample(np.ones(len(self.stratum), bool))

    def _sample(self, known: np.ndarray) -> "_Sample":
        """Computes the weights and the corrections for the rows that `known` marks as having a value."""
        counts = self._merge(known)
        size = np.bincount(self._stratum, counts, self.count * self.width)
        weight = self._row_weights(size)
        load = counts * weight[self._stratum]
        shares, overlap = self._by_photo(load), self._clustered_variance(load)
        statements = self._by_slice(size * (weight > 0)).astype(np.int64)
        # 1 for a slice that has an error. NaN for one that is empty, or in which every two rows share a photograph.
        several = np.where((overlap < 1 - 1e-9) & (statements > 0), 1, np.nan)
        weights, squares = (np.bincount(self._photo_slice, shares**power, self.count) for power in (1, 2))
        figures = Estimates(
            value=several,
            # Residuals are taken about the sample's own mean, which makes them too small. This generalises n / (n - 1):
            # `overlap` is the weighted share of all pairs of rows that have a photograph in common.
            error=1 / np.sqrt((1 - overlap) * several),
            # The effective number of separate clusters, minus one. With equal, separate clusters it is their count
            # minus one.
            freedom=np.maximum(weights / (squares * several) - 1, 1),
            statements=statements,
            photos=np.bincount(self._photo_slice, shares > 0, self.count).astype(np.int64),
            binomial=self._by_slice(size * weight**2),
        )
        return _Sample(size, weight, weight[self._stratum], load, figures)

    def _merge(self, values: np.ndarray) -> np.ndarray:
        """The sum of the values in each stretch."""
        # A stretch has only a few rows, so float32 is enough for its sum, and converting all rows to float64 is slow.
        precision = np.result_type(values, np.float32)
        return np.add.reduceat(values, self._starts, dtype=precision).astype(np.float64) if len(values) else np.zeros(0)

    def _row_weights(self, size: np.ndarray) -> np.ndarray:
        size = size.reshape(self.count, self.width)
        enough = (size > 0) & self._counted
        averaged = enough / (size.clip(1) * enough.sum(1, keepdims=True).clip(1))
        pooled = (size > 0) / size.sum(1, keepdims=True).clip(1)
        return np.where(enough.any(1, keepdims=True), averaged, pooled).ravel()

    def _by_slice(self, by_stratum: np.ndarray) -> np.ndarray:
        return by_stratum.reshape(self.count, self.width).sum(1)

    def _by_photo(self, amounts: np.ndarray) -> np.ndarray:
        photos = len(self._photo_slice)
        return np.bincount(self._first, amounts, photos) + np.bincount(self._second, amounts * self._two, photos)

    def _clustered_variance(self, amounts: np.ndarray) -> np.ndarray:
        """For each slice, the sum of amount[i] * amount[j] over all stretches i and j that share a photograph.

        Summing squares by photograph counts a product twice if i and j share both photographs, so such products are
        subtracted once.
        """
        by_photo = np.bincount(self._photo_slice, self._by_photo(amounts) ** 2, self.count)
        by_photo_pair = np.bincount(self._photo_pair, amounts * self._two, len(self._photo_pair_slice))
        twice = np.bincount(self._photo_pair_slice, by_photo_pair**2, self.count)
        # With few photographs the difference can come out near zero. Half of `twice` is a safe lower limit.
        return np.maximum(by_photo - twice, twice / 2)


def rows_by(codes: np.ndarray) -> list[np.ndarray]:
    """The indices that have each code, as one array for each code that occurs."""
    # A stable sort of small integers is a radix sort.
    order = np.argsort(codes.astype(np.min_scalar_type(codes.max(initial=0))), kind="stable")
    return [rows for rows in np.split(order, np.cumsum(np.bincount(codes))[:-1]) if len(rows)]


def factorized(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns each value's index among the distinct values, and the distinct values in order of first appearance."""
    encoded = pa.array(values).dictionary_encode()
    return encoded.indices.to_numpy().astype(np.int64), encoded.dictionary.to_numpy()


def numbered(column: pl.Series) -> np.ndarray:
    """A number for each distinct value, in order of first appearance."""
    return factorized(column.hash().to_numpy())[0]


def group_photos_of(groups: np.ndarray, photos: np.ndarray) -> GroupPhotos:
    """The `GroupPhotos` of rows, from the number of each row's group and that of its own photograph."""
    photos = photos.astype(np.int32)
    lowest = np.full(groups.max(initial=0) + 1, np.iinfo(np.int32).max, np.int32)
    highest = np.zeros_like(lowest)
    np.minimum.at(lowest, groups, photos)
    np.maximum.at(highest, groups, photos)
    return GroupPhotos(lowest[groups], np.where(photos == lowest[groups], highest[groups], photos))
