"""A blind rule for questions about the user's own classes: guess from how many things are marked in the view.

A missing helmet is likelier among twelve heads than among two, so a model could score well by noticing crowds. `build`
picks true and false views with similar numbers of marked things, but it can't for a class that only ever appears in a
crowd. This rule finds such classes.
"""

import numpy as np
import polars as pl

from sceneprobe.analysis.figures.rows import collected, unrejected_rows
from sceneprobe.exams.exam import Exam

COLUMNS = ("class_name", "view_kind", "marks_shown", "classes_shown")
# A class is flagged if the rule's AUC is at least FAR from 0.5, and also at least CLEARLY standard errors from it.
FAR, CLEARLY = 0.1, 2.0
_CELL = ("class_name", "view_kind")


def right_by_crowding(rows: pl.DataFrame) -> np.ndarray:
    """How right the rule "the view with more marks is the true one" is on each row, or NaN where it does not apply.

    Each row is compared with all rows of its class that have the other label. So the mean over a class is the rule's
    AUC.
    """
    return _with_right(rows)["right"].fill_null(np.nan).to_numpy()


def unmatched_classes(exam: Exam) -> pl.DataFrame:
    """The classes on which the rule is clearly off chance, as columns `class`, `view_kind`, `statements` and `auc`."""
    asked = unrejected_rows(exam).filter(pl.col("class_name").is_not_null()).select("label", "group", *COLUMNS)
    rows = _with_right(collected(exam, asked)).drop_nulls("right")
    cells = rows.group_by(_CELL).agg(statements=pl.len(), auc=pl.col("right").mean())
    # The standard error of the AUC (the Mann-Whitney statistic) for two equally large sides that don't differ.
    error = ((pl.col("statements") + 1) / 3).sqrt() / pl.col("statements")
    lean = (pl.col("auc") - 0.5).abs()
    flagged = cells.filter(lean >= FAR, lean >= CLEARLY * error).sort(-lean, *_CELL)
    return flagged.rename({"class_name": "class"})


def _with_right(rows: pl.DataFrame) -> pl.DataFrame:
    # Skip pairs where one view has only the class and the other has nothing. There, counting marks is seeing the class.
    is_bare = pl.when("label").then(pl.col("classes_shown").list.len() == 1).otherwise(pl.col("marks_shown") == 0)
    marks = pl.when(~is_bare.all().over("group")).then("marks_shown")
    rows = rows.with_columns(marks=marks)
    # A row's rank among all, less its rank on its own side, is how many of the other side have fewer marks.
    fewer = pl.col("marks").rank().over(_CELL) - pl.col("marks").rank().over(*_CELL, "label")
    others = pl.col("marks").count().over(_CELL) - pl.col("marks").count().over(*_CELL, "label")
    share = pl.when(others > 0).then(fewer / others)
    return rows.with_columns(right=pl.when("label").then(share).otherwise(1 - share))
