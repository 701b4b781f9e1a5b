import json

import numpy as np
import pytest

from sceneprobe.scenes.masks import mask_from_array
from sceneprobe.segmentation import run, segment
from sceneprobe.segmentation.finder import Finder


class Models:
    """Stands in for both models: a mask fills its box, and every picture has one television."""

    def __init__(self, folder):
        self.outlined, self.searched, self.fails_after, self.largest_batch = 0, 0, None, 99
        self.names = {}
        for role in ("model", "other", "detector"):
            (folder / role).mkdir()
            (folder / role / "config.json").write_text(json.dumps({"role": role, "id2label": {"1": "horse"}}))
            self.names[role] = str((folder / role).resolve())

    def segment(self, *datasets, model="model", **options):
        return segment(datasets, model=self.names[model], detector=self.names["detector"], **options)

    def outline(self, pictures, boxes):
        if len(pictures) > self.largest_batch:
            raise RuntimeError("CUDA out of memory")
        if self.fails_after is not None and self.outlined >= self.fails_after:
            raise KeyboardInterrupt
        self.outlined += sum(map(len, boxes))
        return [[self._filled(box, each.size) for box in own] for each, own in zip(pictures, boxes, strict=True)]

    def _filled(self, box, size):
        x, y, w, h = (round(share * length) for share, length in zip(box, size * 2, strict=True))
        return mask_from_array(np.ones((h, w)), size, (x, y)), 0.9

    def detect_all(self, pictures, least, sizes):
        self.searched += len(pictures)
        return [[("tv", (1, 2, 30, 40), 0.75)] for _ in pictures]


@pytest.fixture
def models(tmp_path, monkeypatch):
    models = Models(tmp_path)
    monkeypatch.setattr(Finder, "_segmenter", models)
    monkeypatch.setattr(Finder, "_detector", models)
    monkeypatch.setattr(run, "_batch_size", lambda device: 1)
    return models
