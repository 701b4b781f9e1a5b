"""`sceneprobe segment`: makes masks for boxed things."""

import click

from sceneprobe.cli.options import advise, with_workspace
from sceneprobe.errors import SceneprobeError
from sceneprobe.terminal import printable
from sceneprobe.workspace import Workspace

MOST_UNREADABLE = 5  # the most unreadable photographs that are listed


@click.command("segment", short_help="Outline boxed things, so that exams can repaint them.")
@click.argument("datasets", metavar="[DATASET]...", nargs=-1)
@click.option("--model", metavar="NAME", help="A SAM or SAM 2 checkpoint. [default: facebook/sam2.1-hiera-tiny]")
@click.option(
    "--detector",
    metavar="NAME",
    help="The object detector that looks for things that nobody boxed. [default: facebook/detr-resnet-50]",
)
@click.option("--device", metavar="DEVICE", help="cpu, cuda, cuda:1 or mps. [default: the best one]")
@click.option("--replace", is_flag=True, help="Also replace the masks and detections that models made before.")
@with_workspace
def command(datasets: tuple[str, ...], replace: bool, workspace: Workspace, **names: str | None) -> None:
    """Make masks for the boxes that can use one and have none, in each DATASET or in all.

    A detector also looks for things that nobody boxed, so that exams can avoid statements that those make unclear.
    The results are stored in the graph. A run that was stopped resumes.
    """
    from sceneprobe.segmentation import segment

    given = {option: name for option, name in names.items() if name is not None}
    results = segment(datasets, replace=replace, workspace=workspace, **given)
    for each in results:
        if each.photographs:
            cached = f" ({each.cached:,} from the cache)" if each.cached else ""
            click.echo(
                f"{each.dataset}: {each.photographs:,} photographs{cached}; {each.masks:,} masks made, "
                f"{each.searched:,} photographs searched for unmarked things"
            )
        elif not each.unreadable:
            click.echo(f"{each.dataset}: nothing to do, since no photograph has boxes that want masks or detections")
        if each.unreadable:
            click.echo(f"{each.dataset}: skipped {len(each.unreadable):,} photographs that can't be used")
            for cause in each.unreadable[:MOST_UNREADABLE]:
                click.echo(f"  {printable(cause)}")
    if failed := [each.dataset for each in results if each.unreadable and not each.photographs]:
        raise SceneprobeError(
            f"None of the remaining photographs of {failed[0]} can be used. If they were changed, import it again. "
            f"If they were moved, run: sceneprobe graph relink {failed[0]} FOLDER"
        )
    advise("Next: sceneprobe build NAME")
