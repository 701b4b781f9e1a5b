"""Chooses the device that a model runs on, and the precision and batch size that suit that device."""

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import torch

from sceneprobe.errors import SceneprobeError


def choose_device(asked: str | None) -> str:
    """The device that was asked for, or by default the best one. "auto" spreads a model's layers over all GPUs."""
    best = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    if asked is None or (asked == "auto" and best != "cuda"):
        return best
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    found = list(dict.fromkeys(["cpu", best, *gpus]))
    if asked not in (*found, "auto"):
        raise SceneprobeError(f'No device "{asked}" on this machine. Found: {", ".join(found)}.')
    return asked


def is_cuda(device: str) -> bool:
    return device.startswith(("cuda", "auto"))


def choose_precision(device: str) -> str:
    """The default precision on a device: half precision on CUDA, "mixed" on a CPU with bfloat16, else float32.

    "mixed" uses bfloat16 only in the vision tower, which encodes the image. The tower is most of a CPU's work, and its
    rounding moves margins least.
    """
    if is_cuda(device):
        return "bfloat16" if torch.cuda.is_bf16_supported(including_emulation=False) else "float16"
    return "mixed" if device == "cpu" and cpu_has_bfloat16() else "float32"


def has_bfloat16(device: str) -> bool:
    return choose_precision(device) in ("bfloat16", "mixed")


def cpu_has_bfloat16() -> bool:
    """Whether the CPU has bfloat16 instructions and torch may use them, which ONEDNN_MAX_CPU_ISA can forbid."""
    return bool(torch.cpu._is_avx512_bf16_supported() and torch.ops.mkldnn._is_mkldnn_bf16_supported())


def choose_batch_tokens(device: str) -> int:
    # A CPU gains nothing from batches that outgrow its caches.
    return 16384 if is_cuda(device) else 1024


def in_precision(inputs: Mapping[str, Any], model: Any) -> dict[str, Any]:
    """A processor's output as tensors, with floats in the model's precision."""
    tensors = {name: torch.as_tensor(value) for name, value in inputs.items()}
    return {name: t.to(model.dtype) if t.is_floating_point() else t for name, t in tensors.items()}


def on_device(inputs: Mapping[str, Any], model: Any) -> dict[str, Any]:
    return {name: tensor.to(model.device) for name, tensor in in_precision(inputs, model).items()}


@contextmanager
def single_threaded_preprocessing(device: str) -> Iterator[None]:
    """Limits torch to one thread in the threads that prepare images, so that they don't compete for cores.

    A model that runs on the CPU keeps all of its threads.
    """
    threads = torch.get_num_threads()
    if device == "cpu":
        # When the count is set from another thread, it applies to threads that start later, and not to this one.
        with ThreadPoolExecutor(1) as elsewhere:
            elsewhere.submit(torch.set_num_threads, 1)
    else:
        torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def is_out_of_memory(error: RuntimeError) -> bool:
    # Only CUDA has an exception of its own for this.
    return isinstance(error, torch.OutOfMemoryError) or any(
        words in str(error) for words in ("out of memory", "can't allocate memory")
    )
