"""`sceneprobe export`: writes an exam for another tool."""

from pathlib import Path

import click

from sceneprobe.cli.options import with_workspace
from sceneprobe.workspace import Workspace

FORMATS = ("jsonl", "parquet", "imagefolder", "lmms-eval", "vlmevalkit", "inspect", "trl", "llama-factory")


@click.command("export", short_help="Write an exam for another tool.")
@click.argument("exam")
@click.argument("out", type=click.Path(path_type=Path))
@click.option("--to", type=click.Choice(FORMATS), default="jsonl", show_default=True, help="The format.")
@with_workspace
def command(exam: str, out: Path, to: str, workspace: Workspace) -> None:
    """Write EXAM to OUT, without the labels that were rejected.

    OUT is a file for jsonl (every column, with each run's margins) and parquet, and a folder for the others.
    All but jsonl hold the images as models see them, come with a data card, and load elsewhere with build --from.
    """
    from sceneprobe.analysis.exports import export

    exported = export(exam, out, to, workspace=workspace)
    if exported.left_out:
        images, first = len(exported.unreadable), min(exported.unreadable)
        click.echo(
            f"Left out {exported.left_out:,} statements for {images:,} unreadable images, such as {first}", err=True
        )
    click.echo(f"Wrote {exported.statements:,} statements to {out}.", err=True)
