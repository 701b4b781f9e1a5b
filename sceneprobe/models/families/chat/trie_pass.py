"""Runs the language model once over a trie, with the positions and attention that each conversation would have
alone.
"""

from collections.abc import Sequence
from enum import Enum, auto
from typing import Any

import numpy as np
import torch

from sceneprobe.models.families.chat.attention import TrieLayout, trie_attention
from sceneprobe.models.families.chat.blocks import ImageBlock
from sceneprobe.models.families.chat.trie import Trie

# The least and the most tokens of a span, for which attention is computed in one call: see `attention.py`.
MIN_SPAN, MAX_SPAN = 128, 2048


class Lookahead(Enum):
    """Which tokens attend to later tokens too, in models whose attention is not wholly causal."""

    NONE = auto()
    IMAGE = auto()  # In Gemma 3, the patches of one image all see each other.
    PROMPT = auto()  # In PaliGemma all of a prompt's tokens do, so statements share only the vision tower's work.


def last_states(decoder: Any, trie: Trie, blocks: Sequence[ImageBlock], lookahead: Lookahead) -> Any:
    """The hidden state at the end of each conversation, in the order of `trie.leaves`."""
    symbols = np.array(trie.symbols)
    images = {int(node): blocks[~symbols[node]] for node in np.flatnonzero(symbols < 0)}
    widths = np.ones_like(symbols)
    widths[list(images)] = [len(block) for block in images.values()]
    offsets = np.concatenate([[0], widths.cumsum()])
    placed = dict(zip(offsets[list(images)], images.values(), strict=True))

    embed = decoder.get_input_embeddings()
    device = embed.weight.device
    embeddings = embed(torch.from_numpy(symbols.clip(0).repeat(widths)).to(device))
    for start, block in placed.items():
        embeddings[start : start + len(block)] = block.embeddings
    positions = torch.from_numpy(_positions(trie, images, widths, offsets)).to(device)
    layout = _layout(trie, symbols, widths, offsets, lookahead)
    with trie_attention(decoder):
        states = decoder(
            inputs_embeds=embeddings[None],
            position_ids=positions[:, None] if len(positions) > 1 else positions,
            use_cache=False,
            layout=layout,
            **_deepstack(list(images.values()), (symbols < 0).repeat(widths), device),
        ).last_hidden_state
    # A recurrent or convolutional layer would run straight through from one statement into the next.
    if layout.layers_served != decoder.config.num_hidden_layers:
        raise NotImplementedError("not all of its layers are plain attention")
    return states[0, (offsets[1:] - 1)[list(trie.leaves.values())]]


def _positions(trie: Trie, images: dict[int, ImageBlock], widths: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The position ids of the trie's tokens, with one row for each axis.

    With multimodal rotary positions, an image advances the position only by the number of patches on its longer side.
    """
    steps = np.ones_like(widths)
    steps[list(images)] = [block.positions.max() + 1 for block in images.values()]
    axes = max((len(block.positions) for block in images.values()), default=1)
    positions = np.tile(trie.depths(steps).repeat(widths), (axes, 1))
    for node, block in images.items():
        positions[:, offsets[node] : offsets[node + 1]] += block.positions
    return positions


def _layout(
    trie: Trie, symbols: np.ndarray, widths: np.ndarray, offsets: np.ndarray, lookahead: Lookahead
) -> TrieLayout:
    """Builds the attention layout. `widths` has each node's number of tokens, and `offsets` its first token's index."""
    tokens = np.arange(offsets[-1])
    node_starts = offsets[:-1].repeat(widths)
    depths = trie.depths(widths).repeat(widths) + tokens - node_starts
    starts = {Lookahead.NONE: tokens, Lookahead.IMAGE: node_starts, Lookahead.PROMPT: tokens - depths}[lookahead]
    # Cut where each image begins, and where the conversations about it first part ways.
    images, ends = np.flatnonzero(symbols < 0), np.array(trie.ends)
    forks = np.append(np.flatnonzero(ends[1:] != ends[:-1]) + 1, len(ends))
    cuts = [0]
    for boundary in offsets[np.unique([*images, *forks[forks.searchsorted(images, "right")], len(ends)])].tolist():
        cuts += range(cuts[-1] + MAX_SPAN, boundary, MAX_SPAN)
        if boundary - cuts[-1] >= MIN_SPAN or boundary == len(tokens):
            cuts.append(boundary)
    return TrieLayout(starts, offsets[trie.ends].repeat(widths), depths, cuts)


def _deepstack(blocks: list[ImageBlock], is_image: np.ndarray, device: Any) -> dict[str, Any]:
    levels = [torch.cat(level) for level in zip(*(block.deepstack for block in blocks), strict=True)]
    if not levels:
        return {}
    return {"visual_pos_masks": torch.from_numpy(is_image)[None].to(device), "deepstack_visual_embeds": levels}
