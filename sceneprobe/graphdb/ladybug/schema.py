"""The CREATE TABLE statements of the embedded graph, generated from the schemas of a data set's Parquet tables."""

from collections.abc import Collection, Mapping
from dataclasses import fields
from typing import Any

import polars as pl

from sceneprobe.graphdb.datasets import ENDS, PHRASE_TABLES, TABLES, Dataset

TYPE_NAMES: dict[Any, str] = {
    pl.Int64(): "INT64",
    pl.Float64(): "DOUBLE",
    pl.Boolean(): "BOOL",
    pl.String(): "STRING",
    int: "INT64",
    bool: "BOOL",
    str: "STRING",
    str | None: "STRING",
}
_DATASET = {field.name: field.type for field in fields(Dataset)}

_SCHEMAS: list[Mapping[str, Any]] = [_DATASET, *TABLES.values()]

PROPERTY_TYPES = {name: TYPE_NAMES[kind] for schema in _SCHEMAS for name, kind in schema.items()}
IS_A = "CREATE REL TABLE IS_A(FROM Concept TO Concept, datasets STRING[])"


def schema_statements() -> list[str]:
    return [
        "CREATE NODE TABLE Sceneprobe(version INT64, PRIMARY KEY (version))",
        f"CREATE NODE TABLE Dataset({_columns(_DATASET)}, PRIMARY KEY (name))",
        # A decision's id is called `uuid`, because `id` is an integer in the other tables. If one property name has two
        # types, Ladybug returns garbage for a pattern without labels, such as MATCH (n).
        "CREATE NODE TABLE Decision(uuid STRING, time STRING, body STRING, applied STRING, PRIMARY KEY (uuid))",
        f"CREATE NODE TABLE Image({_columns(TABLES['images'])}, PRIMARY KEY (id))",
        f"CREATE NODE TABLE Entity({_columns(TABLES['entities'])}, PRIMARY KEY (id))",
        "CREATE NODE TABLE Concept(name STRING, PRIMARY KEY (name))",
        "CREATE REL TABLE CONTAINS(FROM Dataset TO Image)",
        "CREATE REL TABLE DEPICTS(FROM Image TO Entity)",
        "CREATE REL TABLE INSTANCE_OF(FROM Entity TO Concept)",
        "CREATE REL TABLE COMPLETE_FOR(FROM Dataset TO Concept, FROM Image TO Concept)",
        IS_A,
        *map(phrase_table, PHRASE_TABLES),
    ]


def phrase_table(table: str, without: Collection[str] = ()) -> str:
    columns = {name: kind for name, kind in TABLES[table].items() if name not in without}
    return f"CREATE REL TABLE {PHRASE_TABLES[table]}(FROM {' TO '.join(ENDS[table])}, {_columns(columns)})"


def _columns(schema: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} {TYPE_NAMES[kind]}" for name, kind in schema.items() if name not in ("subject", "object"))
