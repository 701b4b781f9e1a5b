"""What a user can choose about a training."""

import math
from dataclasses import dataclass

from sceneprobe.errors import SceneprobeError

MOST_EPOCHS, HIGHEST_RANK = 1000, 1024


@dataclass(frozen=True)
class TuningSettings:
    epochs: int = 4  # the most passes over the data
    learning_rate: float = 4e-4
    rank: int = 16
    seed: int = 0

    def __post_init__(self) -> None:
        if not 1 <= self.epochs <= MOST_EPOCHS:
            raise SceneprobeError(f"The number of epochs must be from 1 to {MOST_EPOCHS}, not {self.epochs}.")
        if not 0 < self.learning_rate < math.inf:
            raise SceneprobeError(f"The learning rate must be above 0, not {self.learning_rate}.")
        if not 1 <= self.rank <= HIGHEST_RANK:
            raise SceneprobeError(f"The adapter's rank must be from 1 to {HIGHEST_RANK}, not {self.rank}.")
        if not 0 <= self.seed < 2**63:
            raise SceneprobeError(f"The seed must be from 0 to below 2**63, not {self.seed}.")
