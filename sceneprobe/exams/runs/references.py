"""Works out which stored run a user means on the command line: by its name, or as TRAINING@STEP.

If a run's default name is taken, `score` adds a number, as in `checkpoint-500-2`. The bare name may then be ambiguous,
which this module detects.
"""

import re
from collections.abc import Iterable, Sequence

import pyarrow.parquet as pq

from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.exam import Exam
from sceneprobe.exams.runs.run import StoredRun
from sceneprobe.exams.runs.trainings import runs_on


def resolve_runs(exam: Exam, references: Sequence[str]) -> list[str]:
    """The name of the run that each reference means. A reference that fits no run on this exam is returned unchanged.

    A reference is a run's name, or TRAINING@STEP, or NAME-1 for the first of several runs that had the default name
    NAME.
    """
    runs = runs_on(exam) if references else {}
    return [_resolved(reference, runs) for reference in references]


def resolve_compared(exam: Exam, baseline: str | None, candidate: str) -> tuple[str | None, str]:
    """Like `resolve_runs` for the two runs of `compare`, but raises an error if a name is ambiguous.

    A pipeline that scores a second `checkpoint-500` and then compares "checkpoint-500" would silently test the older
    run. So the candidate's name is refused if a later run had the same default name, and the baseline's name is refused
    if that later run is of another training. Nothing is ambiguous if the later run is itself one of the two.
    """
    runs = runs_on(exam)
    resolved = (_resolved(baseline, runs) if baseline else None), _resolved(candidate, runs)
    for first in (runs[reference] for reference in (candidate, baseline) if reference in runs):
        later = [run for run in _namesakes(first, runs) if run.name not in resolved]
        if first.name != candidate:
            later = [run for run in later if run.manifest.get("training") != first.manifest.get("training")]
        if later:
            choices = [_described(f"{first.name}-1", first), *(_described(run.name, run) for run in later)]
            raise SceneprobeError(
                f'Several runs on "{exam.name}" were scored as "{first.name}". Say which: {" or ".join(choices)}.'
            )
    return resolved


def fullest_run(runs: Iterable[StoredRun]) -> StoredRun:
    """The run that represents a checkpoint which has several, such as a whole run and one with --within.

    That is the run with the most statements, among the runs of the weights that were scored last.
    """
    runs = list(runs)
    if len(runs) == 1:
        return runs[0]
    weights = max(runs, key=lambda run: run.path.stat().st_mtime_ns).manifest.get("weights")
    current = [run for run in runs if run.manifest.get("weights") == weights]
    return min(current, key=lambda run: (-pq.read_metadata(run.path).num_rows, len(run.name), run.name))


def _resolved(reference: str, runs: dict[str, StoredRun]) -> str:
    if reference in runs:
        return reference
    first = runs.get(reference.removesuffix("-1"))
    if first is not None and _namesakes(first, runs):
        return first.name
    found = [run for run in runs.values() if checkpoint_of(run) == reference]
    plain = [run for run in found if not run.manifest["shots"] and not run.manifest["blind"]]
    return fullest_run(plain or found).name if found else reference


def checkpoint_of(run: StoredRun) -> str | None:
    """TRAINING@STEP, or None for a run of no training."""
    return f"{run.manifest['training']}@{run.manifest['step']}" if run.manifest.get("training") else None


def _namesakes(first: StoredRun, runs: dict[str, StoredRun]) -> list[StoredRun]:
    """The later runs that got a number after their name because `first` had that name already."""

    def wanted_its_name(run: StoredRun) -> bool:
        if "wanted_name" in run.manifest:
            return bool(run.manifest["wanted_name"] == first.name)
        # Earlier releases did not record `wanted_name`, so look for a run called NAME-2, say, at the same step.
        same_step = first.manifest.get("step") is not None and run.manifest.get("step") == first.manifest["step"]
        return same_step and re.fullmatch(rf"{re.escape(first.name)}-\d+", run.name) is not None

    return [run for run in runs.values() if run is not first and wanted_its_name(run)]


def _described(reference: str, run: StoredRun) -> str:
    return f"{reference} ({checkpoint_of(run) or run.manifest['model']})"
