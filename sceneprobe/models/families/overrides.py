"""Temporarily replaces methods or attributes of a loaded model, for example to run its vision tower only once."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import torch
from torch.utils._pytree import tree_leaves, tree_map_only

Attribute = tuple[Any, str, Any]  # an object, the name of one of its attributes, and the value to set


def computed_once(model: Any, names: str) -> AbstractContextManager[None]:
    """Inside the block, each module whose name matches the pattern `names` runs only once, on a batch's first row.

    That output is then repeated for every row of every call. So use this only while all rows show the same image.
    """
    modules = [module for name, module in model.named_modules() if re.fullmatch(names, name)]
    return replaced([(module, "forward", _remembering(module.forward)) for module in modules])


@contextmanager
def replaced(attributes: Sequence[Attribute]) -> Iterator[None]:
    """Sets the attributes for the block, and restores their earlier values afterwards."""
    usual = [(owner, name, getattr(owner, name)) for owner, name, _ in attributes]
    for attribute in attributes:
        setattr(*attribute)
    try:
        yield
    finally:
        for attribute in usual:
            setattr(*attribute)


def _remembering(forward: Callable[..., Any]) -> Callable[..., Any]:
    outputs: list[Any] = []

    def remembered(*args: Any, **kwargs: Any) -> Any:
        rows = next(len(leaf) for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor))
        if not outputs:
            args, kwargs = tree_map_only(torch.Tensor, lambda tensor: tensor[:1], (args, kwargs))
            outputs.append(forward(*args, **kwargs))
        return tree_map_only(torch.Tensor, lambda tensor: tensor.expand(rows, *tensor.shape[1:]), outputs[0])

    return remembered
