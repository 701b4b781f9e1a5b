"""Turns findings into `Table`s of text, which the terminal, Markdown and HTML all print."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import polars as pl

from sceneprobe.analysis.figures.dimensions import in_order, readable
from sceneprobe.analysis.figures.label_error import label_error_of
from sceneprobe.analysis.figures.metrics import METRICS
from sceneprobe.analysis.figures.results import APART, GENERAL, OVERALL
from sceneprobe.analysis.findings.limits import CATEGORY_AND_HOPS
from sceneprobe.analysis.findings.notes import ACROSS_VIEWS_NOTE
from sceneprobe.analysis.findings.report import Comparison
from sceneprobe.analysis.findings.splits import SplitFigures
from sceneprobe.analysis.findings.standings import Standings
from sceneprobe.exams.exam import Exam
from sceneprobe.workspace import Workspace

NO_DATA = "-"
MOST_SLICES = 40
RANKED_BY = "Runs are ranked with each statement that they left unanswered, and another run answered, as a guess."
WEAK_SPOT_ACCURACY = (
    "Accuracy is how often a sentence scores higher on the view that it is true of than on the other view. "
    "For a class that is always denied, it is how often the run says yes."
)
# The names of the rows that `compare` adds for losses which its main metric can't show, by each row's metric.
_OTHER_LOSSES = {
    "neither": "replies that are neither yes nor no",
    "unscored": "statements left unscored",
    "accuracy": "raw accuracy",
    "yes_rate": "yes-rate",
}


class Table(NamedTuple):
    """A titled table of text, with notes below it. A table without rows is printed as a heading and paragraphs."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = ()
    text_columns: int = 1  # this many first columns are aligned left; the others hold numbers


def percent(value: float | None, sign: str = "") -> str:
    return NO_DATA if value is None or math.isnan(value) else f"{100 * value:{sign}.1f}"


def with_interval(value: float | None, low: float | None, high: float | None, sign: str = "") -> str:
    """Formats shares as "81.0 (75.2-86.1)". With `sign="+"`, it formats a change as "+3.0 (-1.0 to +7.0)"."""
    if percent(low) == NO_DATA:
        return percent(value, sign)
    return f"{percent(value, sign)} ({percent(low, sign)}{' to ' if sign else '-'}{percent(high, sign)})"


def _figure(row: dict[str, Any]) -> str:
    return with_interval(row["value"], row["low"], row["high"])


def leaderboard_table(standings: Standings, wide: bool = False) -> Table:
    """Each run's overall figure by every metric. Only the ranking metric shows its interval, unless `wide` is set."""
    board = standings.board
    overall = standings.results.table(OVERALL).filter(
        (pl.col("metric") != "neither") | (pl.col("value").max().over("metric") > 0) | (standings.metric == "neither")
    )
    shown = [name for name in dict.fromkeys([standings.metric, *METRICS]) if name in overall["metric"]]
    cells = {
        (row["run"], row["metric"]): _figure(row)
        if wide or row["metric"] == standings.metric
        else percent(row["value"])
        for row in overall.iter_rows(named=True)
    }
    gaps = {"answered": "answered"} if shown and (board["answered"] < 1).any() else {}
    gaps |= {"ranked_by": "ranked by"} if has_guesses(board) else {}
    rows = [
        [run["run"], *(cells.get((run["run"], name), NO_DATA) for name in shown), *(percent(run[gap]) for gap in gaps)]
        for run in board.iter_rows(named=True)
    ]
    rows.append(["chance", *(percent(METRICS[name].chance) for name in shown), *(NO_DATA for _ in gaps)])
    key = "; ".join(f"{standings.meaning_of(name)} ({METRICS[name].title})" for name in shown)
    header = ["run", *(METRICS[name].title for name in shown), *gaps.values()]
    notes = [key and f"How often a run: {key}.", *[RANKED_BY] * has_guesses(board)]
    return Table(leaderboard_title(standings), header, rows, list(filter(None, notes)))


def has_guesses(board: pl.DataFrame) -> bool:
    """Whether some run is ranked by another figure than its own, because its unanswered statements count as guesses."""
    return bool(((board["ranked_by"] - board["value"]).abs() > 1e-4).any())


def leaderboard_title(standings: Standings) -> str:
    results, counted = standings.results, standings.results.counted_in_overall()
    rows, what = results.rows(), "chosen statements" if results.is_filtered else "statements"
    if standings.is_of_classes:
        count = counted[results.items.labels("class").codes[rows]].sum()
        scope = f"your classes, {count:,} {what}, averaged over classes"
    else:
        mean = "averaged over categories" if counted.sum() > 1 else "in all"
        scope = f"{f'{GENERAL}, ' * standings.follows_classes}{len(rows):,} {what}, {mean}"
    return f"{results.exam.name}: {scope}, in % (95% interval)"


def ranking_note(standings: Standings) -> str:
    """The caption for a chart of the ranking."""
    order = {"neither": ", fewest first", "yes_rate": ", nearest to half first"}.get(standings.metric, "")
    meaning = f"How often a run {standings.meaning_of(standings.metric)} ({METRICS[standings.metric].title}){order}."
    return " ".join([meaning, f"{leaderboard_title(standings)}.", *[RANKED_BY] * has_guesses(standings.board)])


def shown_slices(figures: pl.DataFrame, by: str) -> tuple[dict[str, int], int]:
    """The slices that a table lists, in order, each with its number of statements; and the number of all slices.

    If there are more than MOST_SLICES, only the largest are listed.
    """
    sizes = figures.group_by("slice", maintain_order=True).agg(pl.col("statements").max())
    cut = len(sizes) > MOST_SLICES and by != CATEGORY_AND_HOPS
    kept = dict(
        (sizes.sort("statements", descending=True, maintain_order=True).head(MOST_SLICES) if cut else sizes).rows()
    )
    return {name: kept[name] for name in (in_order(list(kept), by) if by == "category" else kept)}, len(sizes)


def is_on_fewer(figure: dict[str, Any], sizes: dict[str, int]) -> bool:
    """Whether a run answered so much less of a slice than the other runs that its cell must give its own count."""
    return figure["statements"] < 0.9 * sizes.get(figure["slice"], 0)


def breakdown(split: SplitFigures, runs: Sequence[str], exam: str) -> Table:
    """One split as a table: a row for each slice, and a column for each run."""
    by, metric, figures, notes = split
    sizes, count = shown_slices(figures, by)
    cells = {
        (row["slice"], row["run"]): _figure(row) + f" on {row['statements']:,}" * is_on_fewer(row, sizes)
        for row in figures.iter_rows(named=True)
    }
    rows = [
        [readable(by, name), f"{size:,}", *(cells.get((name, run), NO_DATA) for run in runs)]
        for name, size in sizes.items()
    ]
    chance = METRICS[metric].chance
    title = f"{exam}: {breakdown_title(by, metric)}" + (f" (chance {percent(chance)})" if chance else "")
    notes = notes + [f"The {len(sizes)} largest of {count:,}; --csv has all."] * (count > len(sizes))
    return Table(title, ["kind" if by == APART else by.replace("_", " "), "statements", *runs], rows, notes)


def breakdown_title(by: str, metric: str) -> str:
    split = "of the statements that are reported apart" if by == APART else f"by {by}"
    return f"{'AUC' if metric == 'auc' else metric} {split}".replace("_", " ")


def trend_tables(trend: pl.DataFrame) -> Iterator[Table]:
    """A table for each training and metric, with a row for each slice and a column for each step."""
    for (exam, series, metric), part in trend.group_by("exam", "series", "metric", maintain_order=True):
        steps = part.select("step", "run").unique(maintain_order=True).sort("step", maintain_order=True).rows()
        cells = {(row["by"], row["slice"], row["run"]): _figure(row) for row in part.iter_rows(named=True)}
        places = [
            (by, name)
            for (by,), split in part.group_by("by", maintain_order=True)
            for name in shown_slices(split, str(by))[0]
        ]
        rows = [
            [readable(str(by), name), *(cells.get((by, name, run), NO_DATA) for _, run in steps)] for by, name in places
        ]
        title = f"{exam}, {series}: {str(metric).replace('_', ' ')} by step, in % (95% interval)"
        runs = "Runs: " + ", ".join(f"{run} (step {step:,})" for step, run in steps) + "."
        yield Table(title, ["slice", *(f"step {step:,}" for step, _ in steps)], rows, [runs])


def limit_name(limit: dict[str, Any]) -> str:
    return "tight crop" if limit["limit"] == "upper" else f"{limit['hops']} phrases"


def limits_table(limits: pl.DataFrame) -> Table:
    bounds = {"context": "", "lower": " (lower limit)", "upper": " (upper limit)"}
    rows = [
        [row["run"], limit_name(row) + bounds[row["limit"]], row["exam"], f"{row['quartets']:,}", *_change_cells(row)]
        for row in limits.sort("run", maintain_order=True).iter_rows(named=True)
    ]
    title = "Limits: paired accuracy when a statement gets more phrases, or its image a tight crop"
    note = "Before is one phrase in its usual view. Both sides are measured on the same quartets of statements."
    return Table(title, ["run", "with", "exam", "quartets", "before", "after", "change"], rows, [note], 3)


def category_limits_table(limits: pl.DataFrame) -> Table:
    runs, rows = limits["run"].unique().sort().to_list(), []
    for part in limits.partition_by("exam", "slice"):
        changes = {row["run"]: _change_cells(row)[-1] for row in part.iter_rows(named=True)}
        most = part.sort("quartets").row(-1, named=True)
        alone = limits.filter(limit=most["limit"])["exam"].n_unique() == 1
        names = [limit_name(most) + ("" if alone else f", in {most['exam']}"), most["slice"], f"{most['quartets']:,}"]
        rows.append([*names, *(changes.get(run, NO_DATA) for run in runs)])
    title = "Limits by category: the change in paired accuracy, in points (95% interval)"
    return Table(title, ["with", "category", "quartets", *runs], rows, text_columns=2)


def change_name(change: dict[str, Any], metric: str) -> str:
    """The label for one row of a comparison: its slice, and its metric too if that is one of _OTHER_LOSSES.

    The comparison's main `metric` is never named.
    """
    place = readable(change["by"], change["slice"])
    if change["metric"] == metric or change["metric"] not in _OTHER_LOSSES:
        return place
    name = _OTHER_LOSSES[change["metric"]]
    return name if change["by"] == OVERALL else f"{name} ({place})"


def comparison_table(comparison: Comparison) -> Table:
    """The table that `compare` prints: each slice's figures for both runs, their difference and the verdict."""
    results, baseline, candidate, changes = comparison
    metric = changes["metric"][0]
    rows = [
        [change_name(row, metric), f"{row['statements']:,}", *_change_cells(row), row["verdict"]]
        for row in changes.iter_rows(named=True)
    ]
    notes = ["Verdicts below the first are corrected for their number."] * (len(rows) > 1)
    if results.has_class_questions:
        rows[0][0] = "your classes"
        if (general := changes.filter(by=GENERAL)["metric"].to_list()) and general != [metric]:
            notes.append(f"From {GENERAL} down, the figures are {general[0].replace('_', ' ')}.")
    paired = changes.filter(pl.col("by").is_in([OVERALL, GENERAL, APART]).not_(), metric="paired_accuracy")
    if not results.compares_across_views() and any(map(results.compares_across_views, paired["by"].unique())):
        notes.append(ACROSS_VIEWS_NOTE)
    title = (
        f"{results.exam.name}: {metric.replace('_', ' ')} on the statements that both runs scored, in % (95% interval)"
    )
    return Table(title, ["slice", "statements", baseline, candidate, "change", "verdict"], rows, notes)


def label_error_table(exam: Exam) -> Table:
    title = f"{exam.name}: label error, from people's blind checks of a random sample, in % (95% interval)"
    rows = [
        [name, f"{checked:,}", with_interval(*figures[:3]), with_interval(*figures[3:])]
        for name, checked, *figures in label_error_of(exam).iter_rows()
    ]
    if not rows:
        advice = f"Nothing is checked yet. To begin: sceneprobe review check {exam.name}"
        return Table(title, [], [], [exam.workspace.advice(advice)])
    return Table(title, ["category", "checked", "wrong", "unclear"], rows)


def weak_spots_table(spots: Sequence[dict[str, Any]], queries: bool = False) -> Table:
    """The weak spots as a table. With `queries`, its notes give the `build` command for each."""
    title = "Weak spots: found on some photos, and confirmed on the others"
    if not spots:
        return Table(title, [], [], ["None was confirmed. A larger exam can show smaller weaknesses."])
    rows = [
        [row["exam"], row["run"], row["slice"], _figure(row), percent(row["expected"]), f"{row['statements']:,}"]
        for row in spots
    ]
    header = ["exam", "run", "slice", "accuracy", spots[0]["against"] or "its own level", "statements"]
    notes = list({row["slice"]: f"{row['slice']}: {row['command']}" for row in spots if row["command"]}.values())
    advice = ["For the command that builds a fresh exam of each, add --weak-spots."]
    return Table(title, header, rows, [WEAK_SPOT_ACCURACY, *(notes if queries else advice)], text_columns=3)


def suspects_table(suspects: pl.DataFrame, workspace: Workspace) -> Table:
    title = "Likely wrong labels: every good model disagrees with the graph"
    if suspects.is_empty():
        return Table(title, [], [], ["None. It takes two models that are each well above chance on a category."])
    rows = [
        [exam, row, image, str(label).lower(), text, str(judges)]
        for exam, row, image, label, text, judges in suspects["exam", "id", "image", "label", "text", "judges"].rows()
    ]
    notes = [workspace.advice("To look at them and reject the wrong ones, run: sceneprobe dashboard")]
    return Table(title, ["exam", "id", "image", "label", "statement", "models"], rows, notes, text_columns=5)


def _change_cells(change: dict[str, Any]) -> list[str]:
    interval = with_interval(change["difference"], change["low"], change["high"], "+")
    return [percent(change["before"]), percent(change["after"]), interval]
