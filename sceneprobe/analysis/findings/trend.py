"""Follows a model's figures over the checkpoints of a training, for `report --trend` and `compare --best`.

A *series* here is one line of the trend: the runs of one training that have the same number of shots, and are all blind
or all not. It is not the manifest's entry `series`, which `exams/runs/trainings.py` describes.
"""

from collections import defaultdict
from collections.abc import Sequence

import polars as pl

from sceneprobe.analysis.figures.results import FIGURES, OVERALL, Results, joined
from sceneprobe.analysis.findings.leaderboard import leaderboard
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.runs.references import fullest_run
from sceneprobe.exams.runs.run import StoredRun
from sceneprobe.exams.runs.trainings import runs_on

TREND = pl.Schema({"series": pl.String(), "step": pl.Int64(), **FIGURES})


def series_in(results: Results) -> dict[str, list[str]]:
    """For each series that has at least two steps, the name of the run at each step, in the order of the steps.

    A training's runs with shots, and its blind runs, each form a separate series.
    """
    found = {name: _one_run_a_step(runs) for name, runs in _trainings(results).items()}
    return {name: runs for name, runs in found.items() if len(runs) > 1}


def _trainings(results: Results) -> dict[str, list[StoredRun]]:
    """All runs of each series. A series that has no step 0 gets the base models' runs: those at step 0 in no
    training.
    """
    if all(run.manifest.get("step") is None for run in results.runs.values()):
        return {}
    runs = [run for name, run in sorted(runs_on(results.exam).items()) if name in results.runs]
    runs = [run for run in runs if run.manifest.get("step") is not None]
    begun = {run.manifest["training"] for run in runs if run.manifest["step"]}
    trainings: dict[str, list[StoredRun]] = defaultdict(list)
    starts = []
    for run in runs:
        training = run.manifest["training"]
        # A name such as base-0 creates a training that has only step 0. Treat its run as a base model too.
        if training is None or (training not in begun and run.manifest["series"] is not None):
            starts.append(run)
        else:
            trainings[training + _asking(run)].append(run)
    for members in trainings.values():
        if all(run.manifest["step"] for run in members):
            members += _starts_of(members[0], starts)
    return trainings


def _asking(run: StoredRun) -> str:
    """The suffix that a series's name gets if the run had shots or was blind."""
    return f", {run.manifest['shots']} shots" * bool(run.manifest["shots"]) + ", blind" * run.manifest["blind"]


def _starts_of(member: StoredRun, starts: list[StoredRun]) -> list[StoredRun]:
    """The base models' runs that `member`'s series can start from.

    An adapter's `weights`, a fingerprint, begin with those of its base model. If that model was scored, only its runs
    are taken.
    """
    starts = [run for run in starts if _asking(run) == _asking(member)]
    base = str(member.manifest.get("weights")).partition("+")[0]
    return [run for run in starts if run.manifest.get("weights") == base] or starts


def _one_run_a_step(runs: list[StoredRun]) -> list[str]:
    steps: dict[int, list[StoredRun]] = defaultdict(list)
    for run in runs:
        steps[run.manifest["step"]].append(run)
    return [fullest_run(steps[step]).name for step in sorted(steps)]


def trend_of(results: Results, by: Sequence[str] = ("category",), metrics: Sequence[str] = ()) -> pl.DataFrame:
    """The figures of each series, overall and split by `by`, with the columns `series` and `step` added."""
    pieces = []
    for series, runs in series_in(results).items():
        step = pl.col("run").replace_strict({run: results.runs[run].manifest["step"] for run in runs}, default=None)
        table = results.of(runs).table([OVERALL, *by], metrics or [results.headline])
        pieces.append(table.with_columns(series=pl.lit(series), step=step))
    return joined(pieces, TREND)


def checked_trend(exams: Sequence[Results], by: Sequence[str], metrics: Sequence[str]) -> pl.DataFrame:
    """`trend_of` for several exams. Raises an error if one of them has no training with two steps."""
    trend = joined([trend_of(results, by or ["category"], metrics) for results in exams], TREND)
    for name in (results.exam.name for results in exams if results.exam.name not in trend["exam"]):
        raise SceneprobeError(
            f'A trend takes two steps of one training, and "{name}" has no such two. '
            f"Give each checkpoint its step: sceneprobe score {name} --model NAME --training NAME --step N"
        )
    return trend


def best_earlier(results: Results, candidate: str, metric: str | None = None) -> tuple[str, int]:
    """The best run among the earlier checkpoints of `candidate`'s training, and the number of those checkpoints."""
    step = results.runs[candidate].manifest.get("step")
    if step is None:
        raise SceneprobeError(f'"{candidate}" has no step, so no run is known to be earlier. Score it with --step N.')
    members = next((runs for runs in _trainings(results).values() if candidate in (run.name for run in runs)), [])
    earlier = _one_run_a_step([run for run in members if run.manifest["step"] < step])
    if not earlier:
        raise SceneprobeError(
            f'No run of the same training on "{results.exam.name}" has a step before {step}. Score the model that the '
            "training began with at --step 0, or give its checkpoints the same --training NAME."
        )
    rivals, metric = results.of(earlier), metric or results.headline
    return leaderboard(rivals, rivals.table(OVERALL, [metric]), metric)["run"][0], len(earlier)
