"""A run's scores on one exam, as reports read them."""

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

# `outcome` is "scored"; "neither", for a reply that was not yes or no; or "unreadable", for an image that would not
# open, had changed or was refused. Only the first has a margin. Rows that were never tried are not listed.
SCHEMA = pa.schema([("id", pa.string()), ("margin", pa.float32()), ("outcome", pa.string())])


class StoredRun(NamedTuple):
    """A run's file and manifest, without its exam being opened."""

    exam: str
    name: str
    path: Path
    manifest: dict[str, Any]


class Run:
    """One model, with one set of options, on one exam. Match its scores to the exam's rows by `id`.

    Its `manifest` has at least `model`, `family`, `shots`, `blind`, `decides` (whether a margin above 0 is a "yes")
    and `ids`: the `digest_of_ids` of its rows. `step`, if it is there and not None, is the model's training step,
    and `exams.trainings` describes the entries that say of which training.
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
        """A row whose image file has changed since, in a rebuilt exam, has no margin and the outcome "untried"."""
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
    """`scores` may have a column `digest` too: the exam's, as it was when the rows were scored."""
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
    """A run with its exam's digest has the same rows in the same order, so its ids need not be read."""
    joined = pc.binary_join(pa.LargeListArray.from_arrays([0, len(ids)], ids), pa.scalar("\n", ids.type))
    return xxhash.xxh3_128_hexdigest(joined[0].as_buffer())


def run_names(exam: Exam) -> list[str]:
    return sorted(path.stem for path in _folder(exam).glob("*.parquet"))


def stored_runs(workspace: Workspace, exam: str = "*", name: str = "*") -> list[StoredRun]:
    """The runs of one exam, of one name, or of the whole workspace. A file that can't be read holds no run."""
    found = []
    for path in sorted((workspace.folder / "runs").glob(f"{exam}/{name}.parquet")):
        try:
            found.append(StoredRun(path.parent.name, path.stem, path, read_manifest(path, FORMAT_VERSION)))
        except SceneprobeError:
            # A whole file of a newer release still holds its name, and must not be overwritten.
            if name != "*" and is_whole(path):
                raise
    return found


def is_whole(path: Path) -> bool:
    try:
        pq.read_metadata(path)
    except pa.ArrowInvalid:
        return False
    return True


def _folder(exam: Exam) -> Path:
    return exam.workspace.folder / "runs" / exam.name


def _path(name: str, exam: Exam) -> Path:
    return _folder(exam) / f"{checked_name(name, 'a run')}.parquet"
