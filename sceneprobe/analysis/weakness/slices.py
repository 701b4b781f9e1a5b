"""Lists the slices of an exam that the search for weak spots considers.

A *dimension* is a way to split an exam, such as "size", and a *label* is one of its values, such as "small". A slice is
the set of rows with one label, or with one label inside one category.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from scipy import sparse

from sceneprobe.analysis.figures.dimensions import NONE, RowLabels, readable
from sceneprobe.analysis.figures.intervals import factorized
from sceneprobe.analysis.figures.items import Items

# The dimensions that are searched besides "category". `figures/dimensions.py` defines them.
SEARCHED = ("class", "concept", "hypernym", "relation", "size", "position", "dataset", "wording")
FEWEST_STATEMENTS = 20  # A slice with fewer statements than this is not searched.
# The prior odds, before any answer is seen, that a dimension has a weak slice: over the whole exam, and inside a single
# category.
PRIOR_ODDS, PRIOR_ODDS_IN_A_CATEGORY = 1 / 8, 1 / 32

Conditions = dict[str, str]  # defines a slice by dimension and label, such as {"category": "color", "size": "small"}


class SliceTable:
    """All slices that are searched: each category, and each label of a dimension, alone and within each category.

    A slice is identified by its index in `conditions`. Slices overlap. To make sums over them cheap, the rows that have
    the same label in every dimension are merged into one *cell*, which lies wholly inside or outside each slice.
    `members` is a sparse matrix of slices by cells, with 1 where the slice holds the cell.

    If several slices have exactly the same rows, only the first is kept. So "animal" is listed only if the exam has
    several kinds of animal.
    """

    def __init__(self, items: Items, rows: np.ndarray) -> None:
        cell = np.zeros(len(rows), np.int64)
        for dimension in ("category", *SEARCHED):
            codes, names = _searched_labels(items, dimension)
            cell = factorized(cell * len(names) + codes[rows])[0]
        self.cell = np.full(len(items), -1)  # each row's cell, or -1 for a row that is not searched
        self.cell[rows] = cell
        self.sizes = np.bincount(cell)  # the number of rows in each cell
        examples = np.empty(len(self.sizes), np.int64)  # one row of each cell
        examples[cell] = rows
        codes, self._category_names = items.labels("category")
        self.category = codes[examples].astype(np.int64)  # each cell's category

        self.conditions: list[Conditions] = []
        parts, odds, seen = [], [], list[int]()
        # To find duplicates, each cell gets a random number. Only slices with the same cells have the same sum.
        marks = np.random.default_rng(0).integers(1 << 40, size=len(self.sizes))
        for conditions, members, prior in self._families(items, examples):
            sums, first = np.unique(members @ marks, return_index=True)
            kept = np.sort(first[~np.isin(sums, seen)])
            seen += sums.tolist()
            sizes = members[kept] @ self.sizes
            self.conditions += [conditions[n] for n in kept]
            parts.append(members[kept])
            odds.append(prior * sizes / max(sizes.sum(), 1))  # Larger slices get more of their dimension's odds.
        self.members = sparse.vstack(parts, "csr", np.float64)
        self.prior_odds = np.concatenate(odds)
        self.is_category = np.array([list(conditions) == ["category"] for conditions in self.conditions], bool)

    @cached_property
    def slices_of(self) -> sparse.csr_array:
        """`members` transposed: a matrix of cells by slices."""
        return self.members.T.tocsr()

    def cells_of(self, number: int) -> np.ndarray:
        """For each cell, whether this slice holds it."""
        inside = np.zeros(len(self.sizes), bool)
        inside[self.members.indices[self.members.indptr[number] : self.members.indptr[number + 1]]] = True
        return inside

    def cells_outside(self, numbers: Sequence[int]) -> np.ndarray:
        """For each cell, whether it lies outside all of these slices."""
        return ~np.any([np.zeros(len(self.sizes), bool), *map(self.cells_of, numbers)], axis=0)

    def _families(
        self, items: Items, examples: np.ndarray
    ) -> Iterator[tuple[list[Conditions], sparse.csr_array, float]]:
        """For each dimension, first alone and then within categories, yields its slices.

        Each item has the slices' conditions, their rows of `members`, and the prior odds that they share.
        """
        categories = self._category_names
        keys, members = self._grouped(np.arange(len(examples)), self.category)
        yield [{"category": categories[key]} for key in keys], members, PRIOR_ODDS
        labelled = {dimension: _labelled_cells(items, dimension, examples) for dimension in SEARCHED}
        for dimension, (cells, codes, names) in labelled.items():
            keys, members = self._grouped(cells, codes)
            yield [{dimension: names[key]} for key in keys], members, PRIOR_ODDS
        for dimension, (cells, codes, names) in labelled.items():
            keys, members = self._grouped(cells, self.category[cells] * len(names) + codes)
            both = [{"category": categories[key // len(names)], dimension: names[key % len(names)]} for key in keys]
            yield both, members, PRIOR_ODDS_IN_A_CATEGORY

    def _grouped(self, cells: np.ndarray, keys: np.ndarray) -> tuple[np.ndarray, sparse.csr_array]:
        """Groups cells by their keys. Returns the keys that have enough statements, and a matrix of those by cells."""
        distinct, number = np.unique(keys, return_inverse=True)
        members = sparse.csr_array((np.ones(len(cells), np.int64), (number, cells)), (len(distinct), len(self.sizes)))
        large = np.flatnonzero(members @ self.sizes >= FEWEST_STATEMENTS)
        return distinct[large], members[large]


def _searched_labels(items: Items, dimension: str) -> RowLabels:
    """Each row's label as `Items.labels` gives it, but NONE where the two rows of a pair have different labels.

    That happens only for a pair of two sentences on a single view. A slice that held just one of them would measure the
    model's preference for a word, and not what it sees.
    """
    codes, names = items.asked_classes if dimension == "class" else items.labels(dimension)
    names, other = list(dict.fromkeys([*names, NONE])), items.across_views
    return RowLabels(np.where((other < 0) | (codes[other] == codes), codes.astype(np.int64), names.index(NONE)), names)


def _labelled_cells(items: Items, dimension: str, examples: np.ndarray) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """The cells that have a label in this dimension, the code of each one's label, and the labels' names by code.

    `examples` holds one row of each cell. For the dimension "hypernym" a cell is listed once for each hypernym of its
    noun, since a shark is both a fish and an animal.
    """
    if dimension != "hypernym":
        codes, names = _searched_labels(items, dimension)
        cells = np.flatnonzero(np.array(names, object)[codes[examples]] != NONE)
        return cells, codes[examples][cells], names
    concepts = _searched_labels(items, "concept")
    # Narrower hypernyms come first. If all of an exam's animals are fish, the slice that is kept is then called "fish".
    names = list(dict.fromkeys(name for line in sorted(items.hypernyms, key=len, reverse=True) for name in line))
    numbers = {name: number for number, name in enumerate(names)}
    pairs = [(noun, numbers[name]) for noun, line in enumerate(items.hypernyms) for name in line]
    nouns, kinds = np.array(pairs, np.int64).reshape(-1, 2).T
    taxonomy = sparse.csr_array((np.ones(len(pairs)), (nouns, kinds)), (len(concepts.names), len(names)))
    cells, codes = taxonomy[concepts.codes[examples]].nonzero()
    return cells, codes.astype(np.int64), names


def slice_name(conditions: Conditions) -> str:
    """The slice as reports name it, such as "category color, size small"."""
    return ", ".join(f"{dimension} {readable(dimension, label)}" for dimension, label in conditions.items())
