"""`sceneprobe stats`: prints counts of what the graph holds."""

import json
import sys
from importlib import import_module
from typing import Any

import click

from sceneprobe.cli.options import json_flag, with_workspace
from sceneprobe.workspace import Workspace

BAR = 30  # the length in characters of a bar that stands for all phrases


@click.command("stats")
@json_flag
@with_workspace
def command(as_json: bool, workspace: Workspace) -> None:
    """Count what the graph holds."""
    from sceneprobe.graphdb.statistics import TITLES, stats

    if workspace.graph != "embedded":
        _import_driver_without_pandas()
    counts = stats(workspace=workspace)
    if as_json:
        click.echo(json.dumps(counts, indent=2))
        return
    click.echo(_size(counts))
    for name, dataset in counts["datasets"].items():
        remarks = [
            dataset["format"],
            *["exhaustive"] * dataset["exhaustive"],
            dataset["image_folder"] or "no image files",
        ]
        click.echo(f"  {name}: {_size(dataset)} ({', '.join(remarks)})")
    for name, heading in TITLES.items():
        click.secho(f"\n{heading}", bold=True)
        for label, amount in counts[name].items():
            share = amount / max(1, counts["phrases"])
            click.echo(f"  {label:<16}{amount:>12,}{share:>8.1%}  {'#' * round(share * BAR)}".rstrip())
    if counts["statuses"]:
        click.echo("\nNot counted: " + ", ".join(f"{amount:,} {name}" for name, amount in counts["statuses"].items()))


def _import_driver_without_pandas() -> None:
    """Imports Neo4j's driver with pandas hidden. It would import pandas, which would be half of this command's time."""
    if "pandas" not in sys.modules:
        sys.modules["pandas"] = None  # type: ignore[assignment]
        import_module("neo4j")
        del sys.modules["pandas"]


def _size(counts: dict[str, Any]) -> str:
    return ", ".join(f"{counts[name]:,} {name}" for name in ("images", "entities", "phrases"))
