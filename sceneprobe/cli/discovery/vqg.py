"""The `vqg` commands, which train, evaluate and run the visual question generator (docs/imvqg.md)."""

from typing import Any

import click

from sceneprobe.cli.dataframes import print_dataframes
from sceneprobe.cli.options import json_flag, with_workspace, workspace_flags

_VARIANTS = "imvqg, its ablations without-a, without-c, without-ac, or the baselines ia2q, v-ia2q, ic2q, v-ic2q."
_SEED = click.IntRange(0, 2**31)


@click.group("vqg")
@workspace_flags
def command() -> None:
    """Train, evaluate and ask the question generator (IMVQG)."""


@command.command()
@click.option("--vqa", multiple=True, metavar="DIR", help="A folder of VQA v2 or Visual7W files and their images.")
@click.option("--from-graph", is_flag=True, help="Learn from the graph's phrases too. [default without --vqa]")
@click.option("--images", type=click.IntRange(1), default=2000, show_default=True, help="The most images of the graph.")
@click.option("--variant", default="imvqg", metavar="NAME", help=_VARIANTS)
@click.option("--name", help="What to call the model. [default: the variant]")
@click.option("--epochs", type=click.IntRange(1), default=10, show_default=True)
@click.option("--seed", type=_SEED, default=0, show_default=True)
@json_flag
@with_workspace
def train(as_json: bool, **arguments: Any) -> None:
    """Train a question generator. Run it again to resume."""
    from sceneprobe.discovery import vqg

    counts = vqg.train(**arguments)
    print_dataframes({f'Trained "{arguments["name"] or arguments["variant"]}" on these questions': counts}, as_json)


@command.command()
@click.argument("name", default="imvqg")
@click.option("--answerer", metavar="MODEL", help="Have this model answer, and count the new concepts.")
@click.option("--images", type=click.IntRange(1), default=100, show_default=True, help="Test images for --answerer.")
@click.option("--judge-with", metavar="DIR", help="More VQA files, with or without images, for the category judge.")
@click.option("--plot", metavar="FILE.png", help="Where to draw the latent spaces. [default: beside the model]")
@json_flag
@with_workspace
def evaluate(as_json: bool, **arguments: Any) -> None:
    """Measure a question generator on its test images, as the paper does."""
    from sceneprobe.discovery import vqg

    result = vqg.evaluate(**arguments)
    frames = {"measures": result.measures, "diversity": result.diversity, "deployment": result.deployment}
    print_dataframes({name: frame for name, frame in frames.items() if frame is not None}, as_json)
    if result.measures["METEOR"].isna().any():
        click.echo("METEOR needs Java, which was not found.", err=True)
    click.echo(f"The latent spaces are drawn in {result.plot}", err=True)


@command.command()
@click.argument("image")
@click.option("--category", help="The kind of answer wanted, such as color, object or counting.")
@click.option("--answer", help="The very answer wanted.")
@click.option("--count", type=click.IntRange(1, 100), default=1, show_default=True, help="The most questions to give.")
@click.option("--seed", type=_SEED, default=0, show_default=True)
@click.option("--name", default="imvqg", show_default=True, help="Which question generator.")
@json_flag
@with_workspace
def ask(as_json: bool, **arguments: Any) -> None:
    """Ask a question about IMAGE. Without --category or --answer, the model picks the category."""
    from sceneprobe.discovery import vqg

    questions = vqg.ask(**arguments)
    if as_json:
        print_dataframes({"questions": questions}, as_json)
        return
    if arguments["category"] is None and arguments["answer"] is None:
        click.echo(f"Picked the category {questions['category'][0]}.", err=True)
    click.echo("\n".join(questions["question"]))
