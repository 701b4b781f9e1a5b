"""How much of the answer and of its category a latent code still holds: section 4.2 of the paper."""

from collections.abc import Sequence

import torch
from torch import nn

HIDDEN = 256
BATCH = 256
EPOCHS = 10
MIN_STEPS = 500


def probe(codes: torch.Tensor, labels: Sequence[str], train: list[int], test: list[int], seed: int) -> float:
    """The accuracy on the `test` rows of a three-layer perceptron that was fitted to the `train` rows."""
    torch.manual_seed(seed)
    numbers = {label: number for number, label in enumerate(dict.fromkeys(labels[row] for row in train))}
    targets = torch.tensor([numbers.get(label, -1) for label in labels], device=codes.device)
    codes = (codes - codes[train].mean(0)) / codes[train].std()
    layers = nn.Linear(codes.shape[1], HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, HIDDEN), nn.ReLU()
    classifier = nn.Sequential(*layers, nn.Linear(HIDDEN, len(numbers))).to(codes.device)
    optimizer = torch.optim.Adam(classifier.parameters(), fused=True)
    draws = torch.randint(len(train), (max(MIN_STEPS, EPOCHS * len(train) // BATCH), BATCH))
    for rows in torch.tensor(train)[draws].to(codes.device):
        optimizer.zero_grad()
        nn.functional.cross_entropy(classifier(codes[rows]), targets[rows]).backward()
        optimizer.step()
    return float((classifier(codes[test]).argmax(-1) == targets[test]).float().mean())
