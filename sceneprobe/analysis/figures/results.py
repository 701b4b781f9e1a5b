"""`Results`: the runs of one exam, loaded so that figures can be computed for any slice of it.

A *row* is one statement of the exam. A *dimension* is a property of rows, such as category or size, and the rows that
have the same label in it make a slice. A *figure* is one run's value of one metric on one slice, with its interval.
"""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from functools import cached_property
from typing import TypeVar

import numpy as np
import polars as pl
from pyarrow import cpu_count

from sceneprobe.analysis.figures.aligned_scores import ExamRows
from sceneprobe.analysis.figures.dimensions import CLOSE_UP, NONE, RowLabels
from sceneprobe.analysis.figures.intervals import ENOUGH_STATEMENTS, Estimates, Slicing
from sceneprobe.analysis.figures.items import Items
from sceneprobe.analysis.figures.metrics import ACROSS_VIEWS, METRICS, RunValues, placements
from sceneprobe.analysis.figures.tracks import is_hard
from sceneprobe.arguments import Names, listed
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.exam import Exam
from sceneprobe.exams.runs.run import Run, run_names

# A figure's column `by` usually names a dimension. It may also hold OVERALL, GENERAL or APART. "general skills" is
# everything but the questions about the user's classes.
OVERALL = "overall"
GENERAL = "general skills"
# Some statements are *reported apart*, and count in no other figure. There are three kinds: those that a model can
# answer just by noticing that a noun is absent (the exam's column `fallback`), those whose label the scored model
# proposed itself, and those from VQA, which it may have been trained on.
APART = "apart"
ABSENT_NOUN, OWN_PROPOSALS, FROM_VQA = "absent noun", "own proposals", "from VQA"
FIGURES = pl.Schema(
    {
        **dict.fromkeys(("exam", "run", "model"), pl.String()),
        "shots": pl.Int64(),
        **dict.fromkeys(("by", "slice", "metric"), pl.String()),
        **dict.fromkeys(("value", "low", "high", "chance"), pl.Float64()),
        **dict.fromkeys(("statements", "photos"), pl.Int64()),
    }
)
# A run gets no overall figure if, in some category, it answered less than this share of the rows that any run answered.
LEAST_ANSWERED = 0.5
MOST_THREADS = 8

Done = TypeVar("Done")


class Results:
    """An exam with its runs. `table` computes their figures.

    `chosen` marks the rows that are selected: at first, all that nobody has rejected. `aside` marks the rows that are
    reported apart. Methods such as `where` and `of` return a narrowed copy, which shares all loaded data and so is
    cheap.

    By default all of the exam's runs are loaded, except those that end up in `left_out` with a reason. The runs of
    `probe` are left out, since it picks the statements that a model is likely to get wrong. With `lenient`, so is any
    run whose file can't be read.

    Two rules keep the figures fair:

    - Plain answers of yes and no often tie within a pair, so they score lower than the same answers with margins. So if
      some run gives only yes and no, all `runs` are reduced to their yes and no. `yes_no_runs` then lists the runs that
      lack margins, and `with_margins` keeps every run as it was stored.
    - A slice that holds only one sentence of a quartet compares that sentence across its two views. See `measure`.
    """

    def __init__(self, exam: Exam, runs: Sequence[str] | None = None, lenient: bool = False) -> None:
        self.exam = exam
        self.items = Items(exam)
        self.left_out: dict[str, str] = {}
        rows = ExamRows(self.items.ids)

        def read(name: str) -> RunValues | None:
            try:
                run = Run(name, exam)
                if runs or not run.manifest.get("probe"):
                    return RunValues(run, self.items, rows)
                self.left_out[name] = "It is a probe, which chose the statements that it was likeliest to get wrong."
            except SceneprobeError as error:
                if not lenient:
                    raise
                self.left_out[name] = str(error)
            return None

        self.with_margins = {each.name: each for each in for_each_run(read, runs or run_names(exam)) if each}
        # A blind run is at chance whatever it gives, so it is no reason to reduce the others.
        sighted = [run for run in self.with_margins.values() if not run.manifest["blind"]]
        self._without_margins = {run.name for run in sighted if run.gives_only_yes_and_no()}
        self.runs = self.with_margins
        self._choose_answers(self._needing_yes_and_no(list(self.runs)))
        self.chosen = self.items.kept()
        self.aside = self.items.fallback | self.items.from_vqa
        self.is_filtered = False

    @cached_property
    def has_class_questions(self) -> bool:
        """Whether any chosen statement asks about one of the user's own classes. If so, those decide the overall
        figure.
        """
        return bool((self.items.is_class_question & self.chosen & ~self.aside).any())

    @property
    def headline(self) -> str:
        """The metric that ranks the runs, unless the user chooses another."""
        return "auc" if self.has_class_questions else self.statement_metric

    @property
    def statement_metric(self) -> str:
        """The metric that says whether a single statement is right: paired accuracy, if the exam has any pairs."""
        return "paired_accuracy" if (self.items.partner >= 0).any() else "calibrated_accuracy"

    @property
    def averaged_over(self) -> str:
        """The dimension whose slices the overall figure is the average of."""
        return "class" if self.has_class_questions else "category"

    def where(self, marked: np.ndarray) -> "Results":
        """A copy in which only the `marked` ones of the chosen rows stay chosen."""
        narrowed = self._copy()
        narrowed.chosen = self.chosen & marked
        return narrowed

    def filtered(self, marked: np.ndarray) -> "Results":
        """Like `where`, for a filter that the user asked for. Reports then say that figures are not of the whole
        exam.
        """
        narrowed = self.where(marked)
        narrowed.is_filtered = True
        return narrowed

    def having(self, **labels: str) -> "Results":
        """A copy with only the rows that have these labels, for example `having(category="color", size="small")`."""
        return self.filtered(self.items.rows_with(labels)) if labels else self

    def general(self) -> "Results":
        """A copy without the questions about the user's own classes."""
        return self.where(~self.items.is_class_question) if self.has_class_questions else self

    def of(self, runs: Sequence[str]) -> "Results":
        """A copy with only these runs. They stay reduced to yes and no if they were, so their figures don't change."""
        narrowed = self._copy()
        narrowed.runs = {name: self.runs[name] for name in runs}
        return narrowed

    def comparable_for(self, runs: Sequence[str]) -> "Results":
        """A copy in which these `runs` can be compared: reduced to yes and no if one of them has no margins.

        If fewer than two runs are given, every run keeps its margins.
        """
        return self.reduced_to_yes_and_no(self._needing_yes_and_no(runs))

    def reduced_to_yes_and_no(self, yes_no_runs: list[str]) -> "Results":
        """A copy with every run reduced to yes and no because of `yes_no_runs`. An empty list restores the margins."""
        changed = self._copy()
        changed._choose_answers(yes_no_runs)
        return changed

    def _needing_yes_and_no(self, runs: Sequence[str]) -> list[str]:
        return [name for name in runs if name in self._without_margins] if len(runs) > 1 else []

    def _choose_answers(self, yes_no_runs: list[str]) -> None:
        self.yes_no_runs = yes_no_runs
        stored = [self.with_margins[name] for name in self.runs]
        self.runs = {run.name: run.as_yes_and_no() if yes_no_runs else run for run in stored}

    def with_apart(self) -> "Results":
        """A copy that also counts the statements which are normally reported apart."""
        widened = self._copy()
        widened.aside = np.zeros_like(self.aside)
        return widened

    def _copy(self) -> "Results":
        fresh = copy(self)
        for cached in ("_answered", "has_class_questions"):
            vars(fresh).pop(cached, None)
        return fresh

    def rows(self) -> np.ndarray:
        """The indices of the rows that count towards the figures: chosen, and not reported apart."""
        return np.flatnonzero(self.chosen & ~self.aside)

    def rows_split_by(self, by: str) -> np.ndarray:
        """Those of `rows()` that the split by this dimension covers.

        A split by class covers the rows that have a class. In an exam that asks about the user's classes, so does the
        overall figure, and a split by category covers the other rows.
        """
        rows = self.rows()
        if by == "class" or (by == OVERALL and self.has_class_questions):
            return rows[~self.items.labels("class").rows_of(NONE)[rows]]
        if by == "category" and self.has_class_questions and len(general := self.general().rows()):
            return general
        return rows

    def answered_rows(self) -> np.ndarray:
        """Those of `rows()` that at least one run answered. All runs are ranked on these."""
        return self._answered[0]

    def counted_in_overall(self) -> np.ndarray:
        """For each category or class (see `averaged_over`), whether it is part of the overall average.

        It needs ENOUGH_STATEMENTS answered statements. If no category has that many, none is marked, and the overall
        figure is a plain mean of the rows. If no class has, all classes count, since AUC can't be pooled across them.

        A class that is asked about on whole images has a separate label for its close-ups, such as "dog (close-up)".
        Those labels count only if no other label has answers.
        """
        sizes = self._answered[1]
        if not self.has_class_questions:
            return sizes >= ENOUGH_STATEMENTS
        names = self.items.labels("class").names
        asked = (sizes > 0) & [name != NONE for name in names]
        whole = asked & [not name.endswith(CLOSE_UP) for name in names]
        return next((found for found in (whole & (sizes >= ENOUGH_STATEMENTS), whole) if found.any()), asked)

    @property
    def staircase_runs(self) -> list[str]:
        """The runs that were scored on a hard exam with `--within`.

        Each was asked at the levels near its own breaking point, so its mean over levels would mean nothing.
        """
        return [name for name, run in self.runs.items() if run.manifest.get("within") and is_hard(self.items)]

    def partial_runs(self) -> list[str]:
        """The runs that get no overall figure, because they answered too little of what the other runs answered.

        A row whose label the run's own model proposed counts as unanswered. Rows that `--within` skipped are ignored.
        """
        (rows, sizes), counted = self._answered, self.counted_in_overall()
        found = []
        for name, run in self.runs.items():
            if run.has_gaps or run.own.any():
                asked = rows[~run.unsampled[rows]]
                unanswered = asked[(np.isnan(run.margin) | run.own)[asked]]
                codes = self.items.labels(self.averaged_over).codes
                missing, total = (np.bincount(codes[part], minlength=len(sizes)) for part in (unanswered, asked))
                missing_shares = (
                    missing[counted] / total[counted].clip(1) if counted.any() else missing.sum() / max(total.sum(), 1)
                )
                found += [name] * bool(np.any(1 - missing_shares < LEAST_ANSWERED))
        return found

    @cached_property
    def _answered(self) -> tuple[np.ndarray, np.ndarray]:
        """The answered rows, and their number for each label of `averaged_over`."""
        rows, (codes, names) = self.rows(), self.items.labels(self.averaged_over)
        # A blind run can answer where there is no image to open, which must not count against the others.
        runs = [run for run in self.runs.values() if not run.manifest["blind"]] or list(self.runs.values())
        if runs and all(run.has_gaps for run in runs):
            rows = rows[np.any([~np.isnan(run.margin[rows]) for run in runs], axis=0)]
        return rows, np.bincount(codes[rows], minlength=len(names))

    def slicing(self, by: str, rows: np.ndarray, pooled: bool = False) -> tuple[Slicing, list[str]]:
        """Sorts `rows` into the slices of the dimension `by`. Returns the `Slicing` and the slices' names.

        The overall figure is an average over categories or classes, or with `pooled` a plain mean over the rows.
        """
        group_photos = self.items.group_photos.take(rows)
        if by == OVERALL:
            strata = self.items.labels(self.averaged_over).codes[rows]
            averaged = () if pooled else (strata, self.counted_in_overall())
            return Slicing(group_photos, np.zeros(len(rows)), 1, *averaged), [OVERALL]
        codes, names = self.items.labels(by)
        if by == "class" or not self.has_class_questions:
            return Slicing(group_photos, codes[rows], len(names)), names
        # Each slice is divided further by class, so that an AUC never sets one class's margins against another's. No
        # class is marked as counted, so the slice's figure is still a plain mean of its rows.
        classes = self.items.asked_classes
        return Slicing(
            group_photos, codes[rows], len(names), classes.codes[rows], np.zeros(len(classes.names), bool)
        ), names

    def compares_across_views(self, by: str = OVERALL) -> bool:
        """Whether the split `by`, or a filter, puts the two sentences of some pair into different slices."""
        rows = self.rows()
        slice_of = np.full(len(self.items), -1)
        slice_of[rows] = 0 if by == OVERALL else self.items.labels(by).codes[rows]
        paired = rows[self.items.partner[rows] >= 0]
        return bool((slice_of[self.items.partner[paired]] != slice_of[paired]).any())

    def measure(self, metric: str, by: str = OVERALL) -> str:
        """Which row values to use for `metric` in the split `by`: the metric's own name, or ACROSS_VIEWS.

        Paired accuracy compares two sentences on one view. Over a whole quartet, a model's preference for either
        sentence cancels out. But the slice "dog" holds only one sentence of "There is a dog" / "There is a cat", and
        its figure would show just which word the model prefers. For such splits, each sentence is compared with itself
        on the other view.
        """
        return ACROSS_VIEWS if metric == "paired_accuracy" and self.compares_across_views(by) else metric

    def row_values(self, run: str, metric: str, rows: np.ndarray) -> np.ndarray:
        """The run's value of `metric` on each of `rows`, which must be in rising order.

        Rows whose label the run's own model proposed get NaN.
        """
        scored = self.runs[run]
        values = scored.values(metric)
        if scored.own.any():
            values = np.where(scored.own, np.float32(np.nan), values)
        return values if len(rows) == len(values) else values[rows]

    def values(self, run: str, measure: str, rows: np.ndarray, slicing: Slicing) -> np.ndarray:
        """Like `row_values`, with the adjustments that depend on the slices. Pass the result to `slicing.estimate`."""
        values = self.row_values(run, measure, rows)
        if measure == ACROSS_VIEWS:
            # A row counts only if the row that it is compared with is in the same slice. A pair that has no twin is
            # compared within its one view, so it is left out if the split separates its two sentences.
            slice_of = np.full(len(self.items), -1)
            slice_of[rows] = slicing.stratum // slicing.width
            return np.where(slice_of[self.items.across_views[rows]] == slice_of[rows], values, np.float32(np.nan))
        return placements(values, self.items.label[rows], slicing.rows_by_stratum) if measure == "auc" else values

    def table(self, by: Names = OVERALL, metrics: Sequence[str] = tuple(METRICS)) -> pl.DataFrame:
        """The figures: one row of FIGURES for each run, metric and slice of the dimensions `by` that has data."""
        if by == APART:
            return self._apart(metrics)
        return joined([table for name in dict.fromkeys(listed(by)) for table in self._split(name, metrics)])

    def _split(self, by: str, metrics: Sequence[str]) -> list[pl.DataFrame]:
        """The figures of one dimension, as one table for each run and metric."""
        rows = self.rows_split_by(by)
        slicing, names = self.slicing(by, rows)
        measures = {metric: self.measure(metric, by) for metric in metrics}
        partial = self.partial_runs() if by == OVERALL else []

        def pieces(run: str) -> list[pl.DataFrame]:
            return [
                self._figures(run, metric, by, names, slicing.estimate(self.values(run, measure, rows, slicing)))
                for metric, measure in measures.items()
                if run not in partial or metric == "neither"
            ]

        runs = (run for run in self.runs if run not in self.staircase_runs)
        return [table for found in for_each_run(pieces, runs) for table in found]

    def kinds_apart(self, run: str) -> RowLabels:
        """For each row, the reason why it is reported apart for this run, or the code -1 if it is not."""
        categories = self.items.labels("category")
        # The codes are indices into the names below: two fixed reasons, and then one for each category from VQA.
        codes = np.where(self.items.from_vqa, categories.codes.astype(np.int64) + 2, -1)
        codes[self.items.fallback] = 0
        codes[self.runs[run].own] = 1
        return RowLabels(codes, [ABSENT_NOUN, OWN_PROPOSALS, *(f"{name}, {FROM_VQA}" for name in categories.names)])

    def _apart(self, metrics: Sequence[str]) -> pl.DataFrame:
        """The figures of the statements that are reported apart, with a slice for each reason."""
        pieces = []
        measures = {metric: self.with_apart().measure(metric) for metric in metrics}
        for run, scored in self.runs.items():
            rows = np.flatnonzero(self.chosen & (self.aside | scored.own))
            if not rows.size:
                continue
            codes, names = self.kinds_apart(run)
            slicing = Slicing(self.items.group_photos.take(rows), codes[rows], len(names))
            for metric in metrics:
                values = scored.values(measures[metric])[rows]
                values = (
                    placements(values, self.items.label[rows], slicing.rows_by_stratum) if metric == "auc" else values
                )
                pieces.append(self._figures(run, metric, APART, names, slicing.estimate(values)))
        return joined(pieces)

    def _figures(self, run: str, metric: str, by: str, names: list[str], estimates: Estimates) -> pl.DataFrame:
        manifest, chance = self.runs[run].manifest, METRICS[metric].chance
        low, high = estimates.share_interval(METRICS[metric].rows_per_outcome)
        what = (self.exam.name, run, manifest["model"], manifest["shots"], by, names, metric)
        cells = (*what, estimates.value, low, high, chance, estimates.statements, estimates.photos)
        columns = dict(zip(FIGURES, cells, strict=True))
        return pl.DataFrame(columns, FIGURES, nan_to_null=True).filter(estimates.statements > 0)


def for_each_run(work: Callable[[str], Done], runs: Iterable[str]) -> list[Done]:
    """Calls `work` for each run in parallel threads. That helps because NumPy and Arrow release Python's lock."""
    with ThreadPoolExecutor(min(MOST_THREADS, cpu_count())) as pool:
        return list(pool.map(work, runs))


def joined(pieces: Iterable[pl.DataFrame], schema: pl.Schema = FIGURES) -> pl.DataFrame:
    """Concatenates DataFrames, keeping the columns of `schema`. With none, the result is empty but has those
    columns.
    """
    return pl.concat([schema.to_frame(), *(table.select(schema.names()).cast(schema) for table in pieces)])
