"""Draws the curves over a hard exam's ladders, for the HTML report and the dashboard."""

import polars as pl
from markupsafe import Markup

from sceneprobe.analysis.display.html import charts
from sceneprobe.analysis.display.ladder_tables import levels_shown
from sceneprobe.analysis.findings.breaking_points import Ladders, level_name, of_track
from sceneprobe.exams.ladders import LADDERS


def ladder_curves(ladders: Ladders, colors: charts.Colors) -> list[Markup]:
    """A chart for each track (see `figures/tracks.py`), with its levels evenly spaced from the easiest on the left."""
    drawn = []
    for track in ladders.tracks:
        levels = levels_shown(track)
        place = pl.col("level").replace_strict(levels, list(range(len(levels))))
        if len(figures := of_track(ladders.curves, track).with_columns(place=place, chance=0.5)):
            title = f"{track.name}, by {LADDERS[track.ladder].meaning}"
            names = [level_name(track.ladder, level) for level in levels]
            drawn.append(charts.curve(figures, colors, "run", "place", title, names))
    return drawn
