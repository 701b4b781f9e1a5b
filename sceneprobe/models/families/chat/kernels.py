"""Faster implementations of a few layers: norms, rotary embeddings, and the vision tower's attention.

They compute the same values as the model's own. Only the packed path uses them, so its check against the plain path
covers them too.
"""

import inspect
from contextlib import AbstractContextManager, nullcontext
from functools import cache, partial
from typing import Any

import torch
from torch.nn.attention.varlen import varlen_attn
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

from sceneprobe.models.families.overrides import Attribute, replaced
from sceneprobe.models.hardware import cpu_has_bfloat16

BY_HEAD = "sceneprobe_by_head"
ALL_WINDOWS = "sceneprobe_flash_windows"  # transformers hands the windows' bounds to any name with "flash" in it
# About how many attention scores fit in a CPU's cache.
CACHED_SCORES = 1 << 21
WINDOWED = ("qwen2_vl", "qwen2_5_vl")  # the models whose vision tower attends within windows or images of varied size
# The language models whose norm is weight * x / rms(x), and whose rotary embedding rotates the two halves of a head.
LLAMA_LIKE = ("llama", "mistral", "qwen2", "qwen3", "qwen3_vl_text", "qwen2_5_vl_text")


def faster_functions(decoder: Any, compiled: bool) -> list[Attribute]:
    """The replacements that speed this language model up, as a list for `overrides.replaced`.

    Unchanged, it spends a quarter of its time on small, unfused steps between its matrix products.
    """
    if compiled:
        return [(layer, "forward", torch.compile(layer.forward, dynamic=True)) for layer in decoder.layers]
    if decoder.config.model_type not in LLAMA_LIKE:
        return []
    norms = [module for module in decoder.modules() if isinstance(module, type(decoder.norm)) and module.weight.is_cuda]
    faster: list[Attribute] = [(norm, "forward", partial(_fused_norm, norm)) for norm in norms]
    if hasattr(source := inspect.getmodule(decoder), "apply_rotary_pos_emb"):
        faster.append((source, "apply_rotary_pos_emb", _rotate))
    return faster


def _fused_norm(norm: Any, states: Any) -> Any:
    return torch.rms_norm(states, norm.weight.shape, norm.weight, norm.variance_epsilon)


def _rotate(query: Any, key: Any, cos: Any, sin: Any, unsqueeze_dim: int = 1) -> tuple[Any, ...]:
    """The rotary embedding, without the copies that swap each head's halves."""
    cos, sin, half = cos.unsqueeze(unsqueeze_dim), sin.unsqueeze(unsqueeze_dim), query.shape[-1] // 2
    turned = query * cos, key * cos
    for states, output in zip((query, key), turned, strict=True):
        output[..., :half].addcmul_(states[..., half:], sin[..., :half], value=-1)
        output[..., half:].addcmul_(states[..., :half], sin[..., half:])
    return turned


def attention_named(config: Any, name: str) -> AbstractContextManager[None]:
    return replaced([(config, "_attn_implementation", name)])


def vision_attention(model: Any, is_mixed: bool = False) -> AbstractContextManager[None]:
    """A context manager in which the vision tower uses a faster attention, if this model and hardware have one.

    `is_mixed` says that the model is in float32 while its vision tower computes in bfloat16.
    """
    config = getattr(model.config, "vision_config", None)
    if config is None or config._attn_implementation != "sdpa" or not (is_mixed or model.dtype == torch.bfloat16):
        return nullcontext()
    if model.device.type == "cpu" and _has_bfloat16_but_no_amx():
        return attention_named(config, BY_HEAD)
    # Without the flash-attn package, Qwen-VL makes a call for every window of every image in every layer.
    if (
        model.device.type == "cuda"
        and model.config.model_type in WINDOWED
        and torch.cuda.get_device_capability()[0] >= 8
    ):
        return attention_named(config, ALL_WINDOWS)
    return nullcontext()


def is_faster_by_head(like: Any) -> bool:
    """Whether `by_head` beats torch's fused attention for tensors like this one.

    It does on a CPU that has bfloat16 instructions but no AMX. There torch's attention leaves those instructions
    unused, and takes twice as long.
    """
    in_bfloat16 = like.dtype == torch.bfloat16 or torch.is_autocast_enabled("cpu")
    return like.device.type == "cpu" and in_bfloat16 and _has_bfloat16_but_no_amx()


@cache
def _has_bfloat16_but_no_amx() -> bool:
    return cpu_has_bfloat16() and not torch.cpu._is_amx_tile_supported()


def _attend_by_head(module: Any, query: Any, key: Any, value: Any, attention_mask: Any, **settings: Any) -> tuple:
    causal = settings.get("is_causal", getattr(module, "is_causal", True))
    if attention_mask is not None or causal is not False or query.shape != key.shape or query.shape[2] < 256:
        return sdpa_attention_forward(module, query, key, value, attention_mask, **settings)
    return by_head(query, key, value, None, settings.get("scaling")).transpose(1, 2).contiguous(), None


def by_head(query: Any, key: Any, value: Any, mask: Any, scale: float | None) -> Any:
    """Plain attention, computed a few heads at a time so that the scores stay in the CPU's cache. `mask` is
    additive.
    """
    step = max(2, CACHED_SCORES // (query.shape[2] * key.shape[2]))
    outputs = []
    query = query * (scale or query.shape[-1] ** -0.5)
    for q, k, v in zip(*(states.flatten(0, 1).split(step) for states in (query, key, value)), strict=True):
        scores = q @ k.mT if mask is None else (q @ k.mT).add_(mask[0])
        outputs.append(scores.softmax(-1) @ v)
    return torch.cat(outputs).unflatten(0, query.shape[:2])


def _attend_in_windows(module: Any, query: Any, key: Any, value: Any, attention_mask: Any, **settings: Any) -> tuple:
    """Attention over all windows of all images in one call, for Qwen-VL's vision tower."""
    states = (states[0].transpose(0, 1) for states in (query, key, value))
    bounds, longest = settings["cu_seq_lens_q"].int(), int(settings["max_length_q"])
    return varlen_attn(*states, bounds, bounds, longest, longest)[None], None


AttentionInterface.register(ALL_WINDOWS, _attend_in_windows)
AttentionInterface.register(BY_HEAD, _attend_by_head)
AttentionMaskInterface.register(BY_HEAD, sdpa_mask)
