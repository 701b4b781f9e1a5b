"""Compares two runs statement by statement, and gives the verdicts that decide whether `compare` fails."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from sceneprobe.analysis.figures.aligned_scores import UNTRIED
from sceneprobe.analysis.figures.intervals import CONFIDENCE, ENOUGH_STATEMENTS, Estimates, Slicing, holm
from sceneprobe.analysis.figures.metrics import METRICS, checked_metric
from sceneprobe.analysis.figures.results import APART, FROM_VQA, GENERAL, LEAST_ANSWERED, OVERALL, Results, joined
from sceneprobe.errors import SceneprobeError

CHANGE = pl.Schema(
    {
        **dict.fromkeys(("by", "slice"), pl.String()),
        **dict.fromkeys(("before", "after", "difference", "low", "high"), pl.Float64()),
        "statements": pl.Int64(),
    }
)
_TESTED = pl.Schema({"metric": pl.String(), **CHANGE, "p_worse": pl.Float64(), "p_better": pl.Float64()})
UNSCORED = "unscored"
# The share of the baseline's statements that the candidate may lack, so that a few bad images or failed requests don't
# count as a regression.
MOST_UNSCORED = 0.02
# A model that gives the same answer this often has stopped answering the question.
ONE_ANSWER = 0.95
ONE_SIDE = (1 - CONFIDENCE) / 2  # the significance level for each direction, better and worse


class NothingInCommon(SceneprobeError):
    """Two runs share no statement that has the metric."""


def compare_runs(
    results: Results,
    baseline: str,
    candidate: str,
    metric: str | None = None,
    by: Sequence[str] = ("category",),
    tolerance: float = 0,
    baselines_tried: int = 1,
    gate: bool = True,
) -> pl.DataFrame:
    """The candidate's figures minus the baseline's, on the rows that both scored, with a `verdict` for each.

    The first row is the overall change. The rows for the slices of `by` follow, with p-values corrected for their
    number. If the exam asks about the user's own classes, the overall change is the average over those, and there are
    rows for each class and for general skills. A change gets a verdict only if it is clearly larger than `tolerance`.

    `gate` is for a pipeline that must stop a worse model. It adds rows for losses that `metric` can't show: unscored
    statements, replies that are neither yes nor no, and a new bias to one answer. It also refuses to pass runs that
    share few statements.

    If the baseline was picked as the best of `baselines_tried` runs, some of its lead is luck, and the test for a loss
    is corrected for that.
    """
    # A question about a class has only two rows, so it has no quartet accuracy.
    results = (results.general() if metric == "quartet_accuracy" else results).of([baseline, candidate])
    metric, general_metric = checked_metric(metric or results.headline), metric or results.statement_metric
    two = _TwoRuns(results, baseline, candidate, tolerance)
    overall = two.compared(metric, OVERALL)
    if overall.is_empty():
        raise NothingInCommon(
            f'"{baseline}" and "{candidate}" have no statement with {metric} in common on "{results.exam.name}".'
        )
    slices, other_losses = [], []
    if results.has_class_questions and (gate or by):
        general = two.compared(general_metric, OVERALL, results.general())
        slices += [two.compared(metric, "class"), general.with_columns(by=pl.lit(GENERAL), slice=pl.lit(GENERAL))]
        by = list(dict.fromkeys(["class", *by]))
    others = [dimension for dimension in by if dimension != "class" or not results.has_class_questions]
    slices += [*(two.compared(general_metric, dimension) for dimension in others), two.from_vqa(general_metric)]
    if gate:
        declined = (pl.col("before") + pl.col("after") > 0) & (metric != "neither")
        slices.append(two.compared("neither", OVERALL).filter(declined))
        other_losses = [two.leanings(by).filter(pl.col("metric") != metric), two.unscored()]
    table = joined([overall, _corrected(joined(slices, _TESTED)), *other_losses], _TESTED)
    worse, better = pl.col("p_worse") * baselines_tried, pl.col("p_better")
    verdict = pl.when(worse < ONE_SIDE).then(pl.lit("worse")).when(better < ONE_SIDE).then(pl.lit("better"))
    table = table.with_columns(
        p_value=(2 * pl.min_horizontal(worse, better)).clip(upper_bound=1), verdict=verdict.otherwise(pl.lit("unclear"))
    )
    if gate and "worse" not in table["verdict"]:
        two.check_enough_shared()
    return table.drop("p_worse", "p_better")


def change_of(before: np.ndarray, after: np.ndarray, slicing: Slicing, rows_per_outcome: int) -> tuple[dict, Estimates]:
    """Estimates `after` minus `before` in each slice. Returns the numeric columns of CHANGE, and the `Estimates`."""
    change = slicing.estimate(after - before).as_difference(rows_per_outcome)
    start = slicing.estimate(np.where(np.isnan(after), np.nan, before)).value
    low, high = change.difference_interval(rows_per_outcome)
    columns = (start, start + change.value, change.value, low, high, change.statements)
    return dict(zip(CHANGE.names()[2:], columns, strict=True)), change


def _corrected(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(pl.Series(side, holm(table[side].to_numpy())) for side in ("p_worse", "p_better"))


class _TwoRuns:
    """A baseline and a candidate. Most methods return rows of `_TESTED`, with a p-value for each direction."""

    def __init__(self, results: Results, baseline: str, candidate: str, tolerance: float) -> None:
        self.results, self.names, self.tolerance = results, (baseline, candidate), tolerance
        self.before, self.after = results.runs[baseline], results.runs[candidate]

    def compared(self, metric: str, by: str, results: Results | None = None) -> pl.DataFrame:
        """The change in `metric` on each slice of `by`, measured on the rows that both runs answered."""
        results = results or self.results
        measure, covered = results.measure(metric, by), np.zeros(len(results.items), bool)
        covered[results.rows_split_by(by)] = True
        for run in (self.before, self.after):
            covered &= ~np.isnan(run.values(measure)) & ~run.own
        shared = results.where(covered)
        rows = shared.rows()
        slicing, names = shared.slicing(by, rows)
        before, after = (shared.values(run, measure, rows, slicing) for run in self.names)
        columns, change = change_of(before, after, slicing, METRICS[metric].rows_per_outcome)
        gain = change._replace(value=-change.value) if metric == "neither" else change
        loss = gain._replace(value=-gain.value)
        p_values = {"p_worse": gain.p_below(-self.tolerance), "p_better": loss.p_below(-self.tolerance)}
        table = pl.DataFrame({"metric": metric, "by": by, "slice": names} | columns | p_values, nan_to_null=True)
        return table.filter(change.statements > 0)

    def from_vqa(self, metric: str) -> pl.DataFrame:
        """The comparison on the statements from VQA. They are reported apart, but a loss on them is still a
        regression.
        """
        if not self.results.items.from_vqa.any():
            return _TESTED.to_frame()
        table = self.compared(metric, "category", self.results.where(self.results.items.from_vqa).with_apart())
        return table.with_columns(by=pl.lit(APART), slice=pl.col("slice") + f", {FROM_VQA}")

    def leanings(self, by: Sequence[str]) -> pl.DataFrame:
        """The slices on which the candidate has gained a harmful bias to yes or to no.

        Paired accuracy and AUC can't show that, since a bias leaves the order of the margins as it was. It is harmful
        if it costs raw accuracy, or if the candidate now nearly always gives one answer.
        """
        accuracy, yes = (
            _corrected(joined([self.compared(metric, dimension) for dimension in (OVERALL, *by)], _TESTED))
            for metric in ("accuracy", "yes_rate")
        )
        yes = yes.with_columns(p_worse=pl.min_horizontal("p_worse", "p_better"), p_better=1)
        lean_before, lean_after = ((yes[side] - 0.5).abs() + 0.5 for side in ("before", "after"))
        moved = (yes["p_worse"] < ONE_SIDE) & (lean_after > lean_before)
        costly = moved & (accuracy["p_worse"] < ONE_SIDE)
        one_answer = moved & ~costly & (lean_after >= ONE_ANSWER) & (lean_before < ONE_ANSWER)
        # If the bias shows overall, the rows for single slices would only repeat that.
        found = joined([accuracy.filter(costly), yes.filter(one_answer)], _TESTED)
        return found.filter(by=OVERALL) if OVERALL in found["by"] else found

    def unscored(self) -> pl.DataFrame:
        """Rows for the share of the baseline's statements that the candidate lacks, if that is too high overall or in a
        category.

        That share is counted and not estimated, so it has no interval.
        """
        rows = self.results.rows()
        rows = rows[~self.after.unsampled[rows]]
        had, has = (((run.outcome != UNTRIED) & ~run.unreadable)[rows] for run in (self.before, self.after))
        codes, names = self.results.items.labels("category")
        sizes, lost = (np.bincount(codes[rows[part]], minlength=len(names)) for part in (had, had & ~has))
        places = [(OVERALL, OVERALL, lost.sum(), sizes.sum())]
        if lost.sum() <= max(MOST_UNSCORED, self.tolerance) * sizes.sum():
            gone = np.flatnonzero((lost > LEAST_ANSWERED * sizes) & (sizes >= ENOUGH_STATEMENTS))
            places = [("category", names[code], lost[code], sizes[code]) for code in gone]
        found = [(UNSCORED, by, name, 0, n / of, n / of, None, None, of, 0, 1) for by, name, n, of in places]
        return pl.DataFrame(found, _TESTED, orient="row")

    def check_enough_shared(self) -> None:
        """Raises an error if the runs share under half of the exam, since no loss there says little about the rest."""
        rows = self.results.rows()
        rows = rows[
            ~(self.before.unreadable & self.after.unreadable | self.before.unsampled | self.after.unsampled)[rows]
        ]
        tried = [((run.outcome != UNTRIED) & ~run.unreadable)[rows] for run in (self.before, self.after)]
        if (shared := int((tried[0] & tried[1]).sum())) < LEAST_ANSWERED * len(rows):
            fewest = self.names[int(tried[1].sum() < tried[0].sum())]
            raise SceneprobeError(
                f'"{self.names[0]}" and "{self.names[1]}" share only {shared:,} of the {len(rows):,} statements of '
                f'"{self.results.exam.name}", which is too few to pass. Score the rest of "{fewest}", or give --slice.'
            )
