"""Reads files of a model's answers: plain tables, and the logs of lmms-eval, VLMEvalKit and Inspect AI.

It only finds the rows and their cells. `imported.py` decides which column holds the answers, and what they mean.
"""

import json
import re
import sys
from collections.abc import Iterable, Iterator
from io import StringIO
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import pyarrow.parquet as pq

from sceneprobe.errors import SceneprobeError
from sceneprobe.scenes.files.input_file import InputFile
from sceneprobe.scenes.files.rows import header_of
from sceneprobe.terminal import first_line

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile  # Inspect AI compresses its logs with Zstandard.

NUMBER_COLUMNS = ("margin", "probability")
REPLY_COLUMNS = (
    "prediction", "filtered_resps", "reply", "response", "completion", "output", "pred", "model_answer",
    "model_response", "model_output", "generated_text",
)  # fmt: skip
# In order of preference. "answer" comes last, since VLMEvalKit's tables keep the right answer there.
ANSWER_COLUMNS = (*NUMBER_COLUMNS, *REPLY_COLUMNS, "answer")
FAILED_REQUEST = re.compile(r"Failed to obtain answer via API")  # VLMEvalKit's prediction for a request that failed


class AnswerRow(NamedTuple):
    """One row of the file. `place` names it in error messages, and `cells` has its values by lower-case heading."""

    place: str
    cells: dict[str, Any]


def read_answers(file: Path) -> list[AnswerRow]:
    return [row for place, written in _rows(file) if (row := _answer_row(written, place))]


def is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip()) or str(value) == "nan"


def _answer_row(row: Any, place: str) -> AnswerRow | None:
    """Normalises one row. Returns None if the harness's request failed, since that is no answer of the model's."""
    if not isinstance(row, dict):
        raise SceneprobeError(f"{place}: not an object with an id and an answer.")
    row = {re.sub(r"[\s-]+", "_", str(column).strip().lower()): value for column, value in row.items()}
    if isinstance(group := row.get("quartet_accuracy"), dict):  # lmms-eval logs a sample's metrics, but not its row.
        row.setdefault("id", group.get("id"))
    if isinstance(output := row.get("output"), dict) and output.keys() & {"completion", "choices"}:  # Inspect AI
        if row.get("error") or output.get("error"):
            return None
        row = {"id": row.get("id"), "reply": output.get("completion")}
    if row.keys().isdisjoint(ANSWER_COLUMNS) or is_blank(row.get("id")):
        raise SceneprobeError(
            f'{place}: needs an "id" and one of {", ".join(ANSWER_COLUMNS)}. Found: {", ".join(map(repr, row))}.'
        )
    return None if FAILED_REQUEST.search(str(row.get("prediction"))) else AnswerRow(place, row)


def _rows(file: Path) -> Iterator[tuple[str, Any]]:
    """Yields each row of the file as it is written, with its place for error messages."""
    place = str(file)
    try:
        if file.suffix.lower() == ".jsonl":
            with file.open(encoding="utf-8-sig") as lines:
                for number, line in enumerate(lines, 1):
                    place = f"{file}, line {number}"
                    if line.strip():
                        yield place, json.loads(line)
        elif file.suffix.lower() == ".eval":
            with zipfile.ZipFile(file) as log:
                # A sample that was retried is in the log twice, and reading its name gives the later one.
                for name in dict.fromkeys(log.namelist()):
                    if name.startswith("samples/") and name.endswith(".json"):
                        place = f"{file}, {name}"
                        yield place, json.loads(log.read(name))
        else:
            yield from ((f"{file}, row {number}", row) for number, row in _table(file))
    except (ValueError, RecursionError, ImportError, zipfile.BadZipFile, BadZipFile, ZstdError) as error:
        raise SceneprobeError(f"{place}: can't be read: {first_line(error)}") from error


def _table(file: Path) -> Iterable[tuple[int, Any]]:
    """Each row of a JSON, Parquet, CSV, TSV or Excel file, with its number. Empty rows are skipped."""
    match file.suffix.lower():
        case ".json":
            content = json.loads(file.read_bytes())
            rows = content.get("samples") if isinstance(content, dict) else content
            return enumerate(rows if isinstance(rows, list) else [content], 1)
        case ".parquet":
            return enumerate(pq.read_table(file).to_pylist(), 1)
        case ".csv" | ".tsv" | ".xlsx":
            return ((number, row) for number, row in _spreadsheet(file) if not all(map(is_blank, row.values())))
    raise SceneprobeError(f"{file}: answers are read from .jsonl, .json, .csv, .tsv, .xlsx, .parquet and .eval.")


def _spreadsheet(file: Path) -> Iterable[tuple[int, dict[Any, Any]]]:
    """Each row of a CSV, TSV or Excel file, with its number in the file and its cells as text."""
    # pandas only parses here. Polars can't skip spaces before a quote, and the csv module limits a reply's length.
    import pandas as pd

    # Cells are read as text, or an id of digits alone would lose its leading zeros.
    as_text: dict[str, Any] = {"dtype": str, "keep_default_na": False}
    if file.suffix.lower() == ".xlsx":
        return enumerate(pd.read_excel(file, **as_text).to_dict("records"), 2)
    table = InputFile(file)
    header = header_of(table, {"id", *ANSWER_COLUMNS})
    layout = {"sep": header.delimiter, "skiprows": header.line - 1, "skip_blank_lines": False}
    rows = pd.read_csv(StringIO(table.text(), None), skipinitialspace=True, **layout, **as_text)
    return enumerate(rows.to_dict("records"), header.line + 1)
