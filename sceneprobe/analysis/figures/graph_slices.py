"""`--slice`: narrows results to the statements about whatever a Cypher query returns from the graph."""

from pathlib import Path

import numpy as np
import polars as pl

from sceneprobe.analysis.figures.items import Items
from sceneprobe.analysis.figures.results import Results
from sceneprobe.errors import SceneprobeError
from sceneprobe.generators.building.selection import images_of
from sceneprobe.graphdb import open_graph
from sceneprobe.graphdb.slices import SECONDS, Slice, select
from sceneprobe.workspace import Workspace


def narrowed_by_query(
    exams: list[Results], cypher: str | Path, workspace: Workspace, seconds: float = SECONDS
) -> list[Results]:
    """Runs the query, and narrows each exam's results to what it returns. Raises an error if no statement is left."""
    with open_graph(workspace) as graph:
        found = select(graph, cypher, seconds)
    narrowed = [results.filtered(rows_in(results.items, found)) for results in exams]
    if not any(results.chosen.any() for results in narrowed):
        names = ", ".join(results.exam.name for results in exams)
        raise SceneprobeError(
            f"No statement of {names} is about what the slice returns. Build an exam with this --slice."
        )
    return narrowed


def images_in(cypher: str | None, workspace: Workspace, seconds: float = SECONDS) -> pl.DataFrame:
    """The `key` and `path` of the images that hold what the query returns, or of all images if `cypher` is None.

    Images that have a file come first.
    """
    with open_graph(workspace) as graph:
        images = graph.read("exams/catalogue")
        if cypher is not None:
            images = images.filter(pl.col("key").is_in(images_of(select(graph, cypher, seconds))))
    return images.sort(pl.col("path").is_null(), "key")["key", "path"]


def rows_in(items: Items, found: Slice) -> np.ndarray:
    """Marks the rows of each sentence that is true of something in `found`, on both of the sentence's views.

    If the query returned phrases, they decide. Otherwise its entities do, and otherwise its images.
    """

    def among(keys: set[str]) -> pl.Series:
        return pl.Series(list(keys), dtype=pl.String).implode()

    def any_among(lists: pl.Expr, keys: set[str]) -> pl.Expr:
        return lists.list.eval(pl.element().is_in(among(keys))).list.any()

    if found.phrases:
        # Only the focus, the phrase that decides the statement, counts. `phrase_keys` ends with one key for each of the
        # sentence's other phrases, so those are dropped.
        keys = pl.col("phrase_keys").list
        inside = any_among(keys.head((keys.len().cast(pl.Int64) - pl.col("hops") + 1).clip(1)), found.phrases)
    elif found.entities:
        inside = any_among(pl.col("entity_keys"), found.entities)
    else:
        inside = pl.col("image").is_in(among(found.images))
    marked, other = items.select(inside.fill_null(False)).to_series().to_numpy(), items.across_views
    # On one view, the false row carries the keys of the true sentence. So match only true rows, and then add each one's
    # row on the other view.
    marked = marked & (items.label | (other == items.partner))
    return marked | (marked[other] & (other >= 0))
