"""The loss of a batch of lessons."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch.nn.functional import smooth_l1_loss, softplus

from sceneprobe.models.tuning.learner import Learner
from sceneprobe.models.tuning.lessons import Asked, Lesson

# The weights of the loss's other terms, beside that of ranking each true statement above the false ones.
ANSWERS = 0.5  # saying yes to the true statements and no to the false ones
HOLDING = 0.5  # keeping the held statements' margins at the base model's
REPLYING = 0.1  # beginning the reply with yes or no, which no margin depends on


def loss_of(lessons: Sequence[Lesson], learner: Learner, base: Mapping[Asked, float]) -> Any:
    """The sum of the lessons' losses. `base` has the base model's margins of their held statements."""
    asked = list(
        dict.fromkeys(each for lesson in lessons for each in [*(row.asked for row in lesson.rows), *lesson.held()])
    )
    places = {each: place for place, each in enumerate(asked)}
    margins, answering = (each.cpu() for each in learner.judge(asked))

    def of(some: Sequence[Asked]) -> Any:
        return margins[[places[each] for each in some]]

    terms = []
    for lesson in lessons:
        own = [row.asked for row in lesson.rows]
        if lesson.is_taught and (comparisons := lesson.comparisons()):
            true, false = (of([row.asked for row in side]) for side in zip(*comparisons, strict=True))
            terms.append(softplus(false - true).mean())
        if lesson.is_taught and learner.scorer.decides:
            signs = torch.tensor([1.0 if row.label else -1.0 for row in lesson.rows])
            terms.append(ANSWERS * softplus(-signs * of(own)).mean())
        if held := lesson.held():
            terms.append(HOLDING * smooth_l1_loss(of(held), torch.tensor([base[each] for each in held])))
        terms.append(-REPLYING * answering[[places[each] for each in own]].mean())
    return torch.stack(terms).sum()
