"""From an exam and a model's name to a trained adapter."""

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
from sceneprobe.models.tuning.folder import Tuned, TuningFolder
from sceneprobe.models.tuning.lessons import Lesson, lessons_of, set_aside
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
    """Trains an adapter into the folder `out`, or goes on with the one there. `options` are those of `load_scorer`.

    This does not look for tests that show the exam's photographs. `sceneprobe.tune` does, and then calls it.
    """
    if minutes is not None and not 0 < minutes < math.inf:
        raise SceneprobeError(f"--minutes must be above 0, not {minutes}.")
    deadline = time.monotonic() + 60 * (minutes or math.inf)
    scorer = _tunable(model, options)
    lessons = lessons_of(exam, settings.seed)
    trained, aside = set_aside(lessons, settings.seed)
    _refuse_if_too_few(exam, trained, aside, scorer)
    training = scorer.identity | asdict(settings) | {"statements": _fingerprint(lessons)}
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
            note(f"Training on {_amount(trained)}, with {_amount(aside)} set aside.")
            return Training(learner, trained, aside, settings, folder).run(deadline, scratch)


def _tunable(model: str | Path, options: dict[str, Any]) -> Any:
    """The scorer of a chat model or a dual encoder whose weights an adapter can name as its base."""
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
    """`scorer` is loaded, and its model gets the adapter."""
    from sceneprobe.models.tuning.chat import chat_learner
    from sceneprobe.models.tuning.dual import DualLearner

    return (chat_learner if scorer.family == "chat" else DualLearner)(scorer, settings, scratch)


def _refuse_if_too_few(exam: Exam, trained: Sequence[Lesson], aside: Sequence[Lesson], scorer: Scorer) -> None:
    def teaches(lessons: Sequence[Lesson]) -> bool:
        return any(lesson.is_taught and (scorer.decides or lesson.comparisons()) for lesson in lessons)

    if not scorer.decides and not teaches([*trained, *aside]):
        raise SceneprobeError(
            f"{scorer.label} learns by comparing a true statement with a false one, and no group of "
            f'"{exam.name}" has both.'
        )
    if not (teaches(trained) and teaches(aside)):
        raise SceneprobeError(f'"{exam.name}" has too few photographs to train on some and check on the others.')


def _fingerprint(lessons: Sequence[Lesson]) -> str:
    rows = [
        (row.asked.file_view.key, row.asked.query, row.label, row.photo, lesson.is_taught, lesson.anchors)
        for lesson in lessons
        for row in lesson.rows
    ]
    return short_hash(repr(rows))


def _amount(lessons: Sequence[Lesson]) -> str:
    photos = {photo for lesson in lessons for photo in lesson.photos}
    return f"{sum(len(lesson.rows) for lesson in lessons):,} statements about {len(photos):,} photographs"
