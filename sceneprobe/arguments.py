"""Helps API functions accept either one name or path, or a list of them."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypeVar

Names = str | Sequence[str]
One = TypeVar("One", bound=str | Path)


def listed(given: One | Iterable[One]) -> list[One]:
    """A list of the given names or paths. A single one becomes a list of one."""
    return [given] if isinstance(given, str | Path) else list(given)
