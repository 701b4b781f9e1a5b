"""How the adapter does on the photographs that are set aside, and whether that makes a step the best so far."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, stdtrit

from sceneprobe.models.tuning.lessons import Asked, Lesson

# Paired accuracy on the held lessons may fall by this much, and by one standard error, before a step is ruled out.
TOLERATED_FALL = 0.03
Margins = Mapping[Asked, float]


class Change(NamedTuple):
    """A share of right answers, by the base model and with the adapter."""

    before: float
    after: float
    error: float  # the standard error of the difference, allowing for shared photographs
    reach: float  # half the width of the difference's 95% interval
    answers: int

    @property
    def gain(self) -> float:
        return self.after - self.before


class Check(NamedTuple):
    step: int
    # The mean probability that the taught lessons' margins give to being right. It moves smoothly, unlike a count.
    merit: float
    paired: Change | None  # paired accuracy on the taught lessons
    raw: Change | None  # the accuracy of yes and no on them, for a model that says those
    held: Change | None  # paired accuracy on the held lessons

    @property
    def gains(self) -> list[Change]:
        return [change for change in (self.paired, self.raw) if change and change.gain > 0]

    def is_worth_keeping(self) -> bool:
        """Whether it is more often right than the base model on what is taught, and not clearly less on the rest."""
        ranks_worse = self.paired is not None and self.paired.gain < 0
        forgets = self.held is not None and self.held.gain < -TOLERATED_FALL - self.held.error
        return bool(self.gains) and not ranks_worse and not forgets

    def is_clear_gain(self) -> bool:
        return any(change.gain > change.reach for change in self.gains)


def check_of(step: int, lessons: Sequence[Lesson], base: Margins, tuned: Margins, decides: bool) -> Check:
    taught, held = ([each for each in lessons if each.is_taught == wanted] for wanted in (True, False))
    paired, raw = _pair_gaps(taught, base, tuned), _answer_gaps(taught if decides else [], base, tuned)
    merit = np.mean([expit([gap.tuned for gap in gaps]).mean() for gaps in (paired, raw) if gaps])
    return Check(step, float(merit), _change(paired), _change(raw), _change(_pair_gaps(held, base, tuned)))


class _Gap(NamedTuple):
    """By how much one answer is right, or wrong if below 0."""

    photo: str
    base: float
    tuned: float


def _pair_gaps(lessons: Sequence[Lesson], base: Margins, tuned: Margins) -> list[_Gap]:
    return [
        _Gap(min(lesson.photos), *(margins[true.asked] - margins[false.asked] for margins in (base, tuned)))
        for lesson in lessons
        for true, false in lesson.pairs()
    ]


def _answer_gaps(lessons: Sequence[Lesson], base: Margins, tuned: Margins) -> list[_Gap]:
    return [
        _Gap(min(lesson.photos), *(margins[row.asked] * (1 if row.label else -1) for margins in (base, tuned)))
        for lesson in lessons
        for row in lesson.rows
    ]


def _change(gaps: Sequence[_Gap]) -> Change | None:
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
    reach = float(stdtrit(len(totals) - 1, 0.975)) * error
    return Change(float(before.mean()), float(after.mean()), error, reach, len(gaps))
