"""The figures of one *split* of an exam, such as by category or by size, ready to be shown as a table or a heat map."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from sceneprobe.analysis.figures.dimensions import MEANINGS, UNEDITED
from sceneprobe.analysis.figures.results import APART, OVERALL, Results, joined
from sceneprobe.analysis.findings.limits import CATEGORY_AND_HOPS, has_hop_counts, hop_curve, hop_curves_by_category
from sceneprobe.analysis.findings.notes import ACROSS_VIEWS_NOTE

# Splits by a property of the whole run. All of a run's rows are in one slice, which gets its overall figure.
OF_A_RUN = ("exam", "shots")


class SplitFigures(NamedTuple):
    by: str
    metric: str
    figures: pl.DataFrame
    notes: list[str]  # what the split means, and how its figures were taken


def has_edits(results: Results) -> bool:
    return bool(set(results.items.labels("edit").names) - {UNEDITED})


def split_figures(results: Results, by: str, metric: str | None = None) -> SplitFigures:
    """The figures by the dimension `by`, with their notes.

    If no `metric` is given, classes are shown by AUC, and most other splits by paired accuracy.
    """
    metric = metric or ("auc" if by == "class" else results.headline if by in OF_A_RUN else results.statement_metric)
    notes = [MEANINGS[by]] if by in MEANINGS else []
    if by == "hops" and has_hop_counts(results):
        notes.append(hop_curve(results, [])[1])
    is_dimension = by not in (APART, CATEGORY_AND_HOPS, *OF_A_RUN)
    if metric == "paired_accuracy" and results.compares_across_views(by if is_dimension else OVERALL):
        notes.append(ACROSS_VIEWS_NOTE)
    return SplitFigures(by, metric, figures_by(results, by, [metric]), notes)


def figures_by(results: Results, by: str, metrics: Sequence[str]) -> pl.DataFrame:
    """Like `Results.table`, and also handles the splits by exam, by shots, and by category and hops together."""
    if by in OF_A_RUN:
        overall = results.table(OVERALL, metrics).sort("shots", maintain_order=True)
        return joined([overall.with_columns(by=pl.lit(by), slice=by)])
    if by == CATEGORY_AND_HOPS:
        named = {"by": pl.lit(by), "slice": pl.format("{}, {}", "slice", "hops")}
        return joined([hop_curves_by_category(results, metrics).with_columns(**named)])
    return hop_curve(results, metrics)[0] if by == "hops" else results.table(by, metrics)
