"""`tune`: trains a model on an exam, after checking that the exam shows no photograph of any test."""

import shlex
from pathlib import Path
from typing import Any

from sceneprobe.analysis.exports.overlap import tests_apart_from
from sceneprobe.exams.exam import Exam
from sceneprobe.models.tuning import Tuned, TuningSettings, tune_adapter
from sceneprobe.workspace import Workspace


def tune(
    exam: str,
    model: str | Path,
    out: str | Path,
    *,
    minutes: float | None = None,
    epochs: int = TuningSettings.epochs,
    learning_rate: float = TuningSettings.learning_rate,
    rank: int = TuningSettings.rank,
    seed: int = TuningSettings.seed,
    replace: bool = False,
    workspace: Workspace | None = None,
    **options: Any,
) -> Tuned:
    """Trains a LoRA adapter for `model` on the exam, and writes it to the folder `out`.

    A training that was killed, or that ran out of `minutes`, goes on when it is called again. `options` are those of
    `load_scorer`. An exam that is a test, or that shares a photograph with one, is refused.
    """
    settings = TuningSettings(epochs, learning_rate, rank, seed)
    opened = Exam(exam, workspace or Workspace())
    tests_apart_from(
        opened, lambda name: shlex.join(["sceneprobe", "tune", name, "--model", str(model), "--out", str(out)])
    )
    return tune_adapter(opened, model, Path(out).expanduser().resolve(), settings, minutes, replace, **options)
