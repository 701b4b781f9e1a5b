"""Divides a hard or a complexity exam into *tracks*: the parts on which a run gets one breaking point each.

Usually a track is one ladder. The ladder `size` has a separate track for each category, since a model may tell colors
in a few pixels but fail on positions at any size. A complexity exam has one track, for sentence length.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from sceneprobe.analysis.figures.items import Items
from sceneprobe.analysis.figures.psychometric import FittedCurve
from sceneprobe.exams.ladders import LADDERS, LENGTH, SIZE


class Track(NamedTuple):
    """The rows of one track. `category` is None except on the ladder `size`."""

    ladder: str
    category: str | None
    rows: np.ndarray  # the indices of its rows in the exam, including those at the control level of `which`
    level: np.ndarray  # the level of each of those rows

    @property
    def name(self) -> str:
        return f"{self.ladder}: {self.category}" if self.category else self.ladder

    @property
    def levels(self) -> list[int]:
        """The levels at which the track has rows, from the easiest to the hardest, without the control level."""
        present = set(np.unique(self.level).tolist())
        return [level for level in LADDERS[self.ladder].levels if level in present]

    def among(self, marked: np.ndarray) -> "Track":
        """The track with only the rows that `marked` selects. `marked` has a boolean for every row of the exam."""
        return self._replace(rows=self.rows[marked[self.rows]], level=self.level[marked[self.rows]])

    def fitted(self, items: Items, right: np.ndarray) -> FittedCurve | None:
        """The curve fitted to a run's answers, or None if the run has answers at fewer than two levels.

        `right` has the run's paired accuracy for every row of the exam, with NaN where it has none.
        """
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
        """Converts a position on the curve (0 to 1) to a level, which may lie between two. Positions beyond are
        clipped.
        """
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
    """The tracks of a hard or a complexity exam. The list is empty for any other kind."""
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
