"""The data files that come with the package."""

import tomllib
from importlib.resources import files
from typing import Any


def shipped_toml(package: str, name: str) -> dict[str, Any]:
    return tomllib.loads((files(package) / name).read_text(encoding="utf-8"))
