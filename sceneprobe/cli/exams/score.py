"""`sceneprobe score`: scores a model on exams, or imports answers that were given elsewhere."""

from collections import Counter
from pathlib import Path
from typing import Any

import click

from sceneprobe.cli.exams.model_options import MODEL_HELP, given_flags, model_options
from sceneprobe.cli.options import advise, with_workspace
from sceneprobe.errors import SceneprobeError
from sceneprobe.workspace import Workspace


@click.command("score", short_help="Have a model judge an exam's statements.")
@click.argument("exams", metavar="EXAM...", nargs=-1, required=True)
@click.option("--model", metavar="NAME", help=MODEL_HELP)
@click.option(
    "--from",
    "answers",
    type=Path,
    metavar="FILE",
    help="Instead of running a model, read its answers from a file: a table, another harness's log, or a "
    "colleague's run.",
)
@click.option("--training", metavar="NAME", help="The training that saved this checkpoint. [default: by its folder]")
@click.option(
    "--step",
    type=int,
    metavar="N",
    help="The training step of this checkpoint. [default: from a name like checkpoint-500]",
)
@click.option("--seed", type=int, help="The seed for choosing the shots. [default: 0]")
@click.option("--blind", is_flag=True, help="Show the model no image, to measure what it gets from the text alone.")
@click.option("--limit", type=int, metavar="N", help="Score about N statements of each exam, for a quick look.")
@click.option(
    "--within",
    type=float,
    metavar="POINTS",
    help="Score only as many statements as it takes to know each category, or each ladder of a hard exam, to "
    "±POINTS percentage points.",
)
@click.option("--dry-run", is_flag=True, help="Say how many requests and tokens the run needs, and ask nothing.")
@model_options
@with_workspace
def command(
    exams: tuple[str, ...], model: str | None, answers: Path | None, workspace: Workspace, **flags: Any
) -> None:
    """Have a model judge the statements of each EXAM, in one pass over their images.

    Margins are stored as they come. A run that was stopped resumes, and a rebuilt exam costs only its new statements.
    """
    if (model is None) == (answers is None):
        raise click.UsageError("Give either --model or --from.")
    given = given_flags(flags)
    if answers is not None and (unused := given.keys() - {"name", "replace", "training", "step", "shots", "blind"}):
        raise click.UsageError(f"--{min(unused).replace('_', '-').replace('headers', 'header')} needs --model.")
    if {"within", "limit"} <= given.keys():
        raise click.UsageError("Give either --within or --limit.")

    from sceneprobe import models

    if given.pop("dry_run", False):
        click.echo("\n".join(models.dry_run(exams, str(model), workspace=workspace, **given).sentences()))
        return
    if answers is not None:
        runs = models.import_answers(exams, answers, workspace=workspace, **given)
    elif "within" in given:
        from sceneprobe.analysis.within import score_within

        runs = score_within(exams, str(model), given.pop("within"), workspace=workspace, **given)
    else:
        runs = models.score(exams, str(model), workspace=workspace, **given)
    words = {"scored": "statements scored", "neither": "neither yes nor no", "unreadable": "left out as unreadable"}
    for run in runs:
        counts = Counter(run.scores()["outcome"].to_pylist())
        told = ", ".join(
            f"{counts.get(key, 0):,} {text}" for key, text in words.items() if key in counts or key == "scored"
        )
        click.echo(f'Run "{run.name}" on {run.exam.name}: {told}.')
        if "scored" not in counts:
            raise SceneprobeError(f"No reply on {run.exam.name} was a yes or a no. Try another --prompt.")
    if runs[0].manifest["training"]:
        click.echo("It is step {step} of the training {training}, or {training}@{step}.".format_map(runs[0].manifest))
    advise(f"Next: sceneprobe report {' '.join(exams)}")
