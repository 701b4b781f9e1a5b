"""Finds the weak spots of runs that are already scored. `report` and `compare` use this."""

from typing import Any

import numpy as np

from sceneprobe.analysis.figures.items import Items
from sceneprobe.analysis.figures.metrics import ACROSS_VIEWS
from sceneprobe.analysis.figures.results import Results, for_each_run
from sceneprobe.analysis.figures.tracks import is_hard
from sceneprobe.analysis.weakness.always_denied import denied_classes
from sceneprobe.analysis.weakness.confirmation import (
    Confirmation,
    confirmable,
    search_and_confirming_rows,
    without_overlaps,
)
from sceneprobe.analysis.weakness.slice_queries import exam_name_for, fresh_exam_command, selectable, slice_query
from sceneprobe.analysis.weakness.slices import SliceTable
from sceneprobe.analysis.weakness.suspects import cell_totals, suspects
from sceneprobe.errors import SceneprobeError

WEAK_SPOT_COLUMNS = [
    "exam", "run", "against", "slice", "conditions", "value", "low", "high", "expected", "statements", "p_value",
    "tried", "cypher", "command",
]  # fmt: skip


def weak_spots_in(results: Results, against: str | None = None) -> list[dict[str, Any]]:
    """For each run, the confirmed slices on which it does worse than expected, as dicts with WEAK_SPOT_COLUMNS.

    The expected accuracy is the run's own on the rest of the same categories, or for a whole category on the rest of
    the exam. With `against`, it is that other run's accuracy on the slice. The reported figures come from the
    confirming photographs alone, since the photographs on which a weak spot was found exaggerate it.
    """
    if against is not None and against not in results.runs:
        raise SceneprobeError(f'No run "{against}" on "{results.exam.name}". Found: {", ".join(results.runs)}.')
    items, rows = results.items, results.rows()
    measure, rows_per_outcome = (ACROSS_VIEWS, 2) if (items.partner >= 0).any() else ("calibrated_accuracy", 1)
    # A hard exam is not searched, since a slice would look weak just for holding more of the hard levels.
    if not len(rows) or is_hard(items):
        return []
    table = SliceTable(items, rows)
    searched, confirming = search_and_confirming_rows(items, rows)
    eligible = confirmable(table, confirming)

    def spots_of(run: str) -> list[dict]:
        # A single run is judged by its margins. If two are compared and one gives only yes and no, both are judged by
        # their yes and no.
        judged = results.comparable_for([] if against is None else [against, run])

        def values(measure: str, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
            baseline = None if against is None else judged.row_values(against, measure, rows)
            return judged.row_values(run, measure, rows), baseline

        suspected = suspects(table, cell_totals(table, items, searched, *values(measure, searched)), eligible)
        own, baseline = values(measure, confirming)
        test = Confirmation(table, items, confirming, own, rows_per_outcome, baseline)
        spots = test.confirmed(without_overlaps(table, suspected, against is not None))
        spots += denied_classes(items, spots, rows, *values("yes_rate", rows))
        return [described(spot, items, run, against, int(eligible.sum())) for spot in spots]

    found = for_each_run(spots_of, (name for name in results.runs if name != against))
    return [spot for spots in found for spot in spots]


def described(spot: dict[str, Any], items: Items, run: str, against: str | None, tried: int) -> dict[str, Any]:
    """Completes a weak spot to all of WEAK_SPOT_COLUMNS, adding its run, its Cypher and its `build` command.

    `tried` is the number of slices that were searched.
    """
    exam = items.exam
    spot = spot | {"exam": exam.name, "run": run, "against": against, "tried": tried}
    if exam.is_from_graph:
        conditions, categories = selectable(spot["conditions"], items)
        name = exam_name_for(spot["conditions"], exam)
        command = exam.workspace.advice(fresh_exam_command(conditions, exam, categories, name=name))
        spot |= {"cypher": slice_query(conditions), "command": command}
    return {column: _plain(spot.get(column)) for column in WEAK_SPOT_COLUMNS}


def _plain(value: Any) -> Any:
    """Converts a NumPy number to a Python one, and NaN to None, so that the value can be written as JSON."""
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and np.isnan(value) else value
