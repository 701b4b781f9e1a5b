"""The slices of an exam that could be weak spots."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from scipy import sparse

from sceneprobe.analysis.figures.dimensions import NONE
from sceneprobe.analysis.figures.intervals import factorized
from sceneprobe.analysis.figures.items import Items

SEARCHED = ("concept", "hypernym", "relation", "size", "position", "dataset", "wording")
FEWEST_STATEMENTS = 20
# Before any evidence: the odds that some slice of one dimension is weak, and that one within a category is.
PRIOR_ODDS, PRIOR_ODDS_IN_A_CATEGORY = 1 / 8, 1 / 32

Conditions = dict[str, str]  # dimension to label


class SliceTable:
    """Each category, and each label of a dimension, alone and within each category. Slices overlap.

    Rows with the same labels form a cell, and `members` has a row of cells for each slice. Of slices with the same
    rows only the first is kept, so a hypernym stands only for several nouns.
    """

    def __init__(self, items: Items, rows: np.ndarray) -> None:
        cell = np.zeros(len(rows), np.int64)
        for dimension in ("category", *SEARCHED):
            codes, names = items.labels(dimension)
            cell = factorized(cell * len(names) + codes[rows])[0]
        self.cell = np.full(len(items), -1)  # of each row of the exam
        self.cell[rows] = cell
        self.sizes = np.bincount(cell)
        examples = np.empty(len(self.sizes), np.int64)
        examples[cell] = rows
        codes, self._category_names = items.labels("category")
        self.category = codes[examples].astype(np.int64)  # of each cell

        self.conditions: list[Conditions] = []
        parts, odds, seen = [], [], list[int]()
        # Two slices have the same sum of their cells' random marks only if they have the same cells.
        marks = np.random.default_rng(0).integers(1 << 40, size=len(self.sizes))
        for conditions, members, prior in self._families(items, examples):
            sums, first = np.unique(members @ marks, return_index=True)
            kept = np.sort(first[~np.isin(sums, seen)])
            seen += sums.tolist()
            sizes = members[kept] @ self.sizes
            self.conditions += [conditions[n] for n in kept]
            parts.append(members[kept])
            odds.append(prior * sizes / max(sizes.sum(), 1))  # A loss matters more where the slice is larger.
        self.members = sparse.vstack(parts, "csr", np.float64)
        self.prior_odds = np.concatenate(odds)
        self.is_category = np.array([list(conditions) == ["category"] for conditions in self.conditions], bool)

    @cached_property
    def slices_of(self) -> sparse.csr_array:
        """A row of slices for each cell."""
        return self.members.T.tocsr()

    def cells_of(self, number: int) -> np.ndarray:
        inside = np.zeros(len(self.sizes), bool)
        inside[self.members.indices[self.members.indptr[number] : self.members.indptr[number + 1]]] = True
        return inside

    def cells_outside(self, numbers: Sequence[int]) -> np.ndarray:
        return ~np.any([np.zeros(len(self.sizes), bool), *map(self.cells_of, numbers)], axis=0)

    def _families(
        self, items: Items, examples: np.ndarray
    ) -> Iterator[tuple[list[Conditions], sparse.csr_array, float]]:
        categories = self._category_names
        keys, members = self._grouped(np.arange(len(examples)), self.category)
        yield [{"category": categories[key]} for key in keys], members, PRIOR_ODDS
        labelled = {dimension: _labels(items, dimension, examples) for dimension in SEARCHED}
        for dimension, (cells, codes, names) in labelled.items():
            keys, members = self._grouped(cells, codes)
            yield [{dimension: names[key]} for key in keys], members, PRIOR_ODDS
        for dimension, (cells, codes, names) in labelled.items():
            keys, members = self._grouped(cells, self.category[cells] * len(names) + codes)
            both = [{"category": categories[key // len(names)], dimension: names[key % len(names)]} for key in keys]
            yield both, members, PRIOR_ODDS_IN_A_CATEGORY

    def _grouped(self, cells: np.ndarray, keys: np.ndarray) -> tuple[np.ndarray, sparse.csr_array]:
        """The keys that have enough statements, and the cells of each."""
        distinct, number = np.unique(keys, return_inverse=True)
        members = sparse.csr_array((np.ones(len(cells), np.int64), (number, cells)), (len(distinct), len(self.sizes)))
        large = np.flatnonzero(members @ self.sizes >= FEWEST_STATEMENTS)
        return distinct[large], members[large]


def _labels(items: Items, dimension: str, examples: np.ndarray) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Cells and their labels' codes, side by side, and the labels' names. A cell may have several hypernyms."""
    if dimension != "hypernym":
        codes, names = items.labels(dimension)
        cells = np.flatnonzero(np.array(names, object)[codes[examples]] != NONE)
        return cells, codes[examples][cells].astype(np.int64), names
    # The narrower first, so that the name is "fish" if all of an exam's animals are fish.
    names = list(dict.fromkeys(name for line in sorted(items.hypernyms, key=len, reverse=True) for name in line))
    numbers = {name: number for number, name in enumerate(names)}
    pairs = [(noun, numbers[name]) for noun, line in enumerate(items.hypernyms) for name in line]
    nouns, kinds = np.array(pairs, np.int64).reshape(-1, 2).T
    taxonomy = sparse.csr_array((np.ones(len(pairs)), (nouns, kinds)), (len(items.hypernyms), len(names)))
    cells, codes = taxonomy[items.labels("concept").codes[examples]].nonzero()
    return cells, codes.astype(np.int64), names


def slice_name(conditions: Conditions) -> str:
    return ", ".join(f"{dimension} {label}" for dimension, label in conditions.items())
