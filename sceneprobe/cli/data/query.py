"""`sceneprobe query`: runs a read-only Cypher query, and prints its rows."""

from typing import Any

import click

from sceneprobe.cli.options import json_flag, with_workspace
from sceneprobe.terminal import spelled_out
from sceneprobe.workspace import Workspace

WIDEST_PADDING = 60  # Columns are padded to at most this many characters. A longer value is still printed whole.


@click.command("query", short_help="Read the graph with Cypher.")
@click.argument("cypher", metavar="CYPHER|FILE")
@click.option(
    "--timeout",
    "seconds",
    type=click.FloatRange(0, 86_400, min_open=True),
    help="Fail after this many seconds. [default: 30]",
)
@click.option(
    "--max-rows",
    "limit",
    type=click.IntRange(1),
    help="Fail if the query returns more rows than this. [default: 100,000]",
)
@json_flag
@with_workspace
def command(cypher: str, seconds: float | None, limit: int | None, as_json: bool, workspace: Workspace) -> None:
    """Run a Cypher query, given as text or in a file. It can only read the graph.

    For examples: sceneprobe graph recipes
    """
    from sceneprobe.graphdb.queries import ROWS, SECONDS, query_rows

    columns, rows = query_rows(cypher, seconds=seconds or SECONDS, limit=limit or ROWS, workspace=workspace)
    if as_json:
        click.echo(_json([dict(zip(columns, row, strict=True)) for row in rows]))
        return
    lines = [[_cell(value) for value in row] for row in [columns, *rows]]
    widths = [min(WIDEST_PADDING, max(map(len, column))) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    click.echo("\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines))
    click.echo(f"{len(rows):,} row{'s' * (len(rows) != 1)}", err=True)


def _json(value: Any) -> str:
    import msgspec

    return msgspec.json.encode(value, enc_hook=str).decode()


def _cell(value: Any) -> str:
    """The value as text for the table, with control characters escaped. Anything but a string is written as JSON."""
    return spelled_out(value if isinstance(value, str) else _json(value))
