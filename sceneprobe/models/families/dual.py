"""The scorer for dual encoders such as CLIP and SigLIP, which embed the image and the text separately."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import torch
import transformers
from PIL import Image
from transformers.models.auto.modeling_auto import MODEL_FOR_ZERO_SHOT_IMAGE_CLASSIFICATION_MAPPING_NAMES as DUAL_TYPES

from sceneprobe.models.families.checkpoint import Checkpoint
from sceneprobe.models.families.pretrained import PretrainedScorer
from sceneprobe.models.notes import note
from sceneprobe.models.options import ModelOptions
from sceneprobe.models.scorer import BLANK, Prepared, Query

# The number of tokens that one image counts as when a batch is filled.
IMAGE_TOKENS = 256
MAX_REMEMBERED_TEXTS = 500_000


class DualScorer(PretrainedScorer):
    """Scores a dual encoder. A margin is the model's own logit: the scaled cosine of the image's and the text's
    embeddings. It ranks texts, but is no yes or no.
    """

    family = "dual encoder"
    decides = False

    def __init__(self, checkpoint: Checkpoint, options: ModelOptions) -> None:
        super().__init__(checkpoint, options, "caption")
        self._embeddings: dict[str, Any] = {}
        self._has_cut_text = False

    @staticmethod
    def recognises(checkpoint: Checkpoint, trust_remote_code: bool) -> bool:
        return checkpoint.config.get("model_type") in DUAL_TYPES and "For" not in checkpoint.architecture

    def _model_class(self) -> Any:
        return transformers.AutoModel

    def prepare(self, image: Image.Image | None, queries: Sequence[Query]) -> Prepared:
        pixels = self.processor(images=[image or BLANK], return_tensors="pt")
        return Prepared(IMAGE_TOKENS, pixels, [self.prompt.as_caption(query.text, query.context) for query in queries])

    def _score(self, batch: Sequence[Prepared]) -> list[list[float]]:
        if len(self._embeddings) > MAX_REMEMBERED_TEXTS:
            self._embeddings.clear()
        self._embed_texts(sorted({text for item in batch for text in item.queries if text not in self._embeddings}))
        with self.cached_tower():
            parts = [[item] for item in batch] if self.device == "cpu" else [batch]
            images = torch.cat([self._embed_images(part) for part in parts])
        scale, bias = self.scale_and_bias()
        return [
            (torch.stack([self._embeddings[text] for text in item.queries]) @ image * scale + bias).tolist()
            for item, image in zip(batch, images, strict=True)
        ]

    def _embed_images(self, items: Sequence[Prepared]) -> Any:
        pixels = {name: torch.cat([item.image[name] for item in items]) for name in items[0].image}
        return _unit(self.model.get_image_features(**self.on_device(pixels)))

    def _embed_texts(self, texts: list[str]) -> None:
        """Embeds the texts and caches them. Texts are batched by length, as padding costs time and affects some
        models.
        """
        by_length = defaultdict(list)
        for text in texts:
            tokens = self.tokenize(text)
            by_length[len(tokens["input_ids"])].append((text, tokens))
        for length, alike in by_length.items():
            step = max(1, self.batch_tokens // length)
            for start in range(0, len(alike), step):
                some, rows = zip(*alike[start : start + step], strict=True)
                inputs = self.on_device({name: [row[name] for row in rows] for name in rows[0]})
                self._embeddings.update(zip(some, _unit(self.model.get_text_features(**inputs)), strict=True))

    def tokenize(self, text: str) -> dict[str, list[int]]:
        config = self.model.config
        limit = min(config.text_config.max_position_embeddings, self.tokenizer.model_max_length)
        # SigLIP was trained on lower-case text, padded to full length, and attends to the padding.
        siglip = config.model_type.startswith("siglip")
        text = text.lower() if siglip else text
        if not self._has_cut_text and len(self.tokenizer(text, verbose=False)["input_ids"]) > limit:
            self._has_cut_text = True
            note(f'{self.label} reads only the first {limit} tokens of a statement and its context. Too long: "{text}"')
        padding = "max_length" if siglip else False
        return self.tokenizer(
            text, padding=padding, truncation=True, max_length=limit, return_attention_mask=not siglip
        )

    def scale_and_bias(self) -> tuple[float, float]:
        model = self.model
        scale = model.logit_scale.float().exp() if hasattr(model, "logit_scale") else 1 / model.temperature.float()
        return float(scale), float(getattr(model, "logit_bias", 0.0))


def _unit(features: Any) -> Any:
    return torch.nn.functional.normalize(features.pooler_output.float(), dim=-1).cpu()
