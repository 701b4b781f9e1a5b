"""A cache of every margin that a model has given, so that no statement is scored twice.

Margins are keyed by what the model was shown, and not by exam. So a killed run resumes, and a rebuilt exam costs only
its new statements. A finished run is copied from here into a file of its own: see `run.py`.
"""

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
# What each margin cost at an endpoint. `guessed_tokens` is Sceneprobe's own estimate of the prompt's tokens, which a
# dry run compares with the server's count to correct its estimates. Files of version 1 lack these and `seconds`.
TOKEN_COLUMNS = ("requests", "prompt_tokens", "cached_tokens", "reply_tokens", "guessed_tokens")
SCHEMA = pl.Schema(
    {"key": pl.UInt64(), "margin": pl.Float32(), "seconds": pl.Float32(), **dict.fromkeys(TOKEN_COLUMNS, pl.Int32())}
)
SECONDS_PER_PART = 1.0
MAX_PARTS = 500  # A run merges the parts each time that it has written this many.


class ScoreStore:
    """The cached margins of one model with one set of settings, which `identity` describes.

    A margin's key is a hash of the image, the view, the text and the shots. A margin of NaN is a reply that was not yes
    or no. Margins are written in small Parquet files (*parts*) as they arrive, so a killed run loses only seconds of
    work. The parts are merged when they are read.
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
        """Buffers rows of `SCHEMA`, and writes the buffer at most once a second. Call `flush` after the last rows."""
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
        """The entries that `record` has stored with these margins, such as the model's name in a server's replies."""
        path = self.folder / "notes.json"
        return json.loads(path.read_bytes()) if path.exists() else {}

    def record(self, **notes: Any) -> None:
        with replacing(self.folder / "notes.json") as draft:
            draft.write_text(json.dumps(self.notes | notes))

    def clear(self) -> None:
        if self.folder.exists():
            shutil.rmtree(self.folder)

    def _merge(self) -> pl.DataFrame:
        """Reads all parts, and replaces them by one.

        The parts are removed only once the merged one is on disk, so a kill in between leaves only harmless duplicates.
        """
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
    read_manifest(part, FORMAT_VERSION)  # This raises an error if a newer version wrote the part.
    return pl.DataFrame(pq.ParquetFile(part).read())
