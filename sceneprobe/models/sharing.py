"""Letting all rows of a batch share the work on their one image, without rewriting the model's `forward`."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch.utils._pytree import tree_leaves, tree_map_only


@contextmanager
def computed_once(model: Any, names: str) -> Iterator[None]:
    """Inside the block, each module whose name matches runs once, on one row, and repeats that answer for every row."""
    modules = {module: module.forward for name, module in model.named_modules() if re.fullmatch(names, name)}
    for module, forward in modules.items():
        module.forward = _remembering(forward)
    try:
        yield
    finally:
        for module, forward in modules.items():
            module.forward = forward


def _remembering(forward: Callable[..., Any]) -> Callable[..., Any]:
    outputs = []

    def remembered(*args: Any, **kwargs: Any) -> Any:
        rows = next(len(leaf) for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor))
        if not outputs:
            args, kwargs = tree_map_only(torch.Tensor, lambda tensor: tensor[:1], (args, kwargs))
            outputs.append(forward(*args, **kwargs))
        return tree_map_only(torch.Tensor, lambda tensor: tensor.expand(rows, *tensor.shape[1:]), outputs[0])

    return remembered
