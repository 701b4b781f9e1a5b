"""Which kind of question suits an image: the classifier of the paper's section 4.6."""

from collections.abc import Sequence

import torch
from torch import nn

from sceneprobe.models.imvqg.answers import ANSWER_CATEGORIES, PICKED_CATEGORIES
from sceneprobe.models.imvqg.network import FEATURES, Batch


class Picker(nn.Module):
    """A linear head on the frozen ResNet-18. It chooses among the categories that the model has learned."""

    def __init__(self, counts: dict[str, int]) -> None:
        super().__init__()
        self.choices = [name for name in PICKED_CATEGORIES if name in counts] or list(counts)
        self.head = nn.Linear(FEATURES, len(self.choices))
        places = [self.choices.index(name) if name in self.choices else -1 for name in ANSWER_CATEGORIES]
        self.register_buffer("places", torch.tensor(places), persistent=False)

    def forward(self, batch: Batch) -> torch.Tensor:
        """The loss, in which every category weighs the same: otherwise the commonest one is always picked."""
        targets = self.places[batch.categories]
        losses = nn.functional.cross_entropy(self.head(batch.features), targets, ignore_index=-1, reduction="none")
        return (losses / (targets[:, None] == targets).sum(1)).sum() / len(self.choices)

    def pick(self, features: torch.Tensor) -> Sequence[str]:
        return [self.choices[place] for place in self.head(features).argmax(-1).tolist()]
