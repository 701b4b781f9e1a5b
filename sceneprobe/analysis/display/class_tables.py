"""Lays the figures of each class out as tables, with a row for each class and a column for each run."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import polars as pl

from sceneprobe.analysis.display.tables import NO_DATA, Table, with_interval
from sceneprobe.analysis.findings.classes import SUREST_ERROR
from sceneprobe.analysis.findings.notes import close_ups_note
from sceneprobe.analysis.findings.standings import Standings

# A function that takes a cell's text, run and class, and returns the text as a link.
CellLink = Callable[[str, str, str], str]
NO_CLASSES = "No statement names a class: all are of places, sizes or counts."


def class_order(classes: pl.DataFrame) -> list[str]:
    """The classes' names, worst first: by the highest SUREST_ERROR that any run has on each."""
    worst = classes.group_by("class").agg(error=SUREST_ERROR.max())
    return worst.sort("error", "class", descending=[True, False], nulls_last=True)["class"].to_list()


class ClassTables:
    """Builds one table for each kind of figure in `classes`, a table that comes from `classes_in`.

    The tables list the classes in `names`, or by default all. With `link`, each cell becomes a link.
    """

    def __init__(
        self,
        standings: Standings,
        classes: pl.DataFrame,
        names: Sequence[str] | None = None,
        link: CellLink | None = None,
    ) -> None:
        self._exam, self._runs, self._link = standings.results.exam.name, standings.runs, link
        self._duals = [run for run in self._runs if not standings.results.runs[run].manifest["decides"]]
        self._views = "frames" if standings.is_of_classes else "views"
        self._close_ups_only = close_ups_note(standings.results)
        self._names = class_order(classes) if names is None else names
        listed = classes.filter(pl.col("class").is_in(self._names))
        self._rows = {(row["class"], row["run"]): row for row in listed.iter_rows(named=True)}
        counts = listed.group_by("class").agg(pl.col("true_statements", "false_statements").max())
        self._counts = {name: f"{true:,} / {false:,}" for name, true, false in counts.rows()}

    def every(self) -> Iterator[Table]:
        """All tables that have anything to show."""
        tables = (self.auc(), self.errors(), self.fitted_errors(), self.sizes(), self.confusions(), self.close_ups())
        return (table for table in tables if table.rows)

    def auc(self) -> Table:
        note = (
            f"How often a run scores the class's sentence higher on {self._views} with the class than on those without "
            "it. Guessing gives 50."
        )
        return self._table(
            "AUC by class, in % (95% interval)",
            lambda row: _auc(row, "auc"),
            [note, *self._close_ups_only],
            counts=True,
        )

    def errors(self) -> Table:
        notes = ["A miss is a no where the class is there, and a false alarm a yes where it is not."]
        notes += [f"{run} gives no yes or no, so it answers by a fitted threshold." for run in self._duals]
        return self._table(
            "misses / false alarms by the run's own yes and no, in %", lambda row: _errors(row, ""), notes
        )

    def fitted_errors(self) -> Table:
        note = "The threshold is that at which the run says yes as often as the class is there, on other photographs."
        title = "misses / false alarms at a threshold fitted for the class, in %"
        return self._table(title, lambda row: _errors(row, "fitted_"), [note])

    def sizes(self) -> Table:
        def cell(row: dict[str, Any]) -> str | None:
            if row["misses_below"] is None:
                return None
            return f"{row['misses_below']:.0f} ({row['miss_rate_below']:.0%} below, {row['miss_rate_above']:.0%} above)"

        note = "The size is the square root of the box's area, for the largest instance in the frame."
        return self._table("the size in pixels below which a run starts to miss, with its misses", cell, [note])

    def confusions(self) -> Table:
        def cell(row: dict[str, Any]) -> str | None:
            return ", ".join(f"{each['class']} ({each['wrong']} of {each['pairs']})" for each in row["confused_with"])

        note = f"The run says yes to that other class clearly more often on {self._views} that show this one."
        return self._table("what a run takes each class for", cell, [note])

    def close_ups(self) -> Table:
        note = "A run that does better here than on whole frames can recognise the class, but fails to find it."
        return self._table("AUC on close-ups, in % (95% interval)", lambda row: _auc(row, "close_up_auc"), [note])

    def _table(
        self, title: str, cell: Callable[[dict[str, Any]], str | None], notes: list[str], counts: bool = False
    ) -> Table:
        """A table whose cells are `cell(row)` for each class and run. A class with only empty cells is left out."""
        rows = []
        for name in self._names:
            cells = {run: (name, run) in self._rows and cell(self._rows[name, run]) for run in self._runs}
            if any(cells.values()):
                shown = [self._linked(text, run, name) if text else NO_DATA for run, text in cells.items()]
                rows.append([name, *[self._counts[name]] * counts, *shown])
        return Table(f"{self._exam}: {title}", ["class", *["with / without"] * counts, *self._runs], rows, notes)

    def _linked(self, text: str, run: str, name: str) -> str:
        return self._link(text, run, name) if self._link else text


def _auc(row: dict[str, Any], column: str) -> str | None:
    return None if row[column] is None else with_interval(row[column], row[f"{column}_low"], row[f"{column}_high"])


def _errors(row: dict[str, Any], prefix: str) -> str | None:
    rates = [row[f"{prefix}{error}_rate"] for error in ("miss", "false_alarm")]
    return (
        None
        if rates == [None, None]
        else " / ".join(NO_DATA if rate is None else f"{100 * rate:.0f}" for rate in rates)
    )
