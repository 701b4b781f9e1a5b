"""Scores chat models, such as LLaVA and Qwen-VL, by the odds of "yes" against "no" at the start of their reply.

There are two ways to compute that. The *plain path* runs one conversation at a time, as the model's authors do. The
*packed path* is many times faster. It encodes each image once, and merges all conversations of a batch into a prefix
tree (a *trie*), so that the tokens they begin with in common go through the language model only once. `scorer.py`
checks the packed path against the plain one, and falls back on the plain one if they differ.

Read `scorer.py`, `packed.py`, `trie.py` and `trie_pass.py`, in that order.
"""

from sceneprobe.models.families.chat.scorer import ChatScorer

__all__ = ["ChatScorer"]
