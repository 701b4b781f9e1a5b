"""A disk cache of a vision tower's outputs, so that a view is encoded once for all checkpoints, prompts and exams."""

import sys
import time
from collections import deque
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import torch
import transformers
import xxhash
from torch.utils._pytree import tree_flatten, tree_map_only

from sceneprobe.models.families.overrides import replaced
from sceneprobe.storage import replacing


class TowerCache:
    """Caches the tower's outputs as files in `folder`, up to `limit` bytes. It is active inside `in_use`.

    An output's key is a hash of the tower's weights, its settings and its input tensors, so it reflects all
    preprocessing.

    When the cache is full, the oldest outputs that this run has not used are removed. Those that it has used stay.
    Otherwise an exam that is larger than the cache would evict every entry before it is needed again.
    """

    def __init__(self, model: Any, tower: Any, precision: str, folder: Path, limit: int) -> None:
        self.tower, self.folder, self.limit = tower, folder, limit
        self._dtype = torch.bfloat16 if precision == "mixed" else None  # "mixed" outputs lose nothing in bfloat16.
        layers = getattr(model.config, "vision_feature_layer", None)
        self._layers_read = None if layers is None else [layers] if isinstance(layers, int) else list(layers)
        config = {name: value for name, value in tower.config.to_dict().items() if name != "_name_or_path"}
        # LoRA's scales are not in the weights.
        scales = [getattr(module, "scaling", None) for module in tower.modules()]
        settings = [transformers.__version__, type(tower).__name__, precision, config, self._layers_read, scales]
        self._tower_key = _digest(settings, list(tower.state_dict().values()))
        self._opened_at = time.time()
        files = [(file.stat(), file) for file in folder.glob("*.pt")]
        self._size = sum(status.st_size for status, _ in files)
        self._oldest = deque(file for _, file in sorted(files, key=lambda entry: entry[0].st_mtime))
        with suppress(OSError):
            self._make_room(0)  # The limit may be lower than it was.

    def in_use(self) -> AbstractContextManager[None]:
        forward = self.tower.forward
        return replaced([(self.tower, "forward", lambda *args, **kwargs: self._output(forward, args, kwargs))])

    def _output(self, forward: Callable[..., Any], args: tuple, kwargs: dict[str, Any]) -> Any:
        path = self.folder / f"{_digest(self._tower_key, (args, kwargs))}.pt"
        # A file that is missing or damaged is computed again.
        with suppress(OSError, RuntimeError, UnpicklingError, EOFError, KeyError, AttributeError):
            module, name, fields = torch.load(path, weights_only=True)
            path.touch()
            return getattr(sys.modules[module], name)(**_cast(fields, torch.float32 if self._dtype else None))
        output = forward(*args, **kwargs)
        if isinstance(output, transformers.utils.ModelOutput):
            self._keep(path, output)
        return output

    def _keep(self, path: Path, output: Any) -> None:
        """Stores an output if there is room, without the hidden states of layers that the model never reads."""
        fields = dict(output)
        if self._layers_read is not None and (states := fields.get("hidden_states")):
            read = {layer % len(states) for layer in self._layers_read}
            fields["hidden_states"] = tuple(each if n in read else torch.empty(0) for n, each in enumerate(states))
        fields = tree_map_only(torch.Tensor, torch.clone, _cast(fields, self._dtype))
        needed = sum(leaf.nbytes for leaf in tree_flatten(fields)[0] if isinstance(leaf, torch.Tensor))
        # The cache saves only time, so a full disk or another process's eviction is no reason to stop.
        with suppress(OSError, RuntimeError):
            self._make_room(needed)
            if self._size + needed <= self.limit:
                with replacing(path) as draft:
                    torch.save((type(output).__module__, type(output).__name__, fields), draft)
                self._size += path.stat().st_size

    def _make_room(self, needed: int) -> None:
        while self._size + needed > self.limit and self._oldest:
            if (status := (oldest := self._oldest.popleft()).stat()).st_mtime < self._opened_at:
                oldest.unlink()
                self._size -= status.st_size


def _cast(values: Any, dtype: torch.dtype | None) -> Any:
    return tree_map_only(torch.Tensor, lambda each: each.to(dtype) if each.is_floating_point() else each, values)


def _digest(settings: Any, values: Any) -> str:
    leaves, structure = tree_flatten(values)
    digest = xxhash.xxh3_128(f"{settings} {structure}".encode())
    for leaf in leaves:
        if isinstance(leaf, torch.Tensor):
            digest.update(f"{leaf.dtype} {leaf.shape}".encode())
            digest.update(leaf.contiguous().flatten().view(torch.uint8).numpy())
        else:
            digest.update(repr(leaf).encode())
    return digest.hexdigest()
