"""Which exams are tests, whose photographs no training data may show, and which are training exams."""

from contextlib import suppress
from pathlib import Path
from typing import Literal

from sceneprobe.exams.exam import Exam, exam_names
from sceneprobe.exams.runs.run import run_names
from sceneprobe.workspace import Workspace

Role = Literal["test", "training"]


def built_as(exam: Exam) -> Role | None:
    """The role that its `--split`, its data sets' `--subset` or `training-data` gave it, if any did."""
    split = exam.manifest["options"].get("split")
    if "training" in exam.manifest or split == "train":
        return "training"
    subsets = {name.rpartition("-")[2] if "-" in name else None for name in exam.datasets()}
    if split == "test" or subsets == {"test"}:
        return "test"
    return "training" if subsets == {"train"} else None


def role_of(exam: Exam) -> Role | None:
    """What it was built as, or else what it has been used as. A training exam stays one when it is scored."""
    if built := built_as(exam):
        return built
    if _mark(exam, "training").exists():
        return "training"
    return "test" if run_names(exam) or _mark(exam, "test").exists() else None


def held_out_exams(workspace: Workspace) -> list[Exam]:
    """The workspace's tests."""
    exams = (Exam(name, workspace) for name in exam_names(workspace))
    return [exam for exam in exams if role_of(exam) == "test"]


def record_export(exam: Exam, role: Role) -> None:
    """Remembers that the exam's present rows were handed to a harness, as a test, or to a trainer."""
    mark = _mark(exam, role)
    with suppress(OSError):  # A workspace that is read-only can still be exported from.
        mark.parent.mkdir(exist_ok=True)
        mark.touch()


def _mark(exam: Exam, role: Role) -> Path:
    """An empty file, which a rebuilt exam with other rows does not inherit."""
    return exam.workspace.folder / "roles" / f"{exam.name}.{exam.manifest.get('rows_hash')}.{role}"
