"""Speeds up float32 linear layers on x86 CPUs, where they are most of a model's work."""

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


def _product(layer: Any, inputs: Any) -> Any:
    # oneDNN's operator has no gradient, and autocast doesn't know it.
    if torch.is_grad_enabled() or torch.is_autocast_enabled("cpu") or inputs.ndim < 2 or not inputs.numel():
        return torch.nn.functional.linear(inputs, layer.weight, layer.bias)
    return torch.ops.mkldnn._linear_pointwise(inputs, layer.weight, layer.bias, "none", [], "")
