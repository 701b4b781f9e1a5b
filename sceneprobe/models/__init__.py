"""Loads vision-language models and scores them on exams. It is the only package that imports torch.

- `scorer.py` defines `Scorer`, the interface of every model, and `loading.py` picks the scorer for a model's name.
- `families/` has the scorers for models that run in this process, and `endpoint/` the one for models behind an API.
- `run/` applies a scorer to exams, and stores the runs.
- `tuning/` trains LoRA adapters, and `imvqg/` is the question generator.
- `detection.py` and `segmenter.py` wrap the models that find and outline things.
"""

from sceneprobe.models.loading import load_scorer
from sceneprobe.models.run.estimate import dry_run
from sceneprobe.models.run.imported import import_answers
from sceneprobe.models.run.scoring import score
from sceneprobe.models.scorer import Scorer

__all__ = ["Scorer", "dry_run", "import_answers", "load_scorer", "score"]
