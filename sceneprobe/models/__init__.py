"""Models, and running them on exams."""

from sceneprobe.models.answers import import_answers
from sceneprobe.models.loading import load_scorer
from sceneprobe.models.scorer import Scorer
from sceneprobe.models.scoring import score

__all__ = ["Scorer", "import_answers", "load_scorer", "score"]
