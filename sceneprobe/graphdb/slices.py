"""The part of the graph that a user's query picks out for an exam."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sceneprobe.errors import SceneprobeError
from sceneprobe.graphdb.datasets import PHRASE_TABLES
from sceneprobe.graphdb.graph import Graph
from sceneprobe.graphdb.guard import guarded
from sceneprobe.graphdb.queries import query_source, run_limited
from sceneprobe.scenes.tables import SLOTS, phrase_key

SECONDS = 600.0
ROWS = 5_000_000
LOOKED_UP_AT_ONCE = 20_000

_KINDS = {"Image": "images", "Entity": "entities"}
_ADVICE = "Return images, entities or phrases (RELATION, ATTRIBUTE or SCENE), or the keys of images or entities."


@dataclass(frozen=True)
class Slice:
    """Keys of what the query returned. A kind that it did not return is empty."""

    images: set[str]
    entities: set[str]
    phrases: set[str]


def select(graph: Graph, cypher_or_file: str | Path) -> Slice:
    """Nodes, relationships and paths count, also inside lists. Without any, a column of keys or ids does."""
    rows = run_limited(graph, guarded(query_source(cypher_or_file)), SECONDS, ROWS, only=("id", "key"))
    columns = {name: list(_leaves([row[place] for row in rows.values])) for place, name in enumerate(rows.columns)}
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


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, list):
        for item in value:
            yield from _leaves(item)
    elif isinstance(value, dict) and "_label" not in value:
        yield from _leaves(list(value.values()))
    elif value is not None:
        yield value


def _add_elements(graph: Graph, elements: list[dict[str, Any]], found: Slice) -> None:
    phrases = set()
    for element in elements:
        if element["_label"] in _KINDS and "key" in element:
            getattr(found, _KINDS[element["_label"]]).add(element["key"])
        elif element["_label"] in PHRASE_TABLES.values():
            phrases.add(element["id"])
    found.phrases.update(_phrase_keys(graph, phrases))


def _phrase_keys(graph: Graph, ids: set[int]) -> Iterator[str]:
    for chunk in _chunks(ids):
        by_image = defaultdict(list)
        for phrase in chunk:
            by_image[phrase - phrase % SLOTS].append(phrase)
        images = [{"id": image, "phrases": phrases} for image, phrases in by_image.items()]
        yield from (phrase_key(*row) for row in graph.read("slices/phrases", images=images).iter_rows())


def _add_references(graph: Graph, column: str, values: list[Any], found: Slice) -> None:
    """A column counts if all that it holds are keys, or if it is called an id and holds images' ids."""
    if all(isinstance(value, str) and "/" in value for value in values):
        name, wanted = "slices/keys", set(values)
    elif all(type(value) is int for value in values) and column.lower().replace(".", "_").split("_")[-1] == "id":
        if any(value % SLOTS for value in values):
            raise SceneprobeError(f"The slice's {column} could be the ids of entities or of phrases. {_ADVICE}")
        name, wanted = "slices/image_ids", set(values)
    else:
        return
    for chunk in _chunks(wanted):
        for kind, key in graph.read(name, values=chunk).iter_rows():
            getattr(found, kind).add(key)


def _chunks(values: set[Any]) -> Iterator[list[Any]]:
    ordered = sorted(values)
    return (ordered[start : start + LOOKED_UP_AT_ONCE] for start in range(0, len(ordered), LOOKED_UP_AT_ONCE))
