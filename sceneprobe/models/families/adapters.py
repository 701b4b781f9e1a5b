"""Loads a LoRA adapter onto a model, including adapters that were saved under the layer names of transformers 4."""

import re
import warnings
from collections import defaultdict
from typing import Any

import torch

from sceneprobe.errors import SceneprobeError, require_extra
from sceneprobe.models.families.checkpoint import Checkpoint

# Matches the name of a layer inside one of a transformer's numbered blocks, and not its embeddings or its head.
IN_A_BLOCK = re.compile(r"\.\d+\.")
# Splits the key of a saved weight into peft's prefix, the module's path, and the weight's name inside the module.
KEY = re.compile(r"(base_model\.model\.|)(.*?)(\.(?:lora_|base_layer\.|token_adapter\.).*|\.[^.]+)$")
# The parts of a module's dotted path that releases of transformers have added or taken out.
WRAPPERS = {"model", "language_model", "vision_model", "text_model"}


def with_adapter(model: Any, adapter: Checkpoint) -> Any:
    """Adds the adapter's layers to `model` in place, and returns it. Raises an error unless all of its weights fit."""
    require_extra("models", "peft")
    import peft
    from peft.tuners.lora import LoraLayer

    config = peft.PeftConfig.from_pretrained(adapter.source, revision=adapter.revision)
    weights = peft.load_peft_weights(adapter.source, device="cpu", revision=adapter.revision)
    weights = _in_todays_names(weights, config, [name for name, _ in model.named_modules()])
    advice = "Check its base model, or merge it into that model with the libraries that trained it."
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            loaded = peft.set_peft_model_state_dict(peft.PeftModel(model, config), weights)
        except KeyError as error:
            raise SceneprobeError(f"The adapter {adapter.source} lacks weights for {error}. {advice}") from None
    # peft would only warn of missing weights, and the run would then score a model that nobody trained.
    if missing := [key for key in loaded.missing_keys if ".lora_" in key]:
        raise SceneprobeError(f"The adapter {adapter.source} lacks weights for {_module_of(missing[0])}. {advice}")
    if unused := loaded.unexpected_keys:
        raise SceneprobeError(
            f"{len(unused)} weights of the adapter {adapter.source} fit no layer of its base model, such as those for "
            f"{_module_of(unused[0])}. {advice}"
        )
    for name, layer in model.named_modules():
        # Merging is faster, but in half precision it would round a small update away. There, only the layers outside
        # the blocks are merged, since the scorer reads the head's weights directly.
        if isinstance(layer, LoraLayer) and (model.dtype == torch.float32 or not IN_A_BLOCK.search(name)):
            base = layer.get_base_layer()
            base.weight = torch.nn.Parameter(base.weight.clone())  # It may be tied to a layer without the adapter.
            layer.merge()
    return model


def _in_todays_names(weights: dict[str, Any], config: Any, modules: list[str]) -> dict[str, Any]:
    """The weights under the paths that their modules have now. If any has moved, `config` is changed to match.

    An adapter of transformers 4 has `vision_tower.vision_model.encoder` where the model now has
    `model.vision_tower.encoder`, for example. A path is mapped only if exactly one module fits it.
    """
    from peft.utils.other import get_pattern_key

    by_core: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for module in modules:
        by_core[_core(module)].append(module)

    def today(path: str) -> str:
        fitting = by_core.get(_core(path), [])
        return fitting[0] if len(fitting) == 1 else path

    if all(today(path) == path for path in map(_module_of, weights)):
        return weights
    # The config's names and patterns are for the old paths, so each module is now named in full.
    adapted = sorted({_module_of(key) for key in weights if ".lora_" in key})
    for setting in "rank_pattern", "alpha_pattern":
        given = getattr(config, setting) or {}
        found = {today(path): given.get(get_pattern_key(given, path)) for path in adapted}
        setattr(config, setting, {path: value for path, value in found.items() if value is not None})
    config.target_modules = set(map(today, adapted))
    config.modules_to_save = config.modules_to_save and list(map(today, config.modules_to_save))
    config.exclude_modules = config.layers_to_transform = config.layers_pattern = None
    return {KEY.sub(lambda key: key[1] + today(key[2]) + key[3], name, 1): each for name, each in weights.items()}


def _module_of(key: str) -> str:
    return KEY.sub(r"\2", key, 1)


def _core(path: str) -> tuple[str, ...]:
    """The path without its WRAPPERS, which is the same in every release of transformers."""
    return tuple(part for part in path.split(".") if part not in WRAPPERS)
