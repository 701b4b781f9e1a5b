"""Runs a `--slice` query, and collects the keys of the images, entities or phrases that it returns."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from sceneprobe.errors import SceneprobeError
from sceneprobe.graphdb.datasets import PHRASE_TABLES
from sceneprobe.graphdb.graph import Graph
from sceneprobe.graphdb.guard import guarded
from sceneprobe.graphdb.queries import leaf_values, query_source, run_limited
from sceneprobe.scenes.tables import SLOTS, phrase_key

SECONDS = 600.0  # a slice query's default time limit
ROWS = 5_000_000  # the most rows that a slice query may return
IMAGES_AT_ONCE = 2000
KEYS_AT_ONCE = 200_000

_KINDS = {"Image": "images", "Entity": "entities"}
_ADVICE = "Return images, entities or phrases (RELATION, ATTRIBUTE or SCENE), or the keys of images or entities."


@dataclass(frozen=True)
class Slice:
    """The keys of what a slice query returned. The set for a kind that it did not return is empty."""

    images: set[str]
    entities: set[str]
    phrases: set[str]


def select(graph: Graph, cypher_or_file: str | Path, seconds: float = SECONDS) -> Slice:
    """Run the query, and collect its images, entities and phrases, including those inside lists and paths.

    If it returns none of those, columns of keys or of images' ids are used instead.
    """
    rows = run_limited(graph, guarded(query_source(cypher_or_file)), seconds, ROWS, only=("id", "key"))
    columns = {name: list(leaf_values([row[place] for row in rows.values])) for place, name in enumerate(rows.columns)}
    if not any(columns.values()):
        raise SceneprobeError("The slice matches nothing in the graph. Try it with: sceneprobe query")
    found = Slice(set(), set(), set())
    _add_elements(graph, [leaf for leaves in columns.values() for leaf in leaves if isinstance(leaf, dict)], found)
    if not (found.images or found.entities or found.phrases):
        for name, leaves in columns.items():
            _add_references(graph, name, leaves, found)
    if not (found.images or found.entities or found.phrases):
        raise SceneprobeError(f"The slice returns only {', '.join(rows.columns)}. {_ADVICE}")
    return found


def _add_elements(graph: Graph, elements: list[dict[str, Any]], found: Slice) -> None:
    for label, kind in _KINDS.items():
        getattr(found, kind).update(each["key"] for each in elements if each["_label"] == label and "key" in each)
    for table, label in PHRASE_TABLES.items():
        if ids := [each["id"] for each in elements if each["_label"] == label]:
            found.phrases.update(_phrase_keys(graph, table, pl.Series(ids)))


def _phrase_keys(graph: Graph, table: str, ids: pl.Series) -> Iterator[str]:
    """The keys of the phrases with these ids.

    Phrases have no index, so all phrases of their images are read, in the order of the embedded file, which is by salt
    (a hash of the image's name). The queries are those of cypher/image/ with fewer columns, which halves the time on
    Neo4j.
    """
    owners = (ids - ids % SLOTS).unique().to_list()
    for images in graph.read("slices/images", ids=owners).sort("salt").iter_slices(IMAGES_AT_ONCE):
        salts = images["salt"]
        rows = graph.read(f"slices/{table}", images=images["id"].to_list(), low=salts[0], high=salts[-1])
        wanted = rows.join(ids.to_frame("id"), on="id", how="semi").drop("id")
        yield from (phrase_key(*row) for row in wanted.iter_rows())


def _add_references(graph: Graph, column: str, values: list[Any], found: Slice) -> None:
    """Add a column's values if they are all keys, or if it is named like an id and holds ids of images."""
    if not values:
        return
    if all(isinstance(value, str) and "/" in value for value in values):
        unmatched = set(values)
        for keys in pl.DataFrame({"key": values}).unique().iter_slices(KEYS_AT_ONCE):
            for kind, key in graph.read("slices/keys", values=keys["key"].to_list()).iter_rows():
                getattr(found, kind).add(key)
                unmatched.discard(key)
        if unmatched and len(unmatched) < len(set(values)):
            raise SceneprobeError(
                f"The slice's {column} holds {min(unmatched)!r}, which is no image's or entity's key."
            )
    elif all(type(value) is int for value in values) and column.lower().replace(".", "_").split("_")[-1] == "id":
        if any(value % SLOTS for value in values):
            raise SceneprobeError(f"The slice's {column} could be the ids of entities or of phrases. {_ADVICE}")
        found.images.update(graph.read("slices/images", ids=list(set(values)))["key"])
