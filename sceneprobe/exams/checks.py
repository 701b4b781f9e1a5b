"""Blind checks of an exam's labels.

In a blind check, a person judges a statement as true, false or unclear without seeing its label. Checks of a random
sample measure how often the exam's labels are wrong. This module draws that sample, and reads the checks back from the
journal of decisions.
"""

from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from sceneprobe.exams.decisions import Decision, standing
from sceneprobe.exams.exam import Exam
from sceneprobe.exams.ladders import CAN_BE_CHECKED
from sceneprobe.exams.statement import short_hash
from sceneprobe.scenes.tables import phrase_key

VERDICTS = ("true", "false", "unclear")


def edition_of(exam: Exam) -> str:
    """The exam's *edition*: a hash that identifies this build of it.

    Checks count only for the edition that they were made on. Once an exam is rebuilt without the labels that were found
    wrong, the old sample says nothing about it.
    """
    return exam.manifest.get("rows_hash") or short_hash("".join(exam.table(["id"])["id"].to_pylist()))


def check_key(image: str, edition: str, row_id: str) -> str:
    """The key under which the check of one row is recorded as a decision."""
    return phrase_key(image, f"checked in {edition}", row_id)


def random_order(exam: Exam, count: int) -> list[dict[str, Any]]:
    """The first `count` rows to check, in a fixed random order in which the categories take turns.

    So wherever a person stops, the rows that they have checked are a random sample of each category. Rows without an
    image file are skipped, and so are a hard exam's rows at any level but the easiest.
    """
    rows = pl.DataFrame(exam.table(["id", "category", "image_path", "ladder", "level"]))
    rows = rows.drop_nulls("image_path").filter(CAN_BE_CHECKED)
    edition = edition_of(exam)
    rows = rows.with_columns(draw=pl.Series([short_hash(edition + id) for id in rows["id"]], dtype=pl.String))
    ids = rows.sort(pl.col("draw").rank("ordinal").over("category"), "draw")["id"].head(count).to_list()
    wanted = pa.array(ids, pa.string())
    found = {row["id"]: row for part in exam.batches() for row in part.filter(pc.is_in(part["id"], wanted)).to_pylist()}
    return [found[id] for id in ids]


def agrees(check: Decision) -> bool:
    """Whether the person's verdict equals the row's label."""
    return check.details["verdict"] == str(check.details["label"]).lower()


def checks_of(exam: Exam) -> list[Decision]:
    """The latest check of each row of this build of the exam. Its `details` have `verdict`, `label` and `category`."""
    checks = [each for each in standing(exam.workspace) if each.kind == "check"]
    edition = edition_of(exam) if checks else ""
    return list({each.key: each for each in checks if each.details["edition"] == edition}.values())
