"""The hints that `build` and the dashboard give on how to get more statements out of the graph."""

from collections.abc import Iterator

import polars as pl

from sceneprobe.exams.decisions import standing
from sceneprobe.exams.exam import Exam
from sceneprobe.generators.reliability.scene_view import UNMARKED_RIVALS
from sceneprobe.graphdb import open_graph
from sceneprobe.graphdb.edits import open_synced_graph
from sceneprobe.graphdb.segments import boxes_to_segment
from sceneprobe.workspace import Workspace

# The formats in which people usually label their own images, and which may therefore be completely marked. The public
# crowd-sourced formats never are.
OWN_FORMATS = ("table", "coco")
ENOUGH_COLOR = 300  # With this many color statements, `segment` is not suggested.
FEWEST_WORTH_SEGMENTING = 10  # `segment` is suggested only if it would outline at least this many boxes.


def steps_before_building(workspace: Workspace) -> Iterator[str]:
    """Hints on unfinished discovery and review: pending proposals, and photographs without annotations or review."""
    with open_synced_graph(workspace) as graph:
        bare = [each.name for each in graph.datasets() if each.format == "photographs"]
        if not bare and not (workspace.folder / "rounds").exists():
            return  # There is nothing to say, and on the embedded engine the query below would read every phrase.
        added = graph.read("discovery/added")
    pending = added.filter(status="pending")["amount"].sum() if len(added) else 0
    if pending:
        yield f"Proposals are left out until they are confirmed. To see the {pending:,} waiting: sceneprobe review list"
    complete = {each.details["image"] for each in standing(workspace) if each.kind == "complete"}
    for name in bare:
        own = added.filter(pl.col("image").str.starts_with(f"{name}/")) if len(added) else added
        if own.is_empty():
            yield f"{name} has no annotations. To have a model propose some: sceneprobe discover"
        elif unchecked := set(own["image"]) - complete:
            yield (
                f"In {name}, counts and absences need someone to say that all is marked. Photographs that lack it: "
                f"{len(unchecked):,}, such as {min(unchecked)!r}. Do it under Discovery in `sceneprobe dashboard`, "
                "or with `sceneprobe review accept IMAGE`."
            )


def steps_after_building(exam: Exam) -> Iterator[str]:
    """Hints on what would make this exam larger: running `segment`, or importing with --exhaustive."""
    yield from _masks_that_would_help(exam)
    if exam.manifest["kind"] != "hard":
        yield from _completeness_that_would_help(exam)


def _masks_that_would_help(exam: Exam) -> Iterator[str]:
    """Suggest `segment` if the exam has few color statements, also compared with its largest category.

    The comparison keeps the hint away from an exam that is simply small.
    """
    options, counts = exam.manifest["options"], exam.manifest["categories"]
    is_thin = counts.get("color", 0) < min(ENOUGH_COLOR, max(counts.values()) / 2)
    if is_thin and options["edits"] and "color" in options["categories"]:
        with open_graph(exam.workspace) as graph:
            boxes = boxes_to_segment(graph)
        if boxes >= FEWEST_WORTH_SEGMENTING:
            yield f"With masks, about {boxes:,} boxed things could be repainted to test color. Run: sceneprobe segment"


def _completeness_that_would_help(exam: Exam) -> Iterator[str]:
    """Suggest --exhaustive if statements were left out because an image might have unmarked things."""
    is_short = "presence" in exam.manifest["options"]["categories"] and "presence" not in exam.manifest["categories"]
    if not (is_short or any(UNMARKED_RIVALS in rules for rules in exam.manifest["dropped"].values())):
        return
    with open_graph(exam.workspace) as graph:
        partial = [each.name for each in graph.datasets() if each.format in OWN_FORMATS and not each.exhaustive]
    if partial:
        yield (
            "Statements are left out where things may be unmarked. "
            f"If every instance is marked in {', '.join(partial)}, import again with --exhaustive."
        )
