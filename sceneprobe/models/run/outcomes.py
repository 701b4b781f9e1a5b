"""Builds a run's table of scores, in which each row has an *outcome*: scored, neither yes nor no, or unreadable."""

from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.exam import Exam
from sceneprobe.exams.runs.run import SCHEMA
from sceneprobe.models.notes import note
from sceneprobe.models.run.margins import Margins
from sceneprobe.terminal import printable

PROBLEMS_SHOWN, PROBLEMS_KEPT = 5, 1000  # the most causes of unusable images that are printed, and kept in the manifest


def outcomes(exam: Exam, rows: pl.DataFrame, margins: Margins, shots: int) -> tuple[pa.Table, dict[str, Any]]:
    """The run's table for the planned `rows`, and its manifest's entries on unreadable images, shots and usage.

    It also tells the user about the statements that were left out, or that got fewer than `shots` shots.
    """
    if margins.problems:
        failed = pl.Series([margins.problems.get(key) for key in rows["key"]], dtype=pl.String)
        rows = rows.with_columns(problem=pl.coalesce("problem", failed))
    refuse_if_all_unreadable(exam, rows)
    left_out = _left_out(rows)
    problems = sorted(rows["problem"].drop_nulls().unique())
    if problems:
        note(f"{exam.name}: left out {left_out.sum():,} statements, the groups of images that can't be used:")
        for problem in problems[:PROBLEMS_SHOWN]:
            note(f"  {problem}")
    short = sum(len(shown) < shots for shown in rows["shots"].to_list()) if shots else 0
    if short:
        note(f"{exam.name}: {short:,} of {len(rows):,} statements got fewer than {shots} shots: no more were safe.")
    table = scores_table(rows, margins.of(rows), left_out)
    return table, {"unreadable": problems[:PROBLEMS_KEPT], "short_of_shots": short, "usage": _usage(rows, margins)}


def scores_table(rows: pl.DataFrame, margins: np.ndarray, left_out: np.ndarray) -> pa.Table:
    neither = np.isnan(margins)
    outcome = np.select([left_out, neither], ["unreadable", "neither"], "scored")
    margin = pa.array(margins.astype(np.float32), mask=left_out | neither)
    ids, digests = (rows[name].to_arrow().cast(pa.string()) for name in ("id", "digest"))
    return pa.table([ids, margin, pa.array(outcome, pa.string())], schema=SCHEMA).append_column("digest", digests)


def refuse_if_all_unreadable(exam: Exam, rows: pl.DataFrame) -> None:
    if rows.is_empty():
        raise SceneprobeError(f'The exam "{exam.name}" has no statements.')
    if _left_out(rows).all():
        first = printable(rows["problem"].drop_nulls()[0])
        raise SceneprobeError(f'Every group of the exam "{exam.name}" has an image that can\'t be used: {first}')


def _left_out(rows: pl.DataFrame) -> np.ndarray:
    """For each row, whether any row of its group (such as its quartet) has a problem.

    The whole group is left out, since a statement without its twin could be passed blind.
    """
    return rows.select(pl.col("problem").is_not_null().any().over("group")).to_series().to_numpy()


def _usage(rows: pl.DataFrame, margins: Margins) -> dict[str, Any] | None:
    """The time that the rows took, with their tokens if a server counted them, and their cost if it has a price."""
    if (spent := margins.spent_on(rows)) is None:
        return None
    usage, seconds = spent
    found: dict[str, Any] = {"statements": rows["key"].n_unique(), "seconds": round(seconds, 3)}
    if usage.prompt_tokens:
        found |= usage._asdict()
        if (meter := margins.model.meter) and meter.price:
            found |= {"price": meter.price._asdict(), "cost": meter.price.of(usage)}
    return found
