"""Draws charts as HTML and SVG. Most functions take `figures`: a table from `Results.table` that holds one metric."""

import math
import zlib
from collections.abc import Mapping, Sequence

import polars as pl
from markupsafe import Markup

from sceneprobe.analysis.display.html import FailuresLink, fragment
from sceneprobe.analysis.display.tables import has_guesses, is_on_fewer, limit_name, shown_slices, with_interval
from sceneprobe.analysis.figures.dimensions import in_order, readable
from sceneprobe.analysis.figures.intervals import ENOUGH_STATEMENTS
from sceneprobe.analysis.figures.results import Results
from sceneprobe.analysis.findings.splits import SplitFigures

RADIUS = 130  # the radius of the radar chart, in pixels
CURVE_SIZE, SMALL_CURVE_SIZE = (320, 180), (200, 110)
PALETTE = 10  # the number of colors: the CSS classes c0 to c9

Colors = Mapping[str, int]  # for the name of each run or line, its color's index in the palette


def run_colors(results: Results) -> Colors:
    """A color for each run, from a hash of its name, so that a run has the same color in every report.

    If two runs hash to one color, the older keeps it. So adding a run never changes the others' colors.
    """
    colors: dict[str, int] = {}
    for run in sorted(results.runs.values(), key=lambda run: run.written):
        taken = list(colors.values())[len(colors) // PALETTE * PALETTE :]
        wanted = [(zlib.crc32(run.name.encode()) + step) % PALETTE for step in range(PALETTE)]
        colors[run.name] = next(color for color in wanted if color not in taken)
    return colors


def in_turn(names: Sequence[str]) -> Colors:
    """Gives the names the palette's colors in order."""
    return {name: place % PALETTE for place, name in enumerate(names)}


def ranking(board: pl.DataFrame, colors: Colors, link: FailuresLink = None) -> Markup:
    """A chart that shows each ranked run of a leaderboard as a dot on its interval."""
    ranked, guesses = board.filter(pl.col("rank").is_not_null()), has_guesses(board)
    rows = [
        (run["run"], run["value"], run["low"], run["high"], _ranked_text(run, guesses), colors[run["run"]])
        for run in ranked.iter_rows(named=True)
    ]
    return _ranges(rows, _floor(ranked), 1, board["chance"][0], "guessing", link)


def _ranked_text(run: dict, guesses: bool) -> str:
    text = with_interval(run["value"], run["low"], run["high"])
    return f"{text}, ranked by {100 * run['ranked_by']:.1f}" if guesses else text


def changes(limits: pl.DataFrame, colors: Colors) -> Markup:
    """A chart of each run's limits: its change in accuracy with the longest statements and with tight crops."""
    shown = limits.filter(pl.col("limit") != "context").sort("limit", "run")
    rows = [
        (
            f"{row['run']}, {limit_name(row)}",
            *(change := (row["difference"], row["low"], row["high"])),
            with_interval(*change, "+"),
            colors.get(row["run"], PALETTE - 1),
        )
        for row in shown.iter_rows(named=True)
    ]
    reach = math.ceil(max([0.05, *(abs(value or 0) for row in rows for value in row[1:4])]) * 20) / 20
    return _ranges(rows, -reach, reach, 0, "no change", None)


def _ranges(rows: list[tuple], start: float, end: float, mark: float | None, marked: str, link: FailuresLink) -> Markup:
    """Draws dots with intervals on an axis from `start` to `end`, with a line at `mark` that is labelled `marked`.

    Each row is (name, value, low, high, text, color).
    """

    def place(value: float | None) -> float | None:
        return None if value is None else round(100 * (value - start) / (end - start), 2)

    return fragment("ranges", rows=rows, place=place, start=start, end=end, mark=mark, marked=marked, link=link)


def heat_map(split: SplitFigures, runs: Sequence[str], link: FailuresLink = None) -> Markup:
    by, _, figures, notes = split
    sizes, count = shown_slices(figures, by)
    cells = {
        (row["slice"], row["run"]): (row, _shade(row), is_on_fewer(row, sizes)) for row in figures.iter_rows(named=True)
    }
    names = {name: readable(by, name) for name in sizes}
    return fragment(
        "heat_map", sizes=sizes, count=count, runs=runs, cells=cells, by=by, names=names, notes=notes, link=link
    )


def _shade(figure: dict) -> tuple[str, int]:
    """A heat map cell's color ("good" or "bad") and its strength in percent.

    The strength grows with the distance from chance, and is lowered for a slice with few statements.
    """
    value, chance, full = figure["value"], figure["chance"], 60 * min(1, figure["statements"] / ENOUGH_STATEMENTS)
    if chance is None:
        return "bad", round(full * value)
    if value < chance:
        return "bad", round(full * (chance - value) / chance)
    # Too many yeses are no better than too few.
    return "bad" if figure["metric"] == "yes_rate" else "good", round(full * (value - chance) / (1 - chance))


def radar(figures: pl.DataFrame, colors: Colors) -> Markup | None:
    """A radar chart of each run's figure by category, or None if there are fewer than three categories."""
    names = in_order(figures["slice"].unique().to_list(), "category")
    if len(names) < 3:
        return None

    def point(name: str, value: float | None) -> tuple[float, float]:
        angle, length = 2 * math.pi * names.index(name) / len(names), RADIUS * (value or 0)
        return round(length * math.sin(angle), 1), round(-length * math.cos(angle), 1)

    lines = _lines(figures.sort(pl.col("slice").cast(pl.Enum(names))), "run")
    chance = figures["chance"][0]
    return fragment("radar", names=names, point=point, lines=lines, colors=colors, chance=chance, radius=RADIUS)


def curve(
    figures: pl.DataFrame, colors: Colors, line: str, across: str, title: str, names: Sequence[str] = ()
) -> Markup:
    """A line chart of the figures against the integer column `across`, with a line for each value of the column `line`.

    If `names` is given, the integers are indices into it, and the axis shows the names.
    """
    drawn = _curve(figures, colors, line, across, title, _floor(figures), CURVE_SIZE, f"Curve over {title}", names)
    return fragment("curves", charts={"": drawn}, lines=_lines(figures, line), colors=colors)


def curves_by_slice(figures: pl.DataFrame, colors: Colors, line: str, across: str, title: str) -> Markup:
    """A small `curve` for each slice, all on one scale."""
    names = [
        name for (by,), part in figures.group_by("by", maintain_order=True) for name in shown_slices(part, str(by))[0]
    ]
    floor = _floor(figures)
    charts = {
        name: _curve(
            figures.filter(slice=name), colors, line, across, title, floor, SMALL_CURVE_SIZE, f"{name} by {title}"
        )
        for name in names
    }
    return fragment("curves", charts=charts, lines=_lines(figures, line), colors=colors)


def _curve(
    figures: pl.DataFrame,
    colors: Colors,
    line: str,
    across: str,
    title: str,
    floor: float,
    size: tuple,
    label: str,
    names: Sequence[str] = (),
) -> Markup:
    """Draws one line chart of `size` pixels, whose vertical axis runs from `floor` to 100%."""
    figures = figures.with_columns(step=pl.col(across).cast(pl.Int64)).sort("step", maintain_order=True)
    steps, lines, (width, height) = figures["step"].unique().sort().to_list(), _lines(figures, line), size

    def x(step: int, name: str | None = None) -> float:
        # Lines stand a little apart, so that their intervals don't hide one another.
        nudge = 0 if name is None else (list(lines).index(name) - (len(lines) - 1) / 2) * min(4, 16 / len(lines))
        return round(width * (0.06 + 0.88 * (step - steps[0]) / max(steps[-1] - steps[0], 1)) + nudge, 1)

    def y(value: float | None) -> float:
        return round(height * (1 - (value or 0)) / (1 - floor), 1)

    labelled = steps[:1]
    for step in steps[1:]:
        if x(step) - x(labelled[-1]) >= 7 * len(str(step)) + 8:
            labelled.append(step)
    tenths = range(10, round(floor * 10) - 1, -1 if height / (1 - floor) >= 160 else -2)
    scales = {"steps": labelled, "ticks": [tenth / 10 for tenth in tenths], "x": x, "y": y}
    words = {"title": title, "label": label, "chance": figures["chance"][0], "names": names}
    return fragment("curve", lines=lines, colors=colors, width=width, height=height, **scales, **words)


def _lines(figures: pl.DataFrame, line: str) -> dict[str, list[dict]]:
    return {str(name): part.to_dicts() for (name,), part in sorted(figures.group_by(line), key=lambda entry: entry[0])}


def _floor(figures: pl.DataFrame) -> float:
    """Where a chart's axis starts: a multiple of 10% that is a little below every figure, interval and chance level."""
    lowest = figures.select(pl.min_horizontal("value", "low", "chance").min()).item()
    return 0 if lowest is None else max(0, math.floor(lowest * 10 - 0.5) / 10)


def bars(counts: Mapping[str, int]) -> Markup:
    return fragment("bars", counts=counts, most=max([1, *counts.values()]), total=max(1, sum(counts.values())))
