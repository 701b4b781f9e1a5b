"""Loads data sets' Parquet tables into a Ladybug file, with its COPY statement."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import polars as pl

from sceneprobe.cypher import query_text
from sceneprobe.graphdb.datasets import FORMAT_VERSION, PHRASE_TABLES, TABLES, Change, Load, id_columns
from sceneprobe.graphdb.ladybug.schema import IS_A, PROPERTY_TYPES, phrase_table
from sceneprobe.graphdb.ladybug.store import Store
from sceneprobe.scenes.tables import SLOTS

# These columns of a phrase table usually have a single value, until people or models add phrases.
OFTEN_CONSTANT = ("level", "status", "source", "confidence", "round", "question")


def load_change(store: Store, change: Change, scratch: Path, is_empty: bool) -> None:
    """Load the change's data sets, hypernyms and decisions. `store` must already lack the dropped data sets."""

    def copy(label: str, rows: pl.DataFrame, options: str = "") -> None:
        # The rows go through a file, since Ladybug imports pandas when it is handed a frame, which takes most of a
        # second.
        if len(rows):
            rows.write_parquet(path := scratch / "rows.parquet")
            store.run(f"COPY {label} FROM {path.as_posix()!r} {options}")

    store.run("MERGE (:Sceneprobe {version: $version})", {"version": FORMAT_VERSION})
    known = store.frame(query_text("graph/concepts"), {})
    copy("Concept", change.concepts().to_frame().join(known, on="name", how="anti").sort("name"))
    store.run(f"DROP TABLE IS_A; {IS_A}")
    copy("IS_A", change.hypernyms)
    copy("Decision", change.decisions)
    copy(
        "Dataset", pl.DataFrame([asdict(load.dataset) for load in change.loads], schema_overrides={"images": pl.String})
    )
    _copy_images(store, change.loads)
    for table in PHRASE_TABLES:
        _copy_phrases(store, change.loads, table, is_empty)
    for load in change.loads:
        complete = load.scan("complete").select(pl.lit(load.dataset.name).alias("subject"), "object")
        copy("COMPLETE_FOR", complete.collect(), "(from='Dataset', to='Concept')")
        declared = load.scan("declared").with_columns(pl.col("subject") + load.dataset.first_id)
        copy("COMPLETE_FOR", declared.collect(), "(from='Image', to='Concept')")
    store.run("CHECKPOINT")


def _copy_images(store: Store, loads: list[Load]) -> None:
    _copy(store, "Image", loads, "images", _shifted("images", TABLES["images"].names()))
    _copy(store, "Entity", loads, "entities", _shifted("entities", TABLES["entities"].names()))
    _copy(store, "CONTAINS", loads, "images", "dataset, id + {first} AS image")
    _copy(store, "DEPICTS", loads, "entities", f"id - id % {SLOTS} + {{first}} AS image, id + {{first}} AS entity")
    _copy(store, "INSTANCE_OF", loads, "entities", "id + {first} AS entity, name")


def _copy_phrases(store: Store, loads: list[Load], table: str, is_empty: bool) -> None:
    """Load one table of phrases.

    COPY holds all of its edges in memory, twice. So when the table is empty, columns that have a single value are left
    out, and added afterwards with that value as their default. That saves about 40% of the memory.
    """
    label = PHRASE_TABLES[table]
    constants = _constants(loads, table) if is_empty and loads else {}
    if constants:
        store.run(f"DROP TABLE {label}; {phrase_table(table, without=constants)}")
    columns = [column for column in TABLES[table] if column not in constants]
    _copy(store, f"{label}({', '.join(columns[2:])})", loads, table, _shifted(table, columns))
    for column, value in constants.items():
        default = "" if value is None else f"DEFAULT {value!r}"
        store.run(f"ALTER TABLE {label} ADD {column} {PROPERTY_TYPES[column]} {default}")


def _constants(loads: list[Load], table: str) -> dict[str, Any]:
    """The columns that can be left out of the COPY and added afterwards, each with its single value."""
    rows = pl.concat(load.scan(table).select(OFTEN_CONSTANT) for load in loads).unique().collect(engine="streaming")
    # The value remains the column's default, so a later phrase without that property would get it here and not on
    # Neo4j. That is harmless only for null, and for level and status, which every phrase is given.
    constant = (column for column in rows.iter_columns() if column.n_unique() == 1)
    return {each.name: each[0] for each in constant if each[0] is None or each[0] in ("local", "global", "accepted")}


def _shifted(table: str, columns: list[str]) -> str:
    """The columns for a RETURN clause, in which `{first}` is added to each id."""
    return ", ".join(f"{name} + {{first}} AS {name}" if name in id_columns(table) else name for name in columns)


def _copy(store: Store, target: str, loads: list[Load], table: str, returned: str) -> None:
    """Load `table` of all the data sets into `target`. `returned` is the RETURN clause that selects the columns.

    It is a single COPY, since each further one would rewrite all the edges that the concepts have already.
    """
    scans = [
        f"LOAD FROM {load.path(table).as_posix()!r} RETURN {returned.format(first=load.dataset.first_id)}"
        for load in loads
        if load.scan(table).select(pl.len()).collect().item()
    ]
    if scans:
        store.run(f"COPY {target} FROM ({' UNION ALL '.join(scans)})")
