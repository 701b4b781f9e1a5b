"""`score --within N`: scores only as much of an exam as it takes to know each category's paired accuracy to ±N points.

Each category is scored in steps. After each step its interval is computed, and the next step is sized from that.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from sceneprobe.analysis.figures.intervals import Slicing, rows_by
from sceneprobe.analysis.figures.items import Items
from sceneprobe.analysis.figures.sampling import PairSample, paired_items
from sceneprobe.analysis.figures.tracks import is_hard, tracks_of
from sceneprobe.analysis.staircase import staircase_steps
from sceneprobe.arguments import Names
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.exam import open_exams
from sceneprobe.exams.runs.run import Run
from sceneprobe.models.loading import Model
from sceneprobe.models.notes import progress
from sceneprobe.models.options import RunOptions
from sceneprobe.models.run.margins import Margins
from sceneprobe.models.run.pending import pending_runs
from sceneprobe.scenes.tables import SALTS, salt_of
from sceneprobe.workspace import Workspace

# A category needs at least FEWEST_PAIRS answered pairs before it may stop early. Its first step takes that many.
FEWEST_PAIRS, FEWEST_PAIRS_A_STEP = 100, 16
STRIDE = 0.7  # a step takes this share of the pairs that still seem to be needed


def score_within(
    exams: Names,
    model: Model,
    points: float,
    *,
    name: str | None = None,
    training: str | None = None,
    step: int | None = None,
    shots: int = 0,
    blind: bool = False,
    shots_from: str = RunOptions.shots_from,
    seed: int = 0,
    replace: bool = False,
    ray: str | None = None,
    workspace: Workspace | None = None,
    **options: Any,
) -> list[Run]:
    """As `score`, but stops each category once its 95% interval reaches at most `points` percent to either side.

    On a hard exam it asks near each breaking point, until the accuracy on both sides of it is known that well.
    """
    if not 0 < points < 50:
        raise SceneprobeError(f"--within takes points of accuracy, above 0 and below 50, not {points:g}.")
    opened, asking = open_exams(exams, workspace or Workspace()), RunOptions(shots, blind, shots_from, seed)
    all_items = [paired_items(exam) for exam in opened]
    marks, chosen = {"within": points}, []
    with pending_runs(
        opened, model, asking, options, name=name, replace=replace, ray=ray, training=training, step=step, marks=marks
    ) as pending:
        margins = pending.margins
        for items, planned in zip(all_items, pending.plans, strict=True):
            items.check_unchanged()
            with progress(margins.model.label, None) as advance:
                sample = PairSample(items, partial(_judge, margins, planned, advance), seed)
                sample_within(sample, points / 100)
            chosen.append(planned.filter(sample.is_scored))
        return pending.write(chosen)


def _judge(margins: Margins, planned: pl.DataFrame, advance: Callable[[int], None], rows: np.ndarray) -> np.ndarray:
    """Has the model score these rows of the plan, and returns their margins."""
    margins.fetch(planned[rows], advance)
    return margins.of(planned[rows])


def sample_within(sample: PairSample, reach: float) -> None:
    """Scores the `sample` until every interval reaches at most `reach`, which is a share, to either side.

    It takes whole quartets, in an order that is the same for every model. So in each category the larger of two runs'
    samples holds the smaller, and the runs can be compared. A hard exam is sampled as `staircase.py` describes.
    """
    items = sample.items
    pairs = sample.pairs_in(np.flatnonzero(items.kept()))
    pairs = pairs[np.argsort(_random_keys(items)[items.quartet[pairs]], kind="stable")]
    if is_hard(items):
        strata = [staircase_steps(sample, track, pairs, reach) for track in tracks_of(items)]
    else:
        # Statements that are reported apart are sampled separately, since they don't narrow their category's interval.
        apart = (items.fallback | items.from_vqa)[pairs]
        stratum = 2 * items.labels("category").codes[pairs].astype(np.int64) + apart
        strata = [_steps(sample, pairs[places], reach) for places in rows_by(stratum)]
    while wanted := [more for steps in strata if (more := next(steps, None)) is not None]:
        sample.score(np.concatenate(wanted))


def _steps(sample: PairSample, pairs: np.ndarray, reach: float) -> Iterator[np.ndarray]:
    """Yields the pairs of one category to score next. The caller scores them before it asks for more."""
    items, done, more = sample.items, 0, FEWEST_PAIRS
    quartet = items.quartet[pairs]
    ends = np.append(np.flatnonzero(quartet[1:] != quartet[:-1]) + 1, len(pairs))
    while done < len(pairs):
        end = int(ends[min(int(ends.searchsorted(done + more)), len(ends) - 1)])
        yield pairs[done:end]
        done = end
        rows, values = sample.accuracies(np.sort(np.concatenate([pairs[:done], items.partner[pairs[:done]]])))
        estimate = Slicing(items.group_photos.take(rows), np.zeros(len(rows)), 1).estimate(values)
        (low,), (high,) = estimate.share_interval(2)
        now = float(np.nan_to_num((high - low) / 2, nan=0.5))
        if now <= reach and estimate.statements[0] >= 2 * FEWEST_PAIRS:
            return
        more = max(FEWEST_PAIRS_A_STEP, min(done, round(STRIDE * done * ((now / reach) ** 2 - 1))))


def _random_keys(items: Items) -> np.ndarray:
    """A number from 0 to 1 for each quartet, which orders them. Every quartet is as likely to be drawn as any other.

    The number is a hash of the quartet's first view, so that the samples of different categories share views, which are
    costly to encode. For a whole photograph that hash is the image's *salt*, which puts all images in one random order.
    Twins were chosen as neighbours in that order, so the samples share their second views too.

    One category's quartets on one view have correlated answers, so their numbers are spaced evenly from that hash on.
    """
    name = pl.col("image").str.strip_prefix(pl.col("dataset").fill_null("") + "/")
    crop = pl.col("view").struct.field("crop").cast(pl.List(pl.String)).list.join(",").fill_null("")
    rows = items.select(pl.coalesce("quartet", "group", "id"), "category", (name + crop).alias("view"))
    quartets = rows.unique("quartet", keep="first", maintain_order=True)
    quartets = quartets.with_columns(start=pl.Series([salt_of(view) / SALTS for view in quartets["view"]]))
    offset = ((pl.col("quartet").rank("ordinal") - 1) / pl.len()).over("category", "view")
    return quartets.select((pl.col("start") + offset) % 1).to_series().to_numpy()
