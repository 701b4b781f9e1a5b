"""Helpers for reading an exam's rows with polars, without loading all of a large exam into memory."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from sceneprobe.exams.decisions import rejected_groups
from sceneprobe.exams.exam import Exam
from sceneprobe.exams.parquet import reading
from sceneprobe.exams.statement import with_all_columns


def not_rejected(exam: Exam) -> pl.Expr:
    """A filter that drops the groups in which a person has rejected a label."""
    groups = pl.Series(list(rejected_groups(exam)), dtype=pl.String)
    return ~pl.col("group").is_in(groups.implode()).fill_null(False) if len(groups) else pl.lit(True)


def unrejected_rows(exam: Exam) -> pl.LazyFrame:
    """A lazy query over the rows that are not rejected, with each one's index in the file as the column `row`."""
    return exam.scan().with_row_index("row").filter(not_rejected(exam))


def collected(exam: Exam, rows: pl.LazyFrame, engine: Literal["auto", "streaming"] = "auto") -> pl.DataFrame:
    """Runs a query on the exam's file, and names the file if it turns out to be damaged."""
    with reading(exam.path):
        try:
            return rows.collect(engine=engine)
        except pl.exceptions.ComputeError as error:
            raise OSError(str(error)) from error


def rows_at(exam: Exam, places: Sequence[int] | np.ndarray) -> pl.DataFrame:
    """The rows at these indices, with all columns and in the order given. `image_path` is made absolute."""
    places = np.asarray(places, np.int64)
    wanted = np.unique(places)
    with reading(exam.path), pq.ParquetFile(exam.path) as file:
        pieces, start = [file.schema_arrow.empty_table()], 0
        for number in range(file.num_row_groups):
            end = start + file.metadata.row_group(number).num_rows
            if (inside := wanted[(wanted >= start) & (wanted < end)]).size:
                pieces.append(file.read_row_group(number).take(inside - start))
            start = end
    return pl.DataFrame(exam.located(with_all_columns(pa.concat_tables(pieces))))[np.searchsorted(wanted, places)]
