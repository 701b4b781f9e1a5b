"""Writes a report as one self-contained HTML file. The dashboard reuses the functions for single sections."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import polars as pl
from markupsafe import Markup

from sceneprobe.analysis.audit.findings import audit_of
from sceneprobe.analysis.audit.tables import blind_table, verdict
from sceneprobe.analysis.display import tables
from sceneprobe.analysis.display.class_tables import ClassTables
from sceneprobe.analysis.display.cost_table import cost_tables
from sceneprobe.analysis.display.html import STYLE, charts, fragment
from sceneprobe.analysis.display.html.ladders import ladder_curves
from sceneprobe.analysis.display.html.quartets import quartet
from sceneprobe.analysis.display.ladder_tables import breaking_points_table, curve_tables
from sceneprobe.analysis.display.layout import OTHER_SPLITS, main_class_tables
from sceneprobe.analysis.figures.results import OVERALL, Results
from sceneprobe.analysis.figures.tracks import is_hard
from sceneprobe.analysis.findings.breaking_points import Ladders
from sceneprobe.analysis.findings.failures import failed_groups, groups_shown
from sceneprobe.analysis.findings.limits import CATEGORY_AND_HOPS, hop_curves_by_category
from sceneprobe.analysis.findings.report import Report
from sceneprobe.analysis.findings.splits import SplitFigures
from sceneprobe.analysis.findings.standings import Standings
from sceneprobe.analysis.findings.summary.changes import is_without_shots
from sceneprobe.analysis.findings.trend import trend_of
from sceneprobe.errors import SceneprobeError
from sceneprobe.storage import replacing, sole_writer

EXAMPLES_PER_RUN = 4
MOST_EXAMPLES = 16  # the most failed quartets that are shown for one exam, over all runs
MOST_SUSPECTS = 20  # At most this many likely wrong labels are listed.
HOPS = "hops (phrases in a statement)"
# Every report has these bytes near its start. Only a file that has them may be overwritten, since a report can always
# be made again.
MARK = b"<title>Sceneprobe: "

Section = tuple[str, Sequence[Markup | None]]


def write_page(report: Report, path: Path, cypher: str | None = None) -> None:
    """Writes the report to `path`. Each exam's summary, rankings and weak spots come first, and the details after them.

    `cypher` is the query that the report was narrowed by, which the page then shows.
    """
    _check_replaceable(path)
    colors = {run: color for results in report.exams[::-1] for run, color in charts.run_colors(results).items()}
    suspects = tables.suspects_table(report.suspects.head(MOST_SUSPECTS), report.exams[0].exam.workspace)
    findings: list[Section] = [("Likely wrong labels", [table(suspects)])]
    if len(report.limits):
        findings.insert(0, ("Limits", limits_section(report.limits, report.limits_by_category, colors)))
    chapters = [(results.exam.name, list(_main_sections(report, results))) for results in report.exams]
    chapters += [(f"{results.exam.name} in detail", list(_details(report, results))) for results in report.exams]
    chapters.append(("Findings", findings))
    names = [results.exam.name for results in report.exams]
    page = fragment("page", style=Markup(STYLE), exams=names, chapters=chapters, cypher=cypher)
    with sole_writer(path), replacing(path) as draft:
        draft.write_text(page, encoding="utf-8")


def _check_replaceable(path: Path) -> None:
    if path.is_file() and path.stat().st_size:
        with path.open("rb") as file:
            if MARK not in file.read(1000):
                raise SceneprobeError(
                    f"{path} exists and is no report of Sceneprobe's. Name another file, or remove it."
                )


def table(content: tables.Table) -> Markup:
    return fragment("table", table=content)


def note(text: str) -> Markup:
    return fragment("note", text=text)


def opening(paragraphs: Sequence[str]) -> Markup:
    """The report's summary as HTML."""
    return fragment("opening", paragraphs=paragraphs)


def weak_spots(spots: Sequence[dict], link: Callable[[dict], str] | None = None) -> Markup:
    """The weak spots as HTML. If given, `link` returns the URL of the page with one weak spot's failures."""
    if not spots:
        return table(tables.weak_spots_table(spots))
    return fragment("weak_spots", spots=spots, link=link, meaning=tables.WEAK_SPOT_ACCURACY)


def ranking_title(standings: Standings) -> str:
    return (
        "Your classes" if standings.is_of_classes else "General skills" if standings.follows_classes else "Leaderboard"
    )


def split_title(split: SplitFigures) -> str:
    title = tables.breakdown_title(split.by, split.metric)
    return title[0].upper() + title[1:]


def limits_section(limits: pl.DataFrame, by_category: pl.DataFrame, colors: charts.Colors) -> list[Markup]:
    shown = tables.limits_table(limits), tables.category_limits_table(by_category)
    return [note("The change in paired accuracy, in points."), charts.changes(limits, colors), *map(table, shown)]


def ladders_section(ladders: Ladders, colors: charts.Colors) -> list[Markup]:
    """The breaking points, and for a hard exam its curves. A complexity exam's curve is shown with its hop counts."""
    curves = [*ladder_curves(ladders, colors), *map(table, curve_tables(ladders))] * is_hard(ladders.results.items)
    return [table(breaking_points_table(ladders)), *curves]


def trend_curves(trend: pl.DataFrame) -> Markup:
    colors = charts.in_turn(trend["series"].unique(maintain_order=True).to_list())
    return charts.curves_by_slice(trend, colors, "series", "step", "training step")


def shots_curve(overall: pl.DataFrame, results: Results, colors: charts.Colors) -> Markup | None:
    """A chart of accuracy against the number of shots, or None if no run had shots.

    It has a line for each model and source of shots, which starts at the model's run without shots.
    """
    manifests = {run: scored.manifest for run, scored in results.runs.items() if not scored.manifest["blind"]}
    lines: dict[str, dict[int, str]] = {}
    for run, manifest in manifests.items():
        if manifest["shots"]:
            plain = next((other for other in manifests if is_without_shots(manifests[other], manifest)), None)
            name = (plain or manifest["model"]) + {"same": ", same image", "text": ", text alone"}.get(
                manifest.get("shots_from", ""), ""
            )
            lines.setdefault(name, {0: plain} if plain else {})[manifest["shots"]] = run
    points = [
        overall.filter(pl.col("run").is_in(list(runs.values()))).with_columns(line=pl.lit(name))
        for name, runs in lines.items()
    ]
    if not any(map(len, points)):
        return None
    line_colors = {
        name: colors[runs[max(runs) if name.endswith("same image") else min(runs)]] for name, runs in lines.items()
    }
    return charts.curve(pl.concat(points), line_colors, "line", "shots", "shots (answered examples shown first)")


def _main_sections(report: Report, results: Results) -> Iterator[Section]:
    """The sections at the top of the page for one exam: its summary, rankings and weak spots."""
    name, colors = results.exam.name, charts.run_colors(results)
    yield "In short", [opening(report.summary[name])]
    if len(report.ladders[name].curves):
        yield "Breaking points", ladders_section(report.ladders[name], colors)
    for standings in [] if is_hard(results.items) else report.standings[name]:
        yield ranking_title(standings), [charts.ranking(standings.board, colors), note(tables.ranking_note(standings))]
        yield from (_split_section(split, standings) for split in report.main_splits(standings))
        if standings.is_of_classes and (errors := main_class_tables(report, standings)):
            yield "Errors by class", list(map(table, errors))
    if costs := cost_tables(report.standings[name][0]):
        yield "Tokens, cost and time", list(map(table, costs))
    yield from (_split_section(split, report.standings[name][0]) for split in report.asked_splits(results))
    if not is_hard(results.items):
        yield "Weak spots", [weak_spots([spot for spot in report.weak_spots if spot["exam"] == name])]


def _split_section(split: SplitFigures, standings: Standings) -> Section:
    results, colors = standings.results, charts.run_colors(standings.results)
    if split.by == CATEGORY_AND_HOPS:
        return split_title(split), [_hop_curves(results, split.metric)]
    drawn: list[Markup | None] = [charts.heat_map(split, standings.runs)]
    if split.by == "category":
        drawn.append(charts.radar(split.figures, colors))
    elif split.by == "hops":
        drawn.append(charts.curve(split.figures, colors, "run", "slice", HOPS))
    return split_title(split), drawn


def _hop_curves(results: Results, metric: str) -> Markup:
    by_category = hop_curves_by_category(results, [metric])
    return charts.curves_by_slice(by_category, charts.run_colors(results), "run", "hops", "hops")


def _details(report: Report, results: Results) -> Iterator[Section]:
    """The later sections for one exam: further splits, all metrics, the notes, the audit and example failures."""
    name, standings = results.exam.name, report.standings[results.exam.name]
    first = standings[0]
    for split in report.further_splits(results):
        yield _split_section(split, first)
        if split.by == "hops":
            yield "Hops by category", [_hop_curves(results, split.metric)]
    yield "All metrics", [table(tables.leaderboard_table(each)) for each in standings]
    if first.is_of_classes:
        found = ClassTables(first, first.classes)
        more = [each for each in (found.fitted_errors(), found.sizes(), found.close_ups()) if each.rows]
    else:
        more = main_class_tables(report, first)
    if more:
        yield "Classes", list(map(table, more))
    if len(trend := trend_of(results, metrics=[first.metric])):
        yield "Over training steps", [trend_curves(trend)]
    if shots := shots_curve(results.table(OVERALL, [first.metric]), results, charts.run_colors(results)):
        yield "Shots", [shots]
    yield "Notes", [note(text) for text in (*report.notes[name], OTHER_SPLITS)]
    audit = audit_of(results.exam)
    yield "Audit", [note(verdict(audit)), table(blind_table(audit))]
    yield "Label error", [table(tables.label_error_table(results.exam))]
    yield from _failures(first)


def _failures(standings: Standings) -> Iterator[Section]:
    results, key = standings.results, [fragment("quartet_key")]
    for run in standings.runs[: MOST_EXAMPLES // EXAMPLES_PER_RUN]:
        groups = _varied(results, failed_groups(results, run, results.headline))
        if examples := groups_shown(results, groups, results.headline):
            yield f"Failures of {run}", [*key, *(quartet(rows, [run]) for rows in examples)]
            key = []


def _varied(results: Results, groups: np.ndarray) -> np.ndarray:
    """The worst of `groups` in each category or class, up to EXAMPLES_PER_RUN in all. `groups` come worst first."""
    category = np.zeros(len(results.items), np.int64)
    category[results.items.group] = results.items.labels(results.averaged_over).codes
    return groups[np.sort(np.unique(category[groups], return_index=True)[1])][:EXAMPLES_PER_RUN]
