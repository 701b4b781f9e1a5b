"""sceneprobe training-data"""

from typing import Any

import click

from sceneprobe.cli.options import advise, with_workspace
from sceneprobe.workspace import Workspace


@click.command("training-data", short_help="Build an exam to train on, for a run's weak spots.")
@click.argument("name")
@click.option("--for", "test", metavar="EXAM", required=True, help="The test on which the weak spots were found.")
@click.option("--run", metavar="RUN", help="A score or a probe on it. [default: its only one]")
@click.option(
    "--on", multiple=True, metavar="SPLIT=VALUE", help="A weak spot to take instead, such as class=dog. Repeatable."
)
@click.option("--size", type=int, metavar="N", help="At most this many statements. [default: 4000]")
@click.option("--others", type=float, metavar="X", help="The share of statements on everything else. [default: 0.3]")
@click.option("--unconfirmed", is_flag=True, help="If a probe confirmed no weak spot, take its likeliest suspect.")
@click.option("--replace", is_flag=True, help="Replace the exam even if its runs would no longer fit it.")
@with_workspace
def command(name: str, test: str, workspace: Workspace, **options: Any) -> None:
    """Build the exam NAME from photographs that the test doesn't show, nor any copy of them."""
    from sceneprobe.analysis.weakness.training import build_training

    given = {option: value for option, value in options.items() if value is not None}
    manifest = build_training(name, test, workspace=workspace, **given).manifest
    click.echo(
        f"{name}: {manifest['statements']:,} statements on {manifest['images']:,} images that {test} doesn't show"
    )
    for part, count in [*manifest["training"]["weak_spots"].items(), ("others", manifest["training"]["others"])]:
        click.echo(f"{count:9,} {part}")
    advise(f"Next: sceneprobe tune {name} --model MODEL --out tuned")
