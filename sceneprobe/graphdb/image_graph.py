"""One image's entities and phrases as Python objects, exactly as they are stored, whatever their status.

Edits, discovery and the dashboard work on these. Exams are built from another form,
`generators.scene_graph.SceneGraph`, which holds what the rules for claims need and has no provenance.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from sceneprobe.graphdb.datasets import PHRASE_TABLES
from sceneprobe.graphdb.graph import Graph
from sceneprobe.scenes.tables import FIRST_ADDED_SLOT, SLOTS, phrase_key
from sceneprobe.workspace import Workspace


class StoredEntity(NamedTuple):
    """An Entity node. scenes/tables.py explains `origin`, `status`, ids, salts and the other properties."""

    image: str
    key: str
    name: str
    origin: str
    status: str = "accepted"
    source: str | None = None  # the model that proposed it
    confidence: float | None = None
    round: int | None = None
    box: tuple[int, int, int, int] | None = None
    plural: bool = False
    id: int | None = None

    @property
    def imported(self) -> bool:
        """Whether it came with the data set's import, rather than from a later decision or proposal."""
        return _is_imported(self.id)


class StoredPhrase(NamedTuple):
    """A RELATION, ATTRIBUTE or SCENE edge. A SCENE edge is a *global* phrase, which is about the whole image."""

    table: str  # attributes, relations or globals
    image: str
    subject: str  # an entity's key, or the image's key for a global phrase
    predicate: str
    object: str  # a concept's name, or for a relation an entity's key
    origin: str
    status: str = "accepted"
    source: str | None = None  # the model that proposed it
    confidence: float | None = None
    round: int | None = None
    question: str | None = None
    amount: int | None = None
    category: str | None = None  # On writing, the lexicon's category replaces this, unless it lacks the word.
    id: int | None = None

    @property
    def key(self) -> str:
        return phrase_key(self.subject, self.predicate, self.object)

    @property
    def ends(self) -> tuple[str, ...]:
        """The keys of the entities that it is about."""
        return {"attributes": (self.subject,), "relations": (self.subject, self.object)}.get(self.table, ())

    @property
    def imported(self) -> bool:
        return _is_imported(self.id)


Stored = StoredEntity | StoredPhrase  # called an *element* of an image


def _is_imported(id: int | None) -> bool:
    """An import numbers an image's rows in the lower half of its block of ids, and additions use the upper half."""
    return id is not None and id % SLOTS < FIRST_ADDED_SLOT


@dataclass
class ImageGraph:
    """An Image node with its entities and phrases."""

    id: int
    salt: int
    key: str
    dataset: str
    name: str
    folder: str | None  # the data set's image folder, absolute or relative to the workspace
    path: str | None  # the image file's path, relative to `folder`
    width: int | None
    height: int | None
    entities: dict[str, StoredEntity] = field(default_factory=dict)  # by key
    phrases: dict[str, StoredPhrase] = field(default_factory=dict)  # by key
    complete: frozenset[str] = frozenset()  # the nouns that the import or a person declared completely marked in it

    @property
    def contents(self) -> dict[str, Stored]:
        """The entities and the phrases together, by key."""
        return {**self.entities, **self.phrases}

    @property
    def size(self) -> tuple[int, int] | None:
        """The width and height that the boxes refer to, if the annotations give them."""
        return (self.width, self.height) if self.width and self.height else None

    def file(self, workspace: Workspace) -> Path | None:
        return workspace.folder / (self.folder or "") / self.path if self.path else None

    def entities_with(self, *statuses: str) -> list[StoredEntity]:
        """The entities that have one of these statuses."""
        return [each for each in self.entities.values() if each.status in statuses]

    def phrases_in(self, table: str, *statuses: str) -> list[StoredPhrase]:
        """The phrases of one table ("attributes", "relations" or "globals") that have one of these statuses."""
        return [each for each in self.phrases.values() if each.table == table and each.status in statuses]

    def with_added(self, additions: Iterable[Stored]) -> "ImageGraph":
        """A copy that also has these entities and phrases. Each replaces any that has the same key."""
        entities, phrases = dict(self.entities), dict(self.phrases)
        for each in additions:
            if isinstance(each, StoredEntity):
                entities[each.key] = each
            else:
                phrases[each.key] = each
        return replace(self, entities=entities, phrases=phrases)

    def with_only(self, contents: Iterable[Stored]) -> "ImageGraph":
        """A copy with no other entities and phrases than these."""
        return replace(self, entities={}, phrases={}).with_added(contents)


def read_rows(graph: Graph, table: str, images: pl.DataFrame) -> pl.DataFrame:
    """Read the rows of `table` (a key of `TABLES`) that belong to `images`, which has the columns `id` and `salt`.

    The query also gets the range of their salts (hashes of their names). The embedded file is sorted by salt, so the
    engine can skip everything else.
    """
    low, high = images["salt"].min() or 0, images["salt"].max() or 0
    return graph.read(f"image/{table}", images=images["id"].to_list(), low=low, high=high)


def read_images(graph: Graph, keys: Iterable[str]) -> dict[str, ImageGraph]:
    """Read the images with these keys, in order of salt. A key that names no image is ignored."""
    keys = sorted(set(keys))
    if not keys or (found := graph.read("image/images", keys=keys)).is_empty():
        return {}
    images = {row["id"]: ImageGraph(**row) for row in found.sort("salt", "key").iter_rows(named=True)}

    def rows_of(table: str, columns: Iterable[str]) -> Iterator[tuple[ImageGraph, dict[str, Any]]]:
        rows = read_rows(graph, table, found).sort("id")
        for row in rows.select(name for name in columns if name in rows).iter_rows(named=True):
            yield images[row["id"] - row["id"] % SLOTS], row

    entity_keys: dict[int, str] = {}
    for image, row in rows_of("entities", (*StoredEntity._fields, *"xywh")):
        x, y, w, h = (row.pop(side) for side in "xywh")
        image.entities[row["key"]] = StoredEntity(image.key, box=None if x is None else (x, y, w, h), **row)
        entity_keys[row["id"]] = row["key"]
    for table in PHRASE_TABLES:
        for image, row in rows_of(table, StoredPhrase._fields):
            row["subject"] = image.key if table == "globals" else entity_keys[row["subject"]]
            row["object"] = entity_keys[row["object"]] if table == "relations" else row["object"]
            phrase = StoredPhrase(table, image.key, **row)
            image.phrases[phrase.key] = phrase
    for image_id, noun in read_rows(graph, "declared", found).iter_rows():
        images[image_id].complete |= {noun}
    return {image.key: image for image in images.values()}
