"""An exam's rows with their scores, streamed."""

from collections.abc import Iterator
from typing import BinaryIO

import polars as pl

from sceneprobe.analysis.rows import not_rejected
from sceneprobe.analysis.scores import RowKeys, ScoreIndex
from sceneprobe.exams.exam import Exam
from sceneprobe.exams.run import Run, run_names


def scored_batches(exam: Exam) -> Iterator[pl.DataFrame]:
    """The rows that nobody has rejected, with `scores`: each run's margin, or null where it has none."""
    standing = not_rejected(exam)
    indexes = {name: ScoreIndex(Run(name, exam)) for name in run_names(exam)}
    for batch in exam.batches():
        rows = pl.DataFrame(batch).filter(standing)
        keys = RowKeys(rows["id"])
        margins = [pl.Series(name, index.look_up(keys)[0], nan_to_null=True) for name, index in indexes.items()]
        yield rows.with_columns(scores=pl.DataFrame(margins or None, height=len(rows)).to_struct())


def write_jsonl(exam: Exam, file: BinaryIO) -> int:
    count = 0
    for rows in scored_batches(exam):
        rows.write_ndjson(file)
        count += len(rows)
    return count
