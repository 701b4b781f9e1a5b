"""Which slices explain a run's mistakes best. This only nominates: `confirmation.py` tests on other photos.

Each slice is a hypothesis: that the run is worse inside it than on the rest of the same categories. Its odds are its
prior odds times its likelihood ratio. The likeliest is taken, its statements are set aside, and the rest is searched
again. So a slice that is weak only because it overlaps a weaker one drops out, and "animal" beats "dog" and "cat"
unless the other animals are fine.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from sceneprobe.analysis.figures.intervals import factorized
from sceneprobe.analysis.figures.items import Items
from sceneprobe.analysis.weakness.slices import SliceTable

# The shares of its accuracy that a run might lose on a weak slice, and how likely each is taken to be.
LOSSES = {0.04: 0.02, 0.1: 0.08, 0.2: 0.2, 0.3: 0.25, 0.45: 0.35, 0.8: 0.1}
# A category's level is drawn towards the exam's as if by this many more draws, which steadies a small sample.
DRAWS_AT_THE_MEAN = 12
DRAWS_IN_A_MIX = 3  # the same, where several categories' levels are averaged
MOST_SHARPNESS = 4
AFTER_A_WEAK_CATEGORY = 4  # A model that lacks one capability is this many times likelier to lack another.
LEAST_ODDS = 0.2  # lenient, since every suspect must still be confirmed
MOST_SUSPECTS = 12


class Tally(NamedTuple):
    """By cell. A draw is one pair, or all pairs of one quartet on one photo, which stand or fall together."""

    draws: np.ndarray
    right: np.ndarray
    baseline: np.ndarray | None  # the other run's `right`, in a comparison
    sharpness: float  # how many tosses of a coin one draw is worth: 2 if it is two independent yeses or noes


class Step(NamedTuple):
    log_odds: np.ndarray  # of each slice, against there being no further weak spot
    unexplained: np.ndarray  # the cells that no other suspect holds
    loss: np.ndarray  # of each slice, if it is weak: how much accuracy it loses
    variance: np.ndarray  # of each slice: that of one draw, midway between its accuracy and that of the rest
    pull: np.ndarray  # by slice and category: the share of the slice's loss that lowers the category's level

    @property
    def best(self) -> int:
        return int(self.log_odds.argmax())


def tally_of(
    table: SliceTable, items: Items, rows: np.ndarray, values: np.ndarray, baseline: np.ndarray | None = None
) -> Tally:
    """`values` and `baseline` are the accuracies of `rows`, with NaN for none."""
    differences = values if baseline is None else values - baseline
    known = ~np.isnan(differences)
    rows, values = rows[known], values[known]
    draw = factorized(items.quartet[rows].astype(np.int64) * len(items.lot) + items.photo[rows])[0]
    weight = 1 / np.bincount(draw)[draw]

    def by_cell(amounts: np.ndarray | float) -> np.ndarray:
        return np.bincount(table.cell[rows], weight * amounts, len(table.sizes))

    level = (values.sum() + 1) / (len(values) + 2)
    spread = (differences[known].var() * len(values) + 0.5) / (len(values) + 2) if len(values) else 1
    sharpness = min(level * (1 - level) / spread, MOST_SHARPNESS)
    return Tally(by_cell(1), by_cell(values), None if baseline is None else by_cell(baseline[known]), sharpness)


def explain(table: SliceTable, tally: Tally, eligible: np.ndarray, least_odds: float) -> list[Step]:
    """A step for each suspect, with all the others set aside; and a last one, whose best is below `least_odds`."""

    @cache
    def step_without(*others: int) -> Step:
        step = _step(table, tally, list(others))
        step.log_odds[~eligible], step.log_odds[list(others)] = -np.inf, -np.inf
        return step

    def is_likely(step: Step) -> bool:
        return bool(step.log_odds[step.best] >= np.log(least_odds))

    def greedy(categories_last: bool) -> tuple[float, list[int]]:
        total, found = 0.0, list[int]()
        while is_likely(step := step_without(*found)) and len(found) < MOST_SUSPECTS:
            others = step._replace(log_odds=np.where(table.is_category, -np.inf, step.log_odds))
            step = others if categories_last and is_likely(others) else step
            total, found = total + step.log_odds.max() - np.log(least_odds), [*found, step.best]
        return total, found

    total, found = greedy(categories_last=False)
    # A category of mostly small things looks weak if those are, and would hide that they are weak everywhere.
    if table.is_category[found].any():
        _, found = max((total, found), greedy(categories_last=True))
    # An early choice may have stood in for later ones, so each is made again.
    steps: list[Step] = []
    for place in range(len(found)):
        if is_likely(step := step_without(*(step.best for step in steps), *found[place + 1 :])):
            steps.append(step)
    return [*steps, step_without(*(step.best for step in steps))]


def suspects(table: SliceTable, tally: Tally, eligible: np.ndarray) -> list[int]:
    """The numbers of slices, the likeliest first."""
    steps = explain(table, tally, eligible, LEAST_ODDS)[:-1] if eligible.any() else []
    return [step.best for step in sorted(steps, key=lambda step: -step.log_odds.max())]


def _step(table: SliceTable, tally: Tally, aside: list[int]) -> Step:
    # A weak category doesn't explain a slice that is weak even for that category.
    weak_categories = [number for number in aside if table.is_category[number] and tally.baseline is None]
    unexplained = table.cells_outside([number for number in aside if number not in weak_categories])
    draws, right = table.members @ (tally.draws * unexplained), table.members @ (tally.right * unexplained)
    if tally.baseline is None:
        expected, worth, pull = _expected(table, tally, unexplained, table.cells_outside(weak_categories))
    else:
        expected, worth, pull = table.members @ (tally.baseline * unexplained), draws, np.zeros((len(draws), 1))
    gap = (right - expected) / worth.clip(1e-9)
    usual = (tally.right.sum() + 0.75) / (tally.draws.sum() + 1)
    level = np.where(draws > 0, right / draws.clip(1e-9) - gap, usual).clip(0.02, 0.98)[:, None]
    mean, lowered = (level + gap[:, None]).clip(0, 1), level * (1 - np.array(list(LOSSES)))
    a_toss = mean * np.log(lowered / level) + (1 - mean) * np.log((1 - lowered) / (1 - level))
    by_loss = tally.sharpness * worth[:, None] * a_toss + np.log(list(LOSSES.values()))
    log_ratios = np.logaddexp.reduce(by_loss, axis=1)
    loss = (np.exp(by_loss - log_ratios[:, None]) * (level - lowered)).sum(1)
    if weak_categories:
        log_ratios += np.log(AFTER_A_WEAK_CATEGORY) * table.is_category
    midway = level[:, 0] - loss / 2
    return Step(np.log(table.prior_odds) + log_ratios, unexplained, loss, midway * (1 - midway) / tally.sharpness, pull)


def _expected(table: SliceTable, tally: Tally, cells: np.ndarray, usual: np.ndarray) -> tuple[np.ndarray, ...]:
    """How many of each slice's draws would be right at its categories' levels, what that is worth in draws, and `pull`.

    The more of a category a slice takes up, the less is left to compare it with. `usual` is false in weak categories.
    """
    draws, right = tally.draws * cells, tally.right * cells
    total = draws[usual].sum() + 1
    mean = (right[usual].sum() + 0.75) / total
    added = np.where(np.bincount(table.category, usual) > 0, DRAWS_AT_THE_MEAN, 1e-6)
    in_category = np.bincount(table.category, draws) + added
    levels = (np.bincount(table.category, right) + added * mean) / in_category
    by_category = table.members @ (np.eye(len(levels))[table.category] * draws[:, None])
    of_the_mean = (by_category @ (added > 1) / total)[:, None]
    expected, pull = by_category @ levels, (by_category + added * of_the_mean) / in_category
    whole = np.flatnonzero(table.is_category)
    expected[whole], pull[whole] = _expected_of_categories(table, draws, right, table.sizes * cells * usual, mean)
    return expected, (by_category * (1 - pull)).sum(1).clip(0), pull


def _expected_of_categories(
    table: SliceTable, draws: np.ndarray, right: np.ndarray, sizes: np.ndarray, mean: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each is set against the others as the exam mixes them, since a search samples the weak ones most."""
    own = table.category[table.members.indices[table.members.indptr[np.flatnonzero(table.is_category)]]]
    draws, right, sizes = (np.bincount(table.category, each) for each in (draws, right, sizes))
    shares = sizes * (np.arange(len(sizes)) != own[:, None])
    shares /= shares.sum(1, keepdims=True).clip(1e-9)
    counts = draws + DRAWS_IN_A_MIX
    rest = shares @ ((right + DRAWS_IN_A_MIX * mean) / counts)
    kept = shares.any(1) / (1 + draws[own] * (shares**2 @ (1 / counts)))
    return right[own] + kept * (draws[own] * rest - right[own]), 1 - kept[:, None]
