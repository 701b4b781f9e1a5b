"""`sceneprobe training-data`: builds an exam to train on."""

from typing import Any

import click

from sceneprobe.cli.options import advise, with_workspace
from sceneprobe.workspace import Workspace


@click.command("training-data", short_help="Build an exam to train on, for a run's weak spots.")
@click.argument("name")
@click.option("--for", "test", metavar="EXAM", required=True, help="The test on which the weak spots were found.")
@click.option(
    "--run",
    metavar="RUN",
    help="The run or the probe on that test whose weak spots to train on. [default: its only one]",
)
@click.option(
    "--on",
    multiple=True,
    metavar="SPLIT=VALUE",
    help="Train on this slice instead of on the weak spots that were found, such as class=dog. Repeatable.",
)
@click.option("--size", type=int, metavar="N", help="At most this many statements. [default: 4000]")
@click.option(
    "--others",
    type=float,
    metavar="X",
    help="The share of statements on everything but the weak spots, which keep the model from forgetting. "
    "[default: 0.3]",
)
@click.option("--unconfirmed", is_flag=True, help="If a probe confirmed no weak spot, take its likeliest suspect.")
@click.option(
    "--replace", is_flag=True, help="Replace an exam of this name even if it has runs, which must then be scored again."
)
@with_workspace
def command(name: str, test: str, workspace: Workspace, **options: Any) -> None:
    """Build the exam NAME, to train a model on its weak spots.

    It uses no photograph that a test shows, nor any copy of one.
    """
    from sceneprobe.analysis.weakness.training import build_training

    given = {option: value for option, value in options.items() if value is not None}
    manifest = build_training(name, test, workspace=workspace, **given).manifest
    click.echo(
        f"{name}: {manifest['statements']:,} statements on {manifest['images']:,} images that {test} doesn't show"
    )
    for part, count in [*manifest["training"]["weak_spots"].items(), ("others", manifest["training"]["others"])]:
        click.echo(f"{count:9,} {part}")
    advise(f"Next: sceneprobe tune {name} --model MODEL --out tuned")
