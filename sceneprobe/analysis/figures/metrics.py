"""Defines the metrics, each as a value for every row of an exam, with NaN where the row has none.

For accuracy that value is 1 or 0. A metric's figure for any slice is then just the mean of the slice's rows, and all
metrics get their intervals from the same code in `intervals.py`.

To add a metric, list it in METRICS, and give `RunValues` a method with its name and a leading underscore.
"""

from copy import copy
from typing import NamedTuple

import numpy as np

from sceneprobe.analysis.figures.aligned_scores import NEITHER, UNREADABLE, UNTRIED, ExamRows
from sceneprobe.analysis.figures.items import Items
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.runs.run import Run


class Metric(NamedTuple):
    title: str
    meaning: str  # completes the sentence "How often a run ..."
    chance: float | None
    rows_per_outcome: int = 1  # how many rows share one outcome, such as the two rows of a pair


METRICS = {
    "paired_accuracy": Metric("paired", "prefers the true statement about an image to the false one", 1 / 2, 2),
    "calibrated_accuracy": Metric("calibrated", "is right once its lean to yes or no is taken out", 1 / 2),
    "accuracy": Metric("raw", "is right by its own yes and no", 1 / 2),
    "yes_rate": Metric("yes-rate", "says yes", 1 / 2),
    "quartet_accuracy": Metric("quartet", "is right on two statements about each of two images", 1 / 16, 4),
    "auc": Metric("AUC", "prefers any true statement to any false one", 1 / 2),
    "neither": Metric("neither", "replies with neither yes nor no", None),
}
# A variant of paired accuracy that compares one sentence on its two views, instead of the two sentences of one view.
# Users can't choose it: `Results.measure` uses it in place of paired accuracy for the slices that need it.
ACROSS_VIEWS = "across_views"
# A yes or no that came without log-probabilities is stored as a margin of 1 or -1. If more than this share of a run's
# margins are such bare replies, the run counts as giving only yes and no.
BARE_REPLY, MOST_BARE_REPLIES = 1, 0.25


def checked_metric(name: str) -> str:
    if name not in METRICS:
        raise SceneprobeError(f'No metric "{name}". Choose from: {", ".join(METRICS)}.')
    return name


class RunValues:
    """One run's margin on each row of its exam, and its value on each row for any metric.

    `own` marks the rows whose label this same model proposed, which must not count for it. `unsampled` marks the rows
    that `score --within` skipped, and `unreadable` the groups with an image that could not be used. `has_gaps` says
    whether any row lacks a margin.
    """

    def __init__(self, run: Run, items: Items, rows: ExamRows) -> None:
        self.name, self.manifest, self.items = run.name, run.manifest, items
        self.written = run.path.stat().st_mtime_ns
        self.margin, self.outcome = rows.scores_of(run)
        self.unreadable = items.whole_groups(self.outcome == UNREADABLE)
        self.margin[self.unreadable] = np.nan
        self.has_gaps = bool(np.isnan(self.margin).any())
        # `score --within` skips rows at random, so they don't count as unanswered: the figures estimate them too.
        is_sample = run.manifest.get("within") and run.manifest["pictures_hash"] == run.exam.manifest.get(
            "pictures_hash"
        )
        self.unsampled = self.outcome == UNTRIED if is_sample else np.zeros(len(items), bool)
        self.own = items.proposed_by(run.manifest["model"])
        self._values = {"auc": self.margin}
        self._yes_and_no: RunValues | None = None

    def gives_only_yes_and_no(self) -> bool:
        """Whether the run has no real margins: many are bare replies, or nearly all are one of two numbers."""
        known = self.margin[~np.isnan(self.margin)]
        sample = known[:: len(known) // 10_000 | 1]  # An odd step takes every row of a quartet equally often.
        counts = np.sort(np.unique(sample, return_counts=True)[1])
        two_numbers = len(counts) > 1 and counts[-2] >= 5 and counts[-2:].sum() >= 0.9 * len(sample)
        return bool(two_numbers or np.count_nonzero(np.abs(sample) == BARE_REPLY) > MOST_BARE_REPLIES * len(sample))

    def as_yes_and_no(self) -> "RunValues":
        """A copy of the run in which every margin is 1 or -1, for comparing it fairly with a run that has no margins.

        A dual encoder has no yes or no of its own, so it answers by its calibrated threshold.
        """
        if self._yes_and_no is None:
            right = self.values("accuracy" if self.manifest["decides"] else "calibrated_accuracy")
            plain = copy(self)
            plain.margin = _unless(np.isnan(right), np.where(right == self.items.label, BARE_REPLY, -BARE_REPLY))
            plain.has_gaps, plain._values = bool(np.isnan(right).any()), {"auc": plain.margin}
            self._yes_and_no = plain
        return self._yes_and_no

    def values(self, metric: str) -> np.ndarray:
        """The metric's value on every row. For AUC these are the margins, which `placements` converts for each
        slice.
        """
        # cached_property is not used, since its one lock for all instances would make runs wait for each other.
        if metric not in self._values:
            self._values[metric] = getattr(self, f"_{metric if metric == ACROSS_VIEWS else checked_metric(metric)}")()
        return self._values[metric]

    def _paired_accuracy(self) -> np.ndarray:
        return self._preferred_to(self.items.partner)

    def _across_views(self) -> np.ndarray:
        return self._preferred_to(self.items.across_views)

    def _preferred_to(self, others: np.ndarray) -> np.ndarray:
        """Compares each row with the row at its index in `others`: 1 if the true one has the higher margin, 0.5 if
        tied.
        """
        other = _unless(others < 0, self.margin[others])
        right = _unless(np.isnan(self.margin) | np.isnan(other), (self.margin > other) == self.items.label)
        right[self.margin == other] = 0.5
        return right

    def _yes_rate(self) -> np.ndarray:
        return _unless(np.isnan(self.margin) | (not self.manifest["decides"]), self.margin > 0)

    def _accuracy(self) -> np.ndarray:
        return _unless(np.isnan(self.values("yes_rate")), self.values("yes_rate") == self.items.label)

    def _calibrated_accuracy(self) -> np.ndarray:
        return self.right_by_fitted_thresholds(self.items.folds)

    def right_by_fitted_thresholds(self, sets: list[list[np.ndarray]]) -> np.ndarray:
        """Whether each row is answered right (1 or 0) when yes and no are decided by a cross-validated threshold.

        Each of `sets` is a list of folds, and each fold an array of rows. A fold's threshold is fitted on the other
        folds of its set. Rows that are in no set get NaN.
        """
        right = np.full(len(self.margin), np.nan, np.float32)
        for folds in sets:
            folds = [rows[~np.isnan(self.margin[rows])] for rows in folds]
            margins, labels = ([column[rows] for rows in folds] for column in (self.margin, self.items.label))
            trues = sum(map(np.count_nonzero, labels))
            for number, rows in enumerate(folds):
                if len(others := np.concatenate([margins[number][:0], *margins[:number], *margins[number + 1 :]])):
                    share_true = (trues - np.count_nonzero(labels[number])) / len(others)
                    right[rows] = _calibrated_answers(margins[number], others, share_true) == labels[number]
        return right

    def _quartet_accuracy(self) -> np.ndarray:
        right = self.values("accuracy") if self.manifest["decides"] else self.values("calibrated_accuracy")
        total = np.bincount(self.items.group, right)[self.items.group]
        return _unless(np.isnan(total) | ~self.items.in_full_quartet, total == 4)

    def _neither(self) -> np.ndarray:
        return _unless((self.outcome == UNTRIED) | self.unreadable, self.outcome == NEITHER)


def right_by_sign(margins: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """1 where the margin's sign matches the label, 0 where it doesn't, and 0.5 where the margin is 0."""
    return (1 + np.sign(np.where(labels, margins, -margins))) / 2


def _unless(missing: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The values as floats, with NaN where `missing` is true."""
    values = values.astype(np.float32)
    values[missing] = np.nan
    return values


def _calibrated_answers(margins: np.ndarray, others: np.ndarray, share_true: float) -> np.ndarray:
    """For each margin, whether it is a yes at the threshold that says yes to the share `share_true` of `others`.

    The threshold is not chosen for the best accuracy on `others`. Those hold the twins of these very statements, with
    the opposite labels, so such a threshold would score below chance.
    """
    place = min(int(len(others) * (1 - share_true)), len(others) - 1)
    threshold = np.partition(others, place)[place]
    # A model that gives only yes and no has all its margins at two values, so it matters whether a tie is a yes.
    from_it, above_it = (np.count_nonzero(yes) / len(others) for yes in (others >= threshold, others > threshold))
    return margins >= threshold if abs(from_it - share_true) <= abs(above_it - share_true) else margins > threshold


def placements(margins: np.ndarray, labels: np.ndarray, strata: list[np.ndarray]) -> np.ndarray:
    """Converts margins to values whose mean over each stratum is its ROC AUC. `strata` lists the rows of each stratum.

    A true row's value rises with the share of false rows that it beats, and a false row's with the share of true rows
    that beat it. These are DeLong's placement values, scaled so that their variance gives the AUC's standard error.
    """
    values = np.full(len(margins), np.nan, np.float32)
    for stratum in strata:
        rows = stratum[~np.isnan(margins[stratum])]
        rows = rows[np.argsort(margins[rows])]
        ordered, true = margins[rows], labels[rows]
        trues, falses = np.count_nonzero(true), np.count_nonzero(~true)
        if trues and falses:
            edges = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1], [True]]))
            trues_below = np.append(0, np.cumsum(true))[edges]
            # For each distinct margin, the statements below it, with those that tie counting half.
            true_rank = (trues_below[1:] + trues_below[:-1]) / 2
            beats, beaten_by = ((edges[1:] + edges[:-1]) / 2 - true_rank) / falses, 1 - true_rank / trues
            auc, tied = (beats * np.diff(trues_below)).sum() / trues, np.diff(edges)
            if_true, if_false = (
                (auc + (share - auc) * (len(rows) / count)).astype(np.float32).repeat(tied)
                for share, count in ((beats, trues), (beaten_by, falses))
            )
            values[rows] = np.where(true, if_true, if_false)
    return values
