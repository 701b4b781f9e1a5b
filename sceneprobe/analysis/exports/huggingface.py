"""Exports an exam in the two layouts that Hugging Face `datasets` loads with its images: `imagefolder` and Parquet."""

import json
from collections.abc import Callable
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from sceneprobe.analysis.exports.views import Views, split_of
from sceneprobe.analysis.figures.aligned_scores import ScoreColumns
from sceneprobe.exams.exported import EXAM_FILE, export_metadata
from sceneprobe.exams.statement import SCHEMA

# Row groups are small, since `datasets` reads one at a time and each row holds its image.
ROWS_PER_GROUP = 500
_IMAGE = pa.struct([("bytes", pa.binary()), ("path", pa.string())])
# The text columns of `metadata.jsonl`. They have "" in place of null, since `datasets` guesses a column's type from the
# first rows.
_TEXTS = ["id", "group", "pair", "image_key", "text", "category", "witness", "concept", "dataset", "edit", "context"]


def plain_columns(rows: pl.DataFrame) -> pl.DataFrame:
    """The few flat columns that other tools get, with `file` as the name of the row's image file."""
    texts = pl.col(_TEXTS).fill_null("")
    return rows.rename({"image": "image_key"}).select(
        "file", texts, "label", "hops", pl.col("fallback").fill_null(False)
    )


def write_imagefolder(views: Views, folder: Path, _: Path) -> None:
    with (views.folder / "metadata.jsonl").open("wb") as file:
        for rows in views.batches():
            plain_columns(rows).rename({"file": "file_name"}).write_ndjson(file)
    views.move_to(folder / split_of(views.exam))


def write_parquet(views: Views, path: Path) -> None:
    def with_bytes(name: str) -> dict:
        return {"bytes": (views.folder / name).read_bytes(), "path": name}

    _write_rows(views, path, with_bytes, export_metadata(views.exam, views.batches()), ScoreColumns(views.exam))


def write_exam_file(views: Views, folder: Path) -> None:
    """Adds EXAM_FILE to an export's finished `folder`. `build --from` reads that file to make the same exam again."""

    def by_path(name: str) -> dict:
        return {"bytes": None, "path": (views.folder / name).relative_to(folder).as_posix()}

    _write_rows(views, folder / EXAM_FILE, by_path, export_metadata(views.exam, views.batches(), folder))


def _write_rows(
    views: Views, path: Path, image: Callable[[str], dict], metadata: dict, scores: ScoreColumns | None = None
) -> None:
    """Writes all columns to Parquet, with the exam's column `image` renamed to `image_key`.

    The new column `image` holds what the function `image` returns for the name of the row's file.
    """
    fields = [field.with_name("image_key") if field.name == "image" else field for field in SCHEMA]
    fields = [field for field in fields if field.name != "image_path"]
    if scores and scores.runs:  # Parquet has no struct without fields.
        fields.append(pa.field("scores", pa.struct(dict.fromkeys(scores.runs, pa.float32()))))
    features = {"info": {"features": {"image": {"_type": "Image"}}}}
    schema = pa.schema([("image", _IMAGE), *fields], {"huggingface": json.dumps(features)})
    # The dictionary's limit is raised so that it can hold a row group's images, and stores each once for all its
    # statements.
    with pq.ParquetWriter(path, schema, compression="zstd", dictionary_pagesize_limit=1 << 30) as writer:
        for batch in views.batches():
            batch = scores.added_to(batch) if scores else batch
            for rows in batch.rename({"image": "image_key"}).iter_slices(ROWS_PER_GROUP):
                images = {name: image(name) for name in set(rows["file"]) if name}
                table = rows.select(schema.names[1:]).to_arrow()
                table = table.add_column(0, "image", pa.array([images.get(name) for name in rows["file"]], _IMAGE))
                writer.write_table(table.cast(schema))
        writer.add_key_value_metadata(metadata)
