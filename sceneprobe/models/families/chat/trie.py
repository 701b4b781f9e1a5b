"""Merges conversations into a prefix tree (a trie), laid out as one sequence in which a shared prefix appears once.

For example, "A B C" and "A B D" become the four nodes A B C D, where D is a child of B and does not see C.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

# A conversation is a list of symbols: a token's id, or ~n for the nth image's whole block of tokens.
Symbols = list[int]


@dataclass
class Trie:
    """The nodes in depth-first order. Node j is node i, or an ancestor of it, exactly when j <= i < ends[j]."""

    symbols: list[int] = field(default_factory=list)
    ends: list[int] = field(default_factory=list)
    leaves: dict[int, int] = field(default_factory=dict)  # for each conversation's index, its last node
    tokens: int = 0  # the length of the sequence, with each image's block counted in full

    def depths(self, widths: np.ndarray) -> np.ndarray:
        """For each node, the sum of its ancestors' `widths`, such as their numbers of tokens."""
        changes = np.zeros(len(widths) + 1, dtype=np.int64)
        changes[1:] += widths
        np.subtract.at(changes, self.ends, widths)
        return changes.cumsum()[:-1]


def build_tries(conversations: Sequence[Symbols], block_sizes: Sequence[int], limit: int, merge: bool) -> list[Trie]:
    """Packs the conversations into as few tries as possible, with about `limit` tokens in each.

    `block_sizes` has the number of tokens of each image. Without `merge`, conversations share no nodes.
    """
    tries = [Trie()]
    path: list[int] = []
    previous: Symbols = []
    for number in sorted(range(len(conversations)), key=conversations.__getitem__):
        symbols = conversations[number]
        shared = common_length(previous, symbols) if merge else 0
        # Starting anew repeats the shared part, so that part doesn't count against the limit.
        if tries[-1].tokens >= limit and tries[-1].tokens - size_of(symbols[:shared], block_sizes) >= limit:
            _close(tries[-1], path, 0)
            tries.append(Trie())
            shared = 0
        trie = tries[-1]
        _close(trie, path, shared)
        for symbol in symbols[shared:]:
            path.append(len(trie.symbols))
            trie.symbols.append(symbol)
            trie.ends.append(0)
        trie.tokens += size_of(symbols[shared:], block_sizes)
        trie.leaves[number] = path[-1]
        previous = symbols
    _close(tries[-1], path, 0)
    return tries


def _close(trie: Trie, path: list[int], keep: int) -> None:
    """Ends the nodes of `path` beyond the first `keep`: no later node will be their descendant."""
    while len(path) > keep:
        trie.ends[path.pop()] = len(trie.symbols)


def size_of(symbols: Symbols, block_sizes: Sequence[int]) -> int:
    return len(symbols) + sum(block_sizes[~symbol] - 1 for symbol in symbols if symbol < 0)


def common_length(a: Symbols, b: Symbols) -> int:
    return next((index for index, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))
