"""Wraps SAM (Segment Anything), which finds the mask of the thing inside a box."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import torch
from PIL.Image import Image
from transformers import AutoImageProcessor, Sam2Config, Sam2Model, SamModel

from sceneprobe.errors import SceneprobeError
from sceneprobe.models.families.checkpoint import Checkpoint
from sceneprobe.models.families.linear import run_linears_in_onednn
from sceneprobe.models.families.pretrained import quietly_loading
from sceneprobe.models.families.tower import run_in_bfloat16
from sceneprobe.models.hardware import choose_device, has_bfloat16
from sceneprobe.scenes.geometry import Box
from sceneprobe.scenes.masks import mask_from_array

# The side of SAM 2's input, in pixels. It was trained at 1024, but at this size it takes half the time, and agrees as
# well with people's outlines.
SAM2_SIDE = 768
MASK_SIDE = 1024  # the longest side of a stored mask; the model's own masks are coarser than that
BOXES_AT_ONCE = 16


class Outline(NamedTuple):
    mask: str | None  # None if the model found nothing in the box
    quality: float  # the model's own estimate of the mask's overlap with the true one, from 0 to 1


class Segmenter:
    """Loads a checkpoint of SAM 2, SAM 2.1 or the first SAM, and outlines boxed things with it."""

    def __init__(self, checkpoint: Checkpoint, device: str | None = None) -> None:
        source, revision, kind = checkpoint.source, checkpoint.revision, checkpoint.config.get("model_type")
        if kind not in ("sam", "sam2", "sam2_video"):
            raise SceneprobeError(f"{source} is a {kind} model. Name a checkpoint of SAM or SAM 2.")
        device = choose_device(device)
        with quietly_loading(f"{source} as a segmenter", ""):
            self.processor = AutoImageProcessor.from_pretrained(source, revision=revision)
            if kind == "sam":
                self.model = SamModel.from_pretrained(source, revision=revision)
            else:
                config = Sam2Config.from_pretrained(source, revision=revision)
                side = config.prompt_encoder_config.image_size = SAM2_SIDE
                config.vision_config.backbone_feature_sizes = [[side // stride] * 2 for stride in (4, 8, 16)]
                self.processor = type(self.processor).from_dict(
                    self.processor.to_dict() | {"size": {"height": side, "width": side}}
                )
                self.model = Sam2Model.from_pretrained(source, revision=revision, config=config)
        self.model.eval().to(device)
        run_linears_in_onednn(self.model)
        if has_bfloat16(device):
            run_in_bfloat16(self.model.vision_encoder)

    @torch.inference_mode()
    def outline(self, pictures: Sequence[Image], boxes: Sequence[Sequence[Box]]) -> list[list[Outline]]:
        """For each picture, the outlines of its boxes, which are in shares of its width and height."""
        inputs = self.processor(images=list(pictures), return_tensors="pt")
        pixels = inputs["pixel_values"].to(self.model.device)
        features = self.model.get_image_embeddings(pixels)
        side = pixels.shape[-1]
        # The first SAM keeps a picture's shape and pads it to a square. SAM 2 stretches it over the whole square.
        filled = inputs["reshaped_input_sizes"].tolist() if "reshaped_input_sizes" in inputs else None
        outlines = []
        for number, (picture, own_boxes) in enumerate(zip(pictures, boxes, strict=True)):
            own = slice(number, number + 1)
            own_features = [level[own] for level in features] if isinstance(features, list) else features[own]
            height, width = filled[number] if filled else (side, side)
            outlines.append(list(self._outlines(own_features, own_boxes, (width, height), side, picture.size)))
        return outlines

    def _outlines(
        self, features: Any, boxes: Sequence[Box], filled: tuple[int, int], side: int, size: tuple[int, int]
    ) -> Iterator[Outline]:
        """The outline of each box in one image, from the image's `features`.

        The image has `size`. The model's input is a square of `side` pixels, of which the image covers the `filled`
        width and height.
        """
        corners = torch.tensor([[x, y, x + w, y + h] for x, y, w, h in boxes]) * torch.tensor(filled * 2)
        scale = min(1, MASK_SIDE / max(size))
        shape = [max(1, round(length * scale)) for length in reversed(size)]
        for some in corners.to(self.model.device).split(BOXES_AT_ONCE):
            output = self.model(image_embeddings=features, input_boxes=some[None], multimask_output=False)
            logits = output.pred_masks[0]
            columns, rows = (max(1, round(length * logits.shape[-1] / side)) for length in filled)
            covered = torch.nn.functional.interpolate(logits[..., :rows, :columns], shape, mode="bilinear")[:, 0] > 0
            for pixels, quality in zip(covered.cpu().numpy(), output.iou_scores.flatten().tolist(), strict=True):
                mask = mask_from_array(pixels)
                yield Outline(mask, round(min(max(quality, 0.0), 1.0), 3) if mask else 0.0)
