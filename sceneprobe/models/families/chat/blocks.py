"""Encodes an image into a *block*: the embeddings that the language model receives in place of the image's tokens.

A block is computed once, and can then be placed anywhere in any number of conversations.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from sceneprobe.models.families.chat.template import ChatTemplate
from sceneprobe.models.hardware import on_device


@dataclass(eq=False)
class ImageBlock:
    """One image's tokens, from its first patch to its last. `encode_blocks` fills in the last three fields.

    `span` is where those tokens are in `inputs`. `before` and `after` are the text that the processor puts around them.
    """

    inputs: dict[str, Any]  # the processor's output for the image alone
    span: slice
    before: str
    after: str
    embeddings: Any = None
    positions: Any = None  # position ids from 0, with one row for each axis: Qwen-VL has three
    deepstack: Sequence[Any] = ()  # what Qwen3-VL adds to the image's tokens in the first layers

    def __len__(self) -> int:
        return self.span.stop - self.span.start


def prepare_block(
    copies: list[Any], template: ChatTemplate, image_token: int, image_options: dict[str, Any]
) -> ImageBlock:
    """Runs the processor on an image, and returns its block, not yet encoded.

    `copies` holds the image once or several times, and the block is that of the first copy. See `PackedPath._sources`
    for why.
    """
    text = template.placeholder * len(copies)
    inputs = template.processor(
        text=[text], images=[copies], add_special_tokens=False, return_tensors="pt", **image_options
    )
    inputs.pop("labels", None)
    tokens = inputs["input_ids"][0].numpy()
    patches = np.flatnonzero(tokens == image_token).reshape(len(copies), -1).tolist()
    before, after = (
        "" if template.is_paligemma else template.tokenizer.decode(part, clean_up_tokenization_spaces=False)
        for part in (tokens[: patches[0][0]], tokens[patches[-1][-1] + 1 :])
    )
    return ImageBlock(dict(inputs), slice(patches[0][0], patches[0][-1] + 1), before, after)


def encode_blocks(blocks: Sequence[ImageBlock], model: Any) -> None:
    """Encodes the blocks that have no embeddings yet. Those of one shape go through the vision tower together."""
    by_shape: dict[object, list[ImageBlock]] = defaultdict(list)
    for block in blocks:
        if block.embeddings is None:
            shape = tuple(tensor.shape for tensor in block.inputs.values())
            # One image is enough to fill a CPU, and more would only overflow its cache.
            by_shape[block if model.device.type == "cpu" else shape].append(block)
    for alike in by_shape.values():
        inputs = [on_device(block.inputs, model) for block in alike]
        received = _decoder_inputs(model, {name: torch.cat([one[name] for one in inputs]) for name in inputs[0]})
        for row, block in enumerate(alike):
            _fill(block, received, row, len(alike))


def _fill(block: ImageBlock, received: dict[str, Any], row: int, rows: int) -> None:
    positions = received.get("position_ids")
    if positions is not None and positions.ndim == 3:
        positions = positions[-3:, row, block.span].cpu().numpy()
        block.positions = positions - positions.min()
    else:
        block.positions = np.arange(len(block))[None]
    block.deepstack = [level.chunk(rows)[row].clone() for level in received.get("deepstack_visual_embeds") or ()]
    block.embeddings = received["inputs_embeds"][row, block.span].clone()
    block.inputs = {}


class _Intercepted(Exception):
    pass


def _decoder_inputs(model: Any, inputs: dict[str, Any]) -> dict[str, Any]:
    """The arguments that the model would pass to its language model for these inputs.

    It runs the model's own code and interrupts it at that call, so we need not know how each architecture tiles and
    merges images.
    """
    received: dict[str, Any] = {}

    def intercept(_: Any, args: tuple, kwargs: dict[str, Any]) -> None:
        received.update(kwargs)
        raise _Intercepted

    with model.get_decoder().register_forward_pre_hook(intercept, with_kwargs=True):
        try:
            model(**inputs, use_cache=False)
        except _Intercepted:
            return received
    raise NotImplementedError("its language model was not found")
