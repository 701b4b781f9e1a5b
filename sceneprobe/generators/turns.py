"""Round-robin over several sources, so that a small exam has something of each."""

from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import TypeVar

T = TypeVar("T")


def in_turns(sources: Iterable[Iterable[T]]) -> Iterator[T]:
    """Yields the first item of each source, then the second of each, and so on. Empty items are skipped.

    A whole round is read from the sources before its first item is yielded.
    """
    return (item for turn in zip_longest(*sources) for item in turn if item)
