"""Reads and writes a run: one model's margins on one exam, stored as `runs/EXAM/RUN.parquet`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import xxhash

from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.exam import Exam
from sceneprobe.exams.parquet import read_manifest, reading, write_with_manifest
from sceneprobe.storage import checked_name
from sceneprobe.workspace import Workspace

FORMAT_VERSION = 1

# A row's `outcome` is one of three. "scored": it has a margin. "neither": the reply was not yes or no. "unreadable": an
# image of its group would not open, had changed, or was refused by the server. Statements that were never put to the
# model have no row.
SCHEMA = pa.schema([("id", pa.string()), ("margin", pa.float32()), ("outcome", pa.string())])


class StoredRun(NamedTuple):
    """A run's file and manifest. Unlike `Run`, it can be read without opening the exam."""

    exam: str
    name: str
    path: Path
    manifest: dict[str, Any]


class Run:
    """The scores of one model, with one set of options, on one exam. Match them to the exam's rows by `id`.

    Its `manifest` has at least these entries:

    - `model`, `family`, `shots` and `blind`: which model was asked, and how.
    - `decides`: whether a margin above 0 means "yes". It is false for a dual encoder, whose margins only rank.
    - `ids`: the `digest_of_ids` of its rows.

    A checkpoint's run also has a `step`. `trainings.py` describes the entries that say which training it belongs to.
    """

    def __init__(self, name: str, exam: Exam) -> None:
        self.name = name
        self.exam = exam
        self.path = _path(name, exam)
        if not self.path.exists():
            found = ", ".join(run_names(exam)) or "none"
            raise SceneprobeError(f'No run "{name}" on the exam "{exam.name}". Found: {found}.')
        self.manifest = read_manifest(self.path, FORMAT_VERSION)

    def __repr__(self) -> str:
        return f"<Run {self.name!r} on {self.exam.name!r}: {self.manifest['model']}>"

    def scores(self, columns: Sequence[str] = SCHEMA.names) -> pa.Table:
        """The run's rows, with the columns `id`, `margin` and `outcome`.

        If the exam was rebuilt and a row's image file has changed since it was scored, that row gets no margin and the
        outcome "untried".
        """
        pictures = self.manifest.get("pictures_hash")
        with reading(self.path), pq.ParquetFile(self.path) as file:
            if pictures in (None, self.exam.manifest.get("pictures_hash")):
                return file.read(columns)
            scores = file.read()
        rows = self.exam.table(["id", "digest"])
        digests = rows["digest"].take(pc.index_in(scores["id"], rows["id"].combine_chunks()))
        changed = pc.not_equal(scores["digest"], digests).fill_null(False)
        margins, outcomes = (
            pc.if_else(changed, None, scores["margin"]),
            pc.if_else(changed, "untried", scores["outcome"]),
        )
        return pa.table([scores["id"], margins, outcomes], schema=SCHEMA).select(columns)


def write_run(name: str, exam: Exam, scores: pa.Table, manifest: dict[str, Any]) -> Run:
    """Stores `scores` as a run on the exam. Raises an error if the exam was rebuilt since it was opened.

    `scores` has the columns of SCHEMA. It may also have `digest`, the hash that each row's image had when it was
    scored.
    """
    if Exam(exam.name, exam.workspace).manifest.get("rows_hash") != exam.manifest.get("rows_hash"):
        raise SceneprobeError(
            f'The exam "{exam.name}" was built again meanwhile, with other statements. Score it again.'
        )
    if "digest" in scores.column_names:
        manifest = manifest | {"pictures_hash": exam.manifest.get("pictures_hash")}
    manifest = manifest | {"version": FORMAT_VERSION, "ids": digest_of_ids(scores["id"].combine_chunks())}
    write_with_manifest(_path(name, exam), scores.schema, [scores], manifest)
    return Run(name, exam)


def digest_of_ids(ids: pa.Array) -> str:
    """A hash of the row ids in order. If a run and its exam have the same hash, their rows line up without a join."""
    joined = pc.binary_join(pa.LargeListArray.from_arrays([0, len(ids)], ids), pa.scalar("\n", ids.type))
    return xxhash.xxh3_128_hexdigest(joined[0].as_buffer())


def run_names(exam: Exam) -> list[str]:
    return sorted(path.stem for path in _folder(exam).glob("*.parquet"))


def stored_runs(workspace: Workspace, exam: str = "*", name: str = "*") -> list[StoredRun]:
    """The runs of one exam, of one name, or by default of the whole workspace. Unreadable files are skipped.

    But if `name` is given, a run that a newer release wrote raises an error.
    """
    found = []
    for path in sorted((workspace.folder / "runs").glob(f"{exam}/{name}.parquet")):
        try:
            found.append(StoredRun(path.parent.name, path.stem, path, read_manifest(path, FORMAT_VERSION)))
        except SceneprobeError:
            # An undamaged file that can't be read is a newer release's run. Its name is taken, so it must not be
            # skipped.
            if name != "*" and is_whole(path):
                raise
    return found


def is_whole(path: Path) -> bool:
    """Whether the file is a complete Parquet file, and not a truncated or damaged one."""
    try:
        pq.read_metadata(path)
    except pa.ArrowInvalid:
        return False
    return True


def _folder(exam: Exam) -> Path:
    return exam.workspace.folder / "runs" / exam.name


def _path(name: str, exam: Exam) -> Path:
    return _folder(exam) / f"{checked_name(name, 'a run')}.parquet"
