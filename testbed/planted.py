"""Measures how often the search for weak spots finds one that was planted in a simulated yes/no model.

It compares a probe's adaptive search with uniform sampling on the same budget.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import entr

from sceneprobe.analysis.figures.results import Results
from sceneprobe.analysis.figures.sampling import PairSample
from sceneprobe.analysis.weakness.confirmation import (
    Confirmation,
    confirmable,
    search_and_confirming_rows,
    without_overlaps,
)
from sceneprobe.analysis.weakness.search import BudgetedSearch
from sceneprobe.analysis.weakness.slices import SliceTable
from sceneprobe.analysis.weakness.suspects import cell_totals, suspects


class Rates(NamedTuple):
    """The outcome of many trials, as shares of those trials."""

    found: float  # every planted slice was reported, with exactly its conditions
    false: float  # any slice was reported that was not planted


class PlantedTrials:
    """Trials on one exam. `probed`, `uniform` and the result of `told` are the methods that `rates` can measure."""

    def __init__(self, exam, skill=0.9):
        results = Results(exam)
        self.items, self.rows, self.skill = results.items, results.rows(), skill
        self.table = SliceTable(self.items, self.rows)

    def share(self, conditions):
        return self.items.rows_with(conditions)[self.rows].mean()

    def margins(self, planted, seed):
        """A model's answers: right on `skill` of the statements, varying by photograph, but guessing in `planted`
        slices.
        """
        items, random = self.items, np.random.default_rng([seed, 2])
        right = self.skill + random.uniform(-1, 1, len(items.random_key))[items.photo] * (1 - self.skill)
        for conditions in planted:
            right[items.rows_with(conditions)] = 0.5
        return np.where((random.random(len(items)) < right) == items.label, 1.0, -1.0)

    def probed(self, sample, budget):
        return BudgetedSearch(sample, self.table).run(budget)

    def uniform(self, sample, budget):
        """The search and the test that `report` uses, on a random sample of the pairs that either of them can use."""
        searched, confirming = search_and_confirming_rows(self.items, self.rows)
        sample.score(sample.pairs_in(np.union1d(searched, confirming))[: budget // 2])
        rows, values = sample.accuracies(confirming)
        totals = cell_totals(self.table, self.items, *sample.accuracies(searched))
        suspected = suspects(self.table, totals, confirmable(self.table, rows))
        return Confirmation(self.table, self.items, rows, values, 2).confirmed(without_overlaps(self.table, suspected))

    def told(self, conditions):
        """A baseline method that is told the weak slice, and spends the whole budget on confirming it."""
        number = self.table.conditions.index(conditions)
        return lambda sample, budget: BudgetedSearch(sample, self.table).confirm([number], budget // 2)

    def named_ideally(self, conditions, budget, trials):
        """An upper limit for any search: how often an ideal one ranks the slice first, after each number of statements.

        It knows the model's two accuracies and that just one slice is weak, always asks the single statement with the
        most expected information, never runs out of those, and confirms nothing.
        """
        slices_of, random = self.table.slices_of, np.random.default_rng(0)
        number, holds = self.table.conditions.index(conditions), slices_of.toarray() > 0
        shares = np.linspace(0, 1, 1001)
        mixed, skilled, guessing = (
            entr(p) + entr(1 - p) for p in (self.skill - (self.skill - 0.5) * shares, self.skill, 0.5)
        )
        information = mixed - shares * guessing - (1 - shares) * skilled
        found = np.zeros(budget)
        for _ in range(trials):
            chance = self.table.prior_odds / self.table.prior_odds.sum()
            for asked in range(budget):
                cell = information[(slices_of @ chance * 1000).astype(int)].argmax()
                is_right = random.random() < (0.5 if holds[cell, number] else self.skill)
                chance[holds[cell]] *= 0.5 / (self.skill if is_right else 1 - self.skill)
                chance /= chance.sum()
                found[asked] += chance.argmax() == number
        return found / trials

    def rates(self, method, planted, budget, trials):
        found = false = 0
        for seed in range(trials):
            sample = PairSample(self.items, self.margins(planted, seed).__getitem__, seed, across_views=True)
            named = [spot["conditions"] for spot in method(sample, budget)]
            assert sample.statements <= budget
            found += all(conditions in named for conditions in planted)
            false += any(conditions not in planted for conditions in named)
        return Rates(found / trials, false / trials)
