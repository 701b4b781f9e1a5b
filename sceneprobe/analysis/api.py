"""Results for a notebook: each function takes names, and gives its table as a pandas frame."""

from pathlib import Path

import pandas as pd

from sceneprobe.analysis.figures.label_error import label_error_of
from sceneprobe.analysis.figures.results import OVERALL, joined
from sceneprobe.analysis.findings import limits as limits_module
from sceneprobe.analysis.findings.failures import SUSPECTS, suspects_in
from sceneprobe.analysis.findings.inventory import inventory
from sceneprobe.analysis.findings.report import Report, open_comparison, open_results
from sceneprobe.analysis.weakness import WEAK_SPOT_COLUMNS, weak_spots_in
from sceneprobe.arguments import Names, listed
from sceneprobe.exams.exam import Exam
from sceneprobe.workspace import Workspace


def report(
    exams: Names,
    by: Names = (),
    *,
    runs: Names = (),
    metrics: Names = (),
    slice: str | Path | None = None,
    workspace: Workspace | None = None,
) -> pd.DataFrame:
    """A row for each exam, run, slice and metric, with its 95% interval.

    By default it has every metric. `slice` is Cypher, or a file of it.
    """
    opened = open_results(listed(exams), listed(runs), slice, workspace)
    return Report(opened, listed(by), listed(metrics)).figures.to_pandas()


def summary(
    exams: Names,
    *,
    runs: Names = (),
    metric: str | None = None,
    slice: str | Path | None = None,
    workspace: Workspace | None = None,
) -> dict[str, list[str]]:
    """For each exam, the paragraphs in plain words that its report opens with."""
    return Report(open_results(listed(exams), listed(runs), slice, workspace), (), listed(metric or ())).summary


def leaderboard(
    exams: Names,
    *,
    runs: Names = (),
    metric: str | None = None,
    general: bool = False,
    slice: str | Path | None = None,
    workspace: Workspace | None = None,
) -> pd.DataFrame:
    """Each exam's runs, best first, with the share that each answered and the figure that it is ranked by.

    An exam that asks about the user's classes ranks the runs on those, or with `general` on all its other statements.
    """
    found = Report(open_results(listed(exams), listed(runs), slice, workspace), (), listed(metric or ()))
    return (found.general_leaderboard if general else found.leaderboard).to_pandas()


def classes(
    exams: Names, *, runs: Names = (), slice: str | Path | None = None, workspace: Workspace | None = None
) -> pd.DataFrame:
    """For each run and class: its AUC, misses and false alarms, the size below which it is missed, and confusions."""
    return Report(open_results(listed(exams), listed(runs), slice, workspace)).classes.to_pandas()


def trend(
    exams: Names,
    by: Names = "category",
    *,
    runs: Names = (),
    metrics: Names = (),
    slice: str | Path | None = None,
    workspace: Workspace | None = None,
) -> pd.DataFrame:
    """The figures of the runs that have a step, with their `series` and `step`."""
    opened = open_results(listed(exams), listed(runs), slice, workspace)
    return Report(opened, listed(by), listed(metrics)).trend.to_pandas()


def compare(
    exam: str,
    baseline: str | None,
    candidate: str,
    by: Names = "category",
    *,
    metric: str | None = None,
    tolerance: float = 0,
    slice: str | Path | None = None,
    workspace: Workspace | None = None,
) -> pd.DataFrame:
    """Candidate minus baseline on the same statements. `verdict` is better, worse or unclear.

    With None as `baseline`, it is the best run before the candidate's step. The frame's `attrs` name it.
    """
    comparison = open_comparison(exam, baseline, candidate, metric, listed(by), tolerance, slice, workspace)
    table = comparison.changes.to_pandas()
    table.attrs["baseline"] = comparison.baseline
    return table


def limits(exams: Names, by: str = OVERALL, *, runs: Names = (), workspace: Workspace | None = None) -> pd.DataFrame:
    """What context (a complexity exam) and crops (a clean one) do to each run, on the quartets that exams share."""
    return limits_module.limits(open_results(listed(exams), listed(runs), None, workspace), by).to_pandas()


def breaking_points(
    exams: Names, *, runs: Names = (), slice: str | Path | None = None, workspace: Workspace | None = None
) -> pd.DataFrame:
    """For each run and ladder of hard or complexity exams, the level at which paired accuracy falls to 75%."""
    return Report(open_results(listed(exams), listed(runs), slice, workspace)).breaking_points.to_pandas()


def curves(
    exams: Names, *, runs: Names = (), slice: str | Path | None = None, workspace: Workspace | None = None
) -> pd.DataFrame:
    """For each run and ladder of hard or complexity exams, paired accuracy at each level."""
    return Report(open_results(listed(exams), listed(runs), slice, workspace)).curves.to_pandas()


def weak_spots(
    exam: str,
    runs: Names = (),
    *,
    against: str | None = None,
    slice: str | Path | None = None,
    workspace: Workspace | None = None,
) -> pd.DataFrame:
    """The confirmed slices on which each run is below its own level, or below the run `against`."""
    wanted = [*listed(runs), against] if runs and against else listed(runs)
    (results,) = open_results([exam], wanted, slice, workspace)
    return pd.DataFrame(weak_spots_in(results, against), columns=WEAK_SPOT_COLUMNS)


def suspect_labels(exams: Names, *, workspace: Workspace | None = None) -> pd.DataFrame:
    """The statements on which every good model disagrees with the label, the most doubted first."""
    return joined(map(suspects_in, open_results(listed(exams), (), None, workspace)), SUSPECTS).to_pandas()


def label_error(exam: str, *, workspace: Workspace | None = None) -> pd.DataFrame:
    """By category, the shares of a random sample that people found wrong and unclear, with 95% intervals."""
    return label_error_of(Exam(exam, workspace)).to_pandas()


def list_runs(*, workspace: Workspace | None = None) -> pd.DataFrame:
    """A row for each run of each exam, and for each exam that has none."""
    return inventory(workspace or Workspace()).to_pandas()
