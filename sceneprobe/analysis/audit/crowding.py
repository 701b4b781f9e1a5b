"""Whether the number of marked things in a view answers the questions about a user's classes.

A missing helmet is likelier among twelve heads than among two. `build` matches the true and the false views on that
number, which it can't do for a class that is only ever seen in a crowd.
"""

import numpy as np
import pandas as pd
import polars as pl

from sceneprobe.analysis.figures.rows import collected, unrejected_rows
from sceneprobe.exams.exam import Exam

COLUMNS = ("class_name", "view_kind", "marks_shown", "classes_shown")
# A class is flagged if the number of marks gives an AUC this far from 0.5, and this many standard errors from it.
FAR, CLEARLY = 0.1, 2.0
_CELL = ("class_name", "view_kind")


def right_by_crowding(rows: pl.DataFrame) -> np.ndarray:
    """For each row, how often "the view with more marks is the true one" is right against its class's other views.

    The mean over a class is the rule's AUC. NaN for the rows that the rule does not answer.
    """
    return _with_right(rows)["right"].fill_null(np.nan).to_numpy()


def unmatched_classes(exam: Exam) -> pd.DataFrame:
    """The classes that the rule clearly answers: `class`, `view_kind`, `statements` and `auc`."""
    asked = unrejected_rows(exam).filter(pl.col("class_name").is_not_null()).select("label", "group", *COLUMNS)
    rows = _with_right(collected(exam, asked)).drop_nulls("right")
    cells = rows.group_by(_CELL).agg(statements=pl.len(), auc=pl.col("right").mean())
    # Of the Mann-Whitney statistic, for two sides of equal size that don't differ.
    error = ((pl.col("statements") + 1) / 3).sqrt() / pl.col("statements")
    lean = (pl.col("auc") - 0.5).abs()
    flagged = cells.filter(lean >= FAR, lean >= CLEARLY * error).sort(-lean, *_CELL)
    return flagged.rename({"class_name": "class"}).to_pandas()


def _with_right(rows: pl.DataFrame) -> pl.DataFrame:
    # Where one view has only the class and the other has nothing, to count the marks is to see the class.
    is_bare = pl.when("label").then(pl.col("classes_shown").list.len() == 1).otherwise(pl.col("marks_shown") == 0)
    marks = pl.when(~is_bare.all().over("group")).then("marks_shown")
    rows = rows.with_columns(marks=marks)
    # A row's rank among all, less its rank on its own side, is how many of the other side have fewer marks.
    fewer = pl.col("marks").rank().over(_CELL) - pl.col("marks").rank().over(*_CELL, "label")
    others = pl.col("marks").count().over(_CELL) - pl.col("marks").count().over(*_CELL, "label")
    share = pl.when(others > 0).then(fewer / others)
    return rows.with_columns(right=pl.when("label").then(share).otherwise(1 - share))
