"""Wraps an object detector, which finds things in a photograph that nobody has annotated."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from PIL.Image import Image, Resampling
from transformers import AutoImageProcessor, AutoModelForObjectDetection

from sceneprobe.models.families.checkpoint import find_checkpoint
from sceneprobe.models.families.linear import run_linears_in_onednn
from sceneprobe.models.families.pretrained import quietly_loading
from sceneprobe.models.families.tower import run_in_bfloat16
from sceneprobe.models.hardware import choose_device, has_bfloat16

# A quick `Detector` scales an image to fit these lengths of its shorter and longer side. DETR's own are 800 and 1333.
QUICK_SHORTER, QUICK_LONGER = 600, 1000
# On a CPU, kernels are compiled and kept for each shape of input, at tens of megabytes each. To keep the shapes few, an
# image is stretched a little, to sides that are multiples of this.
QUICK_STEP = 100


class Detection(NamedTuple):
    name: str
    box: tuple[int, int, int, int]  # x, y, width, height
    confidence: float


def quick_size(size: tuple[int, int]) -> tuple[int, int]:
    """The width and height at which a quick detector sees a picture of `size`."""
    scale = min(QUICK_SHORTER / min(size), QUICK_LONGER / max(size))
    width, height = (QUICK_STEP * max(3, round(side * scale / QUICK_STEP)) for side in size)
    return width, height


class Detector:
    """DETR, or any other model that transformers loads for object detection.

    With `quick`, it sees a smaller image and computes in bfloat16 where it can. It then misses some of the smallest
    things.
    """

    def __init__(self, name: str, device: str | None = None, quick: bool = False) -> None:
        checkpoint, device = find_checkpoint(name), choose_device(device)
        self.name = checkpoint.source
        with quietly_loading(f"{name} as an object detector", ""):
            self.model = AutoModelForObjectDetection.from_pretrained(self.name, revision=checkpoint.revision)
            self.processor = AutoImageProcessor.from_pretrained(self.name, revision=checkpoint.revision)
        self.model.eval().to(device)
        # Images are not reduced for a model whose input has a fixed size, or is small already.
        self._reduces = quick and (self.processor.size.get("shortest_edge") or 0) > QUICK_SHORTER
        if quick:
            run_linears_in_onednn(self.model.to(memory_format=torch.channels_last))
        if quick and has_bfloat16(device):
            run_in_bfloat16(self.model.base_model)  # The heads stay in float32, which a box's corners need.

    def detect(self, image: Image, least: float, size: tuple[int, int]) -> list[Detection]:
        """The things that are found with a confidence of at least `least`, the most confident first.

        Their boxes are scaled to `size` (width, height), since `image` may be a scaled copy of the annotated
        photograph.
        """
        return self.detect_all([image], least, [size])[0]

    @torch.inference_mode()
    def detect_all(
        self, images: Sequence[Image], least: float, sizes: Sequence[tuple[int, int]]
    ) -> list[list[Detection]]:
        """As `detect`, for a batch."""
        if self._reduces:
            images = [image.resize(quick_size(image.size), Resampling.BILINEAR) for image in images]
        resizing = {"do_resize": False} if self._reduces else {}
        inputs = self.processor(images=list(images), return_tensors="pt", **resizing)
        outputs = self.model(**inputs.to(self.model.device))
        shapes = [size[::-1] for size in sizes]
        results = self.processor.post_process_object_detection(outputs, threshold=least, target_sizes=shapes)
        return [self._detections(found, size) for found, size in zip(results, sizes, strict=True)]

    def _detections(self, found: dict[str, Any], size: tuple[int, int]) -> list[Detection]:
        corners = found["boxes"].cpu().round().clamp(min=0).minimum(torch.tensor(size * 2)).int().tolist()
        names = [self.model.config.id2label[label] for label in found["labels"].tolist()]
        detections = [
            Detection(name, (left, top, right - left, bottom - top), score)
            for name, (left, top, right, bottom), score in zip(names, corners, found["scores"].tolist(), strict=True)
            if right > left and bottom > top and name != "N/A"  # COCO's unused class numbers have this name.
        ]
        return sorted(detections, key=lambda detection: -detection.confidence)
