"""`sceneprobe render`: draws synthetic scenes."""

import shlex
import sys
from pathlib import Path

import click

from sceneprobe.cli.options import advise


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option("--count", type=click.IntRange(min=1), default=200, show_default=True, help="How many scenes to draw.")
@click.option("--seed", type=int, default=0, show_default=True, help="The same seed gives the same scenes.")
@click.option("--pixels/--no-pixels", default=True, help="Draw the images too, or write only the scene graphs.")
@click.option(
    "--chains",
    is_flag=True,
    help="Draw look-alike things that only their relations tell apart, for build --kind chains.",
)
def command(folder: Path, count: int, seed: int, pixels: bool, chains: bool) -> None:
    """Draw synthetic scenes with exact scene graphs.

    Writes DIR/sceneGraphs.json, in GQA's layout, and DIR/images/.
    """
    from sceneprobe.scenes.rendering import render

    with click.progressbar(length=count, label="Rendering", file=sys.stderr, hidden=not sys.stderr.isatty()) as bar:
        path = render(folder, count, seed, pixels, chains=chains, progress=bar.update)
    click.echo(f"Rendered {count:,} scenes: {path}")
    advise(f"Next: sceneprobe import {shlex.quote(str(folder))}")
