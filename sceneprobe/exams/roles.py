"""Decides whether an exam is a test or a training exam.

The role matters because training data must not show any photograph that a test shows. `analysis/exports/overlap.py`
enforces that.
"""

from contextlib import suppress
from pathlib import Path
from typing import Literal

from sceneprobe.exams.exam import Exam, exam_names
from sceneprobe.exams.runs.run import run_names
from sceneprobe.workspace import Workspace

Role = Literal["test", "training"]


def built_as(exam: Exam) -> Role | None:
    """The role that the exam got when it was built, or None.

    That comes from `training-data`, from `--split`, or from data sets whose names all end in `-train` or all in
    `-test`, as `import --subset` names them.
    """
    split = exam.manifest["options"].get("split")
    if "training" in exam.manifest or split == "train":
        return "training"
    subsets = {name.rpartition("-")[2] if "-" in name else None for name in exam.datasets()}
    if split == "test" or subsets == {"test"}:
        return "test"
    return "training" if subsets == {"train"} else None


def role_of(exam: Exam) -> Role | None:
    """The role that the exam was built with, or else the one that follows from how it has been used.

    An exam that was tuned on or exported to a trainer is a training exam, even once it is scored. Any other exam is a
    test once it has a run, or was exported to an evaluation harness.
    """
    if built := built_as(exam):
        return built
    if _mark(exam, "training").exists():
        return "training"
    return "test" if run_names(exam) or _mark(exam, "test").exists() else None


def held_out_exams(workspace: Workspace) -> list[Exam]:
    """All of the workspace's exams that are tests."""
    exams = (Exam(name, workspace) for name in exam_names(workspace))
    return [exam for exam in exams if role_of(exam) == "test"]


def record_export(exam: Exam, role: Role) -> None:
    """Records that the exam, as it is now, was used as a test or for training, such as by exporting it."""
    mark = _mark(exam, role)
    with suppress(OSError):  # A workspace that is read-only can still be exported from.
        mark.parent.mkdir(exist_ok=True)
        mark.touch()


def _mark(exam: Exam, role: Role) -> Path:
    """The empty file that records a role. Its name has the rows' hash, so a rebuilt exam does not inherit the role."""
    return exam.workspace.folder / "roles" / f"{exam.name}.{exam.manifest.get('rows_hash')}.{role}"
