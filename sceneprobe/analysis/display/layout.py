"""Decides which tables a printed report has, and in what order.

Each exam gets its summary, the rankings with their classes or categories, the weak spots, further splits, and
the notes. The options `--classes`, `--trend` and `--breaking-points` each have a shorter layout of their own.
"""

from collections.abc import Iterator

from sceneprobe.analysis.display import tables
from sceneprobe.analysis.display.class_tables import NO_CLASSES, ClassTables
from sceneprobe.analysis.display.cost_table import cost_tables
from sceneprobe.analysis.display.ladder_tables import breaking_points_table, curve_tables
from sceneprobe.analysis.display.tables import Table
from sceneprobe.analysis.figures.results import Results
from sceneprobe.analysis.figures.tracks import is_hard
from sceneprobe.analysis.findings.classes import has_many_classes
from sceneprobe.analysis.findings.notes import answers_note
from sceneprobe.analysis.findings.report import Report
from sceneprobe.analysis.findings.splits import SplitFigures
from sceneprobe.analysis.findings.standings import Standings
from sceneprobe.analysis.findings.summary.changes import training_changes

OTHER_SPLITS = "For other splits, add --by NAME (see report --help); for all figures of each class, --classes."


def report_tables(report: Report) -> Iterator[Table]:
    """All tables of a whole report, in the order in which they are printed."""
    for results in report.exams:
        name = results.exam.name
        yield Table(f"{name}: in short", [], [], report.summary[name])
        if is_hard(results.items):
            yield from _hard_exam_tables(report, results)
            continue
        for standings in report.standings[name]:
            yield tables.leaderboard_table(standings)
            yield from [] if standings.follows_classes else cost_tables(standings)
            yield from (_breakdown(split, standings) for split in report.main_splits(standings))
            yield from main_class_tables(report, standings)
        first = report.standings[name][0]
        yield from (_breakdown(split, first) for split in report.asked_splits(results))
        yield tables.weak_spots_table([spot for spot in report.weak_spots if spot["exam"] == name])
        yield from (_breakdown(split, first) for split in report.further_splits(results))
        if len(report.ladders[name].breaking_points):
            yield breaking_points_table(report.ladders[name])
        yield from _closing_tables(report, results)
    if len(report.limits):
        yield tables.limits_table(report.limits)
        yield tables.category_limits_table(report.limits_by_category)


def _hard_exam_tables(report: Report, results: Results) -> Iterator[Table]:
    """The tables of a hard exam. It has no leaderboard, since a mean over levels depends mostly on the ladder."""
    ladders, standings = report.ladders[results.exam.name], report.standings[results.exam.name][0]
    yield breaking_points_table(ladders)
    yield from cost_tables(standings)
    yield from curve_tables(ladders)
    yield from (_breakdown(split, standings) for split in report.asked_splits(results))
    yield from _closing_tables(report, results)


def _closing_tables(report: Report, results: Results) -> Iterator[Table]:
    if (errors := tables.label_error_table(results.exam)).rows:
        yield errors
    yield Table(f"{results.exam.name}: notes", [], [], [*report.notes[results.exam.name], OTHER_SPLITS])


def breaking_point_tables(report: Report) -> Iterator[Table]:
    for name, ladders in report.ladders.items():
        if ladders.tracks:
            yield from (breaking_points_table(ladders), *curve_tables(ladders), *_kind_of_answer(ladders.results))
        else:
            yield Table(f"{name}: breaking points", [], [], ["Only hard exams and complexity exams have ladders."])


def main_tables(report: Report) -> list[Table]:
    """A short report for the demo: the first exam's summary and main split, and the limits from the other exams."""
    name = report.exams[0].exam.name
    splits = [_breakdown(split, each) for each in report.standings[name] for split in report.main_splits(each)]
    return [Table(f"{name}: in short", [], [], report.summary[name]), *splits, tables.limits_table(report.limits)]


def main_class_tables(report: Report, standings: Standings) -> list[Table]:
    """The tables by class that a report shows by default: for the user's own classes, or if the exam has few
    classes.
    """
    if report.by or standings.follows_classes or has_many_classes(standings.results):
        return []
    found = ClassTables(standings, standings.classes)
    shown = [found.errors(), found.confusions()] if standings.is_of_classes else [found.auc(), found.errors()]
    return [table for table in shown if table.rows]


def all_class_tables(report: Report) -> Iterator[Table]:
    for results in report.exams:
        name = results.exam.name
        found = list(ClassTables(report.standings[name][0], report.classes.filter(exam=name)).every())
        yield from found or [Table(f"{name}: classes", [], [], [NO_CLASSES])]
        yield from _kind_of_answer(results)


def trend_tables(report: Report) -> Iterator[Table]:
    trend, standings = report.trend, report.standings_of_checkpoints
    yield Table("In short", [], [], [sentence for each in standings for sentence in training_changes(each)])
    yield from tables.trend_tables(trend)
    for each in standings:
        yield from [] if each.follows_classes else _kind_of_answer(each.results)


def _kind_of_answer(results: Results) -> list[Table]:
    return [Table(f"{results.exam.name}: notes", [], [], [note]) for note in answers_note(results)]


def _breakdown(split: SplitFigures, standings: Standings) -> Table:
    return tables.breakdown(split, standings.runs, standings.results.exam.name)
