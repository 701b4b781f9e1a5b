"""The steps that `score`, `score --within`, `probe` and a dry run all share, before and after they ask the model.

`pending_runs` plans the rows, opens the model and checks the run's name. The caller then fetches the margins that it
wants, and calls `PendingRuns.write`.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import polars as pl

from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.exam import Exam
from sceneprobe.exams.runs.endpoint_record import served_remarks
from sceneprobe.exams.runs.run import Run, write_run
from sceneprobe.exams.runs.trainings import training_step
from sceneprobe.models.loading import Model
from sceneprobe.models.notes import note
from sceneprobe.models.options import RunOptions
from sceneprobe.models.run.margins import Margins, open_model
from sceneprobe.models.run.names import Naming, RunName, default_name, sole_scorer
from sceneprobe.models.run.outcomes import outcomes, refuse_if_all_unreadable
from sceneprobe.models.run.plan import FileViewFinder, plan
from sceneprobe.models.scorer import Reuse
from sceneprobe.terminal import dollars


class PendingRuns(NamedTuple):
    """Runs that are being made, one for each exam."""

    exams: Sequence[Exam]
    plans: list[pl.DataFrame]  # for each exam, its rows as `plan` returns them
    margins: Margins
    name: RunName
    manifest: dict[str, Any]

    def write(self, chosen: Sequence[pl.DataFrame], more: dict[str, Any] | None = None) -> list[Run]:
        """Writes a run for each exam, of the `chosen` rows of its plan. `more` is added to each manifest. Call it
        once.
        """
        if self.margins.gave_probabilities():
            note(
                f"{self.margins.model.label} returned only numbers from 0 to 1. They are read as probabilities of yes."
            )
        shots, manifest = self.manifest["shots"], self.manifest | (more or {})
        if served := self.margins.served:
            manifest |= {"served": served._asdict()}
            for remark in served_remarks(manifest):
                note(f"{self.margins.model.label}: {remark}")
        if (meter := self.margins.model.meter) and (used := meter.total).prompt_tokens:
            tokens = f"{used.prompt_tokens:,} tokens of prompts and {used.reply_tokens:,} of replies"
            cost = f", for {dollars(meter.price.of(used))}" if meter.price else ""
            note(f"The server counted {tokens}{cost}.")
        scores = [
            (exam, *outcomes(exam, rows, self.margins, shots)) for exam, rows in zip(self.exams, chosen, strict=True)
        ]
        with self.name.claimed() as (name, identity):
            runs = [write_run(name, exam, table, manifest | identity | findings) for exam, table, findings in scores]
        self.margins.finish()
        return runs


@contextmanager
def pending_runs(
    exams: Sequence[Exam],
    model: Model,
    asking: RunOptions,
    options: dict[str, Any],
    *,
    name: str | None,
    replace: bool,
    ray: str | None,
    training: str | None = None,
    step: int | None = None,
    marks: dict[str, Any] | None = None,
    dry: bool = False,
) -> Iterator[PendingRuns]:
    """Prepares runs of the model on the exams. It raises every error that it can before the model is asked anything.

    `options` are those of `load_scorer`. `marks` has the setting "probe" or "within" for a run that scores only a
    sample. With `dry`, stored margins are not checked, so the model is asked nothing.
    """
    marks = {"probe": None, "within": None} | (marks or {})
    file_views, workspace = FileViewFinder(), exams[0].workspace
    plans = [plan(exam, asking, file_views) for exam in exams]
    for exam, rows in zip(exams, plans, strict=True):
        refuse_if_all_unreadable(exam, rows)
    rows = pl.concat(plans)
    with sole_scorer(name, exams), open_model(model, options, ray, workspace) as (info, run):
        if asking.shots and not info.takes_shots:
            raise SceneprobeError(f"{info.label} holds no conversation, so it can't take shots. Chat models can.")
        revision = options.get("revision")
        # A probe's sample is skewed, so it is never a point on a training's curve.
        step = None if marks["probe"] else training_step(step, info.label, revision, name)
        settings = {"request": None} | info.identity | asking.settings() | marks
        default = default_name(info.label, settings, options.get("prompt") is not None)
        checkpoint = {"step": step, "revision": revision, "first_log": info.first_log}
        naming = Naming(name, replace, training)
        run_name = RunName(naming, default, exams, settings, checkpoint, repeatable=info.reuse is Reuse.ALWAYS)
        command = asking.settings() | marks | {"name": name, "training": training, "step": step}
        margins = Margins(info, run, workspace, command | {"exams": sorted(exam.name for exam in exams)})
        if info.meter and run_name.repeats_a_run():
            note(f"{info.label} has been scored before, but its answers are reused only under the same --revision.")
        if not dry:
            margins.check(rows)
        if stored := len(margins.stored(rows)):
            note(f"{stored:,} of {stored + len(margins.missing(rows)):,} margins are stored already.")
        yield PendingRuns(exams, plans, margins, run_name, settings | {"decides": info.decides})
