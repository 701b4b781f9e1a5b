"""sceneprobe export"""

from pathlib import Path

import click

from sceneprobe.cli.options import with_workspace
from sceneprobe.workspace import Workspace

FORMATS = ("jsonl", "parquet", "imagefolder", "lmms-eval", "vlmevalkit", "inspect")


@click.command("export", short_help="Write an exam for another tool.")
@click.argument("exam")
@click.argument("out", type=click.Path(path_type=Path))
@click.option("--to", type=click.Choice(FORMATS), default="jsonl", show_default=True, help="The format.")
@with_workspace
def command(exam: str, out: Path, to: str, workspace: Workspace) -> None:
    """Write EXAM to OUT, without the labels that were rejected.

    OUT is a file for jsonl (every column, with each run's margins) and parquet, and a folder for the others.
    All but jsonl hold the images, cropped and mirrored, and come with a data card.
    """
    from sceneprobe.analysis.exports import export

    count = export(exam, out, to, workspace=workspace)
    click.echo(f"Wrote {count:,} statements to {out}.", err=True)
