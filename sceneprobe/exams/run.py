"""A run's scores on one exam, as reports read them."""

from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.exam import Exam
from sceneprobe.exams.parquet import read_manifest, reading, write_with_manifest
from sceneprobe.storage import checked_name
from sceneprobe.workspace import Workspace

FORMAT_VERSION = 1

# `outcome` is "scored"; "neither", for a reply that was not yes or no; or "unreadable", for an image that would not
# open. Only the first has a margin. Rows that were never tried are not listed.
SCHEMA = pa.schema([("id", pa.string()), ("margin", pa.float32()), ("outcome", pa.string())])


class Run:
    """One model, with one set of options, on one exam. Match its scores to the exam's rows by `id`.

    Its `manifest` has at least `model`, `family`, `shots`, `blind`, and `decides`: whether a margin above 0 is a "yes".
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

    def scores(self) -> pa.Table:
        with reading(self.path):
            return pq.read_table(self.path)


def write_run(name: str, exam: Exam, scores: pa.Table, manifest: dict[str, Any]) -> Run:
    write_with_manifest(_path(name, exam), SCHEMA, [scores], manifest | {"version": FORMAT_VERSION})
    return Run(name, exam)


def run_names(exam: Exam) -> list[str]:
    return sorted(path.stem for path in _folder(exam).glob("*.parquet"))


def runs_named(name: str, workspace: Workspace) -> dict[str, tuple[Path, dict[str, Any]]]:
    """The file and the manifest of this name's run on each exam that has one. A damaged one holds no name."""
    paths = sorted((workspace.folder / "runs").glob(f"*/{checked_name(name, 'a run')}.parquet"))
    return {path.parent.name: (path, read_manifest(path, FORMAT_VERSION)) for path in paths if is_whole(path)}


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
