"""Lays breaking points, and the curves behind them, out as tables.

A *track* is the part of an exam that gets one breaking point: a ladder, or one category of the ladder `size`.
"""

from collections.abc import Iterator

from sceneprobe.analysis.display.tables import NO_DATA, Table, with_interval
from sceneprobe.analysis.figures.tracks import Track
from sceneprobe.analysis.findings.breaking_points import BREAKS, MEANING, OVERLAP_RULE, Ladders, level_name, of_track
from sceneprobe.exams.ladders import CONTROL, LADDERS, SIZE, WHICH

ON_WHICH = (
    "At the control level a box only has to be read. The overlap rule sees no pixels: it prefers the view in which the "
    "red box covers more of the blue one, and is scored on the statements that have both."
)


def breaking_points_table(ladders: Ladders) -> Table:
    runs, rows = list(ladders.results.runs), []
    for track in ladders.tracks:
        cells = {point["run"]: _point(point) for point in of_track(ladders.breaking_points, track).to_dicts()}
        rows.append([track.name + " (pixels)" * (track.ladder == SIZE), *(cells.get(run, NO_DATA) for run in runs)])
    notes = [f"{MEANING} It is read from a curve that is fitted to all levels."]
    return Table(f"{ladders.results.exam.name}: breaking points (95% interval)", ["ladder", *runs], rows, notes)


def curve_tables(ladders: Ladders) -> Iterator[Table]:
    """A table for each track, with each run's paired accuracy from the easiest level to the hardest."""
    for track in ladders.tracks:
        figures = of_track(ladders.curves, track)
        runs = figures["run"].unique(maintain_order=True).to_list()
        sizes = {level: int((track.level == level).sum()) for level in levels_shown(track)}
        cells = {
            (row["level"], row["run"]): with_interval(row["value"], row["low"], row["high"])
            + f" on {row['statements']:,}" * (row["statements"] < 0.9 * sizes[row["level"]])
            for row in figures.iter_rows(named=True)
        }
        rows = [
            [level_name(track.ladder, level), f"{size:,}", *(cells.get((level, run), NO_DATA) for run in runs)]
            for level, size in sizes.items()
        ]
        title = f"{ladders.results.exam.name}: {track.name}, paired accuracy by {LADDERS[track.ladder].meaning}"
        yield Table(title, ["level", "statements", *runs], rows, [ON_WHICH] * (OVERLAP_RULE in runs))


def levels_shown(track: Track) -> list[int]:
    return [*[CONTROL] * bool(track.ladder == WHICH and CONTROL in track.level), *track.levels]


def _point(point: dict) -> str:
    """Formats a breaking point as "14 (11 to 17)". An end of the ladder gets <= or >=, as the point may lie beyond
    it.
    """
    ladder, ends = point["ladder"], sorted((point["easiest"], point["hardest"]))

    def named(level: float) -> str:
        name = level_name(ladder, level)
        return f"<={name}" if level <= ends[0] else f">={name}" if level >= ends[1] else name

    interval = dict.fromkeys(named(point[end]) for end in ("low", "high"))
    said = named(point["level"]) if point["verdict"] == BREAKS else point["verdict"]
    return f"{said} ({' to '.join(interval)})"
