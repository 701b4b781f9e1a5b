"""Traces the label of an exam's row to the annotations that it rests on, and rejects wrong labels."""

import json
from collections.abc import Sequence
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sceneprobe.arguments import Names, listed
from sceneprobe.discovery.display import described
from sceneprobe.discovery.review.decide import decide, decision_on, journal_act
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.decisions import Decision, rejected_keys
from sceneprobe.exams.exam import Exam
from sceneprobe.graphdb import open_graph
from sceneprobe.graphdb.image_graph import ImageGraph, Stored, StoredPhrase, read_images
from sceneprobe.scenes.tables import is_mask_key
from sceneprobe.workspace import Workspace


def trace(exam: str, row_id: str, *, workspace: Workspace | None = None) -> pd.DataFrame:
    """A table of where a row's label comes from: its statement, image, annotation files, entities and phrases."""
    workspace = workspace or Workspace()
    (row,) = rows_by_id(exam, [row_id], workspace)
    verdict = "true" if row["label"] else f"false, by {row['witness'] or 'no witness'}"
    rejected = " (rejected)" if row["claim"] in rejected_keys(workspace) else ""
    lines = [("statement", row["claim"], f"{row['text']} Labelled {verdict}.{rejected}")]
    lines.append(("image", row["image"], row["image_path"] or "no file"))
    if Exam(exam, workspace).is_from_graph:
        lines += _sources_of(row, workspace)
    return pd.DataFrame(lines, columns=["what", "key", "detail"])


def reject_row(exam: str, row_ids: Names, *, workspace: Workspace | None = None) -> list[Decision]:
    """Record that the labels of these rows are wrong.

    Reports then leave their quartets out, and later exams neither state nor deny their claims. If a true row states an
    annotated phrase word for word, that phrase is rejected too. So are the masks with which a row's view was repainted.
    """
    workspace = workspace or Workspace()
    decisions = rejections_of_rows(exam, listed(row_ids), workspace)
    return (decide if Exam(exam, workspace).is_from_graph else journal_act)(decisions, workspace)


def rejections_of_rows(exam: str, row_ids: Sequence[str], workspace: Workspace) -> list[Decision]:
    """The decisions that `reject_row` would record."""
    rows = rows_by_id(exam, row_ids, workspace)
    decisions = [decision for row in rows for decision in rejections_of(row, exam)]
    if not Exam(exam, workspace).is_from_graph:
        return decisions
    with open_graph(workspace) as graph:
        images = read_images(graph, (row["image"] for row in rows))
    stated = (_stated_phrase(row, images[row["image"]]) for row in rows if row["image"] in images)
    return decisions + [decision_on("reject", phrase) for phrase in stated if phrase]


def rejections_of(row: dict[str, Any], exam: str | None) -> list[Decision]:
    """The decisions that reject a row's claim, and the masks of any repainted things, which are the likeliest fault."""
    details = {"exam": exam, "row": row["id"], "text": row["text"]}
    masks = [key for key in row["phrase_keys"] or () if is_mask_key(key)]
    return [
        Decision("reject", row["claim"], details),
        *(Decision("reject", key, details | {"text": f"the mask of {key.partition('|')[0]}"}) for key in masks),
    ]


def _stated_phrase(row: dict[str, Any], image: ImageGraph) -> StoredPhrase | None:
    """The annotated phrase that a true row states word for word, if there is one.

    A claim that only follows from a phrase, as "fewer than four dogs" follows from "two dogs", states none.
    """
    phrase = image.phrases.get(row["phrase_keys"][0]) if row["label"] and row["phrase_keys"] else None
    if phrase is None or phrase.origin == "derived" or phrase.predicate in ("contains", "counts"):
        return None
    target = image.entities[phrase.object].name if phrase.table == "relations" else phrase.object
    return phrase if row["phrases"][0][1:] == [phrase.predicate, target] else None


def rows_by_id(exam: str, ids: Sequence[str], workspace: Workspace) -> list[dict[str, Any]]:
    wanted = pa.array(ids, pa.string())
    batches = Exam(exam, workspace).batches()
    found = {row["id"]: row for table in batches for row in table.filter(pc.is_in(table["id"], wanted)).to_pylist()}
    if missing := [each for each in ids if each not in found]:
        raise SceneprobeError(f'The exam "{exam}" has no row {missing[0]!r}. Rows have an "id" in exports and reports.')
    return [found[each] for each in ids]


def _sources_of(row: dict[str, Any], workspace: Workspace) -> list[tuple[str, str, str]]:
    with open_graph(workspace) as graph:
        image, lexicon = read_images(graph, [row["image"]]).get(row["image"]), graph.lexicon()
        files = [file for each in graph.datasets() if each.name == row["dataset"] for file in json.loads(each.files)]
    lines = [("annotation file", row["dataset"], str(workspace.folder / file)) for file in files]
    for what, keys in (("phrase", row["phrase_keys"]), ("entity", row["entity_keys"])):
        for key in dict.fromkeys(keys):
            if image and (stored := image.contents.get(key)):
                lines.append((what, key, f"{described(stored, image, lexicon)}: {_provenance(stored, image)}"))
            elif is_mask_key(key):
                lines.append(("mask", key, "the view repaints the pixels of this mask"))
            else:
                lines.append((what, key, "no longer in the graph"))
    return lines


def _provenance(stored: Stored, image: ImageGraph) -> str:
    origin = {
        "annotated": f'annotated on the image "{image.name}"',
        "parsed": f'parsed from a caption of the image "{image.name}"',
        "derived": "derived from the image's boxes and other annotations",
        "answered": "answered by people" if stored.imported else "answered by a person",
        "proposed": f"proposed by {stored.source} in round {stored.round}",
    }[stored.origin]
    return f"{origin}, {stored.status}"
