"""Finds a model's *vision tower*, the part that encodes the image and does most work, and changes its precision."""

from functools import wraps
from typing import Any

import torch
from torch.utils._pytree import tree_map_only


def tower_of(model: Any) -> Any | None:
    """The model's vision tower, or None for a model that mixes image and text from its first layer."""
    tower = model.get_encoder(modality="image")
    return None if tower is model or tower is model.base_model else tower


def run_in_bfloat16(tower: Any) -> None:
    """Makes the tower compute its matrix products in bfloat16. Its weights and the rest of the model stay in float32.

    Its output is rounded to bfloat16 too, so that the cache can store it at half the size without changing it.
    """
    forward = tower.forward

    @wraps(forward)
    def rounded(*args: Any, **kwargs: Any) -> Any:
        with torch.autocast(next(tower.parameters()).device.type, torch.bfloat16):
            output = forward(*args, **kwargs)
        return tree_map_only(
            torch.Tensor, lambda each: each.bfloat16().float() if each.is_floating_point() else each, output
        )

    tower.forward = rounded
