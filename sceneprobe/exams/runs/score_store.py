"""Every margin that a model has given, by content, so that nothing is computed twice."""

import json
import shutil
import time
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow.parquet as pq
from filelock import FileLock

from sceneprobe.exams.parquet import read_manifest, write_with_manifest
from sceneprobe.exams.runs.run import is_whole
from sceneprobe.exams.statement import short_hash
from sceneprobe.storage import replacing
from sceneprobe.workspace import Workspace

FORMAT_VERSION = 2
# What each margin took: its share of the run's time, and an endpoint's requests and tokens. Version 1 lacks these.
TOKEN_COLUMNS = ("requests", "prompt_tokens", "cached_tokens", "reply_tokens", "guessed_tokens")
SCHEMA = pl.Schema(
    {"key": pl.UInt64(), "margin": pl.Float32(), "seconds": pl.Float32(), **dict.fromkeys(TOKEN_COLUMNS, pl.Int32())}
)
SECONDS_PER_PART = 1.0
MAX_PARTS = 500


class ScoreStore:
    """The margins of one model with one set of settings. A key stands for a picture, a text and its shots.

    Margins are written in parts as they arrive, so a killed run loses seconds. NaN is a reply that was not yes or no.
    """

    def __init__(self, identity: dict[str, Any], workspace: Workspace) -> None:
        self.folder = workspace.folder / "scores" / short_hash(json.dumps(identity, sort_keys=True))
        self._manifest = {"version": FORMAT_VERSION, **identity}
        self._unwritten: list[tuple] = []
        self._written_at = time.monotonic()
        self._parts_written = 0

    def margins(self) -> pl.DataFrame:
        """One row of `SCHEMA` for each key."""
        if not self.folder.exists():
            return SCHEMA.to_frame()
        with self._lock():
            return self._merge()

    def add(self, rows: Iterable[tuple]) -> None:
        """Takes rows of `SCHEMA`, and writes them within a second if more follow. Call `flush` after the last."""
        self._unwritten += rows
        if time.monotonic() - self._written_at >= SECONDS_PER_PART:
            self.flush()

    def flush(self) -> None:
        if not self._unwritten:
            return
        self._write(pl.DataFrame(self._unwritten, SCHEMA, orient="row"))
        self._unwritten, self._written_at = [], time.monotonic()
        self._parts_written += 1
        if self._parts_written % MAX_PARTS == 0:
            with self._lock():
                self._merge()

    @property
    def notes(self) -> dict[str, Any]:
        """What runs recorded about these margins."""
        path = self.folder / "notes.json"
        return json.loads(path.read_bytes()) if path.exists() else {}

    def record(self, **notes: Any) -> None:
        with replacing(self.folder / "notes.json") as draft:
            draft.write_text(json.dumps(self.notes | notes))

    def clear(self) -> None:
        if self.folder.exists():
            shutil.rmtree(self.folder)

    def _merge(self) -> pl.DataFrame:
        """Parts are removed only once their union is on disk. A kill in between leaves harmless duplicates."""
        parts = sorted(filter(is_whole, self.folder.glob("*.parquet")))  # A damaged part's margins are computed again.
        merged = pl.concat([SCHEMA.to_frame(), *map(_read, parts)], how="diagonal").unique("key", keep="first")
        if len(parts) > 1:
            self._write(merged)
            for part in parts:
                part.unlink()
        return merged

    def _write(self, margins: pl.DataFrame) -> None:
        table = margins.to_arrow()
        write_with_manifest(self.folder / f"{uuid.uuid4().hex}.parquet", table.schema, [table], self._manifest)

    def _lock(self) -> FileLock:
        return FileLock(self.folder / "lock")


def _read(part: Path) -> pl.DataFrame:
    read_manifest(part, FORMAT_VERSION)
    return pl.DataFrame(pq.ParquetFile(part).read())
