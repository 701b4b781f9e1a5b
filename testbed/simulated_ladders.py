"""Makes up a hard exam's ladder, and models whose true breaking point on it is known."""

from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import ndtri

from sceneprobe.analysis.figures.sampling import PairSample
from sceneprobe.analysis.figures.tracks import tracks_of
from sceneprobe.analysis.within import sample_within
from sceneprobe.exams.ladders import LADDERS
from testbed.simulated import margins_of, quartet_rows


def ladder_rows(quartets=50, ladder="count"):
    """Each quartet at every level, with both views on a photograph of its own."""
    levels = LADDERS[ladder].levels
    rows = quartet_rows(quartets, 2, ["counting" if ladder == "count" else "color"], levels)
    photo = pl.format("made/{}", "number")
    return rows.with_columns(ladder=pl.lit(ladder), level="hops", hops=1, shot="number", image=photo, photo=photo)


class LadderModel(NamedTuple):
    """A simulated model whose skill falls by a constant factor with each doubling of difficulty.

    That shape is none of those that the fit assumes, so the tests don't flatter the fit.
    """

    point: float  # the level at which its paired accuracy is 75%
    steepness: float = 1.5  # skill falls as this power of difficulty
    ceiling: float = 0.999  # its paired accuracy at the easiest levels
    by_photo: float = 0.5  # the spread of its skill between photographs, the same at all levels
    says_only_yes_or_no: bool = False

    def margins(self, rows, seed=0):
        harder = (rows["level"].to_numpy() / self.point) ** (-1 if rows["ladder"][0] == "size" else 1)
        # A pair sets two margins against each other, which halves the variance of their noise.
        noise = np.sqrt(self.by_photo**2 + (1 if self.says_only_yes_or_no else 0.5))
        skill = noise * np.minimum(ndtri(0.75) / harder**self.steepness, ndtri(self.ceiling))
        margins = margins_of(rows, skill, seed, self.by_photo)
        return np.sign(margins) if self.says_only_yes_or_no else margins


def random_ladder_model(seed):
    random = np.random.default_rng([seed, 9])
    return LadderModel(
        point=float(np.exp(random.uniform(np.log(3), np.log(45)))),
        steepness=random.uniform(0.8, 3),
        ceiling=random.choice([0.999, 0.97, 0.92]),
        by_photo=random.uniform(0, 0.8),
        says_only_yes_or_no=bool(random.integers(2)),
    )


def interval_found(items, margins, within=None, quartets=None):
    """Scores a model and fits its curve. Returns the breaking point's interval (low, high), and the statements used.

    With `within`, it scores the statements that `--within` chooses. Otherwise it scores every level of the first
    `quartets`, or by default of all.
    """
    sample, (track,) = PairSample(items, margins.__getitem__, 0), tracks_of(items)
    if within:
        sample_within(sample, within / 100)
    else:
        sample.score(np.flatnonzero(items.label & (items.quartet < (quartets or len(items)))))
    rows, values = sample.accuracies(track.rows)
    right = np.full(len(items), np.nan)
    right[rows] = values
    easier, _, harder = map(track.level_at, track.fitted(items, right).breaking_point)
    return *sorted((easier, harder)), sample.statements
