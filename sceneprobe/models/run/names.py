"""Chooses a new run's name and training.

A name stands for one model with one set of options on every exam of the workspace, so that reports can match runs
across exams by name. A *training* is the checkpoints that one training job saved, and a *step* is one's place in it.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import count
from typing import Any, NamedTuple

from filelock import FileLock

from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.exam import Exam
from sceneprobe.exams.runs.run import stored_runs
from sceneprobe.exams.runs.trainings import find_training, other_checkpoints, runs_with_trainings
from sceneprobe.models.notes import note
from sceneprobe.storage import checked_name, sole_writer

# How `_conflicts` describes a stored run that has our settings, when those don't prove that it has our weights.
SAME_SETTINGS = "exists, and may have come from other weights"


class Naming(NamedTuple):
    """The user's options --name, --replace and --training."""

    name: str | None = None
    replace: bool = False
    training: str | None = None


class RunName:
    """The name and the training of a run that is about to be made.

    The constructor raises any error about them, so that it comes before the model does any work. If the user gave a
    name that a different run has, that is an error unless they asked to replace it. If the `default` name is taken, it
    gets a number.

    `settings` are the manifest's entries that two runs of one name must agree in. `checkpoint` holds the model's
    `step`, `revision` and `first_log` (see `ModelInfo`). `repeatable` says whether equal settings prove equal weights,
    which they don't for an endpoint without a revision.
    """

    def __init__(
        self,
        naming: Naming,
        default: str,
        exams: Sequence[Exam],
        settings: dict[str, Any],
        checkpoint: dict[str, Any],
        repeatable: bool,
    ) -> None:
        self.exams, self.workspace = [exam.name for exam in exams], exams[0].workspace
        self.naming, self.settings, self.checkpoint, self.repeatable = naming, settings, checkpoint, repeatable
        self.wanted = checked_name(naming.name, "a run") if naming.name is not None else default
        self._name_and_identity()

    def repeats_a_run(self) -> bool:
        """Whether a finished run has the same name and settings, but nothing proves that it has the same weights."""
        return SAME_SETTINGS in self._conflicts(self.wanted).values()

    @contextmanager
    def claimed(self) -> Iterator[tuple[str, dict[str, Any]]]:
        """Yields the final name, and the manifest's entries on its step and training. Write the runs inside this block.

        The name is chosen again here, under a lock, since another process may have taken it or begun a training
        meanwhile. After the block, replaced runs of that name are removed from other exams too.
        """
        with FileLock(self.workspace.folder / "runs" / ".lock"):
            name, identity = self._name_and_identity()
            if name != self.wanted and (conflicts := self._conflicts(self.wanted)):
                note(f'The run "{self.wanted}" {next(iter(conflicts.values()))}, so this one is "{name}".')
            stale = self._conflicts(name).keys() - set(self.exams)
            yield name, identity
            for run in stored_runs(self.workspace, name=name):
                if run.exam in stale:
                    run.path.unlink()
                    note(f'Removed the earlier run "{name}" from the exam "{run.exam}" too.')

    def _name_and_identity(self) -> tuple[str, dict[str, Any]]:
        """Chooses the name and the manifest's entries on the training, given the runs that are stored now.

        Raises an error if the user's name is taken, or the training has other weights at this step, unless they asked
        to replace.
        """
        naming, manifest = self.naming, self.settings | self.checkpoint
        if naming.name is not None and not naming.replace and (conflicts := self._conflicts(naming.name)):
            exam, difference = next(iter(conflicts.items()))
            raise SceneprobeError(
                f'The run "{naming.name}" on the exam "{exam}" {difference}. Choose another --name, or add --replace.'
            )
        others = runs_with_trainings(self.workspace) if manifest["step"] is not None else []
        training = find_training(manifest, self.exams, others, naming.training, naming.name)._asdict()
        clashes = other_checkpoints(manifest | training, self.exams, others)
        if clashes and not naming.replace:
            known = manifest.get("weights") and clashes[0].manifest.get("weights")
            raise SceneprobeError(
                f'The training "{training["training"]}" has a step {manifest["step"]} already: the run '
                f'"{clashes[0].name}", which {"has" if known else "may have"} other weights. If this is another '
                "training, give each of its checkpoints --training NAME, or a --name of its own. If this checkpoint "
                "takes the place of that one, add --replace."
            )
        if naming.replace:
            # The default name may be that of another training's run, and then the run to replace has a number.
            numbered = [run.name for run in clashes if run.manifest.get("wanted_name") == self.wanted]
            name = numbered[0] if numbered and naming.name is None else self.wanted
        else:
            names = (self.wanted if number == 1 else f"{self.wanted[:94]}-{number}" for number in count(1))
            name = next(name for name in names if not self._conflicts(name))
        return name, self.checkpoint | training | {"wanted_name": self.wanted}

    def _conflicts(self, name: str) -> dict[str, str]:
        """For each exam on which a different run has this name, a phrase that says how that run differs from ours."""
        conflicts = {}
        for run in stored_runs(self.workspace, name=name):
            if changed := [setting for setting, value in self.settings.items() if run.manifest.get(setting) != value]:
                conflicts[run.exam] = f"differs in its {changed[0].replace('_', ' ')}"
            elif not self.repeatable and run.exam in self.exams:
                conflicts[run.exam] = SAME_SETTINGS
            elif not self.repeatable and run.manifest.get("step") != self.checkpoint["step"]:
                conflicts[run.exam] = "differs in its step"
        return conflicts


@contextmanager
def sole_scorer(name: str | None, exams: Sequence[Exam]) -> Iterator[None]:
    """Raises an error if another command is scoring a run of this name on one of the exams, and locks it otherwise.

    It does nothing if `name` is None, since a default name gets a number instead.
    """
    with ExitStack() as held:
        for exam in exams if name is not None else ():
            place = exam.workspace.folder / "runs" / f"{exam.name} {checked_name(name or '', 'a run')}"
            held.enter_context(sole_writer(place, f'the run "{name}" on the exam "{exam.name}"'))
        yield


def default_name(label: str, settings: dict[str, Any], has_own_prompt: bool = False) -> str:
    """A run's name if the user gives none: the model's label, with a suffix for each option such as "-blind"."""
    shots = f"{settings['shots']}shot" + {"same": "-same", "text": "-text"}.get(settings.get("shots_from") or "", "")
    marks = {
        shots: settings["shots"],
        "blind": settings["blind"],
        "prompt": has_own_prompt,
        f"within{settings.get('within') or 0:g}": settings.get("within"),
        "probe": settings.get("probe"),
        f"limit{settings.get('limit')}": settings.get("limit"),
    }
    label = "-".join([label, *_request_marks(settings.get("request") or {})])
    stem = re.sub(r"[^\w.+@-]+", "-", label).strip(".+@-")[:60] or "model"
    return "-".join([stem, *(mark for mark, applies in marks.items() if applies)])


def _request_marks(fields: dict[str, Any]) -> Iterator[str]:
    """The suffixes for request fields. A text is used alone, as in gpt-5-high, and other values as in
    max_tokens-500.
    """
    for name, value in sorted(fields.items()):
        if isinstance(value, dict):
            yield from _request_marks(value)
        else:
            yield value if isinstance(value, str) else f"{name}-{value}".lower()
