"""Asks Cypher which images have twins for a kind of claim, in as much of the graph as an exam turns out to need.

Every image has a salt, a hash of its name, so a range of salts is a random sample of all data sets. The search starts
in a small range, and widens until it is the whole graph. Only the images that it finds are ever read into Python.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from sceneprobe.generators.claims.claim import TwinQuery
from sceneprobe.generators.pairing.quartet import drawn
from sceneprobe.graphdb import Graph
from sceneprobe.scenes.tables import SALTS

FIRST_IMAGES = 4000  # at most, in the first range
WIDENING = 4
PAGE_IMAGES = 600  # about how many are read and paired at a time
# Few phrases pass the judge, so an option keeps this many images for each that has an alternative, and a few more.
SPARE, FEW = 4, 12
# The search goes through allowed images and others alike. Under this share of the graph, reading them all is quicker.
RARE = 0.02

Page = list[tuple[int, int]]  # images' ids and salts


@dataclass(frozen=True)
class Scope:
    """The images that an exam may show, in the order in which it takes them."""

    count: int
    seed: int = 0
    allowed: pl.Series | None = None  # their ids, if they are not all
    starting: pl.Series | None = None  # of which every quartet must have one
    listed: pl.DataFrame | None = None  # every `image` with its `salt`, where they are read without a search

    def rank(self, salt: int) -> int:
        return salt ^ drawn(self.seed) % SALTS

    def ranked(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.with_columns(rank=pl.col("salt").cast(pl.Int64) ^ self.rank(0))

    def ranges(self) -> list[tuple[int, int]]:
        """Of salts, each inside the next. Each holds the images with the lowest ranks."""
        widths = [SALTS]
        while self.count * widths[0] > FIRST_IMAGES * SALTS:
            widths.insert(0, widths[0] // WIDENING)
        return [(low := self.rank(0) // width * width, low + width) for width in widths]


class Leads:
    """The images that one kind's queries find, each once."""

    def __init__(self, graph: Graph, scope: Scope, queries: list[TwinQuery]) -> None:
        self._graph = graph
        self._scope = scope
        self._queries = queries
        self._seen = pl.Series(dtype=pl.Int64)

    def pages(self, low: int, high: int, effort: int = 1) -> Iterator[Page]:
        """For each of the scope's ranges in turn. The more `effort` an image takes, the fewer a page has."""
        if not self._queries:
            return
        images = self._found(low, high).filter(~pl.col("image").is_in(self._seen.implode())).sort("rank", "image")
        self._seen = pl.concat([self._seen, images["image"]])
        # Cut at fixed ranks, so that one image more or less moves no other to another page.
        width = (high - low) >> (len(images) * effort // PAGE_IMAGES).bit_length()
        for page in images.with_columns(page=pl.col("rank") // width).partition_by("page"):
            yield page.select("image", "salt").rows()

    def _found(self, low: int, high: int) -> pl.DataFrame:
        scope = self._scope
        if scope.listed is not None:
            return scope.ranked(scope.listed.filter(pl.col("salt").is_between(low, high, closed="left")))
        found = []
        for query in self._queries:
            rows = self._graph.read(f"exams/twins/{query.name}", low=low, high=high, **query.parameters)
            found.append(_worth_reading(rows if query.only is None else rows.filter(query.only), scope))
        return pl.concat(found).unique()


def _worth_reading(rows: pl.DataFrame, scope: Scope) -> pl.DataFrame:
    """Ten brown trees need no more than a few dozen of the ten thousand green ones."""
    rows = scope.ranked(rows)
    if scope.allowed is not None:
        rows = rows.filter(pl.col("image").is_in(scope.allowed.implode()))
    starts = pl.lit(True) if scope.starting is None else pl.col("image").is_in(scope.starting.implode())
    rows = rows.with_columns(starts=starts)
    wanting = pl.col("starts").sum().over("frame") - pl.col("starts").sum().over("frame", "option")
    has_twins = pl.col("option").n_unique().over("frame") > 1
    is_needed = (wanting > 0) & (pl.col("rank").rank("min").over("frame", "option") <= SPARE * wanting + FEW)
    is_chosen = pl.col("starts") & ((pl.col("frame") == "") | (has_twins & (scope.starting is not None)))
    return rows.filter(is_needed | is_chosen).select("image", "salt", "rank")
