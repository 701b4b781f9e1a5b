"""Draws what an earlier decision was about, for the dashboard's History tab and for showing conflicts."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from PIL.Image import Image

from sceneprobe.analysis.display.pictures import Row, draw_outlines, outlined, picture
from sceneprobe.discovery.display import view_of
from sceneprobe.discovery.review.labels import rows_by_id
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.decisions import Act, Decision
from sceneprobe.exams.views import UnreadableImage
from sceneprobe.graphdb import has_graph, open_graph
from sceneprobe.graphdb.edits.replay import element_of
from sceneprobe.graphdb.image_graph import ImageGraph, read_images
from sceneprobe.scenes.tables import image_keys_in
from sceneprobe.workspace import Workspace


def pictures_of(acts: Sequence[Act], workspace: Workspace) -> list[Image | None]:
    """A picture for each act (the decisions of one command or key press), or None if its image has no readable file.

    It is the view of the exam row that the act judged, or else the act's image with boxes on the things decided on.
    """
    rows, images = _rows_judged(acts, workspace), {}
    if has_graph(workspace):
        with open_graph(workspace) as graph:
            images = read_images(graph, (key for act in acts for key in _possible_images(act[0])))
    pictures: list[Image | None] = []
    for act in acts:
        row = next(filter(None, (rows.get(_row_of(each)) for each in act)), None)
        image = next(filter(None, map(images.get, _possible_images(act[0]))), None)
        try:
            pictures.append(picture(row, boxes=True) if row else _with_boxes(image, act, workspace) if image else None)
        except UnreadableImage:
            pictures.append(None)
    return pictures


def _possible_images(decision: Decision) -> list[str]:
    """The texts that might be the key of the decision's image. In a claim's key, the image's key ends at a colon."""
    return [*image_keys_in(decision.key), decision.key.partition(": ")[0]]


def _row_of(decision: Decision) -> tuple[str | None, str]:
    """The name of the exam and the id of the row that the decision is about. The name is None if there is no exam."""
    return decision.details.get("exam"), decision.details.get("row") or decision.key.rpartition("|")[2]


def _rows_judged(acts: Sequence[Act], workspace: Workspace) -> dict[tuple[str | None, str], Row]:
    wanted: defaultdict[str, set[str]] = defaultdict(set)
    for act in acts:
        for exam, id in [(exam, id) for exam, id in map(_row_of, act) if exam][:1]:
            wanted[exam].add(id)
    rows: dict[tuple[str | None, str], Row] = {}
    for exam, ids in wanted.items():
        with suppress(SceneprobeError):  # The exam has been removed, or built again without these rows.
            rows |= {(exam, row["id"]): row for row in rows_by_id(exam, sorted(ids), workspace)}
    return rows


def _with_boxes(image: ImageGraph, act: Act, workspace: Workspace) -> Image:
    """The image with the act's entities outlined. A review of a whole photograph shows the entities that were kept."""
    added = (each for each in map(element_of, act) if each and each.image == image.key)
    image = image.with_added(added)
    kept = [key for each in act for keys in each.marks.values() for key in keys]
    keys = kept if any(each.kind == "complete" for each in act) else [each.key for each in act]
    ends = (end for key in keys if key in image.phrases for end in image.phrases[key].ends)
    entities = {image.entities[key] for key in (*keys, *ends) if key in image.entities}
    shown = view_of(image, None, workspace).load()
    things = outlined(sorted((each.name, each.box) for each in entities if each.box))
    draw_outlines(shown, things, (0, 0, *(image.size or shown.size)))
    return shown
