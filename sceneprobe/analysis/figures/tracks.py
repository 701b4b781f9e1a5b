"""Tracks: the parts of an exam on which a run has one breaking point each.

A track is a ladder. The ladder `size` has one for each category, since a model may tell colors in a few pixels and
positions at no size at all. In a complexity exam, the one track is that of sentence length.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from sceneprobe.analysis.figures.items import Items
from sceneprobe.analysis.figures.psychometric import FittedCurve
from sceneprobe.exams.ladders import LADDERS, LENGTH, SIZE


class Track(NamedTuple):
    ladder: str
    category: str | None
    rows: np.ndarray  # of the exam, with those of a control level
    level: np.ndarray  # of each of those rows

    @property
    def name(self) -> str:
        return f"{self.ladder}: {self.category}" if self.category else self.ladder

    @property
    def levels(self) -> list[int]:
        """Those that it has rows at, from the easiest, without a control level."""
        present = set(np.unique(self.level).tolist())
        return [level for level in LADDERS[self.ladder].levels if level in present]

    def among(self, marked: np.ndarray) -> "Track":
        """With only the rows that are marked, of all the exam's rows."""
        return self._replace(rows=self.rows[marked[self.rows]], level=self.level[marked[self.rows]])

    def fitted(self, items: Items, right: np.ndarray) -> FittedCurve | None:
        """From the paired accuracy of all the exam's rows, NaN where there is none. It takes answers at two levels."""
        levels = self.levels
        place = np.full(self.level.max(initial=0) + 1, -1)
        place[levels] = np.arange(len(levels))
        counted = items.label[self.rows] & ~np.isnan(right[self.rows]) & (place[self.level] >= 0)
        rows, level = self.rows[counted], place[self.level[counted]]
        if len(np.unique(level)) < 2:
            return None
        scale = self._scale()
        positions = tuple(((scale - scale[0]) / (scale[-1] - scale[0])).tolist())
        return FittedCurve(positions, level, right[rows].astype(np.float64), items.group_photos.take(rows))

    def level_at(self, position: float) -> float:
        """The level, perhaps between two, at a position of its curve. Beyond either end it is the level at that end."""
        if not 0 < position < 1:
            return self.levels[0 if position <= 0 else -1]
        scale = self._scale()
        value = scale[0] + position * (scale[-1] - scale[0])
        return float(np.exp(value) if LADDERS[self.ladder].is_ratio else value)

    def _scale(self) -> np.ndarray:
        return np.log(self.levels) if LADDERS[self.ladder].is_ratio else np.array(self.levels, float)


def is_hard(items: Items) -> bool:
    return bool(items.exam.manifest["kind"] == "hard")


def tracks_of(items: Items) -> list[Track]:
    """Those of a hard or a complexity exam. No other exam has any."""
    if items.exam.manifest["kind"] == "complexity":
        return [Track(LENGTH, None, np.arange(len(items)), items.select("hops")["hops"].to_numpy())]
    if not is_hard(items):
        return []
    rows = items.select("ladder", "level", pl.when(pl.col("ladder") == SIZE).then("category").alias("category"))
    parts = rows.with_row_index("row").partition_by("ladder", "category", as_dict=True)
    tracks = [
        Track(ladder, category, part["row"].to_numpy(), part["level"].to_numpy())
        for (ladder, category), part in parts.items()
    ]
    return sorted(tracks, key=lambda track: (list(LADDERS).index(track.ladder), track.category or ""))
