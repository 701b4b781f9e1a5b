"""Tests the suspected slices on photographs that played no part in choosing them.

A slice that was picked for looking bad would pass a test on the same answers far too often, so the test needs fresh
ones. Slices and *cells* (groups of rows that lie in exactly the same slices) are described in `slices.py`.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtr

from sceneprobe.analysis.figures.intervals import CONFIDENCE, Slicing, holm
from sceneprobe.analysis.figures.items import Items
from sceneprobe.analysis.weakness.slices import SliceTable, slice_name

FEWEST_CONFIRMING = 10  # A slice with fewer answered statements than this is not tested.
# The smallest loss of accuracy that is reported. On a million statements even a trivial loss is significant.
SMALLEST_GAP = 0.02


class Suspect(NamedTuple):
    """A slice that is to be tested, with the cells to compare."""

    number: int  # the slice's index in `SliceTable.conditions`
    inside: np.ndarray  # for each cell, whether it is in this slice and in no likelier suspect
    outside: np.ndarray  # for each cell, whether it belongs to the rest that the slice is compared with


def search_and_confirming_rows(items: Items, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Divides the rows into two sets that share no photograph: one to find suspects in, and one to test them on.

    A quartet has up to two photographs, and is dropped if they land in different sets. To drop few, each quartet draws
    a random key, each photograph takes the lowest key among its quartets, and that key decides its set.
    """
    first, second = items.group_photos.take(rows)
    quartet_key = (items.random_key[first] + items.random_key[second]) % 1
    photo_key = np.ones(len(items.random_key))
    for photos in (first, second):
        np.minimum.at(photo_key, photos, quartet_key)
    # The lowest of several keys tends to be small, so the set is chosen by a low-order bit, which is still uniform.
    is_searched = (photo_key * 2**20).astype(np.int64) % 2 == 0
    return rows[is_searched[first] & is_searched[second]], rows[~is_searched[first] & ~is_searched[second]]


def confirmable(table: SliceTable, confirming: np.ndarray) -> np.ndarray:
    """For each slice, whether enough of the `confirming` rows lie in it for a test."""
    return table.members @ np.bincount(table.cell[confirming], minlength=len(table.sizes)) >= FEWEST_CONFIRMING


def without_overlaps(table: SliceTable, suspects: Sequence[int], compared: bool = False) -> list[Suspect]:
    """Turns slice indices, given likeliest first, into `Suspect`s that don't overlap.

    Otherwise "small things" could be confirmed just because it contains the weak slice "birds". Each suspect gives up
    the cells of all likelier ones, and is compared with the cells that are in no suspect.

    A suspect that is a whole category gives up the cells of every narrower suspect, so it is confirmed only if those
    don't explain its loss. That rule does not apply if two runs are `compared`.
    """
    narrow = [number for number in suspects if compared or not table.is_category[number]]
    found = []
    for number in suspects:
        likelier, others = (narrow[: narrow.index(number)], narrow) if number in narrow else (narrow, suspects)
        found.append(
            Suspect(number, table.cells_of(number) & table.cells_outside(likelier), table.cells_outside(others))
        )
    return found


class Confirmation(NamedTuple):
    """Tests whether a run is worse inside each suspect than on the rest of the same categories.

    With a `baseline`, it tests instead whether the run is worse there than that other run.
    """

    table: SliceTable
    items: Items
    rows: np.ndarray  # the indices of the exam's rows that the test may use
    values: np.ndarray  # the run's accuracy on each of `rows`: 1, 0, 0.5 for a tie, or NaN
    rows_per_outcome: int  # how many rows share one outcome: 2 if accuracy is measured on pairs
    baseline: np.ndarray | None = None  # the other run's accuracy on each of `rows`

    def confirmed(self, tested: Sequence[Suspect]) -> list[dict[str, Any]]:
        """The figures of the suspects that pass the test.

        P-values are corrected by Holm's method, so the chance that any suspect passes by luck is at most 5%. A weak
        spot that lies wholly inside a broader one is left out, unless the broader one is a whole category.
        """
        spots = [self._tested(suspect) for suspect in tested]
        corrected = holm(np.array([spot["p_value"] for spot in spots]))
        held = {
            suspect.number: spot | {"p_value": float(p_value)}
            for suspect, spot, p_value in zip(tested, spots, corrected, strict=True)
            if p_value < 1 - CONFIDENCE
        }
        broad = {number: self.table.cells_of(number) for number in held if not self.table.is_category[number]}
        return [
            spot
            for number, spot in held.items()
            if not any(other != number and cells[self.table.cells_of(number)].all() for other, cells in broad.items())
        ]

    def _tested(self, suspect: Suspect) -> dict[str, Any]:
        """The suspect's figures, with the uncorrected p-value of a one-sided t-test that it is worse than expected."""
        outcomes = self.values if self.baseline is None else self.values - self.baseline
        cell, known = self.table.cell[self.rows], ~np.isnan(outcomes)
        inside = suspect.inside[cell] & known
        if self.baseline is None:
            inside, weights, strata = self._against_the_rest(suspect, inside, suspect.outside[cell] & known)
        else:
            weights, strata = inside / max(inside.sum(), 1), inside.astype(np.int64)
        if inside.sum() < FEWEST_CONFIRMING:
            return {"p_value": 1.0}
        used = weights != 0
        weights, strata, outcomes = weights[used], strata[used], outcomes[used]
        gap = float(weights @ outcomes)
        residuals = outcomes - (np.bincount(strata, outcomes) / np.bincount(strata).clip(1))[strata]
        error = self._slicing(used).estimate(weights * residuals * len(weights)).error[0]
        # A slice whose answers are all wrong has no variance, and would look certain however small it is. So its
        # standard error is raised to at least what the variance of the comparison's rows would give.
        usual = outcomes[weights < 0] if self.baseline is None else (self.values - self.baseline)[known]
        spread = (usual.var() * len(usual) + 0.5) / (len(usual) + 2)
        error = np.maximum(error, np.sqrt(spread * self.rows_per_outcome * (weights @ weights)))
        level = self._slicing(inside).estimate(self.values[inside])
        p_value = np.nan_to_num(stdtr(level.freedom[0], gap / error), nan=1) if gap <= -SMALLEST_GAP else 1
        (low,), (high,) = level.share_interval(self.rows_per_outcome)
        conditions, value = self.table.conditions[suspect.number], float(level.value[0])
        return {
            "slice": slice_name(conditions),
            "conditions": conditions,
            "value": value,
            "low": float(low),
            "high": float(high),
            "expected": round(value - gap, 9),
            "statements": int(inside.sum()),
            "p_value": float(p_value),
        }

    def _against_the_rest(
        self, suspect: Suspect, inside: np.ndarray, outside: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Sets up the comparison of a suspect's rows with the rows outside it. Returns three arrays over the rows:

        - Whether the row is inside the suspect, and has rows outside to be compared with.
        - A weight, such that the weighted sum of the accuracies is the suspect's mean minus that of the rest.
        - The group within which the row's variance is measured: the suspect, or else the row's category.

        The rows outside are weighted to have the same mix of categories as the suspect, so that a slice doesn't look
        weak just for lying in a hard category. If the suspect is a whole category, they have the exam's mix of the
        other categories.
        """
        table, category = self.table, self.table.category[self.table.cell[self.rows]]
        count = table.category.max() + 1
        others = np.bincount(category[outside], minlength=count)
        if table.is_category[suspect.number]:
            shares = np.bincount(table.category, table.sizes * suspect.outside, count) * (others > 0)
            inside = inside & shares.any()
        else:
            inside = inside & (others > 0)[category]
            shares = np.bincount(category[inside], minlength=count)
        weights = inside / max(inside.sum(), 1) - outside * (shares / max(shares.sum(), 1) / others.clip(1))[category]
        return inside, weights, np.where(inside, count, category)

    def _slicing(self, marked: np.ndarray) -> Slicing:
        """The marked rows as a single slice, for estimating a mean with its error."""
        return Slicing(self.items.group_photos.take(self.rows[marked]), np.zeros(marked.sum()), 1)
