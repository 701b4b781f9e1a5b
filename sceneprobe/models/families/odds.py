"""Computes a margin, log P(yes) - log P(no), from a model's last layer, always in float32."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch

from sceneprobe.errors import SceneprobeError


def answer_tokens(tokenizer: Any) -> tuple[list[int], list[int]]:
    """The ids of the tokens that spell "yes", and of those that spell "no", in any case and with or without a space."""

    def saying(word: str) -> list[int]:
        spellings = [space + form for form in (word, word.title(), word.upper()) for space in ("", " ")]
        tokens = {token for row in tokenizer(spellings, add_special_tokens=False)["input_ids"] for token in row}
        found = sorted(token for token in tokens if tokenizer.decode([token]).strip().lower() == word)
        if not found:
            raise SceneprobeError(f'The vocabulary of {tokenizer.name_or_path} has no token for "{word}".')
        return found

    return saying("yes"), saying("no")


def yes_over_no(logits: Any, yes: Any, no: Any) -> Any:
    """log P(yes) - log P(no), where `yes` and `no` are indices into the last axis of `logits`."""
    return logits[..., yes].float().logsumexp(-1) - logits[..., no].float().logsumexp(-1)


@contextmanager
def float32_output(layer: Any, rows: Sequence[int] | None = None) -> Iterator[None]:
    """Inside the block, the linear `layer` gives float32 outputs, recomputed for `rows` or by default for all.

    In bfloat16, rounding the last layer's output would make many pairs of margins tie.
    """

    def recompute(_: Any, inputs: tuple, output: Any) -> Any:
        picked = slice(None) if rows is None else list(rows)
        output = output.float()
        output[..., picked] = float32_linear(layer, inputs[0], picked)
        return output

    with layer.register_forward_hook(recompute):
        yield


def float32_linear(layer: Any, inputs: Any, rows: Any) -> Any:
    """The outputs `rows` of a linear layer, computed in float32."""
    bias = None if layer.bias is None else layer.bias[rows].float()
    return torch.nn.functional.linear(inputs.float().to(layer.weight.device), layer.weight[rows].float(), bias)
