"""`export`: writes an exam in the formats that other tools read.

`jsonl.py` writes the one format without images. `with_images.py` drives all the others.
"""

from pathlib import Path
from typing import NamedTuple

from sceneprobe.analysis.exports.jsonl import EDITED_IMAGES, EditedImages, write_jsonl
from sceneprobe.analysis.exports.views import Views
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.exam import Exam
from sceneprobe.exams.file_view import digest_if_readable
from sceneprobe.storage import check_own, mark_own, replacing_own, sole_writer
from sceneprobe.workspace import Workspace

FORMATS = ("jsonl", "parquet", "imagefolder", "lmms-eval", "vlmevalkit", "inspect", "trl", "llama-factory")


class Exported(NamedTuple):
    """The result of `export`."""

    statements: int
    left_out: int = 0  # statements that were left out because an image of their quartet would not open
    unreadable: tuple[str, ...] = ()  # each such image, with the cause


def export(exam: str, out: str | Path, to: str = "jsonl", *, workspace: Workspace | None = None) -> Exported:
    """Writes the exam to `out`, which is a file for jsonl and parquet, and a new folder for the other formats.

    Quartets with a rejected label are left out. The export appears whole or not at all.
    """
    if to not in FORMATS:
        raise SceneprobeError(f'No export format "{to}". Choose from: {", ".join(FORMATS)}.')
    opened, out = Exam(exam, workspace or Workspace()), Path(out).expanduser().resolve()
    with sole_writer(out):
        return _export(opened, out, to)


def _export(opened: Exam, out: Path, to: str) -> Exported:
    source = opened.manifest.get("holds_file")
    if to == "jsonl" and source and digest_if_readable(str(out)) == source:
        mark_own(out, opened.workspace.folder)
    _check_destination(out, to, opened.workspace)
    if to == "jsonl":
        images = EditedImages(opened, out.with_name(EDITED_IMAGES))
        images.write()
        with replacing_own(out, opened.workspace.folder) as draft:
            write_jsonl(images, draft)
        return _summary(images)
    from sceneprobe.analysis.exports.with_images import write_with_images  # The data card's audit loads scikit-learn.

    return _summary(write_with_images(opened, out, to))


def _summary(views: Views) -> Exported:
    return Exported(views.written, views.left_out, tuple(views.unreadable))


def card_beside(out: Path) -> Path:
    """The path of the data card that goes with the Parquet export `out`."""
    return out.with_name(f"{out.name}.md")


def _check_destination(out: Path, to: str, workspace: Workspace) -> None:
    if any(out.is_relative_to(workspace.folder / own) for own in ("exams", "runs", "decisions.jsonl", "graph.lbug")):
        raise SceneprobeError(f"{out} is where the workspace keeps its own files. Export to another place.")
    if to in ("jsonl", "parquet"):
        for path in [out, card_beside(out)] if to == "parquet" else [out]:
            check_own(path, workspace.folder)
    elif out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise SceneprobeError(f"{out} exists and is not an empty folder. Name a new folder, or remove this one.")
