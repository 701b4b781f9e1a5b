"""Chooses the suspects: the slices that best explain a run's mistakes. `confirmation.py` then tests them.

For each slice, two hypotheses are weighed: that the run is worse inside the slice than on the rest of the same
categories, and that it is not. The odds of the first are its prior odds times the likelihood ratio of the answers. The
slice with the highest odds becomes a suspect, its statements are set aside, and the rest is searched again. So a slice
that looks weak only because it overlaps a weaker one drops out, and "animal" beats "dog" and "cat" unless the other
animals are fine.

Evidence is counted in *trials*. Usually a trial is one pair. A complexity exam repeats each pair with longer and longer
sentences, and a model tends to get those repeats right or wrong together, so they count as one trial. A *cell* is a
group of rows that lie in the same slices: see `SliceTable`.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from sceneprobe.analysis.figures.intervals import factorized
from sceneprobe.analysis.figures.items import Items
from sceneprobe.analysis.weakness.slices import SliceTable

# The prior for how weak a weak slice is. Each key is a share of its accuracy that the run might lose there, and each
# value is the probability of that.
LOSSES = {0.04: 0.02, 0.1: 0.08, 0.2: 0.2, 0.3: 0.25, 0.45: 0.35, 0.8: 0.1}
# A small category's accuracy is noisy, so it is estimated as if it had this many more trials at the exam's mean.
TRIALS_AT_THE_MEAN = 12
TRIALS_AT_THE_MEAN_IN_AN_AVERAGE = 3  # Fewer such trials are added where several categories are averaged.
# The upper limit on `CellTotals.tosses_per_trial`.
MOST_TOSSES_PER_TRIAL = 4
AFTER_A_WEAK_CATEGORY = 4  # A model that lacks one capability is this many times likelier to lack another.
# A slice needs these odds to become a suspect. They are low, since every suspect must still be confirmed.
LEAST_ODDS = 0.2
MOST_SUSPECTS = 12


class CellTotals(NamedTuple):
    """A run's answers, summed over each cell of a `SliceTable`."""

    trials: np.ndarray
    right: np.ndarray  # how many of the trials the run got right
    baseline: np.ndarray | None  # how many of the trials the other run got right, if two runs are compared
    # How many independent coin tosses one trial is worth as evidence. It is above 1 if outcomes vary less than a
    # coin's, as they do when ties count half.
    tosses_per_trial: float


class SliceOdds(NamedTuple):
    """How likely each slice is to be weak, given that the statements of some suspects have been set aside."""

    log_odds: np.ndarray  # for each slice, the log-odds that it is weak, against there being no further weak spot
    unexplained: np.ndarray  # for each cell, whether it lies outside the suspects that were set aside
    loss: np.ndarray  # for each slice, the accuracy that the run is expected to lose there if the slice is weak
    variance: np.ndarray  # for each slice, the variance of one trial's outcome
    # A matrix of slices by categories. If the slice is weak, the category's measured accuracy is too low by this share
    # of the slice's loss, since the slice is a part of it.
    pull: np.ndarray

    @property
    def best(self) -> int:
        """The index of the slice that is likeliest to be weak."""
        return int(self.log_odds.argmax())


def cell_totals(
    table: SliceTable, items: Items, rows: np.ndarray, values: np.ndarray, baseline: np.ndarray | None = None
) -> CellTotals:
    """Sums a run's answers by cell. `values` are its accuracies on `rows`, with NaN where it has none.

    `baseline` holds another run's accuracies on `rows`, if two runs are compared.
    """
    differences = values if baseline is None else values - baseline
    known = ~np.isnan(differences)
    rows, values = rows[known], values[known]
    true = np.where(items.label[rows] | (items.across_views[rows] < 0), rows, items.across_views[rows])
    trial = factorized(items.quartet[rows].astype(np.int64) * len(items.random_key) + items.photo[true])[0]
    weight = 1 / np.bincount(trial)[trial]

    def by_cell(amounts: np.ndarray | float) -> np.ndarray:
        return np.bincount(table.cell[rows], weight * amounts, len(table.sizes))

    level = (values.sum() + 1) / (len(values) + 2)
    spread = (differences[known].var() * len(values) + 0.5) / (len(values) + 2) if len(values) else 1
    tosses_per_trial = min(level * (1 - level) / spread, MOST_TOSSES_PER_TRIAL)
    return CellTotals(
        by_cell(1), by_cell(values), None if baseline is None else by_cell(baseline[known]), tosses_per_trial
    )


def explain(table: SliceTable, totals: CellTotals, eligible: np.ndarray, least_odds: float) -> list[SliceOdds]:
    """Picks suspects among the `eligible` slices, one after another, for as long as their odds reach `least_odds`.

    Returns one `SliceOdds` for each suspect. It is computed with the other suspects set aside, so its `best` is that
    suspect. One more `SliceOdds` comes last. It has all suspects set aside, and tells where a further weak spot might
    be.
    """

    @cache
    def odds_without(*others: int) -> SliceOdds:
        odds = _slice_odds(table, totals, list(others))
        odds.log_odds[~eligible], odds.log_odds[list(others)] = -np.inf, -np.inf
        return odds

    def is_likely(odds: SliceOdds) -> bool:
        return bool(odds.log_odds[odds.best] >= np.log(least_odds))

    def greedy(categories_last: bool) -> tuple[float, list[int]]:
        """Repeatedly takes the likeliest slice and sets it aside. Returns the total evidence, and the slices."""
        total, found = 0.0, list[int]()
        while is_likely(odds := odds_without(*found)) and len(found) < MOST_SUSPECTS:
            others = odds._replace(log_odds=np.where(table.is_category, -np.inf, odds.log_odds))
            odds = others if categories_last and is_likely(others) else odds
            total, found = total + odds.log_odds.max() - np.log(least_odds), [*found, odds.best]
        return total, found

    total, found = greedy(categories_last=False)
    # If a run is weak on small things, a category of mostly small things looks weak too, and taking it first would
    # hide the real cause. So the search is repeated with categories last, and the better explanation is kept.
    if table.is_category[found].any():
        _, found = max((total, found), greedy(categories_last=True))
    # An early suspect may have been chosen for mistakes that later ones explain, so each is chosen again without those.
    explanation: list[SliceOdds] = []
    for place in range(len(found)):
        if is_likely(odds := odds_without(*(odds.best for odds in explanation), *found[place + 1 :])):
            explanation.append(odds)
    return [*explanation, odds_without(*(odds.best for odds in explanation))]


def suspects(table: SliceTable, totals: CellTotals, eligible: np.ndarray) -> list[int]:
    """The suspects' indices in `table.conditions`, the likeliest first."""
    explanation = explain(table, totals, eligible, LEAST_ODDS)[:-1] if eligible.any() else []
    return [odds.best for odds in sorted(explanation, key=lambda odds: -odds.log_odds.max())]


def _slice_odds(table: SliceTable, totals: CellTotals, aside: list[int]) -> SliceOdds:
    """The odds that each slice is weak, judged on the statements outside the suspects listed in `aside`."""
    # A weak category's statements stay in the search, since a slice may be weak even for that category.
    weak_categories = [number for number in aside if table.is_category[number] and totals.baseline is None]
    unexplained = table.cells_outside([number for number in aside if number not in weak_categories])
    trials, right = table.members @ (totals.trials * unexplained), table.members @ (totals.right * unexplained)
    if totals.baseline is None:
        expected, worth, pull = _expected(table, totals, unexplained, table.cells_outside(weak_categories))
    else:
        expected, worth, pull = table.members @ (totals.baseline * unexplained), trials, np.zeros((len(trials), 1))
    # `level` is a slice's accuracy if it is not weak, and `gap` how far its measured accuracy lies from that.
    gap = (right - expected) / worth.clip(1e-9)
    usual = (totals.right.sum() + 0.75) / (totals.trials.sum() + 1)
    level = np.where(trials > 0, right / trials.clip(1e-9) - gap, usual).clip(0.02, 0.98)[:, None]
    mean, lowered = (level + gap[:, None]).clip(0, 1), level * (1 - np.array(list(LOSSES)))
    # The log-likelihood ratio of one coin toss, for each size of loss. The ratios are then averaged over those sizes.
    per_toss = mean * np.log(lowered / level) + (1 - mean) * np.log((1 - lowered) / (1 - level))
    by_loss = totals.tosses_per_trial * worth[:, None] * per_toss + np.log(list(LOSSES.values()))
    log_ratios = np.logaddexp.reduce(by_loss, axis=1)
    loss = (np.exp(by_loss - log_ratios[:, None]) * (level - lowered)).sum(1)
    if weak_categories:
        log_ratios += np.log(AFTER_A_WEAK_CATEGORY) * table.is_category
    midway = level[:, 0] - loss / 2
    return SliceOdds(
        np.log(table.prior_odds) + log_ratios, unexplained, loss, midway * (1 - midway) / totals.tosses_per_trial, pull
    )


def _expected(table: SliceTable, totals: CellTotals, cells: np.ndarray, usual: np.ndarray) -> tuple[np.ndarray, ...]:
    """What each slice would score if it were no weaker than the categories that it lies in.

    Only the cells that `cells` marks are used. `usual` marks the cells outside weak categories, from which the exam's
    mean accuracy is taken. Returns three arrays over the slices:

    - The expected number of right trials.
    - The number of trials that the comparison is worth. That is fewer than the slice has if it fills most of a
      category, and so leaves little to compare it with.
    - `SliceOdds.pull`.
    """
    trials, right = totals.trials * cells, totals.right * cells
    total = trials[usual].sum() + 1
    mean = (right[usual].sum() + 0.75) / total
    added = np.where(np.bincount(table.category, usual) > 0, TRIALS_AT_THE_MEAN, 1e-6)
    in_category = np.bincount(table.category, trials) + added
    levels = (np.bincount(table.category, right) + added * mean) / in_category
    by_category = table.members @ (np.eye(len(levels))[table.category] * trials[:, None])
    of_the_mean = (by_category @ (added > 1) / total)[:, None]
    expected, pull = by_category @ levels, (by_category + added * of_the_mean) / in_category
    whole = np.flatnonzero(table.is_category)
    expected[whole], pull[whole] = _expected_of_categories(table, trials, right, table.sizes * cells * usual, mean)
    return expected, (by_category * (1 - pull)).sum(1).clip(0), pull


def _expected_of_categories(
    table: SliceTable, trials: np.ndarray, right: np.ndarray, sizes: np.ndarray, mean: float
) -> tuple[np.ndarray, np.ndarray]:
    """The expected right trials and the `pull` of the slices that are whole categories.

    A category is expected to score as the other categories do. Those are weighted by their size in the exam and not by
    their trials, since a probe samples the weak ones most.
    """
    own = table.category[table.members.indices[table.members.indptr[np.flatnonzero(table.is_category)]]]
    trials, right, sizes = (np.bincount(table.category, each) for each in (trials, right, sizes))
    shares = sizes * (np.arange(len(sizes)) != own[:, None])
    shares /= shares.sum(1, keepdims=True).clip(1e-9)
    counts = trials + TRIALS_AT_THE_MEAN_IN_AN_AVERAGE
    rest = shares @ ((right + TRIALS_AT_THE_MEAN_IN_AN_AVERAGE * mean) / counts)
    kept = shares.any(1) / (1 + trials[own] * (shares**2 @ (1 / counts)))
    return right[own] + kept * (trials[own] * rest - right[own]), 1 - kept[:, None]
