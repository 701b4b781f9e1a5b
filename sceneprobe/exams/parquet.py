"""Reads and writes Parquet files that carry a *manifest*: a JSON dict in the file's metadata that describes the rows.

Keeping both in one file means that a single rename replaces them together.
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from sceneprobe.errors import SceneprobeError
from sceneprobe.storage import check_version, replacing

MANIFEST_KEY = b"sceneprobe"


def write_with_manifest(path: Path, schema: pa.Schema, tables: Iterable[pa.Table], manifest: dict[str, Any]) -> None:
    """Writes the tables and the manifest to `path` atomically.

    The manifest is serialised after the last table, so a generator that yields the tables may still add entries to it.
    """
    with replacing(path) as draft, pq.ParquetWriter(draft, schema, compression="zstd") as writer:
        for table in tables:
            writer.write_table(table)
        writer.add_key_value_metadata({MANIFEST_KEY: json.dumps(manifest)})


def read_manifest(path: Path, supported_version: int) -> dict[str, Any]:
    with reading(path):
        manifest: dict[str, Any] = json.loads((pq.read_metadata(path).metadata or {})[MANIFEST_KEY])
    check_version(manifest["version"], supported_version, path)
    return manifest


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turns Arrow's errors for a damaged file into a SceneprobeError that names `path`.

    Arrow reports most damage as a plain OSError without an errno. Real errors of the operating system pass through.
    """
    try:
        yield
    except (pa.ArrowInvalid, KeyError, OSError, UnicodeError, json.JSONDecodeError) as error:
        if isinstance(error, OSError) and (error.errno or type(error) is not OSError):
            raise
        raise SceneprobeError(f"{path} is damaged, or was not written by Sceneprobe. Make it again.") from error
