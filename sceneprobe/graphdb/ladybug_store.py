"""One open Ladybug database, with its parameters and its types made to behave as Neo4j's do."""

import math
import re
from pathlib import Path
from typing import Any, Self

import polars as pl

from sceneprobe.errors import SceneprobeError
from sceneprobe.graphdb.ladybug_schema import PROPERTY_TYPES, TYPE_NAMES, schema_statements

try:
    import ladybug
    import ladybug._lbug  # without this, a missing system library is reported as a missing C API
except ImportError as error:
    raise SceneprobeError(
        f"Ladybug does not load ({error}). It needs OpenSSL 3; on macOS, version 15 and: brew install openssl@3"
    ) from error

GIB = 1 << 30

_PARAMETER = re.compile(r"\$(\w+)")


class Store:
    """With no `path`, an empty graph in memory. `growth` is how many bytes of tables are about to be loaded."""

    def __init__(self, path: Path | None = None, *, write: bool = False, growth: int = 0) -> None:
        exists = path is not None and path.exists()
        size = growth + (path.stat().st_size if path and exists else 0)
        # A copy fails unless all of its edges fit in the pool.
        # Both are reserved as address space at once, and the defaults (8 TiB) run out at the 16th open database.
        self.limits = {
            "max_db_size": 1 << max(GIB if path else GIB >> 4, 16 * size).bit_length(),
            "buffer_pool_size": max(4 * GIB, 32 * growth, 2 * size) if path else GIB >> 4,
        }
        self._database = ladybug.Database(path, read_only=exists and not write, **self.limits)  # type: ignore[arg-type]
        self._connection = ladybug.Connection(self._database)
        if not exists:
            self.run(";".join(schema_statements()))

    def run(self, text: str, parameters: dict[str, Any] | None = None) -> Any:
        return self._connection.execute(*_bound(text, parameters or {}))

    def frame(self, text: str, parameters: dict[str, Any]) -> pl.DataFrame:
        with self.run(text, parameters) as result:
            frame: pl.DataFrame = result.get_as_pl()
        widened = {name: _widened(kind) for name, kind in frame.schema.items()}
        return frame if widened == frame.schema else frame.cast(widened)  # type: ignore[arg-type]

    def close(self) -> None:
        self._connection.close()
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _bound(text: str, parameters: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """Ladybug types a parameter by its value, so 100 * 100 overflows and None has no type. Literals fare better."""
    passed = {}

    def bind(match: re.Match[str]) -> str:
        if match[1] not in parameters:
            return match[0]
        value = parameters[match[1]]
        if value is None:
            return "NULL"
        if isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
            return f"({value})"
        passed[match[1]] = value
        if isinstance(value, list | tuple) and value and isinstance(value[0], dict):
            return f"CAST({match[0]} AS {_type_name('', list(value))}[])"
        return match[0]

    return _PARAMETER.sub(bind, text), passed


def _type_name(name: str, values: list[Any]) -> str:
    """The type that holds all of `values`. Where all are None, that of the property called `name`."""
    present = [value for value in values if value is not None]
    if not present:
        return PROPERTY_TYPES.get(name, "STRING")
    if isinstance(present[0], dict):
        fields = (f"`{key}` {_type_name(key, [value[key] for value in present])}" for key in present[0])
        return f"STRUCT({', '.join(fields)})"
    if isinstance(present[0], list | tuple):
        return f"{_type_name(name, [item for value in present for item in value])}[]"
    return "DOUBLE" if any(isinstance(value, float) for value in present) else TYPE_NAMES[type(present[0])]


def _widened(kind: Any) -> Any:
    if isinstance(kind, pl.List):
        return pl.List(_widened(kind.inner))
    if isinstance(kind, pl.Struct):
        return pl.Struct({field.name: _widened(field.dtype) for field in kind.fields})
    return pl.Int64 if kind.is_integer() or kind.is_decimal() else kind
