"""Speeds up linear layers on CPUs, where they are most of a model's work."""

from functools import partial
from typing import Any

import torch


def run_linears_in_onednn(model: Any) -> None:
    """Makes the model's float32 linear layers on the CPU run in oneDNN.

    By default torch gives them to MKL, which leaves AVX-512 unused on AMD's CPUs and takes twice as long there.
    """
    if torch.backends.mkl.is_available() and torch.backends.mkldnn.is_available():
        for layer in model.modules():
            if type(layer) is torch.nn.Linear and layer.weight.is_cpu and layer.weight.dtype == torch.float32:
                layer.forward = partial(_product, layer)


def keep_attention_keys_contiguous(model: Any) -> None:
    """Lays out the keys of the model's `MultiheadAttention` layers, such as SigLIP's pooling head, by token.

    Where such a layer's weights are frozen, as they are beside an adapter, torch otherwise projects the keys with one
    small product for each token. In bfloat16 on a CPU that takes twenty times as long.
    """
    for layer in model.modules():
        if type(layer) is torch.nn.MultiheadAttention and layer.batch_first:
            layer.register_forward_pre_hook(_with_keys_by_token)


def _with_keys_by_token(_layer: Any, inputs: tuple) -> tuple:
    if len(inputs) < 3 or inputs[1] is not inputs[2] or inputs[0] is inputs[1]:
        return inputs
    keys = inputs[1].transpose(0, 1).contiguous().transpose(0, 1)
    return inputs[0], keys, keys, *inputs[3:]


def _product(layer: Any, inputs: Any) -> Any:
    # oneDNN's operator has no gradient, and autocast doesn't know it.
    if torch.is_grad_enabled() or torch.is_autocast_enabled("cpu") or inputs.ndim < 2 or not inputs.numel():
        return torch.nn.functional.linear(inputs, layer.weight, layer.bias)
    return torch.ops.mkldnn._linear_pointwise(inputs, layer.weight, layer.bias, "none", [], "")
