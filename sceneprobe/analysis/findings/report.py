"""A report card: every figure for some exams, with its opening and its notes."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import polars as pl

from sceneprobe.analysis.figures.dimensions import NONE, WHERE_PRESENT
from sceneprobe.analysis.figures.metrics import METRICS, checked_metric
from sceneprobe.analysis.figures.results import APART, OVERALL, Results, joined
from sceneprobe.analysis.findings.classes import CLASSES, classes_in
from sceneprobe.analysis.findings.comparison import compare_runs
from sceneprobe.analysis.findings.failures import SUSPECTS, suspects_in
from sceneprobe.analysis.findings.inventory import identity_of
from sceneprobe.analysis.findings.leaderboard import LEADERBOARD, leaderboard, saturated
from sceneprobe.analysis.findings.limits import (
    CATEGORY_AND_HOPS,
    has_hop_counts,
    hop_curve,
    hop_curves_by_category,
    limits,
    limits_by_category,
)
from sceneprobe.analysis.findings.notes import notes_on
from sceneprobe.analysis.findings.summary import summary_of
from sceneprobe.analysis.findings.trend import best_earlier
from sceneprobe.analysis.weakness import weak_spots_in
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.exam import Exam, open_exams
from sceneprobe.exams.references import resolve_compared, resolve_runs
from sceneprobe.exams.run import Run, run_names
from sceneprobe.workspace import Workspace

MOST_SUSPECTS = 200
# These are the same for all of a run's rows, so its overall figure is its figure for them.
OF_A_RUN = ("exam", "shots")


class Report:
    """Each part is worked out when it is first asked for.

    Without `by`, figures are split by category, and by hop count and each of `WHERE_PRESENT` that varies.
    `split_metrics` narrows the metrics of those splits: to the one that ranks the runs, if it is empty.
    """

    def __init__(
        self,
        exams: list[Results],
        by: Sequence[str] = (),
        metrics: Sequence[str] = tuple(METRICS),
        split_metrics: Sequence[str] | None = None,
    ) -> None:
        self.exams, self.by, self.metrics = exams, by, metrics
        self._split_metrics = metrics if split_metrics is None else split_metrics

    @cached_property
    def figures(self) -> pl.DataFrame:
        return pl.concat(self._figures(results) for results in self.exams)

    @cached_property
    def leaderboard(self) -> pl.DataFrame:
        return joined([leaderboard(results, self._headlines) for results in self.exams], LEADERBOARD)

    @cached_property
    def saturated(self) -> pl.DataFrame:
        return joined([saturated(results, self._headlines) for results in self.exams])

    @cached_property
    def limits(self) -> pl.DataFrame:
        return limits(self.exams)

    @cached_property
    def limits_by_category(self) -> pl.DataFrame:
        return limits_by_category(self.exams)

    @cached_property
    def classes(self) -> pl.DataFrame:
        return joined(map(classes_in, self.exams), CLASSES)

    @cached_property
    def common_classes(self) -> pl.DataFrame:
        return joined([classes_in(results, common=True) for results in self.exams], CLASSES)

    @cached_property
    def weak_spots(self) -> list[dict]:
        return [spot for results in self.exams for spot in weak_spots_in(results)]

    @cached_property
    def suspects(self) -> pl.DataFrame:
        return joined([suspects_in(results, MOST_SUSPECTS) for results in self.exams], SUSPECTS)

    @cached_property
    def summary(self) -> dict[str, list[str]]:
        return {
            results.exam.name: summary_of(results, self._headlines, self.limits.filter(exam=results.exam.name))
            for results in self.exams
        }

    @cached_property
    def notes(self) -> dict[str, list[str]]:
        return {
            results.exam.name: ([hop_curve(results, [])[1]] if "hops" in self._splits(results) else [])
            + notes_on(results)
            for results in self.exams
        }

    @property
    def identities(self) -> list[dict]:
        return [identity_of(results.exam) for results in self.exams]

    @cached_property
    def _headlines(self) -> pl.DataFrame:
        return joined([results.table([OVERALL, "category"], [results.headline]) for results in self.exams])

    def _splits(self, results: Results) -> list[str]:
        if self.by:
            return list(dict.fromkeys(self.by))
        varied = [name for name in WHERE_PRESENT if len(set(results.items.labels(name).names) - {NONE}) > 1]
        return ["category", *["hops"] * has_hop_counts(results), *varied]

    def _figures(self, results: Results) -> pl.DataFrame:
        splits, metrics = self._splits(results), self._split_metrics or [results.headline]
        by_row = [name for name in splits if name not in (OVERALL, "hops", *OF_A_RUN)]
        if metrics == self.metrics:
            table = results.table([OVERALL, *by_row], metrics)
        else:
            table = joined([results.table(OVERALL, self.metrics), results.table(by_row, metrics)])
        if not self.by:
            table = table.filter(~(pl.col("by").is_in(WHERE_PRESENT) & (pl.col("slice") == NONE)))
        overall = table.filter(by=OVERALL).sort("shots", maintain_order=True)
        frames = [table, *(overall.with_columns(by=pl.lit(name), slice=name) for name in OF_A_RUN if name in splits)]
        if "hops" in splits:
            frames.append(hop_curve(results, metrics)[0])
        if "hops" in splits and "category" in splits and has_hop_counts(results):
            name = pl.format("{}, {}", "slice", "hops")
            frames.append(
                hop_curves_by_category(results, metrics).with_columns(by=pl.lit(CATEGORY_AND_HOPS), slice=name)
            )
        manifest = results.exam.manifest
        return joined([*frames, results.table(APART, metrics)]).with_columns(
            rules=pl.lit(manifest.get("rules"), pl.Int64), rows_hash=pl.lit(manifest.get("rows_hash"), pl.String)
        )


class Comparison(NamedTuple):
    results: Results  # of the two runs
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
    """Without a `baseline`, it is the best of the runs before the candidate in its training."""
    baseline, candidate = resolve_compared(Exam(exam, workspace), baseline, candidate)
    (results,) = open_results([exam], [baseline, candidate] if baseline else [], slice, workspace)
    tried = 1
    if not baseline:
        if candidate not in results.runs:
            open_results([exam], [candidate], None, workspace)  # raises, with the reason
        baseline, tried = best_earlier(results, candidate, checked_metric(metric or results.headline))
    changes = compare_runs(results, baseline, candidate, metric, by, tolerance, tried)
    return Comparison(results.of([baseline, candidate]), baseline, candidate, changes)


def open_results(
    exams: Sequence[str],
    runs: Sequence[str] = (),
    slice: str | Path | None = None,
    workspace: Workspace | None = None,
) -> list[Results]:
    """Each exam with those of `runs` that it has (by default all), narrowed to what the Cypher `slice` returns."""
    workspace = workspace or Workspace()
    opened = open_exams(exams, workspace)
    resolved = [resolve_runs(exam, runs) for exam in opened]
    for names in zip(*resolved, strict=True):
        if not any(name in run_names(exam) for name, exam in zip(names, opened, strict=True)):
            Run(names[0], opened[0])  # raises, naming the runs that there are
    results = [_results_of(exam, names) for exam, names in zip(opened, resolved, strict=True)]
    if slice is None:
        return results
    from sceneprobe.analysis.figures.graph_slices import narrowed_by_query  # Only a slice needs the graph's engine.

    return narrowed_by_query(results, slice, workspace)


def _results_of(exam: Exam, wanted: Sequence[str]) -> Results:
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
