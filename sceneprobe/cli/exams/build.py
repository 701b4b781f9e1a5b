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
    "--kind", type=_choice("capabilities", "complexity", "clean", "chains", "hard"), help="[default: capabilities]"
)
@click.option("--ladders", metavar="A,B", default="size,count,which", help="Of a hard exam. [default: all three]")
@click.option("--size", type=int, metavar="N", help="At most this many statements. [default: 20000]")
@click.option("--seed", type=int, default=0, metavar="S", help="The same graph and seed give the same exam.")
@click.option("--hops", metavar="1-5", help="Phrases in a statement, up to 8; or hops of a chain. [default: 1-5; 1-3]")
@click.option(
    "--context",
    type=_choice("own", "shared", "scattered"),
    default="own",
    help="A connected subgraph of each image's graph; phrases true of both images; or any of each. [default: own]",
)
@click.option(
    "--negatives",
    type=_choice("twins", "resampled"),
    default="twins",
    help="Resampled ones are unchecked, and can be guessed without the image. [default: twins]",
)
@click.option("--slice", metavar="CYPHER|FILE", help="A query that returns the images, entities or phrases to use.")
@click.option("--split", type=_choice("train", "test"), help="Four fifths of the images, or the other fifth.")
@click.option("--exclude-images", metavar="FILE|EXAMS", help="Leave out a list of images, or those of the exams A,B.")
@click.option("--categories", metavar="A,B", default=",".join(CATEGORIES), help="[default: all 16]")
@click.option("--min-share", type=float, metavar="X", help="The least share of a view that a subject takes up.")
@click.option("--no-edits", is_flag=True, help="Repaint nothing: show photographs only cropped and mirrored.")
@click.option("--from", "file", metavar="PATH", type=Path, help="Take an export, or JSON Lines, and use no graph.")
@click.option("--images", metavar="DIR", help="With --from: where the images are. [default: beside the file]")
@click.option("--replace", is_flag=True, help="Replace the exam even if its runs would no longer fit it.")
@with_workspace
def command(
    exam: str, file: Path | None, images: str | None, replace: bool, workspace: Workspace, **options: Any
) -> None:
    """Draw the exam EXAM from the graph, in place of any of that name that has no runs."""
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
        _show_ladders(manifest["ladders"])
    elif empty := [category for category in manifest["options"].get("categories", ()) if category not in counts]:
        advise(f"  none in {', '.join(empty)} (for the reasons: sceneprobe audit {exam.name})", err=False)
    advise(quick_verdict(exam), err=False)


def _show_ladders(ladders: dict[str, dict[str, int]]) -> None:
    """`ladders` has the number of statements at each level of each."""
    from sceneprobe.generators.building.hard import NEEDS

    for ladder, levels in ladders.items():
        if not levels:
            advise(f"  {ladder}: no statements. {NEEDS[ladder]}", err=False)
            continue
        sizes = " to ".join(f"{count:,}" for count in sorted({min(levels.values()), max(levels.values())}))
        click.echo(f"  {ladder}: {len(levels)} levels of {sizes} statements")
