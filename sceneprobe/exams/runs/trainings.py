"""Which training a run belongs to. A checkpoint's identity is its training and its step, whatever its run is called.

A run's manifest records three things for that:

- `training`: the training's name, which is unique in the workspace. It is None for a run without a step, and for a
  model at step 0 that every training starts from.
- `series`: what the training's checkpoints have in common, such as their folder. It lets the next checkpoint find its
  training without being told.
- `first_log`: a hash of the first line that the trainer logged, if it left one. It tells apart two trainings that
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

# As trainers name their checkpoints: checkpoint-500, global_step500, epoch=3-step=500, iter_0000500, epoch-3.
STEP_WORDS = ("step|iter|iteration", "checkpoint|ckpt", "epoch")
_STEP_PATTERNS = [rf"(?<![a-z])(?:global_?)?(?:{words})s?[-_=]?(\d+)(?![a-z\d]|\.\d)" for words in STEP_WORDS]
_METRIC = r"(?<![a-z])(?:(?:val|eval|train)_?)?(?:loss|acc|accuracy)[-_=]?\d+\.\d+"
_DATE = r"\d{4}[-_.]\d\d[-_.]\d\d"
_SEPARATORS = "-_.@:/"
# Two runs that differ in one of these put different questions to the model, so both may be of the same checkpoint.
ASKING = ("shots", "shots_from", "seed", "blind", "within", "limit", "prompt", "request")


class Training(NamedTuple):
    """The entries of a run's manifest that say which training it belongs to."""

    training: str | None = None
    series: str | None = None


def training_step(given: int | None, *names: str | None) -> int | None:
    """The step that orders a run among a model's checkpoints: the one given, or the first that the names state."""
    if given is not None:
        if given < 0:
            raise SceneprobeError(f"The step must be 0 or more, not {given}.")
        return given
    found = (re.search(pattern, name.lower()) for name in names if name for pattern in _STEP_PATTERNS)
    return next((int(match[1]) for match in found if match), None)


def runs_with_trainings(workspace: Workspace) -> list[StoredRun]:
    """All runs of the workspace, with `training` and `series` in their manifests.

    Earlier releases recorded neither. Their runs are placed by the rules for new ones, and never by newer runs, so
    that their trainings keep their names.
    """
    runs = stored_runs(workspace)
    older = [run for run in runs if "training" not in run.manifest]
    placed: list[StoredRun] = []
    for run in sorted(older, key=lambda run: (_series(run.manifest, run.name) is None, len(run.name), run.name)):
        found = find_training(run.manifest, [run.exam], placed, name=run.name, strict=False)
        placed.append(run._replace(manifest=run.manifest | found._asdict()))
    return placed + [run for run in runs if "training" in run.manifest]


def runs_on(exam: Exam) -> dict[str, StoredRun]:
    """The exam's runs by name, as `runs_with_trainings` gives them."""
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
    """The training of a new run on `exams`, among those of the `others`.

    `given` and `name` are the training's and the run's name, if the user gave them. A series that several trainings
    share is refused if `strict`, and otherwise stands for the first of them.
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
    # Where the series has this step already, a run's or a model's own name makes it a training apart.
    apart = f"{series}-{_without_step(label, step) or label}"
    if not any(run.manifest["series"] == apart for run in others):
        found = _training_of(series, manifest, others, strict)
        clashes = other_checkpoints(manifest | found._asdict(), exams, others)
        if all(run.name == name if name else _location(run.manifest) == _location(manifest) for run in clashes):
            return found
    return _training_of(apart, manifest, others, strict)


def other_checkpoints(manifest: dict[str, Any], exams: Sequence[str], others: Sequence[StoredRun]) -> list[StoredRun]:
    """The runs that have this run's training and step, although they are or may be of other weights."""

    def may_differ(run: StoredRun) -> bool:
        if manifest.get("weights") and run.manifest.get("weights"):
            return bool(manifest["weights"] != run.manifest["weights"])
        return run.exam in exams and all(manifest.get(key) == run.manifest.get(key) for key in ASKING)

    identity = manifest["training"], manifest["step"]
    same = [run for run in others if (run.manifest.get("training"), run.manifest.get("step")) == identity]
    return [run for run in same if manifest["training"] and may_differ(run)]


def _series_of_folder(manifest: dict[str, Any], others: Sequence[StoredRun]) -> str:
    """A model without a step in its name, such as runs/final, continues its folder's training if there is only one."""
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
    """The model's place, or else its revision or the run's name, with the step taken out. None if none has the step."""
    if (step := manifest.get("step")) is None:
        return None
    parts = _location(manifest).split("/")
    for index in reversed(range(len(parts))):
        # A folder above the checkpoint may have another number in its name, such as the length of the training.
        holds_step = index == len(parts) - 1 or step == training_step(None, parts[index]) or parts[index] == str(step)
        if holds_step and (rest := _without_step(parts[index], step)) is not None:
            return "/".join([*parts[:index], *filter(None, [rest]), *parts[index + 1 :]])
    if (rest := _without_step(manifest.get("revision") or "", step)) is not None:
        return f"{_location(manifest)}@{rest}"
    return _without_step(name or "", step) or None


def _without_step(name: str, step: int) -> str | None:
    """`lr3-checkpoint-500` gives `lr3`, and so does `lr3-500` at step 500. None if the name has no step."""
    pattern = "|".join(_STEP_PATTERNS)
    if re.search(pattern, name, re.IGNORECASE):
        return re.sub(rf"[-_.@]*(?:{pattern}|{_METRIC})", "", name, flags=re.IGNORECASE).strip(_SEPARATORS)
    numbers = [] if re.search(_DATE, name) else list(re.finditer(rf"[-_.@]*(?<!\d)0*{step}(?![a-zA-Z\d]|\.\d)", name))
    return (name[: numbers[-1].start()] + name[numbers[-1].end() :]).strip(_SEPARATORS) if numbers else None


def _location(manifest: dict[str, Any]) -> str:
    """An endpoint's address is left out, since each checkpoint of a training may be served on another port."""
    model = str(manifest["model"])
    return model.partition("#")[2] if manifest.get("family") == "endpoint" else model


def _folder(manifest: dict[str, Any]) -> str:
    return _location(manifest).rpartition("/")[0]
