"""Trains a LoRA adapter on an exam, with the same code path that scores the model.

The exam's quartets are of two sorts. *Taught* ones are learned from their labels. For *held* ones the target is the
base model's own margin, so that the adapter leaves other answers as they were. The quartets of some photographs are
never trained on: they are the *validation* set, and an evaluation on them is a *check*.

api         `tune_adapter`, which puts the rest together
settings    what a user can choose
examples    the exam's quartets as training examples, and the unlabelled statements that are held beside them
batches     the split into training and validation examples, and the batches of an epoch
learner     a model with a new adapter, and its encoded views; `chat` and `dual` implement it for two model families
objective   the loss
checks      the figures of a check, and whether they are good enough to keep the adapter
loop        the training loop
folder      the output folder: the adapter, its record, and the state that a stopped training resumes from
"""

from sceneprobe.models.tuning.api import tune_adapter
from sceneprobe.models.tuning.folder import Tuned
from sceneprobe.models.tuning.settings import TuningSettings

__all__ = ["Tuned", "TuningSettings", "tune_adapter"]
