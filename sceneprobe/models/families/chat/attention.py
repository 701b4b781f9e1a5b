"""The attention function for a trie that is laid out as one sequence. Each token sees only its own conversation.

A mask over the whole sequence would grow with the square of the batch. So the sequence is cut into *spans*, and each
span attends only to the tokens that it can see: its own, and its ancestors in the trie.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from transformers import AttentionInterface

from sceneprobe.models.families.chat.kernels import attention_named, by_head, is_faster_by_head

NAME = "sceneprobe_trie"
# cuDNN's attention is left out. It makes a new plan for every shape, and no two tries have the same shape.
BACKENDS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


class Span(NamedTuple):
    """One stretch of the sequence, for which attention is computed in a single call."""

    queries: slice
    keys: Any  # a slice, or the indices of the queries' ancestors and of the queries
    mask: Any  # None if the keys form one unbranched path, so that the much faster causal kernels can be used


@dataclass
class TrieLayout:
    """Says which tokens of the sequence see which: token i sees token j if starts[j] <= i < ends[j].

    Usually starts[j] is j, which is causal attention. It is lower in models that let earlier tokens see later ones: see
    `trie_pass.Lookahead`. `depths` has each token's index within its own conversation, for sliding windows.
    """

    starts: np.ndarray
    ends: np.ndarray
    depths: np.ndarray
    cuts: list[int]  # the boundaries of the spans
    layers_served: int = 0  # how many layers have used this layout
    _spans: dict[tuple, list[Span]] = field(default_factory=dict)

    def spans(self, window: int | None, like: Any) -> list[Span]:
        kind = window, like.device
        if kind not in self._spans:
            self._spans[kind] = [self._span(start, stop, window, like) for start, stop in pairwise(self.cuts)]
        return self._spans[kind]

    def _span(self, start: int, stop: int, window: int | None, like: Any) -> Span:
        """Finds the keys that the tokens from `start` to `stop` can see, and builds their mask if they need one."""
        seen = np.flatnonzero((self.starts < stop) & (self.ends > start))
        columns = np.stack([seen, self.starts[seen], self.ends[seen], self.depths[seen]])
        keys, starts, ends, depths = torch.from_numpy(columns).to(like.device)
        picked = slice(seen[0], seen[-1] + 1) if seen[-1] - seen[0] + 1 == len(seen) else keys
        is_line = (self.ends[seen] >= stop).all() and (self.starts[seen] == seen).all()
        if is_line and len(seen) <= min(2 * (stop - start), window or len(seen)):
            return Span(slice(start, stop), picked, None)
        queries = torch.arange(start, stop, device=like.device)[:, None]
        visible = (starts <= queries) & (queries < ends)
        if window is not None:
            visible &= torch.from_numpy(self.depths[start:stop, None]).to(like.device) - depths < window
        # Kernels copy a mask whose rows aren't aligned, in every layer.
        mask = like.new_zeros(stop - start, -(-len(seen) // 16) * 16)[:, : len(seen)].masked_fill_(~visible, -torch.inf)
        return Span(slice(start, stop), picked, mask[None, None])


@torch.compiler.disable
def attend(module: Any, query: Any, key: Any, value: Any, _: Any, *, layout: TrieLayout, **settings: Any) -> tuple:
    """Computes one layer's attention, span by span. It has the signature that transformers' AttentionInterface
    needs.
    """
    if any(settings.get(name) is not None for name in ("softcap", "s_aux")):
        raise NotImplementedError("its attention is of an unusual kind")
    layout.layers_served += 1
    # With tokens as the outer axis, a span's keys are whole rows.
    query, key, value = (states[0].transpose(0, 1) for states in (query, key, value))
    if (repeats := query.shape[1] // key.shape[1]) > 1:
        key, value = key.repeat_interleave(repeats, dim=1), value.repeat_interleave(repeats, dim=1)
    outputs, scale = [], settings.get("scaling")
    for span in layout.spans(settings.get("sliding_window"), query):
        # A causal kernel wants as many queries as keys, so there the ancestors' outputs are computed and dropped.
        causal = span.mask is None
        parts = query[span.keys if causal else span.queries], key[span.keys], value[span.keys]
        q, k, v = (part[None].transpose(1, 2) for part in parts)
        if not causal and is_faster_by_head(query):
            output = by_head(q, k, v, span.mask, scale)
        else:
            output = torch.nn.functional.scaled_dot_product_attention(q, k, v, span.mask, is_causal=causal, scale=scale)
        outputs.append(output.transpose(1, 2)[:, span.queries.start - span.queries.stop :])
    return torch.cat(outputs, dim=1), None


AttentionInterface.register(NAME, attend)


@contextmanager
def trie_attention(decoder: Any) -> Iterator[None]:
    """Makes the language model use `attend` inside the block."""
    with attention_named(decoder.config, NAME), sdpa_kernel(BACKENDS):
        yield
