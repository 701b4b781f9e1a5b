"""Training a LoRA adapter on an exam, along the path that scoring takes.

settings    what a user can choose
lessons     an exam's quartets as training examples: those set aside, and the batches of the rest
learner     a model with a new adapter, and the views that it has encoded; `chat` and `dual` are its two kinds
objective   the loss
checks      the figures on the photographs that are set aside, and which step they favor
folder      the output folder: the adapter, its record, and the state that a stopped training resumes from
loop        the training itself
api         the function that puts these together
"""

from sceneprobe.models.tuning.api import tune_adapter
from sceneprobe.models.tuning.folder import Tuned
from sceneprobe.models.tuning.settings import TuningSettings

__all__ = ["Tuned", "TuningSettings", "tune_adapter"]
