"""Bulk loading into a Ladybug file."""

from dataclasses import asdict

import polars as pl

from sceneprobe.cypher import query_text
from sceneprobe.graphdb.datasets import FORMAT_VERSION, PHRASE_TABLES, TABLES, Change, Load, id_columns
from sceneprobe.graphdb.ladybug_schema import IS_A
from sceneprobe.graphdb.ladybug_store import Store
from sceneprobe.scenes.tables import SLOTS


def append(store: Store, change: Change) -> None:
    """Add all of the change but what it drops."""
    store.run("MERGE (:Sceneprobe {version: $version})", {"version": FORMAT_VERSION})
    known = store.frame(query_text("graph/concepts"), {})
    _copy_frame(store, "Concept", change.concepts().to_frame().join(known, on="name", how="anti").sort("name"))
    store.run(f"DROP TABLE IS_A; {IS_A}")
    _copy_frame(store, "IS_A", change.hypernyms)
    _copy_frame(store, "Decision", change.decisions)
    # A later copy rewrites the concepts' edges from the earlier ones, so the largest goes last.
    for load in sorted(change.loads, key=lambda load: load.dataset.phrase_count):
        _load(store, load)
    store.run("CHECKPOINT")


def _load(store: Store, load: Load) -> None:
    properties = asdict(load.dataset)
    store.run(f"CREATE (:Dataset {{{', '.join(f'{name}: ${name}' for name in properties)}}})", properties)
    for table, label in {"images": "Image", "entities": "Entity", **PHRASE_TABLES}.items():
        columns = (f"{column} + $first" if column in id_columns(table) else column for column in TABLES[table])
        _copy_file(store, label, load, table, ", ".join(columns))
    _copy_file(store, "CONTAINS", load, "images", "dataset, id + $first")
    _copy_file(store, "DEPICTS", load, "entities", f"id - id % {SLOTS} + $first, id + $first")
    _copy_file(store, "INSTANCE_OF", load, "entities", "id + $first, name")
    complete = load.scan("complete").select(pl.lit(load.dataset.name).alias("subject"), "object").collect()
    _copy_frame(store, "COMPLETE_FOR", complete, "(from='Dataset', to='Concept')")
    declared = load.scan("declared").with_columns(pl.col("subject") + load.dataset.first_id).collect()
    _copy_frame(store, "COMPLETE_FOR", declared, "(from='Image', to='Concept')")


def _copy_file(store: Store, label: str, load: Load, table: str, columns: str) -> None:
    if load.scan(table).select(pl.len()).collect().item():
        rows = f"LOAD FROM {load.path(table).as_posix()!r} RETURN {columns}"
        store.run(f"COPY {label} FROM ({rows})", {"first": load.dataset.first_id})


def _copy_frame(store: Store, label: str, frame: pl.DataFrame, options: str = "") -> None:
    if frame.width and len(frame):
        store.run(f"COPY {label} FROM $frame {options}", {"frame": frame.to_arrow()})
