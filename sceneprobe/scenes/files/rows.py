"""Reads a table row by row, whether it is CSV, JSON Lines, a JSON array or Parquet.

A *heading* is the text above a column as the user wrote it, such as "File Name". A *column* is the name that readers
use for it: in lower case, without spaces or punctuation, and translated by columns.toml. So "File Name" becomes
"image", and "Label_1" becomes "label1".
"""

import ast
import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any

from sceneprobe.errors import SceneprobeError
from sceneprobe.scenes.files import limits
from sceneprobe.scenes.files.columnar import headings_in, is_columnar, records_in
from sceneprobe.scenes.files.input_file import InputFile, keys_of
from sceneprobe.storage import shipped_toml

DELIMITERS = ",;\t|"
TITLE_LINES = 30  # The headings of a CSV file are looked for among this many first lines.
# The headings of a JSON file are the keys of its first records, up to these limits.
HEADING_RECORDS, MOST_KEYS = 10, 2000
KEY_COLUMNS = {"image", "subject", "predicate", "object", "caption", "labelname", "labelname1", "labelname2"}
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
THOUSANDS_OR_DECIMAL = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")  # "1,200" may be 1200 or 1.2
DECIMAL_COMMA = re.compile(r'(^|[;\t|"])(0,\d+|\d+,(\d\d?|\d{4,}))([;\t|"\r]|$)', re.MULTILINE)
# What people write in a cell that they mean to leave empty.
NOTHING = {"-", "\N{EN DASH}", "\N{EM DASH}", "n/a", "#n/a", "na", "nan", "none", "null"}
Value = str | int | float | None


@dataclass(slots=True)
class Record:
    """A row whose cells may hold numbers, lists and dictionaries. `record[column]` is None if it lacks that cell."""

    file: InputFile
    number: int
    cells: dict[str, Any]

    def __getitem__(self, column: str) -> Any:
        return self.cells.get(column)

    def error(self, cause: str) -> SceneprobeError:
        return self.file.error(cause, f"row {self.number}")


@dataclass(slots=True)
class Row(Record):
    """A row whose cells are all text. `row[column]` is "" if it lacks that cell."""

    cells: dict[str, str]
    decimal_mark: str = "."  # "." or ",", whichever the file's unambiguous numbers use

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def require(self, *columns: str) -> None:
        for column in columns:
            if column not in self.cells:
                raise self.error(f'no "{column}" column. Found: {", ".join(self.cells)}.')

    def coordinate(self, text: str, column: str) -> float:
        """Parses a number with a decimal point or comma. `column` is only for the error message."""
        if (found := THOUSANDS_OR_DECIMAL.fullmatch(text)) and found[1] != self.decimal_mark:
            raise self.error(f'"{text}" under {column} could be thousands or a fraction. Leave out thousands marks.')
        if not NUMBER.fullmatch(text) or abs(number := float(text.replace(",", "."))) > limits.COORDINATE:
            raise self.error(f'"{text[:40]}" under {column} is not a number of up to {limits.COORDINATE:,}.')
        return number

    def box(self, cells: list[str], column: str) -> tuple[float, float, float, float]:
        """Parses a box's four numbers, from four cells or from one cell that holds them all."""
        if len(cells) == 1:
            text = cells[0].strip("[]() ")
            cells = spaced if len(spaced := re.split(r",?[\s;]+", text)) == 4 else re.split(r"[\s,;]+", text)
        if len(cells) != 4:
            raise self.error(f"a box has 4 numbers, and {column} has {len(cells)}.")
        a, b, c, d = (self.coordinate(cell, column) for cell in cells)
        return a, b, c, d


def _squashed(heading: str) -> str:
    return re.sub(r"[\W_]+", "", heading.casefold())


@cache
def _aliases() -> dict[str, str]:
    columns = shipped_toml(__package__, "columns.toml")
    return {_squashed(alias): column for column, aliases in columns.items() for alias in aliases}


@lru_cache(maxsize=256)
def _columns(headings: tuple[str, ...]) -> list[str]:
    """The column for each heading. An alias is translated only if no other heading already is that column."""
    columns = [_squashed(heading) for heading in headings]
    for place, name in enumerate(columns):
        if name in _aliases() and _aliases()[name] not in columns:
            columns[place] = _aliases()[name]
    return columns


@dataclass
class Header:
    """A table's columns, and where and how its headings are written."""

    columns: list[str]
    line: int = 0  # the line of the headings in a CSV file, from 1; 0 if the file has no such line
    delimiter: str = ","
    written: Sequence[str] = field(default=(), compare=False)  # the headings, before case and punctuation were dropped

    @property
    def headings(self) -> dict[str, str]:
        """The heading as it was written, by column."""
        return dict(zip(self.columns, self.written or self.columns, strict=True))

    def is_repeated_by(self, cells: Sequence[str]) -> bool:
        """True if a row only repeats the headings, as happens where tables were pasted together."""
        return bool(cells) and _may_head(cells[-1], self.columns[-1]) and _columns(tuple(cells)) == self.columns


@lru_cache(maxsize=1 << 16)
def _may_head(cell: str, column: str) -> bool:
    """True if the cell could be the heading of that column."""
    return column in (name := _squashed(cell), _aliases().get(name))


def heading_pattern(column: str) -> str:
    """A regular expression for every heading that may mean the column."""
    spellings = [column, *(alias for alias, name in _aliases().items() if name == column)]
    return r"(?i)^[\W_]*(" + "|".join(r"[\W_]*".join(spelling) for spelling in spellings) + r")[\W_]*$"


def header_of(file: InputFile, expected: Set[str] = KEY_COLUMNS) -> Header:
    """Finds the table's headings.

    A CSV file may have title lines and any usual delimiter. So each of its first lines is tried with each delimiter,
    and the one that gives the most `expected` columns wins.
    """
    if is_columnar(file):
        return _header(headings_in(file))
    if file.opening in ("{", "["):
        keys = set[str]().union(*map(keys_of, file.items[:HEADING_RECORDS])) if file.items else file.members
        return _header(sorted(keys)[:MOST_KEYS])
    lines = [] if file.opening == "<" else re.split(r"\r\n?|\n", file.head())[:TITLE_LINES]
    headers = [
        _header(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), ()), at, delimiter)
        for at, line in enumerate(lines, 1)
        for delimiter in DELIMITERS
    ]
    return max(headers, key=lambda header: len(expected & set(header.columns)), default=Header([]))


def _header(headings: Sequence[str], line: int = 0, delimiter: str = ",") -> Header:
    return Header(_columns(tuple(headings)), line, delimiter, headings)


def _is_csv(file: InputFile) -> bool:
    return not is_columnar(file) and file.opening not in ("{", "[")


def rows_of(file: InputFile, header: Header | None = None) -> Iterator[Row]:
    """Yields the rows that are not empty, with their cells as trimmed text. A list becomes one line for each item."""
    if _is_csv(file):
        rows = _csv_rows(file, header or header_of(file))
    else:
        rows = map(_as_text, _typed_records(file, dict[str, Value | bool | list[Value] | dict]))
    return (row for row in rows if any(row.cells.values()))


def records_of(file: InputFile, header: Header) -> Iterator[Record]:
    """Yields the rows that are not empty. Cells from JSON and Parquet keep their types, and those from CSV are text."""
    if _is_csv(file):
        return rows_of(file, header)
    return (record for record in _typed_records(file, dict[str, Any]) if record.cells)


def structured_cell(record: Record, column: str) -> Any:
    """The value of a cell that may hold a list or a dictionary. In CSV, that is text in JSON's or Python's syntax."""
    value = record[column]
    if not (isinstance(value, str) and value[:1] + value[-1:] in ("[]", "{}")):
        return value
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return parse(value)
    raise record.error(f'the list or record under "{column}" is not valid JSON: {value[:60]}')


def _typed_records(file: InputFile, json_shape: Any) -> Iterator[Record]:
    rows: Iterable[dict[str, Any]]
    if is_columnar(file):
        rows = records_in(file)
    elif file.items:
        rows = (file.record(item, json_shape, f"row {number}") for number, item in enumerate(file.items, 1))
    else:
        rows = [file.whole(json_shape)]
    for number, row in enumerate(rows, 1):
        yield Record(file, number, dict(zip(_columns(tuple(row)), row.values(), strict=True)))


def _as_text(record: Record) -> Row:
    values = (value if isinstance(value, list) else [value] for value in record.cells.values())
    cells = ("\n".join(str(each) for each in value if each is not None).strip() for value in values)
    return Row(record.file, record.number, dict(zip(record.cells, cells, strict=True)))


def decimal_mark_of(file: InputFile) -> str:
    return "," if DECIMAL_COMMA.search(file.head()) else "."


def _csv_rows(file: InputFile, header: Header) -> Iterator[Row]:
    named = [column for column in header.columns if column]
    if twice := next((column for place, column in enumerate(named) if column in named[:place]), None):
        raise file.error(f'two columns are called "{twice}".', f"row {header.line}")
    decimal_mark = decimal_mark_of(file)
    for number, cells in cells_of(file, header.delimiter, header.line):
        if any(cells[len(header.columns) :]):
            cause = f'more cells than headings. Put quotes around a cell that holds "{header.delimiter}".'
            raise file.error(cause, f"row {number}")
        if not header.is_repeated_by(cells):
            yield Row(file, number, dict(zip(header.columns, cells, strict=False)), decimal_mark)


def cells_of(file: InputFile, delimiter: str, skipped: int = 0) -> Iterator[tuple[int, list[str]]]:
    """Yields the line number and the trimmed cells of each row of a CSV file, after the first `skipped` lines."""
    lines = io.TextIOWrapper(io.BytesIO(file.utf8()), "utf-8", newline="")
    reader, start = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), skipped + 1
    try:
        for _ in range(skipped):
            lines.readline()
        for cells in reader:
            end = skipped + reader.line_num
            if end > start and any("\n" in cell and delimiter in cell.partition("\n")[2] for cell in cells[-1:]):
                raise csv.Error("a quote is opened and never closed")
            yield start, [cell.strip() for cell in cells]
            start = end + 1
    except csv.Error as error:
        raise file.error(f"not valid CSV: {error}.", f"row {start}") from None
    except UnicodeDecodeError:
        file.text()  # This raises an error that names the line.
