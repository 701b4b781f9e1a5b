"""`score --from`: makes a run from answers that were given elsewhere, such as in another harness.

It decides which of the file's columns holds the answers, and converts them to margins.
"""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from sceneprobe.arguments import Names
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.exam import open_exams
from sceneprobe.exams.runs.run import Run, write_run
from sceneprobe.exams.runs.trainings import training_step
from sceneprobe.exams.statement import SCHEMA
from sceneprobe.models.notes import note
from sceneprobe.models.replies import are_probabilities, margin_of_value, margins_of_probabilities
from sceneprobe.models.run.answer_files import (
    ANSWER_COLUMNS,
    NUMBER_COLUMNS,
    REPLY_COLUMNS,
    AnswerRow,
    is_blank,
    read_answers,
)
from sceneprobe.models.run.names import Naming, RunName, default_name
from sceneprobe.models.run.outcomes import scores_table
from sceneprobe.models.run.run_files import import_run, is_run_file
from sceneprobe.workspace import Workspace

# If a file has only these columns, its "answer" must be the model's, since no other column could hold the replies.
HARMLESS_COLUMNS = {
    *SCHEMA.names,
    "image_key",
    "file_name",
    "scores",
    "answer",
    "model",
    "target",
    "gt",
    "ground_truth",
}
NEARLY_ALL = 0.95  # Two sets of answers agree if at least this share of them have the same sign.
MARGINS = pl.Schema({"id": pl.String(), "margin": pl.Float32()})


def import_answers(
    exams: Names,
    file: str | Path,
    *,
    name: str | None = None,
    training: str | None = None,
    step: int | None = None,
    shots: int = 0,
    blind: bool = False,
    replace: bool = False,
    workspace: Workspace | None = None,
) -> list[Run]:
    """Makes a run on each exam from a file whose rows have a statement's `id` and one of ANSWER_COLUMNS.

    `shots` and `blind` only record how the answers were made. The file may also be a run from another workspace.
    """
    file, opened = Path(file).expanduser(), open_exams(exams, workspace or Workspace())
    if is_run_file(file):
        if shots or blind:
            raise SceneprobeError(f"{file} is a run, which says how it was made. Drop --shots and --blind.")
        return import_run(opened, file, Naming(name, replace, training), step)
    rows = read_answers(file)
    statements = [pl.DataFrame(exam.table(["id", "label", "digest"])) for exam in opened]
    labels = pl.concat(statements).unique("id", keep="first").select("id", margin=2.0 * pl.col("label") - 1)
    margins = _margins(rows, labels, file)
    answered = [known.join(margins, "id", maintain_order="left") for known in statements]
    for exam, found in zip(opened, answered, strict=True):
        if found.is_empty():
            raise SceneprobeError(f'{file} answers no statement of "{exam.name}". Its ids must be those of the export.')
    settings = {"model": name or file.stem, "family": "answers", "shots": shots, "blind": blind}
    naming, checkpoint = Naming(name, replace, training), {"step": training_step(step, name, file.stem)}
    run_name = RunName(naming, default_name(file.stem, settings), opened, settings, checkpoint, repeatable=False)
    if strangers := len(margins.join(labels, "id", "anti")):
        note(f"{file}: skipped {strangers:,} answers whose ids are in none of the exams.")
    manifest = settings | {"decides": True, "from": file.name}
    runs = []
    with run_name.claimed() as (final, identity):
        for exam, known, found in zip(opened, statements, answered, strict=True):
            if len(found) < len(known):
                note(f"{exam.name}: {len(known) - len(found):,} of {len(known):,} statements have no answer.")
            table = scores_table(found, found["margin"].to_numpy(), np.zeros(len(found), bool))
            runs.append(write_run(final, exam, table, manifest | identity))
    return runs


def _margins(rows: list[AnswerRow], labels: pl.DataFrame, file: Path) -> pl.DataFrame:
    """A table of `id` and `margin` from the file's rows. `labels` is such a table of the exams' right answers.

    One column is chosen for the whole file. Otherwise a row without a reply could fall back on an answer key in another
    column.
    """
    headings = list(dict.fromkeys(heading for row in rows for heading in row.cells))
    filled = [name for name in ANSWER_COLUMNS if any(not is_blank(row.cells.get(name)) for row in rows)]
    present = [name for name in ANSWER_COLUMNS if name in headings]
    if not (choices := [name for name in filled if name != "answer"] or present):
        return MARGINS.to_frame()
    column, margins = choices[0], _column(rows, choices[0])
    others = [heading for heading in headings if heading not in HARMLESS_COLUMNS]
    if column == "answer" and others and _agreement(margins, labels) >= NEARLY_ALL:
        raise SceneprobeError(
            f"{file}: \"answer\" holds the exam's own answers, so it may be the key. Name the column of the model's "
            f'replies "prediction". The other columns: {", ".join(map(repr, others))}.'
        )
    replies = next((name for name in choices if name in REPLY_COLUMNS), None)
    if column == "probability" and replies and _agreement(margins, _column(rows, replies)) < NEARLY_ALL:
        raise SceneprobeError(
            f'{file}: "probability" contradicts "{replies}". It must be the probability of yes, and not that of the '
            "reply. Correct it, or remove one of the two."
        )
    return margins


def _agreement(margins: pl.DataFrame, others: pl.DataFrame) -> float:
    """The share of ids on which two tables of margins have the same sign, ignoring 0 and NaN. NaN if none is left."""
    both = margins.join(others, "id")
    signs = np.sign(both["margin"].to_numpy()) * np.sign(both["margin_right"].to_numpy())
    signs = signs[np.abs(signs) == 1]
    return float((signs > 0).mean()) if len(signs) else np.nan


def _column(rows: list[AnswerRow], column: str) -> pl.DataFrame:
    """Converts one column to a table of `id` and `margin`, as numbers if all cells are numbers, and otherwise as
    replies.
    """
    cells = [_cell(row, column) for row in rows]
    is_numeric = column in NUMBER_COLUMNS or all(_is_number(cell) for cell in cells if cell is not None)
    margins: dict[str, float] = {}
    for row, cell in zip(rows, cells, strict=True):
        try:
            margin = _number(cell, column) if is_numeric else _reply(cell)
        except (TypeError, ValueError, OverflowError):
            raise SceneprobeError(f'{row.place}: {cell!r:.60} is no "{column}".') from None
        if str(margins.setdefault(str(row.cells["id"]).strip(), margin)) != str(margin):
            raise SceneprobeError(f"{row.place}: a second, different answer for the id {row.cells['id']!r}.")
    values = np.array(list(margins.values()), np.float64)
    if is_numeric and (are_probabilities(values) or (column != "margin" and not (values < 0).any())):
        if (values > 1).any():
            raise SceneprobeError(
                f'{rows[0].place}: "{column}" holds numbers up to {np.nanmax(values):g}, and none below 0. Give yes or '
                "no, 1 or 0, probabilities of yes, or margins."
            )
        values = margins_of_probabilities(values)
    return pl.DataFrame({"id": list(margins), "margin": values}, MARGINS)


def _cell(row: AnswerRow, column: str) -> Any:
    value = row.cells.get(column)
    while isinstance(value, list) and len(value) == 1:
        value = value[0]
    return None if is_blank(value) else value


def _is_number(value: Any) -> bool:
    with suppress(TypeError, ValueError, OverflowError):
        return not isinstance(value, bool) and not np.isnan(_number(value, "margin"))
    return False


def _number(value: Any, column: str) -> float:
    """Reads a cell as a number. A comma is taken as a decimal mark, since margins never reach the thousands."""
    number = margin_of_value(value and float(value.replace(",", ".") if isinstance(value, str) else value))
    if column == "probability" and (number < 0 or number > 1):
        raise ValueError
    return number


def _reply(value: Any) -> float:
    """Reads a cell as a reply's text. "1" and "0" count as yes and no, and any other number as neither."""
    text = json.dumps(value) if isinstance(value, dict) else "" if value is None else str(value)
    return margin_of_value({"0": "no", "1": "yes"}.get(text.strip().removesuffix(".0"), text))
