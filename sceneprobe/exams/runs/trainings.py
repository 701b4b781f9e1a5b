"""Works out which training a run belongs to.

A *training* is one training job, with all the checkpoints that it saved. A checkpoint is identified by its training and
its step, whatever its run is called. Users rarely name the training, so it is mostly inferred from the model's path:
`monday/checkpoint-500` and `monday/checkpoint-1000` both belong to "monday". docs/jobs/training-runs.md lists the
rules.

A run's manifest has three entries for this:

- `training`: the training's name, which is unique in the workspace. It is None for a run without a step, and for a base
  model at step 0, which every training starts from.
- `series`: what the paths of the training's checkpoints have in common, such as their folder. It lets the next
  checkpoint find its training without being told.
- `first_log`: a hash of the first line that the trainer logged, if it left a log. It tells apart two trainings that
  wrote to the same folder.
"""

import re
from collections.abc import Sequence
from itertools import count
from typing import Any, NamedTuple

from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.exam import Exam
from sceneprobe.exams.runs.run import StoredRun, stored_runs
from sceneprobe.storage import checked_name
from sceneprobe.workspace import Workspace

# The words before the step in the names that trainers give their checkpoints: checkpoint-500, global_step500,
# epoch=3-step=500, iter_0000500, epoch-3. If a name has several, the first in this list wins.
STEP_WORDS = ("step|iter|iteration", "checkpoint|ckpt", "epoch")
_STEP_PATTERNS = [rf"(?<![a-z])(?:global_?)?(?:{words})s?[-_=]?(\d+)(?![a-z\d]|\.\d)" for words in STEP_WORDS]
_METRIC = r"(?<![a-z])(?:(?:val|eval|train)_?)?(?:loss|acc|accuracy)[-_=]?\d+\.\d+"  # such as val_loss=0.31
_DATE = r"\d{4}[-_.]\d\d[-_.]\d\d"
_SEPARATORS = "-_.@:/"
# The manifest's entries on how the model was asked. Two runs that differ in one of them may be of the same checkpoint.
ASKING = ("shots", "shots_from", "seed", "blind", "within", "limit", "prompt", "request")


class Training(NamedTuple):
    """The entries of a run's manifest that say which training it belongs to."""

    training: str | None = None
    series: str | None = None


def training_step(given: int | None, *names: str | None) -> int | None:
    """The checkpoint's step: the `given` one, or else the first that one of the names holds, or else None."""
    if given is not None:
        if given < 0:
            raise SceneprobeError(f"The step must be 0 or more, not {given}.")
        return given
    found = (re.search(pattern, name.lower()) for name in names if name for pattern in _STEP_PATTERNS)
    return next((int(match[1]) for match in found if match), None)


def runs_with_trainings(workspace: Workspace) -> list[StoredRun]:
    """All runs of the workspace, each with `training` and `series` in its manifest.

    Earlier releases recorded neither, so for their runs both are inferred here by the same rules as for a new run. Runs
    that have the entries play no part in that, so that scoring a new run never renames an old training.
    """
    runs = stored_runs(workspace)
    older = [run for run in runs if "training" not in run.manifest]
    placed: list[StoredRun] = []
    for run in sorted(older, key=lambda run: (_series(run.manifest, run.name) is None, len(run.name), run.name)):
        found = find_training(run.manifest, [run.exam], placed, name=run.name, strict=False)
        placed.append(run._replace(manifest=run.manifest | found._asdict()))
    return placed + [run for run in runs if "training" in run.manifest]


def runs_on(exam: Exam) -> dict[str, StoredRun]:
    """The exam's runs by name, with the training of any checkpoint that an earlier release scored filled in."""
    runs = stored_runs(exam.workspace, exam.name)
    if any("training" not in run.manifest and run.manifest.get("step") is not None for run in runs):
        runs = runs_with_trainings(exam.workspace)
    return {run.name: run for run in runs if run.exam == exam.name}


def find_training(
    manifest: dict[str, Any],
    exams: Sequence[str],
    others: Sequence[StoredRun],
    given: str | None = None,
    name: str | None = None,
    strict: bool = True,
) -> Training:
    """The training that a new run on `exams` belongs to: that of some run in `others`, or a new one.

    `manifest` is the new run's. `given` is the user's --training, and `name` their --name. If several trainings share
    the run's series, that is an error if `strict`, and otherwise the first of them is taken.
    """
    step = manifest.get("step")
    if step is None:
        if given is not None:
            raise SceneprobeError(f'A run of the training "{given}" needs a step. Add --step N.')
        return Training()
    series, folder = _series(manifest, name), _folder(manifest)
    if given is not None:
        return Training(checked_name(given, "a training"), None if step == 0 else folder if series is None else series)
    if series is None and step == 0:
        return Training()
    others = [run for run in others if run.manifest.get("training")]
    label = name or (_location(manifest).rpartition("/")[2] if series is None else None)
    if series is None:
        series = _series_of_folder(manifest, others)
    if label is None:
        return _training_of(series, manifest, others, strict)
    # If the series has other weights at this step already, under another name, then this run starts a separate training
    # that is named after it.
    apart = f"{series}-{_without_step(label, step) or label}"
    if not any(run.manifest["series"] == apart for run in others):
        found = _training_of(series, manifest, others, strict)
        clashes = other_checkpoints(manifest | found._asdict(), exams, others)
        if all(run.name == name if name else _location(run.manifest) == _location(manifest) for run in clashes):
            return found
    return _training_of(apart, manifest, others, strict)


def other_checkpoints(manifest: dict[str, Any], exams: Sequence[str], others: Sequence[StoredRun]) -> list[StoredRun]:
    """The runs that clash with this one: they have its training and step, but have or may have other weights."""

    def may_differ(run: StoredRun) -> bool:
        if manifest.get("weights") and run.manifest.get("weights"):
            return bool(manifest["weights"] != run.manifest["weights"])
        return run.exam in exams and all(manifest.get(key) == run.manifest.get(key) for key in ASKING)

    identity = manifest["training"], manifest["step"]
    same = [run for run in others if (run.manifest.get("training"), run.manifest.get("step")) == identity]
    return [run for run in same if manifest["training"] and may_differ(run)]


def _series_of_folder(manifest: dict[str, Any], others: Sequence[StoredRun]) -> str:
    """The series of a model whose name has no step, such as runs/final.

    It continues the series of the checkpoints in its folder if they have just one. Otherwise the folder is its series.
    """
    folder, asking = _folder(manifest), (manifest["shots"], manifest["blind"])
    alike = [run.manifest for run in others if (run.manifest["shots"], run.manifest["blind"]) == asking]
    beside = {other["series"] for other in alike if other["step"] and _folder(other) == folder}
    return str(beside.pop()) if len(beside) == 1 else folder


def _training_of(series: str, manifest: dict[str, Any], others: Sequence[StoredRun], strict: bool) -> Training:
    """The training that has this series and could have saved this checkpoint, or else a new one."""
    members = [run.manifest for run in others if run.manifest["series"] == series]
    if first_log := manifest.get("first_log"):
        logged = {member["training"] for member in members if member.get("first_log")}
        same = [member for member in members if member.get("first_log") == first_log]
        members = same or [member for member in members if member["training"] not in logged]
    names = list(dict.fromkeys(member["training"] for member in members))
    if len(names) > 1 and strict:
        raise SceneprobeError(
            f"{manifest['model']} may be a checkpoint of any of these trainings: {', '.join(sorted(names))}. "
            "Say which with --training NAME."
        )
    if names:
        return Training(names[0], series)
    base = re.sub(r"[^\w.+-]+", "-", series.rpartition("/")[2]).strip(".+-")[:60] or "training"
    taken = {run.manifest["training"] for run in others}
    numbered = (base if number == 1 else f"{base}-{number}" for number in count(1))
    return Training(next(name for name in numbered if name not in taken), series)


def _series(manifest: dict[str, Any], name: str | None) -> str | None:
    """The run's series: the model's path with the step taken out.

    If the path has no step, the revision and then the run's name are tried. Returns None if none of them has it.
    """
    if (step := manifest.get("step")) is None:
        return None
    parts = _location(manifest).split("/")
    for index in reversed(range(len(parts))):
        # A parent folder may have an unrelated number in its name, so it counts only if that number is the step.
        holds_step = index == len(parts) - 1 or step == training_step(None, parts[index]) or parts[index] == str(step)
        if holds_step and (rest := _without_step(parts[index], step)) is not None:
            return "/".join([*parts[:index], *filter(None, [rest]), *parts[index + 1 :]])
    if (rest := _without_step(manifest.get("revision") or "", step)) is not None:
        return f"{_location(manifest)}@{rest}"
    return _without_step(name or "", step) or None


def _without_step(name: str, step: int) -> str | None:
    """The name with its step taken out, or None if it has no step.

    `lr3-checkpoint-500` gives `lr3`, and so does `lr3-500` at step 500.
    """
    pattern = "|".join(_STEP_PATTERNS)
    if re.search(pattern, name, re.IGNORECASE):
        return re.sub(rf"[-_.@]*(?:{pattern}|{_METRIC})", "", name, flags=re.IGNORECASE).strip(_SEPARATORS)
    numbers = [] if re.search(_DATE, name) else list(re.finditer(rf"[-_.@]*(?<!\d)0*{step}(?![a-zA-Z\d]|\.\d)", name))
    return (name[: numbers[-1].start()] + name[numbers[-1].end() :]).strip(_SEPARATORS) if numbers else None


def _location(manifest: dict[str, Any]) -> str:
    """The model's path or name. For an endpoint it omits the address, since each checkpoint may get another port."""
    model = str(manifest["model"])
    return model.partition("#")[2] if manifest.get("family") == "endpoint" else model


def _folder(manifest: dict[str, Any]) -> str:
    return _location(manifest).rpartition("/")[0]
