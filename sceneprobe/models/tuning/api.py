"""The entry point of tuning: checks the model and the exam, prepares the output folder and runs the loop."""

import math
import time
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sceneprobe.errors import SceneprobeError, require_extra
from sceneprobe.exams.exam import Exam
from sceneprobe.exams.roles import record_export
from sceneprobe.exams.statement import short_hash
from sceneprobe.models.loading import load_scorer
from sceneprobe.models.notes import note
from sceneprobe.models.run.margins import view_cache_of
from sceneprobe.models.scorer import Scorer
from sceneprobe.models.tuning.batches import split_for_validation
from sceneprobe.models.tuning.examples import Example, examples_of
from sceneprobe.models.tuning.folder import Tuned, TuningFolder
from sceneprobe.models.tuning.settings import TuningSettings
from sceneprobe.storage import scratch_in, sole_writer

if TYPE_CHECKING:
    from sceneprobe.models.tuning.learner import Learner


def tune_adapter(
    exam: Exam,
    model: str | Path,
    out: Path,
    settings: TuningSettings,
    minutes: float | None = None,
    replace: bool = False,
    **options: Any,
) -> Tuned:
    """Trains an adapter into the folder `out`, or resumes the one there. `options` are those of `load_scorer`.

    This function does not check that the exam shares no photograph with a test. `sceneprobe.tune` does that first.
    """
    if minutes is not None and not 0 < minutes < math.inf:
        raise SceneprobeError(f"--minutes must be above 0, not {minutes}.")
    deadline = time.monotonic() + 60 * (minutes or math.inf)
    scorer = _tunable(model, options)
    examples = examples_of(exam, settings.seed)
    trained, validation = split_for_validation(examples, settings.seed)
    _refuse_if_too_few(exam, trained, validation, scorer)
    training = scorer.identity | asdict(settings) | {"statements": _fingerprint(examples)}
    with sole_writer(out):
        folder = TuningFolder(out, training, replace)
        if finished := folder.finished():
            note(f"{out} holds this training already.")
            return finished
        from sceneprobe.models.tuning.loop import Training  # It imports torch.

        scorer.load()
        scorer.cache_in(cache := view_cache_of(exam.workspace))
        cache.parent.mkdir(exist_ok=True)
        with scratch_in(cache.parent) as scratch:
            learner = learner_for(scorer, settings, scratch)
            folder.begin()
            record_export(exam, "training")
            note(f"Training on {_amount(trained)}, with {_amount(validation)} set aside.")
            return Training(learner, trained, validation, settings, folder).run(deadline, scratch)


def _tunable(model: str | Path, options: dict[str, Any]) -> Any:
    """The model's scorer, not yet loaded. Refuses a model that can't be tuned or can't be an adapter's base."""
    require_extra("models", "peft")
    if not isinstance(model, str | Path):
        raise SceneprobeError("tune takes a model's hub name or folder, since it loads and changes a copy of its own.")
    scorer: Any = load_scorer(model, **options)
    if scorer.family not in ("chat", "dual encoder"):
        raise SceneprobeError(
            f"{scorer.label} can't be tuned here: tune takes the weights of a chat model or a dual encoder. For "
            "another trainer, use: sceneprobe export EXAM FOLDER --to trl"
        )
    if scorer.checkpoint.adapter is not None:
        raise SceneprobeError(
            f"{model} is an adapter. Tune its base model, {scorer.checkpoint.source}, or merge the two and tune that."
        )
    if scorer.checkpoint.weights_file is not None:
        raise SceneprobeError(f"{model} is a single file, and an adapter needs a folder as its base. Name the folder.")
    return scorer


def learner_for(scorer: Any, settings: TuningSettings, scratch: Path) -> "Learner":
    """Adds a new adapter to the model of `scorer`, which must be loaded already."""
    from sceneprobe.models.tuning.chat import chat_learner
    from sceneprobe.models.tuning.dual import DualLearner

    return (chat_learner if scorer.family == "chat" else DualLearner)(scorer, settings, scratch)


def _refuse_if_too_few(exam: Exam, trained: Sequence[Example], validation: Sequence[Example], scorer: Scorer) -> None:
    def teaches(examples: Sequence[Example]) -> bool:
        return any(example.is_taught and (scorer.decides or example.comparisons()) for example in examples)

    if not scorer.decides and not teaches([*trained, *validation]):
        raise SceneprobeError(
            f"{scorer.label} learns by comparing a true statement with a false one, and no group of "
            f'"{exam.name}" has both.'
        )
    if not (teaches(trained) and teaches(validation)):
        raise SceneprobeError(f'"{exam.name}" has too few photographs to train on some and check on the others.')


def _fingerprint(examples: Sequence[Example]) -> str:
    """A hash of the training data, so that a folder is resumed only with the data that it was started with."""
    rows = [
        (row.input.file_view.key, row.input.query, row.label, row.photo, example.is_taught, example.anchors)
        for example in examples
        for row in example.rows
    ]
    return short_hash(repr(rows))


def _amount(examples: Sequence[Example]) -> str:
    photos = {photo for example in examples for photo in example.photos}
    return f"{sum(len(example.rows) for example in examples):,} statements about {len(photos):,} photographs"
