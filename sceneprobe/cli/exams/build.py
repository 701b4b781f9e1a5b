"""`sceneprobe build`: builds an exam from the graph or from a file, and prints what it holds."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from sceneprobe.cli.options import advise, with_workspace
from sceneprobe.errors import SceneprobeError
from sceneprobe.language.categories import CATEGORIES
from sceneprobe.workspace import Workspace

if TYPE_CHECKING:
    from sceneprobe.exams.exam import Exam


def _choice(*names: str) -> click.Choice[str]:
    return click.Choice(names, case_sensitive=False)


@click.command("build", short_help="Draw an exam of true and false statements from the graph.")
@click.argument("exam")
@click.option(
    "--kind",
    type=_choice("capabilities", "complexity", "clean", "chains", "hard"),
    help="capabilities: one fact in each statement. complexity: longer and longer statements. clean: tight "
    "crops. chains: things that are named through their relations. hard: statements that get harder step "
    "by step. [default: capabilities]",
)
@click.option(
    "--ladders",
    metavar="A,B",
    default="size,count,which",
    help="For --kind hard: the ways to make it harder, from size, count and which. [default: all three]",
)
@click.option("--size", type=int, metavar="N", help="At most this many statements. [default: 20000]")
@click.option("--seed", type=int, default=0, metavar="S", help="The same graph and seed give the same exam.")
@click.option(
    "--hops",
    metavar="1-5",
    help="For --kind complexity, the numbers of phrases in a statement, up to 8. For --kind chains, the "
    "numbers of relations. [default: 1-5, or 1-3 for chains]",
)
@click.option(
    "--context",
    type=_choice("own", "shared", "scattered"),
    default="own",
    help="For --kind complexity: where the added phrases come from. own: a connected part of each image's "
    "scene graph. shared: phrases that are true of both images. scattered: any phrases of each image. "
    "[default: own]",
)
@click.option(
    "--negatives",
    type=_choice("twins", "resampled"),
    default="twins",
    help="How false statements are made. twins: each is true of another view. resampled: one word is replaced "
    "at random, so it may be true by accident, or guessed without the image. [default: twins]",
)
@click.option("--slice", metavar="CYPHER|FILE", help="A query that returns the images, entities or phrases to use.")
@click.option(
    "--split",
    type=_choice("train", "test"),
    help="Use only the training split (four fifths of the images) or the test split (the other fifth).",
)
@click.option(
    "--exclude-images",
    metavar="FILE|EXAMS",
    help="Leave out the images that FILE lists, or those that the exams A,B show, and copies of them.",
)
@click.option(
    "--categories",
    metavar="A,B",
    default=",".join(CATEGORIES),
    help="The capabilities to test, such as color,counting. [default: all 16]",
)
@click.option(
    "--min-share",
    type=float,
    metavar="X",
    help="Name only things that fill at least this share of the view, from 0 to 1.",
)
@click.option("--no-edits", is_flag=True, help="Repaint nothing: show photographs only cropped and mirrored.")
@click.option(
    "--from",
    "file",
    metavar="PATH",
    type=Path,
    help="Build the exam from an export, or from JSON Lines of statements, instead of from the graph.",
)
@click.option("--images", metavar="DIR", help="With --from: where the images are. [default: beside the file]")
@click.option(
    "--replace", is_flag=True, help="Replace an exam of this name even if it has runs, which must then be scored again."
)
@with_workspace
def command(
    exam: str, file: Path | None, images: str | None, replace: bool, workspace: Workspace, **options: Any
) -> None:
    """Build the exam EXAM from the graph.

    An earlier exam of that name is replaced, unless it has runs that would not fit the new statements.
    """
    if file:
        from sceneprobe.exams.external import build_from

        context = click.get_current_context()
        for name in options:
            if context.get_parameter_source(name) is ParameterSource.COMMANDLINE:
                raise SceneprobeError(f"--from takes the statements as they are: drop --{name.replace('_', '-')}.")
        show(build_from(exam, file, images=images, replace=replace, workspace=workspace))
        return
    if images:
        raise SceneprobeError("--images goes with --from. The graph's images are set by import, or by graph relink.")
    options["replace"], options["edits"] = replace, not options.pop("no_edits")
    for name in ("categories", "ladders"):
        options[name] = options[name].lower().replace(",", " ").split()
    _build_with_advice(exam, workspace, {name: value for name, value in options.items() if value is not None})


def _build_with_advice(name: str, workspace: Workspace, options: dict[str, Any]) -> None:
    from sceneprobe.discovery.advice import steps_after_building, steps_before_building

    for step in steps_before_building(workspace):
        advise(step)
    exam = build_with_progress(name, workspace, **options)
    show(exam)
    for step in steps_after_building(exam):
        advise(step)


def build_with_progress(name: str, workspace: Workspace, **options: Any) -> "Exam":
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

    from sceneprobe.generators import build

    console = Console(stderr=True)
    columns = SpinnerColumn(), "Building: {task.completed:,} statements", TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task("", total=None)
        return build(name, progress=lambda more: progress.advance(task, more), workspace=workspace, **options)


def show(exam: "Exam") -> None:
    from sceneprobe.analysis.audit import quick_verdict

    manifest = exam.manifest
    counts = manifest["categories"]
    click.echo(f"{exam.name}: {manifest['statements']:,} statements on {manifest['images']:,} images")
    click.echo("  " + ", ".join(f"{category} {count:,}" for category, count in counts.items()))
    if "ladders" in manifest:
        _show_ladders(manifest["ladders"], manifest["options"]["categories"])
    elif empty := [category for category in manifest["options"].get("categories", ()) if category not in counts]:
        advise(f"  none in {', '.join(empty)} (for the reasons: sceneprobe audit {exam.name})", err=False)
    advise(quick_verdict(exam), err=False)


def _show_ladders(ladders: dict[str, dict[str, int]], categories: list[str]) -> None:
    """Prints a line for each ladder. `ladders` has the number of statements at each of its levels."""
    from sceneprobe.generators.building.hard import why_empty

    for ladder, levels in ladders.items():
        if not levels:
            advise(f"  {ladder}: no statements. {why_empty(ladder, categories)}", err=False)
            continue
        sizes = " to ".join(f"{count:,}" for count in sorted({min(levels.values()), max(levels.values())}))
        click.echo(f"  {ladder}: {len(levels)} levels of {sizes} statements")
