"""Loading into a running Neo4j server.

Readers are kept out while the Sceneprobe node says `pending`. The new data sets are built in batches under draft
nodes. One transaction then turns those into Dataset nodes, and the dropped ones into drafts. Whatever hangs from a
draft is rubbish, so the same sweep finishes a change that was committed and undoes one that was not.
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
BATCHES_PER_READ = 50

Tables = dict[str, pl.DataFrame]


def load_change(writer: Writer, change: Change, stored_hypernyms: pl.DataFrame) -> None:
    writer.run("begin")
    for names in change.concepts().to_frame().iter_slices(ROWS_PER_TRANSACTION):
        writer.run("add_concepts", names=names["name"].to_list())
    for load in change.loads:
        complete = load.scan("complete").collect()["object"].to_list()
        writer.run("add_draft", properties=asdict(load.dataset), complete=complete)
        _add_images(writer, load)
    owners = pl.col("datasets").list.join(" ").fill_null("")
    parameters = {
        "dropped": [dataset.name for dataset in change.dropped],
        "loaded": [load.dataset.first_id for load in change.loads],
        "unlinked": stored_hypernyms.join(change.hypernyms, on=["subject", "object"], how="anti").to_dicts(),
        "linked": change.hypernyms.join(stored_hypernyms, on=["subject", "object", owners], how="anti").to_dicts(),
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
    """Whole images with all that they hold, so that no batch has to look up the nodes of another."""
    dataset = load.dataset
    step = max(1, ROWS_PER_TRANSACTION * dataset.image_count // dataset.size) * SLOTS
    owners = dict.fromkeys(("images", "entities"), "id") | dict.fromkeys((*PHRASE_TABLES, "declared"), "subject")
    scans = {table: load.scan(table) for table in owners}
    # These two are stored in order of salt, where a range of ids is all over the file.
    scans |= {table: scans[table].sort("id").collect().lazy() for table in ("images", "entities")}
    end = dataset.image_count * SLOTS
    for start in range(0, end, step * BATCHES_PER_READ):
        stop = min(end, start + step * BATCHES_PER_READ)
        read = {table: _between(scans[table], column, start, stop) for table, column in owners.items()}
        for low in range(start, stop, step):
            yield {table: _between(read[table].lazy(), column, low, low + step) for table, column in owners.items()}


def _between(rows: pl.LazyFrame, column: str, low: int, high: int) -> pl.DataFrame:
    return rows.filter(pl.col(column) >= low, pl.col(column) < high).collect()


def _properties(nodes: pl.DataFrame, first_id: int) -> list[dict[str, Any]]:
    """Without the columns that are null throughout, which Neo4j would receive and not store."""
    nodes = nodes.with_columns(pl.col("id") + first_id)
    return nodes.select(column.name for column in nodes if column.count()).to_dicts()


def _parameters(batch: Tables, first_id: int) -> dict[str, Any]:
    """A row names its nodes by their places in the batch's lists, and its labels by their place in a shared list."""
    images, entities = batch["images"], batch["entities"]
    objects = (batch[table]["object"] for table in ("attributes", "globals", "declared"))
    concepts = pl.concat([entities["name"], *objects]).unique().sort()
    ends = {
        "relations": (entities["id"], entities["id"]),
        "attributes": (entities["id"], concepts),
        "globals": (images["id"], concepts),
        "declared": (images["id"], concepts),
    }
    owner = images["id"].search_sorted(entities["id"] - entities["id"] % SLOTS)
    parameters = {
        "first": first_id,
        "concepts": concepts.to_list(),
        "images": _properties(images, first_id),
        "entities": list(
            zip(owner, concepts.search_sorted(entities["name"]), _properties(entities, first_id), strict=True)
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
