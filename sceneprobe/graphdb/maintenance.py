"""Removes a data set from the graph, and points the graph and its exams at an image folder that has moved."""

from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

import pyarrow.parquet as pq

from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.exam import Exam, exam_names, write_exam
from sceneprobe.graphdb.datasets import Dataset
from sceneprobe.graphdb.graph import Graph
from sceneprobe.graphdb.opening import open_graph
from sceneprobe.scenes.image_files.identity import has_digest
from sceneprobe.workspace import Workspace

COMPARED_FILES = 100  # `relink` checks that all files exist, and compares the content of up to this many


def remove_dataset(name: str, *, workspace: Workspace | None = None) -> Dataset:
    """Remove a data set, and return its record. Exams and image files are not touched.

    People's decisions on it are kept, and apply again if it is imported again.
    """
    with open_graph(workspace, write=True) as graph:
        stored = {dataset.name: dataset for dataset in graph.datasets()}
        if name not in stored:
            raise SceneprobeError(f"The graph has no data set {name!r}. Found: {', '.join(stored) or 'none'}.")
        graph.change(dropped=[stored[name]])
    return stored[name]


class Relinked(NamedTuple):
    """What `relink` updated."""

    graph: bool  # whether the graph was updated; false if only exams still have the data set
    exams: list[str]  # the names of the exams that were updated
    skipped: list[str]  # exams of an earlier data set of that name, whose images are not in the folder


def relink(dataset: str, folder: str | Path, *, workspace: Workspace | None = None) -> Relinked:
    """Record that a data set's images are now in `folder`, in the graph and in every exam that shows them.

    The folder must hold the same files under the same names. Scores stay valid, since they are keyed by the files'
    content.
    """
    workspace, folder = workspace or Workspace(), Path(folder).expanduser()
    if not folder.is_dir():
        raise SceneprobeError(f"{folder}: no such folder.")
    exams = [Exam(name, workspace) for name in exam_names(workspace)]
    exams = [exam for exam in exams if exam.manifest["datasets"].get(dataset, {}).get("images") is not None]
    found = [exam for exam in exams if _has_images(exam, dataset, folder)]
    with open_graph(workspace, write=True) as graph:
        stored = {each.name: each for each in graph.datasets()}
        if dataset in stored:
            _check_images(graph, stored[dataset], folder)
            graph.edit([("graph/relocate", asdict(stored[dataset]) | {"images": workspace.portable(folder)})])
        elif not exams:
            raise SceneprobeError(
                f"No data set {dataset!r} in the graph or an exam. Found: {', '.join(stored) or 'none'}."
            )
        elif not found:
            raise SceneprobeError(f"{folder} lacks images that the exam {exams[0].name} shows.")
    for exam in found:
        _relink_exam(exam, dataset, workspace.portable(folder))
    return Relinked(
        dataset in stored, [exam.name for exam in found], [exam.name for exam in exams if exam not in found]
    )


def _check_images(graph: Graph, dataset: Dataset, folder: Path) -> None:
    files = graph.read("graph/image_files", dataset=dataset.name).sort("path")
    if files.is_empty():
        raise SceneprobeError(f"{dataset.name} was imported without images. Import it again with --images {folder}")
    if missing := [path for path in files["path"] if not (folder / path).is_file()]:
        raise SceneprobeError(f"{folder} lacks {len(missing):,} of {dataset.name}'s images, such as {missing[0]!r}.")
    for path, digest in files.gather_every(1 + len(files) // COMPARED_FILES).iter_rows():
        if digest and not has_digest(folder / path, digest):
            raise SceneprobeError(
                f"{folder / path} is not the file that was imported. If these are the right images, "
                f"import {dataset.name} again with --images {folder}"
            )


def _has_images(exam: Exam, dataset: str, folder: Path) -> bool:
    paths = pq.read_table(exam.path, columns=["image_path"], filters=[("dataset", "=", dataset)])["image_path"]
    return all((folder / path).is_file() for path in paths.unique().drop_null().to_pylist())


def _relink_exam(exam: Exam, dataset: str, images: str) -> None:
    exam.manifest["datasets"][dataset]["images"] = images
    with pq.ParquetFile(exam.path) as file:
        tables = map(file.read_row_group, range(file.num_row_groups))
        write_exam(exam.name, tables, exam.manifest, exam.workspace)
