"""The loss of a batch of examples. It teaches some statements' labels, and holds other statements' margins in place."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch.nn.functional import smooth_l1_loss, softplus

from sceneprobe.models.tuning.examples import Example, ModelInput
from sceneprobe.models.tuning.learner import Learner

# The main term ranks each true statement above the false ones, and has a weight of 1. These weigh the terms for:
ANSWER_WEIGHT = 0.5  # saying yes to the true statements and no to the false ones
HOLDING_WEIGHT = 0.5  # keeping the held statements' margins at the base model's
FORMAT_WEIGHT = 0.1  # beginning the reply with yes or no, which no margin depends on


def loss_of(examples: Sequence[Example], learner: Learner, base: Mapping[ModelInput, float]) -> Any:
    """The sum of the examples' losses. `base` has the base model's margins of their held statements."""
    inputs = list(dict.fromkeys(each for example in examples for each in [*example.labelled(), *example.held()]))
    places = {each: place for place, each in enumerate(inputs)}
    margins, yes_or_no = (each.cpu() for each in learner.forward(inputs))

    def of(some: Sequence[ModelInput]) -> Any:
        return margins[[places[each] for each in some]]

    terms = []
    for example in examples:
        own = example.labelled()
        if example.is_taught and (comparisons := example.comparisons()):
            true, false = (of([row.input for row in side]) for side in zip(*comparisons, strict=True))
            terms.append(softplus(false - true).mean())
        if example.is_taught and learner.scorer.decides:
            signs = torch.tensor([1.0 if row.label else -1.0 for row in example.rows])
            terms.append(ANSWER_WEIGHT * softplus(-signs * of(own)).mean())
        if held := example.held():
            terms.append(HOLDING_WEIGHT * smooth_l1_loss(of(held), torch.tensor([base[each] for each in held])))
        terms.append(-FORMAT_WEIGHT * yes_or_no[[places[each] for each in own]].mean())
    return torch.stack(terms).sum()
