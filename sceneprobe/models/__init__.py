"""Models, and running them on exams."""

from sceneprobe.models.loading import load_scorer
from sceneprobe.models.run.estimate import dry_run
from sceneprobe.models.run.imported import import_answers
from sceneprobe.models.run.scoring import score
from sceneprobe.models.scorer import Scorer

__all__ = ["Scorer", "dry_run", "import_answers", "load_scorer", "score"]
