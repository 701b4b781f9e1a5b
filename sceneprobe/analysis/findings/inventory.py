"""Lists a workspace's exams and runs, for `sceneprobe list`. It reads only their manifests, so it is quick."""

from typing import Any

import polars as pl
import pyarrow.parquet as pq

from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.exam import Exam, exam_names
from sceneprobe.exams.runs.run import Run, run_names
from sceneprobe.exams.runs.trainings import runs_on
from sceneprobe.workspace import Workspace

INVENTORY = pl.Schema(
    {
        "exam": pl.String(),
        "kind": pl.String(),
        "statements": pl.Int64(),
        "rules": pl.Int64(),
        **dict.fromkeys(("rows_hash", "run", "model", "served_as", "family", "training"), pl.String()),
        **dict.fromkeys(("step", "shots", "scored"), pl.Int64()),
        **dict.fromkeys(("blind", "probe"), pl.Boolean()),
        "problem": pl.String(),
    }
)


def inventory(workspace: Workspace) -> pl.DataFrame:
    """One row for each run, ordered by training and step, and one for each exam that has no run.

    If a file can't be read, its row has the reason in `problem`.
    """
    rows: list[dict[str, Any]] = []
    for name in exam_names(workspace):
        try:
            exam = Exam(name, workspace)
        except SceneprobeError as error:
            rows.append({"exam": name, "problem": str(error)})
            continue
        trainings = {name: run.manifest.get("training") for name, run in runs_on(exam).items()}
        runs = [_run(run, exam) | {"training": trainings.get(run)} for run in run_names(exam)]
        rows += [identity_of(exam) | run for run in runs or [{}]]
    return pl.DataFrame(rows, INVENTORY).sort("exam", "training", "step", "run")


def identity_of(exam: Exam) -> dict[str, Any]:
    """The entries that identify a build of an exam. Two reports' figures can be compared only if these are equal.

    Exams of earlier releases lack `rules` and `rows_hash`.
    """
    return {"exam": exam.name} | {key: exam.manifest.get(key) for key in ("kind", "statements", "rules", "rows_hash")}


def _run(name: str, exam: Exam) -> dict[str, Any]:
    try:
        run = Run(name, exam)
    except SceneprobeError as error:
        return {"run": name, "problem": str(error)}
    settings = {key: run.manifest.get(key) for key in ("model", "family", "step", "shots", "blind")}
    return settings | {
        "run": name,
        "served_as": run.manifest.get("served", {}).get("model") or None,
        "scored": pq.read_metadata(run.path).num_rows,
        "probe": bool(run.manifest.get("probe")),
    }
