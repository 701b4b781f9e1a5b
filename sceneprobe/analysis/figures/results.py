"""The runs of one exam, and any part of them."""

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

OVERALL = "overall"
GENERAL = "general skills"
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
# A run that answered less of a category than this has no overall figure.
LEAST_ANSWERED = 0.5
MOST_THREADS = 8

Done = TypeVar("Done")


class Results:
    """`chosen` marks the rows in view. Narrowing shares all that has been read and worked out, so it is cheap.

    Unless `runs` names them, the runs are all but those in `left_out`, which gives the reason for each: a probe's
    skewed sample, or with `lenient` a file that can't be read.

    Two things keep figures fair. If some run gives only yes and no, all `runs` are reduced to their yes and no, and
    `yes_no_runs` names the cause. And a slice that holds just one sentence of a quartet is judged across views: see
    `measure`.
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
        """Whether statements in view ask about the user's own classes. If so, those decide the overall figure."""
        return bool((self.items.is_class_question & self.chosen & ~self.aside).any())

    @property
    def headline(self) -> str:
        """The metric that ranks runs."""
        return "auc" if self.has_class_questions else self.statement_metric

    @property
    def statement_metric(self) -> str:
        """The metric by which single statements are right or wrong. An exam from elsewhere may have no pairs."""
        return "paired_accuracy" if (self.items.partner >= 0).any() else "calibrated_accuracy"

    @property
    def averaged_over(self) -> str:
        """The dimension whose slices the overall figure is the average of."""
        return "class" if self.has_class_questions else "category"

    def where(self, marked: np.ndarray) -> "Results":
        narrowed = self._copy()
        narrowed.chosen = self.chosen & marked
        return narrowed

    def filtered(self, marked: np.ndarray) -> "Results":
        """As `where`, for a filter of the user's: no figure may then be called that of the whole exam."""
        narrowed = self.where(marked)
        narrowed.is_filtered = True
        return narrowed

    def having(self, **labels: str) -> "Results":
        """For example `having(category="color", size="small")`."""
        return self.filtered(self.items.rows_with(labels)) if labels else self

    def general(self) -> "Results":
        """Without the questions about the user's classes."""
        return self.where(~self.items.is_class_question) if self.has_class_questions else self

    def of(self, runs: Sequence[str]) -> "Results":
        """Only these runs, with the same kind of answer as before, so that their figures don't change."""
        narrowed = self._copy()
        narrowed.runs = {name: self.runs[name] for name in runs}
        return narrowed

    def comparable_for(self, runs: Sequence[str]) -> "Results":
        """With the kind of answer that `runs` all have. With one run or none, every run has its own answers."""
        return self.reduced_to_yes_and_no(self._needing_yes_and_no(runs))

    def reduced_to_yes_and_no(self, yes_no_runs: list[str]) -> "Results":
        """With every run reduced to its yes and no for the sake of these runs; if there are none, with its margins."""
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
        """With the statements counted that are otherwise reported apart for every run."""
        widened = self._copy()
        widened.aside = np.zeros_like(self.aside)
        return widened

    def _copy(self) -> "Results":
        fresh = copy(self)
        for cached in ("_answered", "has_class_questions"):
            vars(fresh).pop(cached, None)
        return fresh

    def rows(self) -> np.ndarray:
        """The rows that count towards the figures."""
        return np.flatnonzero(self.chosen & ~self.aside)

    def rows_split_by(self, by: str) -> np.ndarray:
        """Those of `rows()` that a split covers. Categories are of general skills, where the exam tests any."""
        rows = self.rows()
        if by == "class" or (by == OVERALL and self.has_class_questions):
            return rows[~self.items.labels("class").rows_of(NONE)[rows]]
        if by == "category" and self.has_class_questions and len(general := self.general().rows()):
            return general
        return rows

    def answered_rows(self) -> np.ndarray:
        """Those of `rows()` that any run answered: the terms on which all runs are ranked."""
        return self._answered[0]

    def counted_in_overall(self) -> np.ndarray:
        """For each label of `averaged_over`, whether it counts towards every run's overall figure.

        It takes enough answered statements. Of classes, only whole frames count, unless there are only close-ups. If
        no category is large enough, they are pooled; if no class is, all count, since each has a threshold of its own.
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
        """The runs of a hard exam that `--within` asked at levels of their own. They have no mean over levels."""
        return [name for name, run in self.runs.items() if run.manifest.get("within") and is_hard(self.items)]

    def partial_runs(self) -> list[str]:
        """Those that answered too little of what the others did for an overall figure to be set beside theirs."""
        (rows, sizes), counted = self._answered, self.counted_in_overall()
        found = []
        for name, run in self.runs.items():
            if run.has_gaps or run.own.any():
                due = rows[~run.unsampled[rows]]
                gaps, codes = due[(np.isnan(run.margin) | run.own)[due]], self.items.labels(self.averaged_over).codes
                missing, of = (np.bincount(codes[part], minlength=len(sizes)) for part in (gaps, due))
                shares = missing[counted] / of[counted].clip(1) if counted.any() else missing.sum() / max(of.sum(), 1)
                found += [name] * bool(np.any(1 - shares < LEAST_ANSWERED))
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
        """The rows sorted into the slices of a split, and the slices' names."""
        group_photos = self.items.group_photos.take(rows)
        if by == OVERALL:
            strata = self.items.labels(self.averaged_over).codes[rows]
            averaged = () if pooled else (strata, self.counted_in_overall())
            return Slicing(group_photos, np.zeros(len(rows)), 1, *averaged), [OVERALL]
        codes, names = self.items.labels(by)
        if by == "class" or not self.has_class_questions:
            return Slicing(group_photos, codes[rows], len(names)), names
        # Classes are strata, so that an AUC never sets one class's margins against another's.
        classes = self.items.asked_classes
        return Slicing(
            group_photos, codes[rows], len(names), classes.codes[rows], np.zeros(len(classes.names), bool)
        ), names

    def compares_across_views(self, by: str = OVERALL) -> bool:
        """Whether this split, or a filter, separates the two sentences of some quartet."""
        rows = self.rows()
        slice_of = np.full(len(self.items), -1)
        slice_of[rows] = 0 if by == OVERALL else self.items.labels(by).codes[rows]
        paired = rows[self.items.partner[rows] >= 0]
        return bool((slice_of[self.items.partner[paired]] != slice_of[paired]).any())

    def measure(self, metric: str, by: str = OVERALL) -> str:
        """The name of the row values from which a split's figures for `metric` are taken.

        Paired accuracy sets two sentences against each other on one view. Over a whole quartet a model's liking for
        either sentence cancels out, but in a slice that holds only one of them it would be all that the figure shows.
        There, each sentence is set against itself on the other view.
        """
        return ACROSS_VIEWS if metric == "paired_accuracy" and self.compares_across_views(by) else metric

    def row_values(self, run: str, metric: str, rows: np.ndarray) -> np.ndarray:
        """The metric for each of `rows`, which rise, and NaN for those that the run's own model proposed."""
        scored = self.runs[run]
        values = scored.values(metric)
        if scored.own.any():
            values = np.where(scored.own, np.float32(np.nan), values)
        return values if len(rows) == len(values) else values[rows]

    def values(self, run: str, measure: str, rows: np.ndarray, slicing: Slicing) -> np.ndarray:
        """What `slicing` takes the means of."""
        values = self.row_values(run, measure, rows)
        if measure == ACROSS_VIEWS:
            # A pair on a single view has no fair figure in a slice that holds one of its sentences.
            slice_of = np.full(len(self.items), -1)
            slice_of[rows] = slicing.stratum // slicing.width
            return np.where(slice_of[self.items.across_views[rows]] == slice_of[rows], values, np.float32(np.nan))
        return placements(values, self.items.label[rows], slicing.strata) if measure == "auc" else values

    def table(self, by: Names = OVERALL, metrics: Sequence[str] = tuple(METRICS)) -> pl.DataFrame:
        """A row for each run, slice and metric that has data. `overall` is the average over `averaged_over`."""
        if by == APART:
            return self._apart(metrics)
        return joined([table for name in dict.fromkeys(listed(by)) for table in self._split(name, metrics)])

    def _split(self, by: str, metrics: Sequence[str]) -> list[pl.DataFrame]:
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
        """Why each row is reported apart for this run, or -1. Rows from VQA keep their category."""
        categories = self.items.labels("category")
        codes = np.where(self.items.from_vqa, categories.codes.astype(np.int64) + 2, -1)
        codes[self.items.fallback] = 0
        codes[self.runs[run].own] = 1
        return RowLabels(codes, [ABSENT_NOUN, OWN_PROPOSALS, *(f"{name}, {FROM_VQA}" for name in categories.names)])

    def _apart(self, metrics: Sequence[str]) -> pl.DataFrame:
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
                values = placements(values, self.items.label[rows], slicing.strata) if metric == "auc" else values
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
    """On all cores: the time goes into NumPy and Arrow, which let other threads run."""
    with ThreadPoolExecutor(min(MOST_THREADS, cpu_count())) as pool:
        return list(pool.map(work, runs))


def joined(pieces: Iterable[pl.DataFrame], schema: pl.Schema = FIGURES) -> pl.DataFrame:
    """The frames' rows, in the columns of `schema`. There may be no frames."""
    return pl.concat([schema.to_frame(), *(table.select(schema.names()).cast(schema) for table in pieces)])
