"""`sceneprobe tune`: trains a LoRA adapter on an exam."""

import shlex
from pathlib import Path
from typing import Any

import click

from sceneprobe.cli.exams.model_options import given_flags, loading_options
from sceneprobe.cli.options import advise, with_workspace
from sceneprobe.workspace import Workspace


@click.command("tune", short_help="Train a LoRA adapter on a training exam.")
@click.argument("exam")
@click.option("--model", required=True, metavar="NAME", help="A chat model's or a dual encoder's hub name or folder.")
@click.option("--out", required=True, type=Path, metavar="DIR", help="The folder for the adapter.")
@click.option("--minutes", type=float, metavar="X", help="Stop after this long. The same command then goes on.")
@click.option("--epochs", type=int, metavar="N", help="The most passes over the exam. [default: 4]")
@click.option("--learning-rate", type=float, metavar="X", help="At its peak. [default: 0.0004]")
@click.option("--rank", type=int, metavar="N", help="The adapter's rank. [default: 16]")
@click.option("--seed", type=int, help="Draws the photographs set aside, the order and the first weights. [default: 0]")
@click.option("--replace", is_flag=True, help="Start again, in place of the training that DIR holds.")
@loading_options
@with_workspace
def command(exam: str, model: str, out: Path, workspace: Workspace, **flags: Any) -> None:
    """Train a LoRA adapter on EXAM, which may share no photograph with any test.

    It holds the model's other answers in place, and keeps the step that does best on photographs that it sets aside.
    A training that was stopped resumes.
    """
    from sceneprobe.analysis.weakness.tuning import tune
    from sceneprobe.exams.exam import Exam
    from sceneprobe.models.tuning.folder import OUT_OF_TIME

    given = given_flags(flags)
    tuned = tune(exam, model, out, workspace=workspace, **given)
    click.echo("\n".join(tuned.sentences()))
    if tuned.stopped == OUT_OF_TIME:
        advise("To train further, run the same command again.")
    if tuned.verdict != "none":
        test = Exam(exam, workspace).manifest.get("training", {}).get("test", "TEST")
        # The adapter has learned with this prompt and this tiling, so it is to be asked with them.
        words = ["sceneprobe", "score", test, "--model", str(out)]
        words += ["--prompt", given["prompt"]] if "prompt" in given else []
        words += ["--tiling" if given["tiling"] else "--no-tiling"] if "tiling" in given else []
        words += ["--trust-remote-code"] if "trust_remote_code" in given else []
        advise(f"Next: {shlex.join(words)}")
