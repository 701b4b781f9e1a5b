"""Loads data sets into a running Neo4j server. A load takes many transactions, but readers see all of it or none.

1. The graph's one node with the label Sceneprobe is marked `pending`. Other commands then find the graph busy.
2. Each new data set is written in batches under a *draft*: a node labelled SceneprobeDraft in place of Dataset.
3. One transaction relabels the drafts as Dataset nodes, and the dropped data sets as drafts. This is the commit.
4. All drafts are deleted with their images, and `pending` is removed.

Whatever belongs to a draft can be deleted. So if the writer is killed, the next command only has to run step 4, which
undoes the change if it was not committed, and finishes it if it was.
"""

import os
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict
from typing import Any

import numpy as np
import polars as pl

from sceneprobe.cypher import query_text
from sceneprobe.graphdb.datasets import PHRASE_TABLES, Change, Load
from sceneprobe.graphdb.neo4j.writer import ROWS_PER_TRANSACTION, Writer
from sceneprobe.scenes.tables import SLOTS

WORKERS = min(4, os.cpu_count() or 1)
BATCHES_PER_READ = 50  # The Parquet files are read for this many transactions at a time.

Tables = dict[str, pl.DataFrame]


def load_change(writer: Writer, change: Change, stored_hypernyms: pl.DataFrame) -> None:
    """Carries out the four steps above. `stored_hypernyms` has the IS_A edges that the graph has before the change."""
    writer.run("begin")
    for names in change.concepts().to_frame().iter_slices(ROWS_PER_TRANSACTION):
        writer.run("add_concepts", names=names["name"].to_list())
    for load in change.loads:
        complete = load.scan("complete").collect()["object"].to_list()
        writer.run("add_draft", properties=asdict(load.dataset), complete=complete)
        _add_images(writer, load)
    # An IS_A edge lists the data sets that it comes from, so it is also rewritten if only that list has changed.
    source_datasets = pl.col("datasets").list.join(" ").fill_null("")
    parameters = {
        "dropped": [dataset.name for dataset in change.dropped],
        "loaded": [load.dataset.first_id for load in change.loads],
        "unlinked": stored_hypernyms.join(change.hypernyms, on=["subject", "object"], how="anti").to_dicts(),
        "linked": change.hypernyms.join(
            stored_hypernyms, on=["subject", "object", source_datasets], how="anti"
        ).to_dicts(),
        "decisions": change.decisions.to_dicts(),
    }
    writer.commit([(text, parameters) for text in query_text("neo4j/switch").split(";")])
    writer.delete_drafts()


def _add_images(writer: Writer, load: Load) -> None:
    with ThreadPoolExecutor(WORKERS) as pool:
        running: deque[Future] = deque()
        for batch in _batches(load):
            if len(running) == WORKERS:
                running.popleft().result()
            running.append(pool.submit(writer.run, "add_images", **_parameters(batch, load.dataset.first_id)))
        for future in running:
            future.result()


def _batches(load: Load) -> Iterator[Tables]:
    """Cut the tables into batches of whole images, so that no edge leads to a node that another batch creates.

    Each image has a block of SLOTS ids for itself, its entities and its phrases, so a batch is a range of ids. It holds
    about ROWS_PER_TRANSACTION rows.
    """
    dataset = load.dataset
    step = max(1, ROWS_PER_TRANSACTION * dataset.image_count // dataset.size) * SLOTS
    # For each table, the column whose id tells which image a row belongs to. The table "declared" has the nouns that a
    # person declared completely marked in an image.
    image_columns = dict.fromkeys(("images", "entities"), "id") | dict.fromkeys((*PHRASE_TABLES, "declared"), "subject")
    scans = {table: load.scan(table) for table in image_columns}
    # These two files are sorted by salt (a hash of the image's name), so a range of ids is scattered over them. They
    # are read and sorted once.
    scans |= {table: scans[table].sort("id").collect().lazy() for table in ("images", "entities")}
    end = dataset.image_count * SLOTS
    for start in range(0, end, step * BATCHES_PER_READ):
        stop = min(end, start + step * BATCHES_PER_READ)
        read = {table: _between(scans[table], column, start, stop) for table, column in image_columns.items()}
        for low in range(start, stop, step):
            yield {
                table: _between(read[table].lazy(), column, low, low + step) for table, column in image_columns.items()
            }


def _between(rows: pl.LazyFrame, column: str, low: int, high: int) -> pl.DataFrame:
    return rows.filter(pl.col(column) >= low, pl.col(column) < high).collect()


def _properties(nodes: pl.DataFrame, first_id: int) -> list[dict[str, Any]]:
    """The nodes' properties as dicts. Columns that are null throughout are not sent, since Neo4j stores no nulls."""
    nodes = nodes.with_columns(pl.col("id") + first_id)
    return nodes.select(column.name for column in nodes if column.count()).to_dicts()


def _parameters(batch: Tables, first_id: int) -> dict[str, Any]:
    """The parameters of cypher/neo4j/add_images.cypher for one batch.

    An edge refers to its two nodes by their indexes in the batch's lists, which saves the server a look-up for each.
    Phrases have few distinct sets of properties, so those are sent once, and a phrase refers to its set by index too.
    The query calls these sets `labels`. They have nothing to do with the labels of Neo4j's nodes.
    """
    images, entities = batch["images"], batch["entities"]
    objects = (batch[table]["object"] for table in ("attributes", "globals", "declared"))
    concepts = pl.concat([entities["name"], *objects]).unique().sort()
    ends = {
        "relations": (entities["id"], entities["id"]),
        "attributes": (entities["id"], concepts),
        "globals": (images["id"], concepts),
        "declared": (images["id"], concepts),
    }
    image_indexes = images["id"].search_sorted(entities["id"] - entities["id"] % SLOTS)
    parameters = {
        "first": first_id,
        "concepts": concepts.to_list(),
        "images": _properties(images, first_id),
        "entities": list(
            zip(image_indexes, concepts.search_sorted(entities["name"]), _properties(entities, first_id), strict=True)
        ),
    }
    for table, (subjects, objects_of) in ends.items():
        rows = batch[table]
        places = [subjects.search_sorted(rows["subject"]), objects_of.search_sorted(rows["object"])]
        if table in PHRASE_TABLES:
            labels = rows.drop("subject", "object", "id")
            distinct = labels.unique()
            numbered = labels.join(distinct.with_row_index(), labels.columns, nulls_equal=True, maintain_order="left")
            places += [numbered["index"], rows["id"] + first_id]
            parameters[f"{table}_labels"] = distinct.to_dicts()
        parameters[table] = np.column_stack(places).tolist()
    return parameters
