"""Sceneprobe builds true/false exams for vision-language models from annotated images, scores models on them, and
reports what each model can and cannot see.

The names here are the Python API, which docs/python.md describes. Each name imports its module when it is first used,
so `import sceneprobe` is quick. To add one, list it in all three places below: the imports (for type checkers),
`_MODULES` and `__all__`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sceneprobe.errors import SceneprobeError
from sceneprobe.workspace import Workspace

if TYPE_CHECKING:
    from sceneprobe.analysis.api import (
        breaking_points,
        classes,
        compare,
        curves,
        label_error,
        leaderboard,
        limits,
        list_runs,
        report,
        summary,
        suspect_labels,
        trend,
        weak_spots,
    )
    from sceneprobe.analysis.audit import audit
    from sceneprobe.analysis.exports import export
    from sceneprobe.analysis.weakness.probe import probe
    from sceneprobe.analysis.weakness.training import build_training
    from sceneprobe.analysis.weakness.tuning import tune
    from sceneprobe.analysis.within import score_within
    from sceneprobe.exams.exam import Exam
    from sceneprobe.exams.external import build_from
    from sceneprobe.generators import build
    from sceneprobe.graphdb.importing import import_scenes
    from sceneprobe.graphdb.queries import query
    from sceneprobe.graphdb.statistics import stats
    from sceneprobe.models import dry_run, import_answers, score
    from sceneprobe.scenes.rendering import render
    from sceneprobe.segmentation import segment

_MODULES = {
    **dict.fromkeys(("classes", "compare", "leaderboard", "limits", "list_runs", "report"), "analysis.api"),
    **dict.fromkeys(("label_error", "summary", "suspect_labels", "trend", "weak_spots"), "analysis.api"),
    **dict.fromkeys(("breaking_points", "curves"), "analysis.api"),
    "audit": "analysis.audit",
    "export": "analysis.exports",
    "probe": "analysis.weakness.probe",
    "build_training": "analysis.weakness.training",
    "tune": "analysis.weakness.tuning",
    "score_within": "analysis.within",
    "Exam": "exams.exam",
    "build_from": "exams.external",
    "build": "generators",
    "import_scenes": "graphdb.importing",
    "query": "graphdb.queries",
    "stats": "graphdb.statistics",
    **dict.fromkeys(("dry_run", "import_answers", "score"), "models"),
    "render": "scenes.rendering",
    "segment": "segmentation",
}
__all__ = [
    "Exam", "SceneprobeError", "Workspace", "audit", "breaking_points", "build", "build_from", "build_training",
    "classes", "compare", "curves", "dry_run", "export", "import_answers", "import_scenes", "label_error",
    "leaderboard", "limits", "list_runs", "probe", "query", "render", "report", "score", "score_within", "segment",
    "stats", "summary", "suspect_labels", "trend", "tune", "weak_spots",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'sceneprobe' has no attribute {name!r}")
    return getattr(import_module(f"sceneprobe.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
