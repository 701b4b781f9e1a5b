"""Reads a whole table into a data frame, which is much faster than `rows_of` for a large one.

Regular CSV is parsed by Arrow. Anything else is read row by row, with the same result.
"""

import re
from collections.abc import Collection
from contextlib import suppress
from itertools import islice

import polars as pl
import pyarrow as pa
from pyarrow import csv

from sceneprobe.errors import SceneprobeError
from sceneprobe.scenes.files import limits
from sceneprobe.scenes.files.input_file import InputFile
from sceneprobe.scenes.files.rows import Header, Row, decimal_mark_of, heading_pattern, rows_of

MOST_COLUMNS = 200


class WholeTable:
    """A table whose `cells` are a data frame of text, with the same rows that `rows_of` yields.

    A cell is null if its row is too short to have it. A row's *place* is its index in that frame.
    """

    def __init__(self, file: InputFile, header: Header) -> None:
        self._file, self._header = file, header
        self._sample = Row(file, 0, {}, decimal_mark_of(file) if header.line else ".")
        regular = _parsed_by_arrow(file, header) if header.line else None
        self.cells = _row_by_row(file, header) if regular is None else regular
        self.columns = self.cells.columns

    def row(self, place: int) -> Row:
        """Reads one row again from the file. That is slow, and is meant for errors that must name the row's line."""
        return next(islice(rows_of(self._file, self._header), place, None))

    def filled(self, columns: Collection[str], blanks: Collection[str]) -> pl.DataFrame:
        """The cells with all of `columns`, which are "" where they are missing or hold one of the words in `blanks`.

        Two columns are added: `place`, and `is_short`, which is true if the row has no cell for its subject or its
        object.
        """
        spellings = [spelt for word in blanks for spelt in {word, word.upper(), word.title(), "NaN"}]
        cleaned = [
            pl.when(pl.col(name).is_in(spellings).not_()).then(name).otherwise(pl.lit(""))
            if name in self.columns
            else pl.lit("").alias(name)
            for name in columns
        ]
        lacks = [pl.col(end).is_null() if end in self.columns else pl.lit(True) for end in ("subject", "object")]
        return self.cells.with_columns(*cleaned, is_short=pl.any_horizontal(lacks), place=pl.int_range(pl.len()))

    def number(self, place: int, text: str, column: str) -> float:
        """Parses a number from the row at `place`. The row itself is fetched only to report an error."""
        with suppress(SceneprobeError):
            return self._sample.coordinate(text, column)
        return self.row(place).coordinate(text, column)

    def boxes(self, rows: pl.DataFrame, columns: list[str], title: str) -> list[pl.Series]:
        """Parses each row's box, from four columns or from one, into four series. They are null for empty cells.

        Plain numbers are converted all at once, and the rest by `Row.box`. `title` names the columns in errors.
        """
        has_commas = self._sample.decimal_mark == ","
        if len(columns) == 1:
            text = pl.col(columns[0]).str.strip_chars("[]() ")
            text = text if has_commas else text.str.replace_many([", ", ","], [" ", " "], leftmost=True)
            cells = rows.select(text.str.splitn(" ", 4)).to_series().struct.unnest()
        else:
            cells = rows.select(columns)
        if has_commas:  # A point may then mark thousands. Doubling it fails the cast, and so leaves it to `Row.box`.
            cells = cells.select(pl.all().str.replace_many([",", "."], [".", ".."]))
        numbers = cells.cast(pl.Float64, strict=False)
        is_plain = numbers.select(pl.all_horizontal((pl.all().abs() <= limits.COORDINATE).fill_null(False))).to_series()
        doubtful = (~is_plain).arg_true()
        is_given = rows.select(columns)[doubtful].select(pl.any_horizontal(pl.all().str.strip_chars("[]() ") != ""))
        odd = doubtful.filter(is_given.to_series())
        found = [self._box(place, own, title) for place, *own in rows[odd].select("place", *columns).iter_rows()]
        return [each.scatter(odd, [box[n] for box in found]) if found else each for n, each in enumerate(numbers)]

    def _box(self, place: int, cells: list[str], title: str) -> tuple[float, ...]:
        with suppress(SceneprobeError):
            return self._sample.box(list(filter(None, cells)), title)
        return self.row(place).box(list(filter(None, cells)), title)


def _parsed_by_arrow(file: InputFile, header: Header) -> pl.DataFrame | None:
    """The cells of a CSV file, or None unless every row is complete and its quotes can be read in only one way."""
    names, content = header.columns, file.utf8()
    named = list(filter(None, names))
    above = re.compile(rb"(?:[^\r\n]*+(?:\r\n|\r|\n)){%d}" % header.line).match(content)
    if not above or len(set(named)) < len(named):
        return None
    has_quotes, places = re.search(b'"', content) is not None, [str(place) for place in range(len(names))]
    try:
        table = csv.read_csv(
            pa.BufferReader(content[above.end() :]),
            csv.ReadOptions(column_names=places, use_threads=False),
            csv.ParseOptions(delimiter=header.delimiter, newlines_in_values=has_quotes),
            csv.ConvertOptions(column_types=dict.fromkeys(places, pa.string())),
        )
    except pa.ArrowException:
        return None
    cells = pl.DataFrame(table)
    # A quote after a space opens a cell too, and a line break in the last cell may be a quote that was never closed.
    is_odd = pl.any_horizontal(pl.all().str.contains('^ +"'), pl.last().str.contains_any(["\n", "\r"]))
    if has_quotes and cells.select(is_odd.any()).item():
        return None
    cells = cells.select(pl.all().str.strip_chars())
    last = cells[places[-1]].unique()
    alike = cells[places[-1]].is_in(last.filter(last.str.contains(heading_pattern(names[-1]))).to_list()).arg_true()
    if repeats := [at for at, row in zip(alike, cells[alike].iter_rows(), strict=True) if header.is_repeated_by(row)]:
        cells = cells.filter(~pl.int_range(pl.len()).is_in(repeats))
    cells = pl.DataFrame(dict(zip(names, cells, strict=True)))
    return cells.filter(pl.any_horizontal(pl.all() != "")).select(named)


def _row_by_row(file: InputFile, header: Header) -> pl.DataFrame:
    rows = [row.cells for row in rows_of(file, header)]
    names = dict.fromkeys([*header.columns, *(() if header.line else (name for row in rows for name in row))])
    columns = {name: [row.get(name) for row in rows] for name in islice(filter(None, names), MOST_COLUMNS)}
    return pl.DataFrame(columns, dict.fromkeys(columns, pl.String))
