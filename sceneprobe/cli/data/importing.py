"""`sceneprobe import`: imports annotations, and prints how their classes were understood."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sceneprobe.cli.options import advise, with_workspace
from sceneprobe.terminal import printable
from sceneprobe.workspace import Workspace

if TYPE_CHECKING:
    from sceneprobe.graphdb.datasets import Dataset
    from sceneprobe.graphdb.importing import Imported

MOST_CLASSES, MOST_NOUNS = 100, 15  # the most classes in the printed table, and the most nouns in one sentence
# `segment` is suggested if more than this share of the entities lack a mask. Data sets with masks of their own lack a
# few.
WORTH_SEGMENTING = 0.01


@click.command("import", short_help="Put annotation files into the graph.")
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--format", metavar="FORMAT", help="The files' format. [default: recognised from their content]")
@click.option("--images", metavar="DIR", help="The folder of the images. [default: looked for beside the files]")
@click.option("--dataset", metavar="NAME", help="The data set's name. A data set of that name is replaced.")
@click.option(
    "--exhaustive",
    is_flag=True,
    help="Promise that every instance of every class has a box, so that exams may count things and call them absent.",
)
@click.option(
    "--complete", metavar="A,B", multiple=True, help="Promise the same as --exhaustive, for these classes only."
)
@click.option("--subset", metavar="train|valid|test", help="Import only this part of the data set's own split.")
@with_workspace
def command(
    paths: tuple[Path, ...],
    format: str | None,
    images: str | None,
    dataset: str | None,
    exhaustive: bool,
    complete: tuple[str, ...],
    subset: str | None,
    workspace: Workspace,
) -> None:
    """Put annotation files, folders or archives into the graph: all of them, or none.

    Importing the same files again changes nothing, and importing changed ones replaces their data set.
    """
    from rich.console import Console

    from sceneprobe.graphdb.importing import import_scenes

    with Console(stderr=True).status("Opening the files") as status:
        results = import_scenes(
            paths,
            format=format,
            images=images,
            dataset=dataset,
            exhaustive=exhaustive,
            complete=[name.strip() for names in complete for name in names.split(",") if name.strip()],
            subset=subset,
            progress=status.update,
            workspace=workspace,
        )
    show(results)
    _suggest_segment([result.dataset.name for result in results], workspace)


def _suggest_segment(names: list[str], workspace: Workspace) -> None:
    from sceneprobe.graphdb import GraphBusy, open_graph
    from sceneprobe.graphdb.segments import boxes_to_segment

    # The import is done, and must not seem to have failed because someone else has begun to write.
    with suppress(GraphBusy), open_graph(workspace) as graph:
        imported = [each for each in graph.datasets() if each.name in names]
        boxes = boxes_to_segment(graph, imported)
        if boxes > WORTH_SEGMENTING * sum(each.entity_count for each in imported):
            advise(f"About {boxes:,} boxes have no mask, which statements on color need. Make them: sceneprobe segment")


def show(results: "list[Imported]") -> None:
    for result in results:
        click.echo(f"{result.dataset.name}: {result.outcome} ({result.dataset.format}; {size_of(result.dataset)})")
        if result.previous and result.outcome == "replaced":
            origin = "".join(f", from {file}" for file in json.loads(result.previous.files)[:1])
            click.echo(f"  in place of {size_of(result.previous)}{origin}")
        for note, amount in sorted(result.notes.items(), key=lambda item: -item[1]):
            if amount:
                click.echo(f"  {amount:>9,}  {printable(note)}")
        for line in (*_classes(result), *_marking(result), *_subsets(result)):
            click.echo(f"  {printable(line)}")


def _classes(result: "Imported") -> Iterator[str]:
    """The lines that show each class with its sentence. If there are too many to list, the doubtful ones are kept."""
    if not result.classes:
        return
    shown = result.classes
    if len(shown) > MOST_CLASSES:
        shown = sorted(shown, key=lambda each: (each.sentence is not None, not each.doubt))[:MOST_CLASSES]
    width = min(30, max(len(each.name) for each in shown))
    yield f"Classes (correct them in {result.class_file}, and import again):"
    for name, sentence, doubt, *_ in shown:
        if sentence is None:
            yield f"  x {name:<{width}}  kept out of exams: {doubt or 'the class file says use = false'}"
        else:
            yield f"  {'?' if doubt else ' '} {name:<{width}}  {sentence}" + (f"  (guessed: {doubt})" if doubt else "")
    if len(shown) < len(result.classes):
        yield f"    and {len(result.classes) - len(shown):,} more, in that file"
    if result.class_sheet:
        yield f"To see each class beside its sentence, open {result.class_sheet}"
    if regions := [each.name for each in result.classes if not each.countable]:
        yield f"Taken as regions or textures, and so not counted or compared: {_some(regions)}."


def _some(names: list[str]) -> str:
    return ", ".join(names[:MOST_NOUNS]) + f" and {len(names) - MOST_NOUNS:,} more" * (len(names) > MOST_NOUNS)


def _marking(result: "Imported") -> Iterator[str]:
    """The lines that say which classes are taken as completely marked, and how to declare more."""
    reason = f", since {result.marking}" if result.marking else ""
    if complete := [each.name for each in result.classes if each.complete] or result.complete:
        yield f"Taken as completely marked{reason}: {_some(complete)}."
    elif result.dataset.entity_count or result.marking:
        yield f"No class is taken as completely marked throughout{reason}."
        if result.may_be_exhaustive and not result.dataset.exhaustive:
            yield "If every instance of every class is marked, add --exhaustive. Exams can then say that a thing is"
            yield "absent, count things exactly, and name one without a close-up."
            if result.classes:
                yield "If that is so of some classes only, name them: --complete A,B."


def _subsets(result: "Imported") -> Iterator[str]:
    if len(result.subsets) > 1:
        sizes = ", ".join(f"{name} {size:,}" for name, size in result.subsets.items())
        yield f"Its own split, by images: {sizes}. --subset NAME imports one part, without copies of train."


def size_of(dataset: "Dataset") -> str:
    return f"{dataset.image_count:,} images, {dataset.entity_count:,} entities, {dataset.phrase_count:,} phrases"
