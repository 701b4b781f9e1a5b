"""The `discover` command, which asks a model or a person about what the graph lacks."""

from typing import Any

import click

from sceneprobe.cli.dataframes import print_dataframes
from sceneprobe.cli.options import advise, json_flag, with_workspace
from sceneprobe.errors import SceneprobeError
from sceneprobe.terminal import printable, spelled_out
from sceneprobe.workspace import Workspace

_TOPICS = "Ask only about this: color, material, scene, room, weather, season, shape, action, mood or holding."
_QUESTION_OPTIONS = ("model", "topics", "generator", "open")


@click.command("discover", short_help="Ask about what the graph lacks, and write the answers back.")
@click.option("--model", metavar="NAME", help="The model that answers, as for score. [default: BLIP-VQA]")
@click.option("--person", is_flag=True, help="Answer the questions yourself.")
@click.option("--limit", type=click.IntRange(1, 10**6), default=100, show_default=True, help="The most questions.")
@click.option("--topic", "topics", multiple=True, metavar="NAME", help=_TOPICS)
@click.option("--confidence", type=click.FloatRange(0, 1), help="Keep only answers that are at least this sure.")
@click.option("--generator", metavar="NAME", help="Have this trained question generator word the questions.")
@click.option("--open", is_flag=True, help="Let the question generator choose what to ask, in its own words.")
@click.option("--detect-only", is_flag=True, help="Only propose the entities of images that have none.")
@click.option("--detector", metavar="NAME", help='For images with no entities, or "none". [default: DETR]')
@click.option("--dry-run", is_flag=True, help="Only list the gaps.")
@json_flag
@with_workspace
def command(person: bool, detect_only: bool, dry_run: bool, as_json: bool, workspace: Workspace, **given: Any) -> None:
    """Run one round: find the gaps most worth filling, ask, and write the answers back.

    A model's answers are proposals, which stay out of exams until you confirm them with: sceneprobe review
    """
    if person and given["model"]:
        raise SceneprobeError("Give --model or --person, not both.")
    about_questions = person or given["confidence"] is not None or any(map(given.get, _QUESTION_OPTIONS))
    if detect_only and (about_questions or dry_run or given["detector"] == "none"):
        raise SceneprobeError("--detect-only asks nothing. It takes only --limit and --detector.")
    from sceneprobe.discovery import loop

    options = {name: value for name, value in given.items() if value is not None}
    options |= {"detector": None} if given["detector"] == "none" else {}
    if dry_run:
        print_dataframes({"Gaps": loop.gaps(given["limit"], given["topics"], workspace=workspace)}, as_json)
    elif detect_only:
        _report(loop.detect(given["limit"], detector=given["detector"] or loop.DETECTOR, workspace=workspace), as_json)
    elif person:
        options.pop("confidence", None)
        _report(loop.interview(_prompt, **options, workspace=workspace), as_json)
    else:
        _report(loop.discover(**options, workspace=workspace), as_json)


def _prompt(question: str, picture: str) -> str | None:
    from sceneprobe.models.notes import note

    note(f"\nLook at {picture}")
    try:
        return click.prompt(f"{printable(question)} (Enter skips, Ctrl-D ends)", "", show_default=False, err=True)
    except click.Abort:
        return None


def _report(round: Any, as_json: bool) -> None:
    from sceneprobe.analysis.display.formats import to_json

    log = round.log
    if as_json:
        click.echo(to_json({"round": round.number, "new_concepts": round.new_concepts, "log": log}))
    elif log.empty:
        click.echo("Nothing was asked: no image with a file has a gap that this answerer has not tried.")
    else:
        print_dataframes({f"Round {round.number}": round.summary()})
        click.echo(spelled_out(f"New concepts: {', '.join(round.new_concepts) or 'none'}"))
        advise(f"See what was added with: sceneprobe review list --round {round.number} --status all")
