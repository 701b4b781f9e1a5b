"""Finds a photograph's masks, detections and colors. A model runs only for what the cache lacks."""

import json
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from PIL.Image import Image

from sceneprobe.errors import SceneprobeError
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.models.families.checkpoint import Checkpoint
from sceneprobe.scenes.geometry import Box
from sceneprobe.scenes.image_files.identity import has_digest
from sceneprobe.scenes.image_files.pixels import UnreadableImage, load_image
from sceneprobe.scenes.mask_colors import find_colors
from sceneprobe.scenes.masks import mask_area
from sceneprobe.segmentation.cache import ResultCache
from sceneprobe.segmentation.tasks import ImageTask
from sceneprobe.workspace import Workspace

if TYPE_CHECKING:
    from sceneprobe.models.detection import Detector
    from sceneprobe.models.segmenter import Segmenter

LEAST_SCORE = 0.5  # the lowest confidence of a detection that is kept
MODEL_SIDE = 1024  # Neither model sees more pixels a side, so a much larger photograph is reduced as it is read.


class Opened(NamedTuple):
    """A photograph whose file is the one that was imported, and what the cache lacks for it."""

    task: ImageTask
    new_boxes: list[Box]
    needs_detector: bool
    picture: Image | None  # None if no model has to see it


class Found(NamedTuple):
    """One photograph's row of `FOUND_IN_IMAGES` and its rows of `FOUND_MASKS`, the tables of `graphdb/segments.py`."""

    image: tuple
    masks: list[tuple]


class Finder:
    """Works on photographs in three steps: `open`, `run_models` and `found_in`.

    Each model is loaded when the first photograph needs it. `open` and `found_in` may run in several threads.
    """

    def __init__(
        self, segmenter: Checkpoint, detector: Checkpoint, device: str | None, lexicon: Lexicon, workspace: Workspace
    ) -> None:
        self._segmenter_checkpoint, self._detector_checkpoint = segmenter, detector
        self._outlines, self._detections = ResultCache(segmenter, workspace), ResultCache(detector, workspace)
        self._device, self._lexicon = device, lexicon

    def open(self, task: ImageTask) -> Opened:
        """Finds what the cache lacks for the photograph, and reads its pixels if a model has to see them.

        Raises `UnreadableImage` for a file that is missing, damaged or changed.
        """
        try:
            is_same = has_digest(task.file, task.digest)
        except OSError as error:
            raise UnreadableImage(f"{task.file}: {error.strerror}.") from error
        if not is_same:
            raise UnreadableImage(f"{task.file} has changed since it was imported.")
        known = self._outlines.read(task.digest)
        boxes = [box for box in dict.fromkeys(task.boxes.values()) if _prompt(task, box) not in known]
        detect = task.wants_detections and _prompt(task) not in self._detections.read(task.digest)
        picture = load_image(task.file, reduced_to=MODEL_SIDE) if boxes or detect else None
        return Opened(task, boxes, detect, picture)

    def run_models(self, batch: Sequence[Opened]) -> None:
        """Adds to the cache what it lacks for these photographs."""
        _in_fitting_batches(self._outline, [each for each in batch if each.new_boxes])
        _in_fitting_batches(self._detect, [each for each in batch if each.needs_detector])

    def found_in(self, task: ImageTask) -> Found:
        """The photograph's masks and detections, which must be in the cache by now, with colors from its pixels."""
        known = self._outlines.read(task.digest)
        outlines = [known[_prompt(task, box)] for box in task.boxes.values()]
        image_colors, mask_colors = find_colors(task.file, [mask for mask, _ in outlines])
        model = self._segmenter_checkpoint.source
        masks = [
            (key, task.digest, mask, model, quality, mask_area(mask, task.size) if mask else 0, *colors)
            for key, (mask, quality), colors in zip(task.boxes, outlines, mask_colors, strict=True)
        ]
        detections = None
        if task.wants_detections:
            seen = self._detections.read(task.digest)[_prompt(task)]
            named = [[self._lexicon.parse_noun(name)[0], *box, score] for name, box, score in seen]
            detections = json.dumps(named, separators=(",", ":"))
        return Found((task.key, task.digest, task.salt, image_colors, detections), masks)

    def _outline(self, batch: Sequence[Opened]) -> None:
        boxes = [[_in_shares(box, each.task.size) for box in each.new_boxes] for each in batch]
        results = self._segmenter.outline(_pictures(batch), boxes)
        for each, outlines in zip(batch, results, strict=True):
            prompts = (_prompt(each.task, box) for box in each.new_boxes)
            self._outlines.add(each.task.digest, dict(zip(prompts, outlines, strict=True)))

    def _detect(self, batch: Sequence[Opened]) -> None:
        results = self._detector.detect_all(_pictures(batch), LEAST_SCORE, [each.task.size for each in batch])
        for each, detections in zip(batch, results, strict=True):
            seen = [(name, box, round(score, 3)) for name, box, score in detections]
            self._detections.add(each.task.digest, {_prompt(each.task): seen})

    @cached_property
    def _segmenter(self) -> "Segmenter":
        from sceneprobe.models.segmenter import Segmenter

        return Segmenter(self._segmenter_checkpoint, self._device)

    @cached_property
    def _detector(self) -> "Detector":
        from sceneprobe.models.detection import Detector

        return Detector(self._detector_checkpoint.source, self._device, quick=True)


def _prompt(task: ImageTask, box: Box | tuple[()] = ()) -> str:
    """What a model is asked of a photograph, as a key of the cache: the size that boxes refer to, and maybe a box."""
    return " ".join(map(str, (*task.size, *box)))


def _in_shares(box: Box, size: tuple[int, int]) -> Box:
    return Box(box.x / size[0], box.y / size[1], box.w / size[0], box.h / size[1])


def _pictures(batch: Sequence[Opened]) -> list[Any]:
    return [each.picture for each in batch]


def _in_fitting_batches(work: Callable[[Sequence[Opened]], None], batch: Sequence[Opened]) -> None:
    """Calls `work` on the batch, or on its halves if the device has too little memory for it."""
    if not batch:
        return
    try:
        work(batch)
        return
    except RuntimeError as error:
        from sceneprobe.models.hardware import is_out_of_memory

        if not is_out_of_memory(error):
            raise
        if len(batch) == 1:
            raise SceneprobeError("The device has too little memory for one photograph. Try --device cpu.") from error
    _in_fitting_batches(work, batch[: len(batch) // 2])
    _in_fitting_batches(work, batch[len(batch) // 2 :])
