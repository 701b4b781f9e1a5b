"""A thin wrapper around one open Ladybug database, which makes parameters and result types behave as on Neo4j."""

import math
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import polars as pl

from sceneprobe.errors import SceneprobeError
from sceneprobe.graphdb.ladybug.schema import PROPERTY_TYPES, TYPE_NAMES, schema_statements

try:
    import ladybug
    import ladybug._lbug  # without this, a missing system library is reported as a missing C API
except ImportError as error:
    raise SceneprobeError(
        f"Ladybug does not load ({error}). It needs Python 3.14 or older and OpenSSL 3. "
        "On macOS it needs version 15, and: brew install openssl@3"
    ) from error

POOL = 4 << 30  # bytes: the usual limit of Ladybug's buffer pool
SMALLEST = 64 << 20  # bytes: the lowest limit for the pool and for the file

_EXAMPLE_VALUES = {"INT64": 1 << 40, "DOUBLE": 0.5, "BOOL": True, "STRING": ""}
_PARAMETER = re.compile(r"\$(\w+)")


class Store:
    """The database at `path`, which is created if it does not exist. With no `path`, an empty graph in memory.

    `growth` is the size in bytes of the tables that are about to be loaded, from which the memory limits are set.
    """

    def __init__(self, path: Path | None = None, *, write: bool = False, growth: int = 0) -> None:
        exists = path is not None and path.exists()
        size = path.stat().st_size if path and exists else 0
        # Ladybug reserves address space for the two limits below at once. With its defaults (8 TiB), a process runs out
        # at the 16th open database. The pool grows with the load, since COPY fails unless all of its edges fit in it.
        self.limits = {
            "max_db_size": 1 << max(SMALLEST, 16 * growth + 2 * size).bit_length(),
            "buffer_pool_size": max(_usual_pool() if path else SMALLEST, 32 * growth, 2 * size),
        }
        with _memory_errors():
            self._database = ladybug.Database(path, read_only=exists and not write, **self.limits)  # type: ignore[arg-type]
        if not exists:
            self.run(";".join(schema_statements()))

    def run(self, text: str, parameters: dict[str, Any] | None = None) -> None:
        with self._result(text, parameters or {}):
            pass

    def frame(self, text: str, parameters: dict[str, Any]) -> pl.DataFrame:
        with self._result(text, parameters) as result:
            frame: pl.DataFrame = result.get_as_pl()
        widened = {name: _widened(kind) for name, kind in frame.schema.items()}
        return frame if widened == frame.schema else frame.cast(widened)  # type: ignore[arg-type]

    @contextmanager
    def _result(self, text: str, parameters: dict[str, Any]) -> Iterator[Any]:
        # Each query gets a new connection, since a connection keeps every plan that it has run, with hash tables of up
        # to hundreds of megabytes.
        with _memory_errors(), ladybug.Connection(self._database) as connection:
            yield connection.execute(*_bound(text, parameters))

    def close(self) -> None:
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


@contextmanager
def _memory_errors() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if "Buffer manager exception" in str(error):
            raise SceneprobeError("The embedded graph ran out of memory. Allow it more, or use Neo4j.") from error
        raise


def _usual_pool() -> int:
    """`POOL`, or less where the process has a limit on its address space (`ulimit -v`)."""
    if sys.platform == "win32":
        return POOL
    import resource

    cap = resource.getrlimit(resource.RLIMIT_AS)[0]
    return POOL if cap == resource.RLIM_INFINITY else min(POOL, cap // 16)


def _bound(text: str, parameters: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """Rewrite a query and its parameters so that Ladybug infers the right types.

    Ladybug gives a parameter the narrowest type that holds its value, so `$a * $b` overflows at 100 * 100, and None has
    no type. Numbers and None are therefore written into the text as literals. A list of maps gets an extra first map
    whose values have the widest types, and the query slices that one off again.
    """
    passed = {}

    def bind(match: re.Match[str]) -> str:
        if match[1] not in parameters:
            return match[0]
        value = parameters[match[1]]
        if value is None:
            return "NULL"
        if isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
            return f"({value})"
        if isinstance(value, list | tuple) and value and isinstance(value[0], dict):
            passed[match[1]] = [_example_value("", value), *value]
            return f"list_slice({match[0]}, 2, {len(value) + 1})"
        passed[match[1]] = value
        return match[0]

    return _PARAMETER.sub(bind, text), passed


def _example_value(name: str, values: Sequence[Any]) -> Any:
    """A value whose type can hold all of `values`. If all are None, the type is that of the property `name`."""
    present = [value for value in values if value is not None]
    if not present:
        return _EXAMPLE_VALUES[PROPERTY_TYPES.get(name, "STRING")]
    if isinstance(present[0], dict):
        return {key: _example_value(key, [value[key] for value in present]) for key in present[0]}
    if isinstance(present[0], list | tuple):
        return [_example_value(name, [item for value in present for item in value])]
    return 0.5 if any(isinstance(value, float) for value in present) else _EXAMPLE_VALUES[TYPE_NAMES[type(present[0])]]


def _widened(kind: Any) -> Any:
    """The polars type with every integer and decimal in it replaced by Int64."""
    if isinstance(kind, pl.List):
        return pl.List(_widened(kind.inner))
    if isinstance(kind, pl.Struct):
        return pl.Struct({field.name: _widened(field.dtype) for field in kind.fields})
    return pl.Int64 if kind.is_integer() or kind.is_decimal() else kind
