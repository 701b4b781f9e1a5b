"""`Report`: everything that a report says about some exams, as data. `analysis/display/` lays it out.

`open_results` and `open_comparison` are the entry points that the command line, the dashboard and the Python API share.
"""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import polars as pl

from sceneprobe.analysis.figures.dimensions import NONE, WHERE_PRESENT
from sceneprobe.analysis.figures.metrics import METRICS, checked_metric
from sceneprobe.analysis.figures.results import APART, GENERAL, OVERALL, Results, joined
from sceneprobe.analysis.findings.breaking_points import Ladders
from sceneprobe.analysis.findings.classes import CLASSES, classes_in
from sceneprobe.analysis.findings.comparison import compare_runs
from sceneprobe.analysis.findings.failures import SUSPECTS, suspects_in
from sceneprobe.analysis.findings.inventory import identity_of
from sceneprobe.analysis.findings.leaderboard import LEADERBOARD, saturated
from sceneprobe.analysis.findings.limits import CATEGORY_AND_HOPS, has_hop_counts, hop_curve, limits, limits_by_category
from sceneprobe.analysis.findings.notes import ACROSS_VIEWS_NOTE, notes_on
from sceneprobe.analysis.findings.splits import OF_A_RUN, SplitFigures, figures_by, has_edits, split_figures
from sceneprobe.analysis.findings.standings import Standings, standings_of
from sceneprobe.analysis.findings.summary.paragraphs import summary_of
from sceneprobe.analysis.findings.trend import best_earlier, checked_trend
from sceneprobe.analysis.weakness import weak_spots_in
from sceneprobe.arguments import Names, listed
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.exam import Exam, open_exams
from sceneprobe.exams.runs.references import resolve_compared, resolve_runs
from sceneprobe.exams.runs.run import Run, run_names
from sceneprobe.workspace import Workspace

# At most this many likely wrong labels are listed for an exam.
MOST_SUSPECTS = 200


class Report:
    """The figures and findings on some exams. Each part is computed when it is first used.

    `by` names the dimensions that the user asked to split by. `metrics` names the metrics that they chose, of which the
    first ranks the runs. If they chose none, `figures` has every metric, and each table uses the metric that suits it.
    """

    def __init__(self, exams: list[Results], by: Sequence[str] = (), metrics: Sequence[str] = ()) -> None:
        self.exams, self.by = exams, list(dict.fromkeys(by))
        self.metrics = [checked_metric(name) for name in metrics]
        self._ranking_metric = next(iter(metrics), None)

    @cached_property
    def standings(self) -> dict[str, list[Standings]]:
        return {results.exam.name: standings_of(results, self._ranking_metric) for results in self.exams}

    @cached_property
    def figures(self) -> pl.DataFrame:
        """All figures in one long table, for JSON, CSV and Python. Without `by`, it has the default splits."""
        return pl.concat(self._figures(results) for results in self.exams)

    @cached_property
    def leaderboard(self) -> pl.DataFrame:
        """Each exam's main ranking, which is on the user's own classes if the exam asks about any."""
        return joined([standings[0].board for standings in self.standings.values()], LEADERBOARD)

    @cached_property
    def general_leaderboard(self) -> pl.DataFrame:
        """Each exam's ranking on the statements that are not about the user's own classes."""
        return joined([standings.board for standings in self._general_standings()], LEADERBOARD)

    @cached_property
    def saturated(self) -> pl.DataFrame:
        return joined([saturated(each.results, each.split) for each in self._general_standings()])

    def _general_standings(self) -> list[Standings]:
        return [standings[-1] for standings in self.standings.values() if not standings[-1].is_of_classes]

    @cached_property
    def trend(self) -> pl.DataFrame:
        return checked_trend([comparable_checkpoints(results) for results in self.exams], self.by, self.metrics)

    @cached_property
    def standings_of_checkpoints(self) -> list[Standings]:
        """The rankings for the sentences that go with `trend`. They use margins, or yes and no, just as it does."""
        exams = map(comparable_checkpoints, self.exams)
        return [standings for results in exams for standings in standings_of(results, self._ranking_metric)]

    @cached_property
    def limits(self) -> pl.DataFrame:
        return limits(self.exams)

    @cached_property
    def limits_by_category(self) -> pl.DataFrame:
        return limits_by_category(self.exams)

    @cached_property
    def ladders(self) -> dict[str, Ladders]:
        return {results.exam.name: Ladders(results) for results in self.exams}

    @cached_property
    def breaking_points(self) -> pl.DataFrame:
        return pl.concat(each.breaking_points for each in self.ladders.values())

    @cached_property
    def curves(self) -> pl.DataFrame:
        """Paired accuracy at each level of each ladder."""
        return pl.concat(each.curves for each in self.ladders.values())

    @cached_property
    def classes(self) -> pl.DataFrame:
        return joined(map(classes_in, self.exams), CLASSES)

    @cached_property
    def common_classes(self) -> pl.DataFrame:
        return joined([standings[0].classes for standings in self.standings.values()], CLASSES)

    @cached_property
    def weak_spots(self) -> list[dict]:
        return [spot for results in self.exams for spot in weak_spots_in(results)]

    @cached_property
    def suspects(self) -> pl.DataFrame:
        """The statements whose labels are likely wrong."""
        return joined([suspects_in(results, MOST_SUSPECTS) for results in self.exams], SUSPECTS)

    @cached_property
    def summary(self) -> dict[str, list[str]]:
        return {name: summary_of(each, self.limits.filter(exam=name)) for name, each in self.standings.items()}

    @cached_property
    def notes(self) -> dict[str, list[str]]:
        """For each exam, the notes on it as a whole. The notes on one split are in its `SplitFigures`."""
        return {results.exam.name: notes_on(results) for results in self.exams}

    @property
    def notes_on_figures(self) -> dict[str, list[str]]:
        """`notes` together with the notes on each split in `figures`, for outputs that have no separate tables."""
        return {results.exam.name: self._split_notes(results) + self.notes[results.exam.name] for results in self.exams}

    @property
    def identities(self) -> list[dict]:
        return [identity_of(results.exam) for results in self.exams]

    def main_splits(self, standings: Standings) -> list[SplitFigures]:
        """The figures by class or by category that are shown under a ranking. Empty if the user chose the splits."""
        if self.by:
            return []
        results = standings.results
        first = SplitFigures(results.averaged_over, standings.metric, standings.split, [])
        return [first, *(split_figures(results, first.by, metric) for metric in self.metrics[1:])]

    def asked_splits(self, results: Results) -> list[SplitFigures]:
        """The figures of the splits that the user chose with `by`."""
        return self._shown(results, _with_crossed(results, [by for by in self.by if by != OVERALL]))

    def further_splits(self, results: Results) -> list[SplitFigures]:
        """The default splits that this exam is built for (by edit, hops or chain), and the rows reported apart.

        If the user chose the splits, only the rows reported apart are left.
        """
        unasked = {
            "edit": has_edits(results),
            "hops": has_hop_counts(results),
            "chain": results.exam.manifest["kind"] == "chains",
        }
        return self._shown(results, [*(by for by, wanted in unasked.items() if wanted and not self.by), APART])

    def _shown(self, results: Results, splits: list[str]) -> list[SplitFigures]:
        metrics: Sequence[str | None] = self.metrics or [None]
        found = [split_figures(results, by, metric) for by in splits for metric in metrics]
        return [split for split in found if len(split.figures)]

    def _splits_of_figures(self, results: Results) -> list[str]:
        if self.by:
            return _with_crossed(results, [by for by in self.by if by != OVERALL])
        varied = [name for name in WHERE_PRESENT if len(set(results.items.labels(name).names) - {NONE}) > 1]
        main = [*["class"] * results.has_class_questions, "category", *["hops"] * has_hop_counts(results)]
        return _with_crossed(results, [*main, *varied])

    def _split_notes(self, results: Results) -> list[str]:
        splits = self._splits_of_figures(results)
        notes = [hop_curve(results, [])[1]] if "hops" in splits else []
        across = [by for by in splits if by not in (CATEGORY_AND_HOPS, *OF_A_RUN) and results.compares_across_views(by)]
        return notes + [f"By {by}: {ACROSS_VIEWS_NOTE}" for by in across if not results.compares_across_views()]

    def _figures(self, results: Results) -> pl.DataFrame:
        metrics = self.metrics or list(METRICS)
        pieces = [results.table(OVERALL, metrics)]
        if results.has_class_questions:
            general = results.general().table(OVERALL, metrics)
            pieces.append(general.with_columns(by=pl.lit(GENERAL), slice=pl.lit(GENERAL)))
        table = joined(
            [*pieces, *(figures_by(results, by, metrics) for by in (*self._splits_of_figures(results), APART))]
        )
        if not self.by:
            table = table.filter(~(pl.col("by").is_in(WHERE_PRESENT) & (pl.col("slice") == NONE)))
        manifest = results.exam.manifest
        return table.with_columns(
            rules=pl.lit(manifest.get("rules"), pl.Int64), rows_hash=pl.lit(manifest.get("rows_hash"), pl.String)
        )


def _with_crossed(results: Results, splits: list[str]) -> list[str]:
    """The splits, and also the split by category and hops together if they include both of those."""
    is_crossed = {"category", "hops"} <= set(splits) and has_hop_counts(results)
    return [*splits, *[CATEGORY_AND_HOPS] * is_crossed]


def comparable_checkpoints(results: Results) -> Results:
    """The results, with the runs reduced to yes and no only if one of several checkpoints has no margins.

    Runs without a step play no part in deciding that.
    """
    return results.comparable_for([name for name, run in results.runs.items() if run.manifest.get("step") is not None])


class Comparison(NamedTuple):
    """Two runs' names, and the table of `compare_runs` for them."""

    results: Results  # narrowed to the two runs
    baseline: str
    candidate: str
    changes: pl.DataFrame


def open_comparison(
    exam: str,
    baseline: str | None,
    candidate: str,
    metric: str | None,
    by: Sequence[str],
    tolerance: float,
    slice: str | Path | None,
    workspace: Workspace | None,
) -> Comparison:
    """Opens the exam and compares two of its runs. The default baseline is the candidate's best earlier checkpoint."""
    baseline, candidate = resolve_compared(Exam(exam, workspace), baseline, candidate)
    (results,) = open_results([exam], [baseline, candidate] if baseline else [], slice, workspace)
    tried = 1
    if not baseline:
        if candidate not in results.runs:
            open_results([exam], [candidate], None, workspace)  # raises, with the reason
        baseline, tried = best_earlier(
            comparable_checkpoints(results), candidate, checked_metric(metric or results.headline)
        )
    results = results.of([baseline, candidate]).comparable_for([baseline, candidate])
    changes = compare_runs(results, baseline, candidate, metric, by, tolerance, tried)
    return Comparison(results, baseline, candidate, changes)


def open_results(
    exams: Names,
    runs: Names = (),
    slice: str | Path | None = None,
    workspace: Workspace | None = None,
) -> list[Results]:
    """The `Results` of each exam, with those of `runs` that it has, or by default with all of its runs.

    `slice` is a Cypher query, or a file that holds one. It narrows the results to the statements about what it returns.
    """
    workspace = workspace or Workspace()
    opened = open_exams(exams, workspace)
    resolved = [resolve_runs(exam, listed(runs)) for exam in opened]
    for names in zip(*resolved, strict=True):
        if not any(name in run_names(exam) for name, exam in zip(names, opened, strict=True)):
            Run(names[0], opened[0])  # raises, naming the runs that there are
    results = [_results_of(exam, names) for exam, names in zip(opened, resolved, strict=True)]
    if slice is None:
        return results
    # Imported here, since it loads the database.
    from sceneprobe.analysis.figures.graph_slices import narrowed_by_query

    return narrowed_by_query(results, slice, workspace)


def _results_of(exam: Exam, wanted: Sequence[str]) -> Results:
    """The exam's `Results` for the `wanted` runs, or for all. Raises an error if there is no run to report on."""
    advice = f"Run: sceneprobe score {exam.name} --model NAME"
    runs = [name for name in run_names(exam) if name in wanted]
    if wanted and not runs:
        raise SceneprobeError(f'The exam "{exam.name}" has no run named {" or ".join(wanted)}. {advice}')
    results = Results(exam, runs)
    for name, run in results.runs.items():
        if run.manifest.get("probe"):
            raise SceneprobeError(f'"{name}" is a probe: its skewed sample gives no figure to report. {advice}')
    if not results.runs:
        which = "only probes, whose skewed samples give no figure to report" if results.left_out else "no scores yet"
        raise SceneprobeError(f'The exam "{exam.name}" has {which}. {advice}')
    return results
