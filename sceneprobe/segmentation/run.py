"""Runs `segment`, which gives boxes their masks and has a detector look for things that nobody marked.

Its *findings* for a photograph are those masks and detections, and the colors measured in its pixels. The graph is open
only to plan the work, and briefly to store each part of the findings, so that other commands can use it meanwhile.
"""

import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from sceneprobe.errors import SceneprobeError, require_extra
from sceneprobe.graphdb import Graph, GraphBusy, open_graph, retry_while_busy
from sceneprobe.graphdb.datasets import Dataset
from sceneprobe.graphdb.segments import FOUND_IN_IMAGES, FOUND_MASKS, store_segments
from sceneprobe.models.families.checkpoint import find_checkpoint
from sceneprobe.models.notes import progress
from sceneprobe.scenes.image_files.pixels import UnreadableImage
from sceneprobe.scenes.mask_colors import THREADS
from sceneprobe.segmentation.finder import Finder, Found, Opened
from sceneprobe.segmentation.tasks import ImageTask, image_tasks
from sceneprobe.workspace import Workspace

SEGMENTER, DETECTOR = "facebook/sam2.1-hiera-tiny", "facebook/detr-resnet-50"
GPU_BATCH = 16  # the number of photographs in a batch on a GPU. A CPU gains nothing from batches.
# Findings go into the graph after this long or this many photographs, so that a run that is stopped is of use too.
SECONDS_A_COMMIT, PHOTOGRAPHS_A_COMMIT = 300, 4000


@dataclass
class Segmented:
    """What one run did for one data set."""

    dataset: str
    photographs: int = 0  # the photographs that were processed, whether or not anything was found
    masks: int = 0
    searched: int = 0  # the photographs that the detector searched, now or in a cached result
    cached: int = 0  # the photographs for which no model had to run
    unreadable: list[str] = field(default_factory=list)  # for each photograph that was skipped, its file and the cause


def segment(
    datasets: str | Sequence[str] = (),
    *,
    model: str | Path = SEGMENTER,
    detector: str | Path = DETECTOR,
    device: str | None = None,
    replace: bool = False,
    workspace: Workspace | None = None,
) -> list[Segmented]:
    """Make masks for boxes, and look for unmarked things, in the `datasets` or else in all data sets.

    A box gets a mask if it has none, holds one thing that is large enough, and that thing may be repainted or has an
    annotated color. A photograph is searched if it has a box of a noun that the `detector` knows and that is not
    completely marked.

    A run that was stopped resumes. With `replace`, the masks and detections of earlier runs are replaced too. Masks
    that came with the annotations always stay.
    """
    workspace = workspace or Workspace()
    require_extra("models", "torch", "transformers", "timm")
    with open_graph(workspace) as graph:
        chosen = _chosen(graph, [datasets] if isinstance(datasets, str) else datasets)
        checkpoints = find_checkpoint(str(model)), find_checkpoint(str(detector))
        if not (classes := checkpoints[1].config.get("id2label", {}).values()):
            raise SceneprobeError(f"{detector} is no object detector: its config.json names no classes.")
        with graph.ignoring_edits():
            plan = {each.name: list(image_tasks(graph, each, classes, replace)) for each in chosen}
        finder = Finder(*checkpoints, device, graph.lexicon(), workspace)
    batch_size = _batch_size(device) if any(plan.values()) else 1
    results = []
    for name, tasks in plan.items():
        results.append(result := Segmented(name))
        with progress(f"Segmenting {name}", len(tasks), "photographs") as advance:
            _store_in_parts(name, _findings(tasks, finder, batch_size, result, advance), workspace)
    return results


def _chosen(graph: Graph, names: Sequence[str]) -> list[Dataset]:
    stored = {dataset.name: dataset for dataset in graph.datasets()}
    if unknown := [name for name in names if name not in stored]:
        raise SceneprobeError(f"The graph has no data set {unknown[0]!r}. Found: {', '.join(stored)}.")
    return [stored[name] for name in dict.fromkeys(names or stored)]


def _batch_size(device: str | None) -> int:
    from sceneprobe.models.hardware import choose_device, is_cuda

    return GPU_BATCH if is_cuda(choose_device(device)) else 1


def _findings(
    tasks: list[ImageTask], finder: Finder, batch_size: int, result: Segmented, advance: Callable[[int], None]
) -> Iterator[Found]:
    """Yields each photograph's findings, and counts them in `result`.

    While the models work on one batch, other threads read the next batch and measure the colors of the previous one.
    """
    batches = [tasks[start : start + batch_size] for start in range(0, len(tasks), batch_size)]
    with ThreadPoolExecutor(THREADS) as pool:
        opening: deque[list[Future[Opened]]] = deque()
        measuring: deque[list[Future[Found]]] = deque()
        # Each batch is opened in one pass of this loop, shown to the models in the next, and collected in the third.
        # The two empty batches at the end give the last batch its remaining passes.
        for batch in (*batches, [], []):
            opening.append([pool.submit(finder.open, each) for each in batch])
            if len(opening) > 1:
                opened = _readable(opening.popleft(), result, advance)
                finder.run_models(opened)
                result.cached += sum(each.picture is None for each in opened)
                measuring.append([pool.submit(finder.found_in, each.task) for each in opened])
            if len(measuring) > 1:
                for found in _readable(measuring.popleft(), result, advance):
                    result.photographs += 1
                    result.masks += sum(mask is not None for _, _, mask, *_ in found.masks)
                    result.searched += found.image[-1] is not None  # the column `detections`
                    advance(1)
                    yield found


def _readable(futures: list[Future], result: Segmented, advance: Callable[[int], None]) -> list:
    """Waits for the futures and returns their results. An unreadable photograph is noted in `result` and skipped."""
    values = []
    for future in futures:
        try:
            values.append(future.result())
        except UnreadableImage as error:
            result.unreadable.append(str(error))
            advance(1)
    return values


def _store_in_parts(dataset: str, findings: Iterator[Found], workspace: Workspace) -> None:
    """Stores the findings in the graph as they arrive, a part at a time.

    If another command is writing to the graph, the part is kept and stored with the next one, so the run goes on.
    """
    waiting, since = [], time.monotonic()
    for number, found in enumerate(findings, 1):
        waiting.append(found)
        if number % PHOTOGRAPHS_A_COMMIT == 0 or time.monotonic() - since >= SECONDS_A_COMMIT:
            with suppress(GraphBusy):
                _store(dataset, waiting, workspace)
                waiting = []
            since = time.monotonic()
    if waiting:
        retry_while_busy(lambda: _store(dataset, waiting, workspace))


def _store(dataset: str, part: list[Found], workspace: Workspace) -> None:
    masks = pl.DataFrame([row for found in part for row in found.masks], FOUND_MASKS, orient="row")
    images = pl.DataFrame([found.image for found in part], FOUND_IN_IMAGES, orient="row")
    with open_graph(workspace, write=True) as graph:
        store_segments(graph, dataset, masks, images)
