"""Writes the exports that hold images, which is every format but jsonl.

To add a format that is a folder, write its function, and list it here and in FORMATS, both in this package and in
`cli/exams/export.py`.
"""

import shlex
from pathlib import Path

import polars as pl

from sceneprobe.analysis.exports import card_beside
from sceneprobe.analysis.exports.card import data_card
from sceneprobe.analysis.exports.harnesses import write_inspect, write_lmms_eval, write_vlmevalkit
from sceneprobe.analysis.exports.huggingface import write_exam_file, write_imagefolder, write_parquet
from sceneprobe.analysis.exports.overlap import tests_apart_from
from sceneprobe.analysis.exports.trainers import write_llama_factory, write_trl
from sceneprobe.analysis.exports.views import Views
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.exam import Exam
from sceneprobe.exams.roles import built_as, record_export
from sceneprobe.storage import replacing_own, scratch_in

# Each writer takes the exam's `Views`, the temporary folder to fill, and the path that it will have in the end.
HARNESSES = {"lmms-eval": write_lmms_eval, "vlmevalkit": write_vlmevalkit, "inspect": write_inspect}
TRAINERS = {"trl": write_trl, "llama-factory": write_llama_factory}
FOLDERS = {"imagefolder": write_imagefolder} | HARNESSES | TRAINERS


def write_with_images(exam: Exam, out: Path, to: str) -> Views:
    """Exports the exam in the format `to`. It is written in a scratch folder first, and moved to `out` when whole.

    An export for training raises an error if the exam is a test or shares a photograph with one. An export to a trainer
    or a harness is recorded, which can decide the exam's role (see `exams/roles.py`).
    """
    is_for_training = to in TRAINERS or (to not in HARNESSES and built_as(exam) == "training")

    def command_for(name: str) -> str:
        return shlex.join(["sceneprobe", "export", name, str(out), "--to", to])

    tests = tests_apart_from(exam, command_for) if is_for_training else None
    out.parent.mkdir(parents=True, exist_ok=True)
    with scratch_in(out.parent) as scratch:
        # Parquet alone can hold the rows of an exam that has no pixels.
        views = Views(exam, scratch / "images", pl.col("image_path").is_not_null() | (to != "parquet"))
        views.folder.mkdir()
        views.write()
        if not views.written:
            cause = min(views.unreadable, default="It has no statements.")
            raise SceneprobeError(f'Nothing of "{exam.name}" can be exported to {to}. {cause}')
        if to == "parquet":
            own = exam.workspace.folder
            with replacing_own(out, own) as draft, replacing_own(card_beside(out), own) as card:
                write_parquet(views, draft)
                card.write_text(data_card(views, to, tests), encoding="utf-8")
        else:
            draft = scratch / "export"
            draft.mkdir()
            FOLDERS[to](views, draft, out)
            write_exam_file(views, draft)
            (draft / "README.md").write_text(data_card(views, to, tests), encoding="utf-8")
            # If an empty folder is there already, keep it, since it may be some shell's working directory.
            if out.exists():
                for part in draft.iterdir():
                    part.rename(out / part.name)
            else:
                draft.rename(out)
    if to in TRAINERS or to in HARNESSES:
        record_export(exam, "training" if to in TRAINERS else "test")
    return views
