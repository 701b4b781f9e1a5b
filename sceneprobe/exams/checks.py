"""People's blind checks of an exam's labels: the order of the random sample, and the verdicts that stand."""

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
    """Names the exam's rows. A sample of an exam says nothing of one that was built again without its wrong labels."""
    return exam.manifest.get("rows_hash") or short_hash("".join(exam.table(["id"])["id"].to_pylist()))


def check_key(image: str, edition: str, row_id: str) -> str:
    return phrase_key(image, f"checked in {edition}", row_id)


def random_order(exam: Exam, count: int) -> list[dict[str, Any]]:
    """The first rows that have a picture, in an order in which any beginning is a random sample of each category."""
    rows = pl.DataFrame(exam.table(["id", "category", "image_path", "ladder", "level"]))
    rows = rows.drop_nulls("image_path").filter(CAN_BE_CHECKED)
    edition = edition_of(exam)
    rows = rows.with_columns(draw=pl.Series([short_hash(edition + id) for id in rows["id"]], dtype=pl.String))
    ids = rows.sort(pl.col("draw").rank("ordinal").over("category"), "draw")["id"].head(count).to_list()
    wanted = pa.array(ids, pa.string())
    found = {row["id"]: row for part in exam.batches() for row in part.filter(pc.is_in(part["id"], wanted)).to_pylist()}
    return [found[id] for id in ids]


def agrees(check: Decision) -> bool:
    return check.details["verdict"] == str(check.details["label"]).lower()


def checks_of(exam: Exam) -> list[Decision]:
    """One for each row that was judged, with its `verdict`, `label` and `category` among the details."""
    checks = [each for each in standing(exam.workspace) if each.kind == "check"]
    edition = edition_of(exam) if checks else ""
    return list({each.key: each for each in checks if each.details["edition"] == edition}.values())
