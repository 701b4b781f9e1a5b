"""The learner for dual encoders, such as CLIP and SigLIP.

The adapter is in the last blocks of the image tower and of the text tower. The frozen blocks below them run only once
for each image and each text.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

import torch
from PIL import Image
from torch.utils._pytree import tree_map

from sceneprobe.errors import SceneprobeError
from sceneprobe.models.families.dual import DualScorer
from sceneprobe.models.families.overrides import replaced
from sceneprobe.models.tuning.examples import ModelInput
from sceneprobe.models.tuning.learner import Learner, Outputs, linear_layers

# How many of each tower's last blocks get the adapter. The image tower learns too, since its pooled embedding says
# little about which thing is where.
ADAPTED_BLOCKS = 3


class Encoded(NamedTuple):
    """An image or a text after the frozen blocks of its tower."""

    inputs: dict[str, Any]  # the tower's keyword arguments
    states: Any  # the output of the last frozen block


class _Reached(Exception):
    """Ends a forward pass after the last frozen block, and carries that block's output."""


class Tower:
    """The image tower or the text tower, split into its frozen blocks and its adapted ones."""

    def __init__(self, module: Any, features: Callable[..., Any], label: str) -> None:
        self._features = features
        lists = [each for name, each in module.named_modules() if name.endswith(("encoder.layers", "encoder.layer"))]
        if len(lists) != 1 or len(lists[0]) < 2:
            raise SceneprobeError(f"{label} can't be tuned, since one of its towers is no stack of transformer blocks.")
        first = max(1, len(lists[0]) - ADAPTED_BLOCKS)
        self._frozen, self.adapted = list(lists[0][:first]), list(lists[0][first:])

    def encode(self, inputs: dict[str, Any]) -> Encoded:
        """Runs the frozen blocks only."""

        def stop(_module: Any, _args: tuple, output: Any) -> None:
            raise _Reached(output)

        with self._frozen[-1].register_forward_hook(stop):
            try:
                self._features(**inputs)
            except _Reached as reached:
                # Only the shape of the pixels matters from here on, and this way they take no room.
                shapes = {
                    name: each.new_zeros(()).expand(each.shape) if each.is_floating_point() else each
                    for name, each in inputs.items()
                }
                return Encoded(shapes, reached.args[0])
        raise AssertionError("The tower did not run its blocks.")

    def embeddings(self, items: dict[Hashable, Encoded]) -> dict[Hashable, Any]:
        """Runs the rest of the tower, and returns each item's embedding with unit length.

        The model's own forward pass is used, with each frozen block replaced by a function that returns the stored
        states. Items are batched by shape, so that nothing is padded.
        """
        by_shape = defaultdict(list)
        for key, item in items.items():
            by_shape[tuple(each.shape for each in item.inputs.values())].append(key)
        found: dict[Hashable, Any] = {}
        for keys in by_shape.values():
            inputs, states = tree_map(lambda *rows: torch.cat(rows), *(items[key] for key in keys))
            with replaced([(block, "forward", partial(_constant, states)) for block in self._frozen]):
                pooled = self._features(**inputs).pooler_output
            found |= dict(zip(keys, torch.nn.functional.normalize(pooled.float(), dim=-1), strict=True))
        return found


def _constant(value: Any, *_args: Any, **_kwargs: Any) -> Any:
    return value


class DualLearner(Learner):
    scorer: DualScorer

    @cached_property
    def _images(self) -> Tower:
        return Tower(self.model.vision_model, self.model.get_image_features, self.scorer.label)

    @cached_property
    def _texts(self) -> Tower:
        return Tower(self.model.text_model, self.model.get_text_features, self.scorer.label)

    def _adapted_layers(self) -> list[str]:
        return linear_layers(self.model, self._images.adapted + self._texts.adapted)

    def _encode(self, image: Image.Image) -> Encoded:
        return self._images.encode(self.scorer.on_device(self.scorer.prepare(image, []).image))

    def _encode_text(self, text: str) -> Encoded:
        tokens = {name: [row] for name, row in self.scorer.tokenize(text).items()}
        with self._in_precision():
            return self._texts.encode(self.scorer.on_device(tokens))

    def forward(self, statements: Sequence[ModelInput]) -> Outputs:
        captions = [self.scorer.prompt.as_caption(query.text, query.context) for _, query in statements]
        for caption in captions:
            if caption not in self._files:
                self._store(caption, partial(self._encode_text, caption))
        file_views = [file_view for file_view, _ in statements]
        images = self._images.embeddings({each: self._stored(each) for each in dict.fromkeys(file_views)})
        with self._in_precision():
            texts = self._texts.embeddings({each: self._stored(each) for each in dict.fromkeys(captions)})
        cosines = torch.stack(
            [
                images[file_view] @ texts[caption].to(images[file_view].device)
                for file_view, caption in zip(file_views, captions, strict=True)
            ]
        )
        scale, bias = self.scorer.scale_and_bias()
        return Outputs(cosines * scale + bias, torch.zeros_like(cosines))
