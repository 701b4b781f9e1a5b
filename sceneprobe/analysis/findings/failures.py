"""Finds single statements to look at: those that a run got wrong, and those whose labels may be wrong.

Mistakes are listed by *group*: the four rows of a quartet at one sentence length, or the two rows of a half quartet.

A *judge* of a category is a model that is accurate enough there to cast doubt on a label. A label is a *suspect* if all
of its judges disagree with it. The suspects of `analysis/weakness` are slices, and have nothing to do with these.
"""

from typing import Any

import numpy as np
import polars as pl

from sceneprobe.analysis.figures.intervals import Slicing, factorized
from sceneprobe.analysis.figures.results import Results
from sceneprobe.analysis.figures.rows import rows_at
from sceneprobe.analysis.figures.tracks import is_hard
from sceneprobe.analysis.findings.classes import answering_metric

# A run can cast doubt on a category's labels only if the low end of its accuracy's interval there is above this.
GOOD = 0.65
# A label is doubted only if at least this many different models disagree with it.
FEWEST_JUDGES = 2
# The table of suspects. It has the exam's name, columns of the exam's row, and `judges` and `doubt` of `doubted_rows`.
SUSPECTS = pl.Schema(
    {
        **dict.fromkeys(("exam", "id", "group", "image", "text"), pl.String()),
        "label": pl.Boolean(),
        **dict.fromkeys(("category", "witness", "claim"), pl.String()),
        "judges": pl.Int64(),
        "doubt": pl.Float64(),
    }
)


def judging_metric(results: Results, metric: str) -> str:
    """The metric that decides whether a single statement is a mistake, when the report shows `metric`.

    AUC and the yes-rate don't say that of a single statement, so another metric stands in for each.
    """
    return {"auc": results.statement_metric, "yes_rate": "accuracy"}.get(metric, metric)


def rightness(results: Results, run: str, metric: str) -> np.ndarray:
    """How right the run is on every row: 1, 0, 0.5 for a tie, or NaN where the metric does not judge the row."""
    scored, metric = results.runs[run], judging_metric(results, metric)
    if metric == "quartet_accuracy":
        # That metric fails all four rows for one mistake. To show which row it was, judge each by its own yes or no.
        own = scored.values(answering_metric(results, run))
        return np.where(np.isnan(scored.values(metric)), np.nan, own)
    return 1 - scored.values(metric) if metric == "neither" else scored.values(results.measure(metric))


def failed_groups(results: Results, run: str, metric: str, everything: bool = False) -> np.ndarray:
    """The numbers of the groups in which the run made a mistake, its most confident mistakes first.

    With `everything`, the groups that it got right are included too.

    Groups are sorted by their lowest *lead*, which is how far a row's margin lies on the side of its label. For paired
    accuracy, that is measured from the margin of the row that it is compared with. For calibrated accuracy it is from
    the median of the row's category, in percentiles, and for other metrics from 0.
    """
    items, rows = results.items, results.rows()
    rows = rows[everything | (rightness(results, run, metric)[rows] < 1)]
    margins = results.with_margins[run].margin  # the real ones, even if the runs were reduced to yes and no
    partner = (items.across_views if results.compares_across_views() else items.partner)[rows]
    metric = judging_metric(results, metric)
    margin, other = margins[rows], np.where((metric == "paired_accuracy") & (partner >= 0), margins[partner], 0)
    if (answering_metric(results, run) if metric == "quartet_accuracy" else metric) == "calibrated_accuracy":
        margin = _percentiles(margins, items.labels("category")[0], rows) - 0.5
    with np.errstate(invalid="ignore"):  # The difference of two infinite margins can be NaN, which sorts last.
        lead = np.where(items.label[rows], margin - other, other - margin)
    return factorized(items.group[rows[np.argsort(lead, kind="stable")]])[1]


def groups_shown(results: Results, groups: np.ndarray, metric: str) -> list[list[dict[str, Any]]]:
    """The rows of each group as dicts with all columns, plus `margins` and `right` (1, 0.5, 0 or None) by run."""
    places = np.flatnonzero(np.isin(results.items.group, groups))
    shown: dict[int, list[dict[str, Any]]] = {group: [] for group in groups}
    rows = rows_at(results.exam, places).to_dicts()
    results.items.check_unchanged()
    right = {run: rightness(results, run, metric) for run in results.runs}
    for place, row in zip(places, rows, strict=True):
        row["margins"] = {run: _number(results.with_margins[run].margin[place]) for run in results.runs}
        row["right"] = {run: _number(values[place]) for run, values in right.items()}
        shown[results.items.group[place]].append(row)
    return list(shown.values())


def _number(value: np.floating) -> float | None:
    return None if np.isnan(value) else float(value)


def judging_runs(results: Results) -> dict[str, list[str]]:
    """For each run, the categories in which it is accurate enough to cast doubt on a label."""
    items, rows = results.items, np.flatnonzero(results.chosen)
    codes, names = items.labels("category")
    slicing = Slicing(items.group_photos.take(rows), codes[rows], len(names))
    categories = {}
    for run, scored in results.runs.items():
        least = slicing.estimate(results.row_values(run, "calibrated_accuracy", rows)).share_interval()[0]
        categories[run] = [names[code] for code in np.flatnonzero(least > GOOD) if not scored.manifest["blind"]]
    return categories


def doubted_rows(results: Results) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Finds the rows on which every judge disagrees with the label. Returns three arrays, the most doubted row first.

    They hold the row's index, its number of judges, and its doubt. A model counts once, however many runs it has. A
    judge agrees with a label if it gets the row right by either calibrated or paired accuracy.

    The doubt runs from 0 to 1. For one run, it is the share of that run's margins in the category that lean less far
    against the label than this row's margin does. A row gets the lowest such share among the runs that judge it.
    """
    # Runs are reduced to yes and no only to compare them fairly. None are compared here, so restore their margins.
    results = results.comparable_for([])
    items, rows = results.items, np.flatnonzero(results.chosen)
    if is_hard(items):
        rows = rows[:0]  # A hard exam is made to be failed, so a failure there casts no doubt on a label.
    codes, names = items.labels("category")
    judged: dict[str, np.ndarray] = {}  # for each model, whether it is a judge of each of `rows`
    judged_by_run: dict[str, np.ndarray] = {}  # the same for each run
    agreed = np.zeros(len(items), bool)
    for run, categories in judging_runs(results).items():
        scored, right = results.runs[run], results.row_values(run, "calibrated_accuracy", rows)
        is_judge = np.array([name in categories for name in names])[codes[rows]] & ~np.isnan(right)
        judged_by_run[run] = is_judge
        agreed[rows] |= is_judge & ((right == 1) | (scored.values("paired_accuracy")[rows] == 1))
        judged[scored.manifest["model"]] = judged.get(scored.manifest["model"], False) | is_judge
    judges = np.sum([np.zeros(len(rows), int), *judged.values()], axis=0)
    suspect = (judges >= FEWEST_JUDGES) & ~agreed[rows]
    doubt = np.ones(suspect.sum())
    for run, scored in results.runs.items():
        percentile = _percentiles(scored.margin, codes, rows[suspect])
        against = np.where(items.label[rows[suspect]], 1 - percentile, percentile)
        doubt = np.where(judged_by_run[run][suspect], np.fmin(doubt, against), doubt)
    order = np.argsort(-doubt, kind="stable")
    return rows[suspect][order], judges[suspect][order], doubt[order]


def _percentiles(margins: np.ndarray, categories: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The percentile of each of `rows`' margins among all margins of its category, from 0 to 1."""
    percentile = np.full(len(rows), np.nan)
    for category in np.unique(categories[rows]):
        among = np.sort(margins[(categories == category) & ~np.isnan(margins)])
        inside = (categories[rows] == category) & ~np.isnan(margins[rows])
        below, upto = (np.searchsorted(among, margins[rows[inside]], side) for side in ("left", "right"))
        percentile[inside] = (below + upto) / 2 / max(len(among), 1)
    return percentile


def suspects_in(results: Results, most: int | None = None) -> pl.DataFrame:
    """The statements whose labels are likely wrong, as a table of SUSPECTS with at most `most` rows."""
    rows, judges, doubt = (column[:most] for column in doubted_rows(results))
    table = rows_at(results.exam, rows).with_columns(exam=pl.lit(results.exam.name), judges=judges, doubt=doubt)
    return table.select(SUSPECTS.names())
