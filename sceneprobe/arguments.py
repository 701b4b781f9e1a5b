"""Wherever the API takes several names or paths, it takes a single one too."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypeVar

Names = str | Sequence[str]
One = TypeVar("One", bound=str | Path)


def listed(given: One | Iterable[One]) -> list[One]:
    return [given] if isinstance(given, str | Path) else list(given)
