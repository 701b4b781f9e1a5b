"""Results narrowed to what a Cypher query returns."""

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
    """The `key` and `path` of the images that hold what a query returns, or of all; those with a file first."""
    with open_graph(workspace) as graph:
        images = graph.read("exams/catalogue")
        if cypher is not None:
            images = images.filter(pl.col("key").is_in(images_of(select(graph, cypher, seconds))))
    return images.sort(pl.col("path").is_null(), "key")["key", "path"]


def rows_in(items: Items, found: Slice) -> np.ndarray:
    """The sentences that are true of something in the slice, each on both of its views.

    The finest kind that the query returned decides: phrases, then entities, then images.
    """

    def among(keys: set[str]) -> pl.Series:
        return pl.Series(list(keys), dtype=pl.String).implode()

    def any_among(lists: pl.Expr, keys: set[str]) -> pl.Expr:
        return lists.list.eval(pl.element().is_in(among(keys))).list.any()

    if found.phrases:
        # The last keys are those of the context, one for each further hop.
        keys = pl.col("phrase_keys").list
        inside = any_among(keys.head((keys.len().cast(pl.Int64) - pl.col("hops") + 1).clip(1)), found.phrases)
    elif found.entities:
        inside = any_among(pl.col("entity_keys"), found.entities)
    else:
        inside = pl.col("image").is_in(among(found.images))
    marked, other = items.select(inside.fill_null(False)).to_series().to_numpy(), items.across_views
    # Both rows of a quartet's view have the keys of its true sentence, so the false row's keys say nothing of itself.
    marked = marked & (items.label | (other == items.partner))
    return marked | (marked[other] & (other >= 0))
