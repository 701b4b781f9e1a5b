"""Computes the image features that the generator sees, with a frozen ResNet-18, and caches them on disk."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
import torch
import xxhash
from PIL import Image
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.statement import short_hash
from sceneprobe.exams.views import UnreadableImage
from sceneprobe.models.hardware import choose_device
from sceneprobe.models.imvqg.examples import Shown
from sceneprobe.models.imvqg.network import FEATURES
from sceneprobe.models.notes import note
from sceneprobe.storage import replacing
from sceneprobe.terminal import first_line

BACKBONE = "resnet18.a1_in1k"
SIDE = 224
BATCH = 16
PART = 512  # the number of views in one file of the cache, and so the most that a killed run loses


def image_features(views: Sequence[Shown], cache_folder: Path | None = None) -> torch.Tensor:
    """The features of each view as one row. The row is NaN if the image can't be read."""
    keys = {view: _key(view) for view in views}
    known = _read_cache(cache_folder) if cache_folder else {}
    missing = [view for view, key in keys.items() if key not in known]
    for start in range(0, len(missing), PART):
        part = missing[start : start + PART]
        part_keys, features = [keys[view] for view in part], _compute(part)
        known |= dict(zip(part_keys, features, strict=True))
        if cache_folder:
            readable = ~features.isnan().any(1)
            # The file is named by its keys, so that the next run overwrites any draft that a killed run left.
            with replacing(cache_folder / BACKBONE / f"{short_hash(str(part_keys))}.safetensors") as draft:
                save_file({"keys": torch.tensor(part_keys)[readable], "features": features[readable]}, draft)
        if len(missing) > PART:
            note(f"Image features: {start + len(part):,} of {len(missing):,}")
    return torch.stack([known[keys[view]] for view in views]).float() if views else torch.empty(0, FEATURES)


def _key(view: Shown) -> int:
    path = Path(view.path)
    stamp = (path.stat().st_size, path.stat().st_mtime_ns) if path.is_file() else None
    return xxhash.xxh3_64_intdigest(repr((tuple(view), stamp)).encode()) >> 1


def _read_cache(folder: Path) -> dict[int, torch.Tensor]:
    known: dict[int, torch.Tensor] = {}
    for path in (folder / BACKBONE).glob("[!.]*.safetensors"):
        try:
            part = load_file(path)
        except SafetensorError:
            continue  # What it held is computed again.
        known |= dict(zip(part["keys"].tolist(), part["features"], strict=True))
    return known


def _compute(views: Sequence[Shown]) -> torch.Tensor:
    features = torch.full((len(views), FEATURES), torch.nan, dtype=torch.float16)
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        readable = [(row, array) for row, array in enumerate(pool.map(_pixels, views)) if array is not None]
    for start in range(0, len(readable), BATCH):
        rows, arrays = zip(*readable[start : start + BATCH], strict=True)
        features[list(rows)] = _embed(torch.from_numpy(np.stack(arrays)))
    return features


def _pixels(view: Shown) -> np.ndarray | None:
    try:
        return np.asarray(view.load().resize((SIDE, SIDE), Image.Resampling.BILINEAR, reducing_gap=2))
    except UnreadableImage:
        return None


@torch.no_grad()
def _embed(pixels: torch.Tensor) -> torch.Tensor:
    backbone, device = _backbone(), choose_device(None)
    mean, deviation = (torch.tensor(backbone.pretrained_cfg[name], device=device) for name in ("mean", "std"))
    # The permuted view is in channels-last order, which convolutions are fastest on.
    return backbone(((pixels.to(device) / 255 - mean) / deviation).permute(0, 3, 1, 2)).half().cpu()


@cache
def _backbone() -> torch.nn.Module:
    import timm

    try:
        backbone = timm.create_model(BACKBONE, pretrained=True, num_classes=0)
    except OSError as error:
        raise SceneprobeError(
            f"timm/{BACKBONE} could not be fetched from the Hugging Face Hub: {first_line(error)}"
        ) from error
    return backbone.eval().requires_grad_(False).to(choose_device(None), memory_format=torch.channels_last)
