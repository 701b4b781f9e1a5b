"""The rankings that a report makes of an exam's runs.

Most exams have one ranking. An exam that asks about the user's own classes has two: one on those classes, and one on
its other statements, which are called *general skills*.
"""

from functools import cached_property

import polars as pl

from sceneprobe.analysis.figures.dimensions import CLOSE_UP
from sceneprobe.analysis.figures.metrics import METRICS
from sceneprobe.analysis.figures.results import OVERALL, Results
from sceneprobe.analysis.findings.classes import classes_in
from sceneprobe.analysis.findings.leaderboard import leaderboard


class Standings:
    """One ranking of an exam's runs by one metric, with the figures behind it. Each part is computed when first used.

    `is_of_classes` is true for the ranking on the user's classes, and `follows_classes` for the ranking on general
    skills that comes after it.
    """

    def __init__(self, results: Results, metric: str | None = None, follows_classes: bool = False) -> None:
        self.results, self.metric, self.follows_classes = results, metric or results.headline, follows_classes
        self.is_of_classes = results.has_class_questions

    @cached_property
    def board(self) -> pl.DataFrame:
        """The leaderboard: one row for each run, best first."""
        return leaderboard(self.results, self.results.table(OVERALL, [self.metric]), self.metric)

    @property
    def ranked(self) -> pl.DataFrame:
        """The rows of `board` that have a rank."""
        return self.board.drop_nulls("rank")

    @cached_property
    def split(self) -> pl.DataFrame:
        """The figures for each category or class. Slices such as "dog (close-up)" are left out if there are others."""
        figures = self.results.table(self.results.averaged_over, [self.metric])
        whole = figures.filter(~pl.col("slice").str.ends_with(CLOSE_UP))
        return whole if len(whole) else figures

    @cached_property
    def classes(self) -> pl.DataFrame:
        """The table of `classes_in`, without the classes that have too few statements to list by default."""
        return classes_in(self.results, common=True)

    def meaning_of(self, metric: str) -> str:
        """What a metric counts in this ranking, as the words that complete "How often a run ..."."""
        if self.is_of_classes and metric == "auc":
            return "scores any frame with a class above any frame without it"
        if metric == "paired_accuracy" and (self.is_of_classes or self.results.compares_across_views()):
            return "scores a sentence higher on the view that it is true of than on the view paired with it"
        return METRICS[metric].meaning

    @property
    def runs(self) -> list[str]:
        """The runs' names, best first."""
        return self.board["run"].to_list()


def standings_of(results: Results, metric: str | None = None) -> list[Standings]:
    """An exam's rankings: that on the user's classes first, if it asks about any, and then that on general skills."""
    first, general = Standings(results, metric), results.general()
    if first.is_of_classes and general.rows().size:
        return [first, Standings(general, metric, follows_classes=True)]
    return [first]
