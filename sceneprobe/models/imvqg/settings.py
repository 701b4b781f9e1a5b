"""The generator's settings. The paper's baselines and ablations are all VARIANTS of these settings."""

from dataclasses import dataclass, replace
from typing import Any

from sceneprobe.errors import SceneprobeError


@dataclass(frozen=True)
class Settings:
    z_space: bool = True  # whether the model has the latent space z, of the image and the answer
    t_space: bool = True  # whether it has the latent space t, of the image and the answer's category
    variational: bool = True
    # The paper's values.
    hidden: int = 512
    latent: int = 100
    answer_weight: float = 0.01
    image_weight: float = 0.001
    t_weight: float = 0.005
    learning_rate: float = 0.001
    decay_every: int = 4
    epochs: int = 10
    # The paper doesn't give these. They come from its authors' code.
    z_prior_weight: float = 0.001
    t_prior_weight: float = 0.0001
    batch: int = 128
    dropout: float = 0.3
    max_words: int = 20
    # Our own choices.
    embedding: int = 128
    decay: float = 0.3
    min_steps: int = 150  # the least steps in an epoch, so that a small data set is still learned
    balance: float = 0.8  # how batches are sampled: 0 makes all examples equally likely, and 1 all categories
    seed: int = 0

    @property
    def spaces(self) -> list[str]:
        return ["z"] * self.z_space + ["t"] * self.t_space


_NO_RECONSTRUCTION = Settings(answer_weight=0, image_weight=0)
VARIANTS = {
    "ia2q": replace(_NO_RECONSTRUCTION, t_space=False, variational=False),
    "v-ia2q": replace(_NO_RECONSTRUCTION, t_space=False),
    "ic2q": replace(_NO_RECONSTRUCTION, z_space=False, variational=False),
    # Here t feeds the decoder, as z does in other variants, so its divergence from the prior gets z's weight.
    "v-ic2q": replace(_NO_RECONSTRUCTION, z_space=False, t_prior_weight=Settings.z_prior_weight),
    "without-a": Settings(answer_weight=0),
    "without-ac": Settings(answer_weight=0, t_space=False),
    "without-c": Settings(t_space=False),
    "imvqg": Settings(),
}


def settings_of(variant: str, **changes: Any) -> Settings:
    if variant not in VARIANTS:
        raise SceneprobeError(f'No variant "{variant}". Choose from: {", ".join(VARIANTS)}.')
    return replace(VARIANTS[variant], **changes)
