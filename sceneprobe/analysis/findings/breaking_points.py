"""Each run's curve over each ladder of an exam, and its breaking point: the level where paired accuracy falls to 75%.

`exams/ladders.py` defines the ladders, and `figures/psychometric.py` fits the curves. A *track* is the part of an
exam that gets one breaking point: a ladder, or one category of the ladder `size`.
"""

from collections.abc import Iterator
from functools import cached_property
from math import floor

import numpy as np
import polars as pl

from sceneprobe.analysis.figures.intervals import Slicing
from sceneprobe.analysis.figures.metrics import right_by_sign
from sceneprobe.analysis.figures.psychometric import BREAKS_AT
from sceneprobe.analysis.figures.results import Results
from sceneprobe.analysis.figures.tracks import Track, tracks_of
from sceneprobe.analysis.findings.limits import at_every_hop_count
from sceneprobe.analysis.findings.notes import in_words
from sceneprobe.exams.ladders import CONTROL, COUNT, LENGTH, SIZE, WHICH, WHICH_LEVELS
from sceneprobe.scenes.geometry import Box, shared_area

_NAMES = dict.fromkeys(("exam", "run", "ladder", "category"), pl.String())
BREAKING_POINTS = pl.Schema(
    {**_NAMES, "verdict": pl.String(), **dict.fromkeys(("level", "low", "high"), pl.Float64())}
    | dict.fromkeys(("easiest", "hardest", "statements"), pl.Int64())
)
CURVES = pl.Schema(
    {**_NAMES, "level": pl.Int64(), **dict.fromkeys(("value", "low", "high"), pl.Float64())}
    | dict.fromkeys(("statements", "photos"), pl.Int64())
)
# The verdicts on a run and a track.
BREAKS, FAILS_ALL, PASSES_ALL, MISREADS_BOXES = "breaks", "fails the easiest", "passes the hardest", "fails the control"
# The name of a baseline for the ladder `which` that sees no pixels. It prefers the view in which the red box covers
# more of the blue one.
OVERLAP_RULE = "(overlap rule)"
MEANING = f"A breaking point is the level at which a run's paired accuracy falls to {BREAKS_AT:.0%}."
_SKILLS = {"color": "colors", "spatial": "positions", "presence": "what is there"}


class Ladders:
    """The curves and breaking points of a hard or a complexity exam, on the chosen statements. Empty for other
    exams.
    """

    def __init__(self, results: Results) -> None:
        tracks = tracks_of(results.items)
        if tracks and tracks[0].ladder == LENGTH:
            results = at_every_hop_count(results)[0]
        self.results = results
        self.tracks = [own for track in tracks if (own := track.among(results.chosen & ~results.aside)).rows.size]

    @cached_property
    def curves(self) -> pl.DataFrame:
        """Each run's paired accuracy at each level. On the ladder `which`, OVERLAP_RULE is listed as if it were a
        run.
        """
        pieces = [CURVES.to_frame()]
        for track in self.tracks:
            levels, places = np.unique(track.level, return_inverse=True)
            slicing = Slicing(self.results.items.group_photos.take(track.rows), places, len(levels))
            baseline = {OVERLAP_RULE: self._overlap_rule()} if track.ladder == WHICH else {}
            for run, right in (self._right | baseline).items():
                found = slicing.estimate(right[track.rows])
                figures = levels, found.value, *found.share_interval(2), found.statements, found.photos
                columns = dict(zip(CURVES, (*self._names(run, track), *figures), strict=True))
                pieces.append(pl.DataFrame(columns, CURVES, nan_to_null=True).filter(found.statements > 0))
        return pl.concat(pieces)

    @cached_property
    def breaking_points(self) -> pl.DataFrame:
        """One row for each run and track, with the breaking point as `level`, and its 95% interval as `low` and `high`.

        These are clipped to the ladder. Where one of them equals an end of the ladder, the true value may lie beyond
        it.
        """
        rows = []
        for track in self.tracks:
            for run, right in self._right.items():
                if curve := track.fitted(self.results.items, right):
                    easier, point, harder = map(track.level_at, curve.breaking_point)
                    position = curve.breaking_point[1]
                    verdict = FAILS_ALL if position <= 0 else PASSES_ALL if position >= 1 else BREAKS
                    if verdict == FAILS_ALL and self._fails_control(run, track):
                        verdict = MISREADS_BOXES
                    answered = int((~np.isnan(right[track.rows])).sum())
                    figures = point, *sorted((easier, harder)), track.levels[0], track.levels[-1], answered
                    rows.append((*self._names(run, track), verdict, *figures))
        return pl.DataFrame(rows, BREAKING_POINTS, orient="row")

    def sentences(self) -> Iterator[str]:
        """One sentence for each run, such as "siglip tells colors down to 14 pixels, and counts up to 6"."""
        for (run,), points in self.breaking_points.group_by("run", maintain_order=True):
            *first, last = map(_clause, points.iter_rows(named=True))
            yield f"{run} {', '.join([*first, f'and {last}' if first else last])}."

    def leads(self) -> Iterator[str]:
        """Sentences that name the tracks on which one run is clearly ahead: its interval lies beyond those of all
        others.
        """
        ahead: dict[str, list[str]] = {}
        for track in self.tracks:
            points = of_track(self.breaking_points, track)
            sign = -1 if track.ladder == SIZE else 1
            reaches = {run: sorted((sign * low, sign * high)) for run, low, high in points["run", "low", "high"].rows()}
            for run, (least, _) in reaches.items():
                if len(reaches) > 1 and all(least > most for other, (_, most) in reaches.items() if other != run):
                    ahead.setdefault(run, []).append(track.name)
        yield from (f"{run} is clearly ahead on {in_words(names)}." for run, names in ahead.items())
        if not ahead and self.breaking_points["run"].n_unique() > 1:
            yield "No run is clearly ahead of all others on any ladder."

    @cached_property
    def _right(self) -> dict[str, np.ndarray]:
        """For each run, the paired accuracy of every row of the exam."""
        results, rows = self.results, np.arange(len(self.results.items))
        return {run: results.row_values(run, results.measure("paired_accuracy"), rows) for run in results.runs}

    def _overlap_rule(self) -> np.ndarray:
        """The paired accuracy of OVERLAP_RULE on each statement that has two boxes, and NaN on all others."""
        items = self.results.items
        red, blue = (
            Box(*(pl.col("boxes").list.get(place, null_on_oob=True).list.get(part).cast(float) for part in range(4)))
            for place in (0, 1)
        )
        covered = pl.when(pl.col("ladder") == WHICH).then(shared_area(red, blue) / blue.w / blue.h)
        margin = items.select(covered).to_series().to_numpy()
        return right_by_sign(margin - margin[items.partner], items.label)

    def _fails_control(self, run: str, track: Track) -> bool:
        control = of_track(self.curves, track).filter(run=run, level=CONTROL)
        return track.ladder == WHICH and bool((control["value"] < BREAKS_AT).any())

    def _names(self, run: str, track: Track) -> tuple[str, str, str, str | None]:
        return self.results.exam.name, run, track.ladder, track.category


def of_track(table: pl.DataFrame, track: Track) -> pl.DataFrame:
    """The rows of a table of curves or breaking points that belong to this track."""
    return table.filter(pl.col("category").eq_missing(track.category), ladder=track.ladder)


def level_name(ladder: str, level: float) -> str:
    """A level as tables show it. Levels of `which` have names, and a value between two takes the easier one's name."""
    if ladder == WHICH:
        return WHICH_LEVELS[floor(level)]
    return f"{level:.0f}" if level >= 10 else f"{round(level, 1):g}"


def _clause(point: dict) -> str:
    """One row of `breaking_points` as the part of a sentence that follows the run's name, such as "counts up to 6"."""
    ladder, verdict = point["ladder"], point["verdict"]
    level = floor(point["level"]) if ladder == WHICH else round(point["level"])
    is_open = verdict == PASSES_ALL
    if verdict == MISREADS_BOXES:
        return "can't read a drawn box"
    if ladder == SIZE:
        skill = _SKILLS.get(point["category"], point["category"])
        if verdict == FAILS_ALL:
            return f"can't tell {skill} even at {level} pixels"
        return f"tells {skill} down to {level} pixels{' or fewer' * is_open}"
    if ladder == COUNT:
        return f"can't count {level}" if verdict == FAILS_ALL else f"counts up to {level}{' or more' * is_open}"
    if ladder == LENGTH:
        phrases = f"{level} phrase{'s' * (level != 1)}"
        if verdict == FAILS_ALL:
            return f"is below {BREAKS_AT:.0%} even on statements of {phrases}"
        return f"follows statements of up to {phrases}{' or more' * is_open}"
    if verdict == FAILS_ALL:
        return f"can't tell which is meant even from a {WHICH_LEVELS[level]} rival"
    return f"tells which is meant up to {WHICH_LEVELS[level]} rivals"
