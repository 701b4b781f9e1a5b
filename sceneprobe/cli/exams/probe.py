"""`sceneprobe probe`: searches for a model's weak spots on a budget."""

import shlex
from typing import Any

import click

from sceneprobe.cli.exams.model_options import MODEL_HELP, given_flags, model_options
from sceneprobe.cli.options import advise, json_flag, with_workspace
from sceneprobe.workspace import Workspace


@click.command("probe", short_help="Find a model's weak spots on a budget of statements.")
@click.argument("exam")
@click.option("--model", metavar="NAME", required=True, help=MODEL_HELP)
@click.option(
    "--budget",
    type=int,
    default=2000,
    show_default=True,
    metavar="N",
    help="Ask the model at most this many statements.",
)
@click.option("--seed", type=int, help="The seed for choosing the statements and the shots. [default: 0]")
@json_flag
@model_options
@with_workspace
def command(exam: str, model: str, budget: int, as_json: bool, workspace: Workspace, **flags: Any) -> None:
    """Find a model's weak spots on EXAM without scoring all of it.

    It explores the exam, asks more where the model looks weak, and confirms each weak spot on photographs not yet used.

    The sample is skewed towards the model's mistakes, so it gives no overall score. For that, use score.
    A probe that was stopped resumes.
    """
    from sceneprobe.analysis.display import formats, tables
    from sceneprobe.analysis.weakness.probe import probe
    from sceneprobe.analysis.weakness.slices import slice_name

    probed = probe(exam, model, budget, workspace=workspace, **given_flags(flags))
    spots = probed.weak_spots.astype(object).where(probed.weak_spots.notna(), None).to_dict("records")
    if as_json:
        spent = {"budget": budget, "statements": probed.statements, "asked": probed.asked, "tokens": probed.tokens}
        click.echo(formats.to_json({"exam": exam, "run": probed.run.name} | spent | {"weak_spots": spots}))
        return
    click.echo(f"Spent {probed.statements:,} of {budget:,} statements. The model was asked {probed.asked:,}.")
    table = tables.weak_spots_table(spots, queries=True)
    if not spots:
        table = table._replace(notes=["None was confirmed. A larger budget or exam can show smaller weaknesses."])
    formats.print_tables([table])
    command = f"sceneprobe training-data training --for {exam} --run {shlex.quote(probed.run.name)}"
    if spots:
        advise(f"Next: {command}")
    elif suspect := probed.run.manifest["suspect"]:
        advise(f"The likeliest suspect was {slice_name(suspect)}. To train on it all the same: {command} --unconfirmed")
