"""Writes stored data sets back out as Parquet tables, including what people and models have added since the import.

Backups and bulk files are made from these tables, and the embedded engine rebuilds its file from them.
"""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import polars as pl
import pyarrow.parquet as pq

from sceneprobe.graphdb.datasets import ID_RANGE, PHRASE_TABLES, TABLES, Dataset, Load, id_columns
from sceneprobe.graphdb.graph import Graph
from sceneprobe.graphdb.image_graph import read_rows
from sceneprobe.scenes.tables import SLOTS, salt_ranges

ROWS_AT_ONCE = 1_000_000

_BY_IMAGE = ("images", "entities", *PHRASE_TABLES, "declared")


def dump_all(graph: Graph, datasets: list[Dataset], folder: Path) -> list[Load]:
    """Write the first data set to `folder / "0"`, the second to `folder / "1"`, and so on."""
    return [_dump(graph, dataset, folder / str(number)) for number, dataset in enumerate(datasets)]


def _dump(graph: Graph, dataset: Dataset, folder: Path) -> Load:
    folder.mkdir(parents=True)
    load = Load(dataset, folder)
    with ExitStack() as stack:
        writers = {
            table: stack.enter_context(pq.ParquetWriter(load.path(table), TABLES[table].to_frame().to_arrow().schema))
            for table in _BY_IMAGE
        }
        for table, rows in _ranges(graph, dataset):
            writers[table].write_table(rows.to_arrow())
    graph.read("graph/complete_nouns", dataset=dataset.name).sort("object").write_parquet(load.path("complete"))
    hypernyms = graph.read("graph/hypernyms").filter(pl.col("datasets").list.contains(dataset.name))
    hypernyms.drop("datasets").sort("subject", "object").write_parquet(load.path("hypernyms"))
    names = [load.scan(table).select(name="object") for table in ("attributes", "globals", "declared", "complete")]
    concepts = pl.concat([load.scan("entities").select("name"), *names]).unique().sort("name")
    concepts.collect().write_parquet(load.path("concepts"))
    return load


def _ranges(graph: Graph, dataset: Dataset) -> Iterator[tuple[str, pl.DataFrame]]:
    """Yield (table name, rows) for one range of salts after another, so that a large data set need not fit in memory.

    A salt is a hash of an image's name. The images get new ids, counted from 0 in order of salt. Each entity and phrase
    keeps its slot, which is its offset from its image's id.
    """
    ranges = 1 + dataset.size // ROWS_AT_ONCE
    ids = {"first": dataset.first_id, "last": dataset.first_id + ID_RANGE - 1}
    done = 0
    for low, high in salt_ranges(ranges):
        images = graph.read("graph/images_in_range", low=low, high=high, **ids)
        if images.is_empty():
            continue
        tables = {table: images if table == "images" else read_rows(graph, table, images) for table in _BY_IMAGE}
        old = images.sort("salt", "name")["id"]
        new = (pl.int_range(len(old), eager=True) + done) * SLOTS
        done += len(old)
        for table, rows in tables.items():
            slots = {column: pl.col(column) % SLOTS for column in id_columns(table)}
            renumbered = {name: (pl.col(name) - slot).replace_strict(old, new) + slot for name, slot in slots.items()}
            if len(rows):
                order = [column for column in ("subject", "id", "object") if column in rows]
                yield table, rows.with_columns(**renumbered).select(TABLES[table].names()).sort(order)
