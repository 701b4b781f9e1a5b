"""A few images' entities and phrases, whatever their status, in the form in which they are edited."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sceneprobe.graphdb.datasets import PHRASE_TABLES
from sceneprobe.graphdb.graph import Graph
from sceneprobe.scenes.tables import FIRST_ADDED_SLOT, SLOTS, phrase_key


class Element(NamedTuple):
    """An entity or a phrase. An entity is its own `subject`, and its `object` is its name."""

    table: str  # entities, attributes, relations or globals
    image: str
    subject: str  # the key of an entity, or for a global phrase of the image
    predicate: str
    object: str  # a concept's name, or for a relation an entity's key
    origin: str
    status: str = "accepted"
    source: str | None = None  # the model that proposed it
    confidence: float | None = None
    round: int | None = None
    question: str | None = None
    box: tuple[int, int, int, int] | None = None
    plural: bool = False
    amount: int | None = None
    category: str | None = None  # as stored; it is worked out again whenever a phrase is written
    id: int | None = None

    @property
    def key(self) -> str:
        return self.subject if self.table == "entities" else phrase_key(self.subject, self.predicate, self.object)

    @property
    def ends(self) -> tuple[str, ...]:
        """The keys of the entities that a phrase is about."""
        return {"attributes": (self.subject,), "relations": (self.subject, self.object)}.get(self.table, ())

    @property
    def imported(self) -> bool:
        return self.id is not None and self.id % SLOTS < FIRST_ADDED_SLOT


@dataclass
class ImageGraph:
    id: int
    salt: int
    key: str
    dataset: str
    name: str
    path: str | None
    width: int | None
    height: int | None
    elements: dict[str, Element] = field(default_factory=dict)  # by key
    complete: frozenset[str] = frozenset()  # the nouns of which a person said that all are marked

    def of(self, table: str, *statuses: str) -> list[Element]:
        return [each for each in self.elements.values() if each.table == table and each.status in statuses]


def read_images(graph: Graph, keys: Iterable[str]) -> dict[str, ImageGraph]:
    """Those of the `keys` that name an image, in the graph's own order."""
    keys = sorted(set(keys))
    rows = graph.read("discovery/images", keys=keys).sort("salt", "key").to_dicts() if keys else []
    images = {row["id"]: ImageGraph(**row) for row in rows}
    if not images:
        return {}
    entity_keys: dict[int, str] = {}
    for table in ("entities", *PHRASE_TABLES):
        for row in graph.read(f"discovery/{table}", images=list(images)).sort("id").iter_rows(named=True):
            image = images[row["id"] - row["id"] % SLOTS]
            if table == "entities":
                entity_keys[row["id"]] = row["key"]
            element = _entity(row, image) if table == "entities" else _phrase(table, row, image, entity_keys)
            image.elements[element.key] = element
    for image_id, noun in graph.read("discovery/complete", images=list(images)).iter_rows():
        images[image_id].complete |= {noun}
    return {image.key: image for image in images.values()}


def _entity(row: dict[str, Any], image: ImageGraph) -> Element:
    x, y, w, h = (row.pop(side) for side in "xywh")
    box = None if x is None else (x, y, w, h)
    return Element("entities", image.key, row.pop("key"), "", row.pop("name"), box=box, **row)


def _phrase(table: str, row: dict[str, Any], image: ImageGraph, entity_keys: dict[int, str]) -> Element:
    row["subject"] = image.key if table == "globals" else entity_keys[row["subject"]]
    if table == "relations":
        row["object"] = entity_keys[row["object"]]
    return Element(table, image.key, **row)
