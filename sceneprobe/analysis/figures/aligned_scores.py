"""Lines up a run's scores with an exam's rows, by their ids.

A run may hold only some of the exam's rows, or rows that a rebuilt exam no longer has.
"""

from functools import cached_property

import numpy as np
import polars as pl

from sceneprobe.exams.exam import Exam
from sceneprobe.exams.runs.run import Run, digest_of_ids, run_names

# The outcome of a row as a number. See `exams.runs.run.SCHEMA`.
UNTRIED, SCORED, NEITHER, UNREADABLE = range(4)
_OUTCOMES = pl.Enum(["untried", "scored", "neither", "unreadable"])


class RowKeys:
    """Row ids hashed to integers, which take less memory than strings and can be matched by binary search."""

    def __init__(self, ids: pl.Series) -> None:
        self.unsorted = ids.hash().to_numpy()

    @cached_property
    def order(self) -> np.ndarray:
        return np.argsort(self.unsorted)

    @cached_property
    def keys(self) -> np.ndarray:
        return self.unsorted[self.order]


class ScoreIndex:
    """One run's scores, indexed by row id."""

    def __init__(self, run: Run) -> None:
        scores = pl.DataFrame(run.scores())
        self._ids = RowKeys(scores["id"])
        self._margins = scores["margin"].to_numpy()
        self._outcomes = scores["outcome"].cast(_OUTCOMES).to_physical().to_numpy()

    def look_up(self, rows: RowKeys) -> tuple[np.ndarray, np.ndarray]:
        """Each row's margin (NaN for none) and outcome."""
        if np.array_equal(rows.unsorted, self._ids.unsorted):
            return self._margins.copy(), self._outcomes
        margins = np.full(len(rows.keys), np.nan, np.float32)
        outcomes = np.full(len(rows.keys), UNTRIED, np.int8)
        if len(self._margins):
            place = np.searchsorted(self._ids.keys, rows.keys).clip(max=len(self._margins) - 1)
            found = self._ids.keys[place] == rows.keys
            source, target = self._ids.order[place[found]], rows.order[found]
            margins[target], outcomes[target] = self._margins[source], self._outcomes[source]
        return margins, outcomes


class ExamRows:
    """The ids of all rows of an exam, prepared once for lining up any number of its runs."""

    def __init__(self, ids: pl.Series) -> None:
        self._keys = RowKeys(ids)
        self._digest = digest_of_ids(ids.to_arrow())

    def scores_of(self, run: Run) -> tuple[np.ndarray, np.ndarray]:
        """The run's margin (NaN for none) and outcome for each row of the exam.

        Most runs have a margin for every row, in the exam's order. Then the ids are not even read.
        """
        if run.manifest.get("ids") == self._digest:
            margins = run.scores(["margin"])["margin"]
            if not margins.null_count:
                return margins.to_numpy().copy(), np.full(len(margins), SCORED, np.int8)
        return ScoreIndex(run).look_up(self._keys)


class ScoreColumns:
    """All runs of an exam, loaded so that an export can add their margins to each batch of rows."""

    def __init__(self, exam: Exam) -> None:
        self.runs = {name: ScoreIndex(Run(name, exam)) for name in run_names(exam)}

    def added_to(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The rows with a struct column `scores`, which has each run's margin, or null where the run has none."""
        keys = RowKeys(rows["id"])
        margins = [pl.Series(name, index.look_up(keys)[0], nan_to_null=True) for name, index in self.runs.items()]
        return rows.with_columns(scores=pl.DataFrame(margins or None, height=len(rows)).to_struct())
