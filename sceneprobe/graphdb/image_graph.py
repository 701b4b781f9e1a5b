"""One image's graph."""

from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from sceneprobe.errors import SceneprobeError
from sceneprobe.graphdb.datasets import PHRASE_TABLES
from sceneprobe.graphdb.graph import Graph
from sceneprobe.graphdb.opening import open_graph
from sceneprobe.scenes.tables import phrase_key, salt_of
from sceneprobe.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class SceneGraph:
    """Entities and phrases of every status, with their stored properties but for the ids.

    A phrase has its `key`; its `kind` (RELATION, ATTRIBUTE or SCENE); `subject` and `object`, as names; and
    `subject_key` and `object_key`, which are an entity's key, the image's key or a concept's name.
    """

    key: str
    dataset: str
    path: Path | None
    width: int | None
    height: int | None
    entities: "pd.DataFrame"
    phrases: "pd.DataFrame"


def image_graph(key: str, *, workspace: Workspace | None = None, graph: Graph | None = None) -> SceneGraph:
    """`key` is "data set/image name". To read many images, pass the open `graph`."""
    workspace = workspace or Workspace()
    dataset, _, name = key.partition("/")
    with nullcontext(graph) if graph else open_graph(workspace) as opened:
        found = opened.read("image/image", key=key, salt=salt_of(name)).to_dicts()
        if not found:
            raise SceneprobeError(
                f"The graph has no image {key!r}. A key is a data set's name, a slash and an image's."
            )
        image = found[0]
        entities = opened.read("image/entities", id=image["id"]).sort("id")
        tables = {table: opened.read(f"image/{table}", id=image["id"]) for table in PHRASE_TABLES}
    things = {id: (name, key) for id, name, key in entities.select("id", "name", "key").iter_rows()}
    subjects = dict.fromkeys(tables, things) | {"globals": {image["id"]: ("image", key)}}
    phrases = pl.concat([_with_ends(rows, table, subjects[table]) for table, rows in tables.items()], how="diagonal")
    ends = phrases.select("subject_key", "predicate", "object_key").iter_rows()
    phrases = phrases.insert_column(0, pl.Series("key", [phrase_key(*row) for row in ends], pl.String))
    path = workspace.folder / image["folder"] / image["path"] if image["folder"] and image["path"] else None
    frames = entities.drop("id").to_pandas(), phrases.sort("id").drop("id").to_pandas()
    return SceneGraph(key, dataset, path, image["width"], image["height"], *frames)


def _with_ends(rows: pl.DataFrame, table: str, nodes: dict[int, tuple[str, str]]) -> pl.DataFrame:
    """`nodes` has the name and the key for an id. A concept's name is both."""
    ends = {
        f"{end}{suffix}": pl.Series([nodes.get(value, (value, value))[part] for value in rows[end]], dtype=pl.String)
        for end in ("subject", "object")
        for part, suffix in enumerate(("", "_key"))
    }
    return rows.with_columns(kind=pl.lit(PHRASE_TABLES[table]), **ends)
