"""The figures of a check, which compares the adapter with the base model on the validation examples.

*Taught* examples are learned from their labels, and the adapter should improve on them. *Held* examples are trained to
keep the base model's margins, and it should not get worse on them. A validation example can be of either sort.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, stdtrit

from sceneprobe.models.tuning.examples import Example, ModelInput

# Paired accuracy on the held examples may fall by this much plus one standard error before a step is ruled out.
TOLERATED_FALL = 0.03
Margins = Mapping[ModelInput, float]


class Change(NamedTuple):
    """An accuracy from 0 to 1, `before` with the base model and `after` with the adapter."""

    before: float
    after: float
    error: float  # the standard error of the difference, allowing for shared photographs
    half_width: float  # half the width of the difference's 95% interval
    answers: int  # the number of pairs or statements that were counted

    @property
    def gain(self) -> float:
        return self.after - self.before


class Check(NamedTuple):
    """The validation figures after one step of the training. Step 0 is the base model."""

    step: int
    # The mean probability of the right answer on the taught examples. Steps are ranked by it, since on a small
    # validation set it is less noisy than an accuracy.
    mean_probability: float
    paired: Change | None  # paired accuracy on the taught examples
    raw: Change | None  # the accuracy of yes and no on the taught examples; None for a dual encoder
    held: Change | None  # paired accuracy on the held examples

    @property
    def gains(self) -> list[Change]:
        return [change for change in (self.paired, self.raw) if change and change.gain > 0]

    def is_worth_keeping(self) -> bool:
        """True if paired or raw accuracy rose on the taught examples.

        Paired accuracy must not have fallen on them, nor clearly on the held examples.
        """
        ranks_worse = self.paired is not None and self.paired.gain < 0
        forgets = self.held is not None and self.held.gain < -TOLERATED_FALL - self.held.error
        return bool(self.gains) and not ranks_worse and not forgets

    def is_clear_gain(self) -> bool:
        return any(change.gain > change.half_width for change in self.gains)


def check_of(step: int, examples: Sequence[Example], base: Margins, tuned: Margins, decides: bool) -> Check:
    """Compares the `tuned` margins with the `base` ones. `decides` is True if a margin above 0 means yes."""
    taught, held = ([each for each in examples if each.is_taught == wanted] for wanted in (True, False))
    paired, raw = _pair_gaps(taught, base, tuned), _answer_gaps(taught if decides else [], base, tuned)
    mean_probability = np.mean([expit([gap.tuned for gap in gaps]).mean() for gaps in (paired, raw) if gaps])
    return Check(step, float(mean_probability), _change(paired), _change(raw), _change(_pair_gaps(held, base, tuned)))


class _Gap(NamedTuple):
    """The log-odds of the right answer for one pair or statement. It is negative where the model is wrong."""

    photo: str
    base: float
    tuned: float


def _pair_gaps(examples: Sequence[Example], base: Margins, tuned: Margins) -> list[_Gap]:
    return [
        _Gap(min(example.photos), *(margins[true.input] - margins[false.input] for margins in (base, tuned)))
        for example in examples
        for true, false in example.pairs()
    ]


def _answer_gaps(examples: Sequence[Example], base: Margins, tuned: Margins) -> list[_Gap]:
    return [
        _Gap(min(example.photos), *(margins[row.input] * (1 if row.label else -1) for margins in (base, tuned)))
        for example in examples
        for row in example.rows
    ]


def _change(gaps: Sequence[_Gap]) -> Change | None:
    """The two accuracies, with a tie counted as half right. The standard error is clustered by photograph."""
    if not gaps:
        return None
    photos, *sides = zip(*gaps, strict=True)
    before, after = ((np.sign(side) + 1) / 2 for side in sides)
    changes = after - before
    totals = np.bincount(np.unique(photos, return_inverse=True)[1], changes - changes.mean())
    if len(totals) < 2:
        return Change(float(before.mean()), float(after.mean()), 1.0, 1.0, len(gaps))
    # One answer's worth of variance is added, or a few photographs that all changed alike would seem certain.
    error = float(np.sqrt((totals**2).sum() * len(totals) / (len(totals) - 1) + 1) / len(gaps))
    half_width = float(stdtrit(len(totals) - 1, 0.975)) * error
    return Change(float(before.mean()), float(after.mean()), error, half_width, len(gaps))
