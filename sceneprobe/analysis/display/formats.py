"""Writes tables as terminal text, Markdown, CSV and JSON.

Names from users' data are escaped for each format, so that none can act as a terminal escape, markup or a spreadsheet
formula.
"""

import csv
import io
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import polars as pl
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from sceneprobe.analysis.display.tables import Table
from sceneprobe.terminal import spelled_out

_PUNCTUATION = re.compile(r"[\\`*_\[\]<>|~&$!#]|:(?=\S)|(?<=www)\.|@")
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


def print_tables(tables: Iterable[Table]) -> None:
    console = Console(highlight=False)
    for table in tables:
        console.print(Text(spelled_out(table.title), "bold"), soft_wrap=True)
        for part in _fitting(table, console.width if console.is_terminal else 160):
            header, *rows = _aligned(part)
            # Print the line at its full width, since a figure that is cut short is worse than a line that wraps.
            console.print(Text(header, "bold"), soft_wrap=True)
            console.file.write("\n".join([("-" if console.options.ascii_only else "─") * cell_len(header), *rows, ""]))
        for note in table.notes:
            # Prose breaks between words on a screen. A command stays on one line, so that it can be copied.
            whole = not console.is_terminal or "sceneprobe " in note
            console.print(Text(spelled_out(note), "dim" if table.rows else ""), soft_wrap=whole)
        console.print()


def _aligned(table: Table) -> list[str]:
    """The header and the rows as padded lines. rich's own tables are not used, as they take a second for 5,000 rows."""
    columns = []
    for place, column in enumerate(zip(table.header, *table.rows, strict=True)):
        cells = [spelled_out(cell) for cell in column]
        widths = [cell_len(cell) for cell in cells]
        widest, is_text = max(widths), place < table.text_columns
        gaps = (" " * (widest - width) for width in widths)
        columns.append([cell + gap if is_text else gap + cell for cell, gap in zip(cells, gaps, strict=True)])
    return ["  ".join(line) for line in zip(*columns, strict=True)]


def _fitting(table: Table, width: int) -> Iterable[Table]:
    """Splits a table that is wider than `width` into several, each of which repeats the text columns."""
    if not table.rows:
        return
    lines = [table.header, *table.rows]
    widths = [max(len(line[place]) for line in lines) + 2 for place in range(len(table.header))]
    fixed = list(range(table.text_columns))
    parts = [fixed.copy()]
    for place in range(table.text_columns, len(widths)):
        if parts[-1] != fixed and sum(widths[taken] for taken in [*parts[-1], place]) > width + 2:
            parts.append(fixed.copy())
        parts[-1].append(place)
    for part in parts:
        header, *rows = ([line[place] for place in part] for line in lines)
        yield table._replace(header=header, rows=rows)


def markdown_text(text: str) -> str:
    return _PUNCTUATION.sub(r"\\\g<0>", spelled_out(text))


def to_markdown(tables: Iterable[Table]) -> str:
    blocks = []
    for table in tables:
        rule = ["---" if place < table.text_columns else "--:" for place in range(len(table.header))]
        header, *rows = ([markdown_text(cell) for cell in row] for row in [table.header, *table.rows])
        blocks.append(f"### {markdown_text(table.title)}")
        blocks += ["\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows])] * bool(rows)
        blocks += map(markdown_text, table.notes)
    return "\n\n".join(blocks) + "\n"


def inert(cell: Any) -> Any:
    """Puts an apostrophe before text that a spreadsheet would otherwise run as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def to_csv(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> str:
    def cell(value: Any) -> Any:
        if isinstance(value, list):
            return json.dumps(value, ensure_ascii=False)
        return f"{value:.6g}" if isinstance(value, float) else inert(value)

    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([columns, *([cell(row[name]) for name in columns] for row in rows)])
    return text.getvalue()


def to_json(content: Any) -> str:
    """Writes `content` as JSON. A polars or pandas DataFrame in it becomes a list of rows, with null for no data."""

    def rows(table: Any) -> list[dict[str, Any]]:
        return table.to_dicts() if isinstance(table, pl.DataFrame) else json.loads(table.to_json(orient="records"))

    return json.dumps(content, indent=1, default=rows)
