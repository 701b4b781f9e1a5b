"""`score`: plans the work, computes the margins that are not stored yet, and writes one run for each exam."""

from typing import Any

import polars as pl

from sceneprobe.arguments import Names
from sceneprobe.exams.exam import open_exams
from sceneprobe.exams.runs.run import Run
from sceneprobe.models.loading import Model
from sceneprobe.models.notes import progress
from sceneprobe.models.options import RunOptions
from sceneprobe.models.run.pending import pending_runs
from sceneprobe.workspace import Workspace


def score(
    exams: Names,
    model: Model,
    *,
    name: str | None = None,
    training: str | None = None,
    step: int | None = None,
    shots: int = 0,
    blind: bool = False,
    shots_from: str = RunOptions.shots_from,
    seed: int = 0,
    limit: int | None = None,
    replace: bool = False,
    ray: str | None = None,
    workspace: Workspace | None = None,
    **options: Any,
) -> list[Run]:
    """Has a model judge each statement of the exams, in one pass over their images. Returns a run for each exam.

    `model` and `options` are those of `load_scorer`. `ray` is a cluster's address, or "auto".
    """
    opened, asking = open_exams(exams, workspace or Workspace()), RunOptions(shots, blind, shots_from, seed, limit)
    with pending_runs(
        opened, model, asking, options, name=name, replace=replace, ray=ray, training=training, step=step
    ) as pending:
        margins, rows = pending.margins, pl.concat(pending.plans)
        with progress(margins.model.label, len(margins.missing(rows))) as advance:
            margins.fetch(rows, advance)
        return pending.write(pending.plans)
