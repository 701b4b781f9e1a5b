"""Asks Cypher which images may give quartets, in as much of the graph as an exam turns out to need.

Every image has a salt, a hash of its name, so a range of salts is a random sample of all data sets. The search starts
in a small range, and widens until it is the whole graph. Only the images that it finds are ever read into Python.
An image's rank is its salt scrambled by the exam's seed. Every category takes images in the order of their ranks, so a
small exam's categories share photographs.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from sceneprobe.generators.claims.claim import TwinQuery
from sceneprobe.generators.stable_random import stable_random
from sceneprobe.graphdb import Graph
from sceneprobe.scenes.tables import SALTS

FIRST_IMAGES = 4000  # The first range is narrow enough to hold at most about this many images.
WIDENING = 4  # each range is this many times as wide as the one before
PAGE_IMAGES = 600  # the most images, roughly, in a *page*: a batch that is read and paired at a time
# Most phrases turn out to have no clear view. So a common answer keeps this many images for each image that has
# another answer to the same question, and a few more.
IMAGES_PER_TWIN, SPARE_IMAGES = 4, 12
# The queries search all images, allowed or not. If less than this share of the graph is allowed, it is quicker to read
# all of those without a search.
SMALL_SHARE = 0.02

Page = list[tuple[int, int]]  # images' ids and salts


@dataclass(frozen=True)
class ImageScope:
    """The images that an exam may show, and the order in which it takes them."""

    count: int  # the number of images in the user's slice, or of all allowed images if there is no slice
    seed: int = 0
    allowed: pl.Series | None = None  # the ids of the images that may be shown, or None for all
    starting: pl.Series | None = None  # the ids of the images in the user's slice, of which every quartet must have one
    listed: pl.DataFrame | None = None  # each allowed `image` with its `salt`, if they are read without a search

    def rank(self, salt: int) -> int:
        """An image's place in this exam's random order."""
        return salt ^ stable_random(self.seed) % SALTS

    def ranked(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Adds a column `rank` to rows that have a `salt`."""
        return rows.with_columns(rank=pl.col("salt").cast(pl.Int64) ^ self.rank(0))

    def ranges(self) -> list[tuple[int, int]]:
        """The ranges of salts to search, each inside the next. Each holds the images with the lowest ranks."""
        widths = [SALTS]
        while self.count * widths[0] > FIRST_IMAGES * SALTS:
            widths.insert(0, widths[0] // WIDENING)
        return [(low := self.rank(0) // width * width, low + width) for width in widths]


class CandidateImages:
    """The images that some queries find, a page at a time. Each image is given once, though the ranges overlap."""

    def __init__(self, graph: Graph, scope: ImageScope, queries: list[TwinQuery]) -> None:
        self._graph = graph
        self._scope = scope
        self._queries = list({repr(query): query for query in queries}.values())
        self._seen = pl.Series(dtype=pl.Int64)

    def pages(self, low: int, high: int, effort: int = 1) -> Iterator[Page]:
        """The images with salts from `low` to below `high`, in the order of their ranks.

        `effort` divides the size of a page, for searches that spend long on each image.
        """
        if not self._queries:
            return
        images = self._found(low, high).filter(~pl.col("image").is_in(self._seen.implode())).sort("rank", "image")
        self._seen = pl.concat([self._seen, images["image"]])
        # Pages end at fixed ranks, so that one image more or less moves no other to another page.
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


def _worth_reading(rows: pl.DataFrame, scope: ImageScope) -> pl.DataFrame:
    """Of a twin query's rows, the images that are worth reading into Python.

    The images with a common answer are limited to a few times as many as have a rare one, since each rare one needs
    only one twin. An image of the user's slice is always read if it has any twin. So is every image of a query without
    questions, whose twins are made from the image itself.
    """
    rows = scope.ranked(rows)
    if scope.allowed is not None:
        rows = rows.filter(pl.col("image").is_in(scope.allowed.implode()))
    in_slice = pl.lit(True) if scope.starting is None else pl.col("image").is_in(scope.starting.implode())
    rows = rows.with_columns(in_slice=in_slice)
    seeking = pl.col("in_slice").sum().over("question") - pl.col("in_slice").sum().over("question", "answer")
    place = pl.col("rank").rank("min").over("question", "answer")
    is_a_twin = (seeking > 0) & (place <= IMAGES_PER_TWIN * seeking + SPARE_IMAGES)
    has_twins = pl.col("answer").n_unique().over("question") > 1
    is_asked_for = pl.col("in_slice") & ((pl.col("question") == "") | (has_twins & (scope.starting is not None)))
    return rows.filter(is_a_twin | is_asked_for).select("image", "salt", "rank")
