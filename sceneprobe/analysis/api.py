"""The Python API for results. Each function takes the names of exams and runs, and most return a pandas DataFrame."""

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
from sceneprobe.errors import SceneprobeError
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
    """The figures of a report: one row for each exam, run, slice and metric, with its 95% interval.

    `by` names the dimensions to split by, such as "category" or "size". Without `metrics`, every metric is included.
    `slice` is a Cypher query, or a file that holds one, and keeps only the statements about what it returns.
    """
    return Report(open_results(exams, runs, slice, workspace), listed(by), listed(metrics)).figures.to_pandas()


def summary(
    exams: Names,
    *,
    runs: Names = (),
    metric: str | None = None,
    slice: str | Path | None = None,
    workspace: Workspace | None = None,
) -> dict[str, list[str]]:
    """For each exam's name, the paragraphs in plain English that its report opens with."""
    return Report(open_results(exams, runs, slice, workspace), (), listed(metric or ())).summary


def leaderboard(
    exams: Names,
    *,
    runs: Names = (),
    metric: str | None = None,
    general: bool = False,
    slice: str | Path | None = None,
    workspace: Workspace | None = None,
) -> pd.DataFrame:
    """Each exam's runs, best first, with the figure that ranks each run and the share of statements that it answered.

    If an exam asks about the user's own classes, the runs are ranked on those questions. With `general`, they are
    ranked on all the other statements instead.
    """
    found = Report(open_results(exams, runs, slice, workspace), (), listed(metric or ()))
    return (found.general_leaderboard if general else found.leaderboard).to_pandas()


def classes(
    exams: Names, *, runs: Names = (), slice: str | Path | None = None, workspace: Workspace | None = None
) -> pd.DataFrame:
    """One row for each run and class: AUC, misses, false alarms, the size below which it is missed, and confusions."""
    return Report(open_results(exams, runs, slice, workspace)).classes.to_pandas()


def trend(
    exams: Names,
    by: Names = "category",
    *,
    runs: Names = (),
    metrics: Names = (),
    slice: str | Path | None = None,
    workspace: Workspace | None = None,
) -> pd.DataFrame:
    """The figures of each training's checkpoints, with the columns `series` (the training) and `step` added."""
    return Report(open_results(exams, runs, slice, workspace), listed(by), listed(metrics)).trend.to_pandas()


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
    """The candidate's figures minus the baseline's, on the statements that both scored. One row for each slice.

    The column `verdict` is "better", "worse" or "unclear". If `baseline` is None, the best earlier run of the
    candidate's training is used, and the DataFrame's `attrs["baseline"]` names it. `tolerance` is a share from 0 to 1:
    only a change that is clearly larger gets a verdict.
    """
    if not 0 <= tolerance < 1:
        # The command's --tolerance is in points. Taken as a share, 2 would let every regression pass.
        raise SceneprobeError(f"The tolerance is a share from 0 to 1, not {tolerance}. For 2 points, give 0.02.")
    comparison = open_comparison(exam, baseline, candidate, metric, listed(by), tolerance, slice, workspace)
    table = comparison.changes.to_pandas()
    table.attrs["baseline"] = comparison.baseline
    return table


def limits(exams: Names, by: str = OVERALL, *, runs: Names = (), workspace: Workspace | None = None) -> pd.DataFrame:
    """How each run's paired accuracy changes with longer statements and with tight crops.

    Name a capabilities exam together with a complexity exam (longer statements), a clean exam (tight crops), or both.
    Each change is measured on the quartets that the two sides share.
    """
    return limits_module.limits(open_results(exams, runs, None, workspace), by).to_pandas()


def breaking_points(
    exams: Names, *, runs: Names = (), slice: str | Path | None = None, workspace: Workspace | None = None
) -> pd.DataFrame:
    """For each run and ladder of hard or complexity exams, the level at which paired accuracy falls to 75%.

    The ladder `size` has a row for each category.
    """
    return Report(open_results(exams, runs, slice, workspace)).breaking_points.to_pandas()


def curves(
    exams: Names, *, runs: Names = (), slice: str | Path | None = None, workspace: Workspace | None = None
) -> pd.DataFrame:
    """For each run and ladder of hard or complexity exams, paired accuracy at each level."""
    return Report(open_results(exams, runs, slice, workspace)).curves.to_pandas()


def weak_spots(
    exam: str,
    runs: Names = (),
    *,
    against: str | None = None,
    slice: str | Path | None = None,
    workspace: Workspace | None = None,
) -> pd.DataFrame:
    """The confirmed slices on which each run does worse than on the rest of the exam, or than the run `against`."""
    wanted = [*listed(runs), against] if runs and against else listed(runs)
    (results,) = open_results([exam], wanted, slice, workspace)
    return pd.DataFrame(weak_spots_in(results, against), columns=WEAK_SPOT_COLUMNS)


def suspect_labels(exams: Names, *, workspace: Workspace | None = None) -> pd.DataFrame:
    """The statements whose labels may be wrong, since every good model disagrees. The most doubtful come first."""
    return joined(map(suspects_in, open_results(exams, (), None, workspace)), SUSPECTS).to_pandas()


def label_error(exam: str, *, workspace: Workspace | None = None) -> pd.DataFrame:
    """For each category, the shares of checked labels that people found wrong and unclear, with 95% intervals."""
    return label_error_of(Exam(exam, workspace)).to_pandas()


def list_runs(*, workspace: Workspace | None = None) -> pd.DataFrame:
    """One row for each run of each exam in the workspace. An exam without runs gets one row too."""
    return inventory(workspace or Workspace()).to_pandas()
