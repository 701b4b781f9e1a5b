"""Exports an exam as JSON Lines: all columns and each run's margins, without images. It writes batch by batch.

A reader gets a row's pixels by opening `image_path`, cropping, and then mirroring. A reader can't apply edits such as a
repainted shirt, so for a view with edits, `image_path` names a new file in which they are already made.
"""

from pathlib import Path

import polars as pl

from sceneprobe.analysis.exports.views import Views, checked_picture
from sceneprobe.analysis.figures.aligned_scores import ScoreColumns
from sceneprobe.exams.exam import Exam
from sceneprobe.exams.statement import short_hash
from sceneprobe.storage import replacing

# The folder for edited images, which all exports in one folder share. Its name is fixed, so that an export's content
# doesn't depend on the name of its file.
EDITED_IMAGES = "edited-images"

_VIEW = pl.col("view").struct
_NEEDS_FILE = _VIEW["edits"].is_not_null() & _VIEW["applied"].is_null() & pl.col("image_path").is_not_null()


class EditedImages(Views):
    """Writes each edited image once, whole and unmirrored, so that the rows' crops and boxes still refer to it."""

    def __init__(self, exam: Exam, folder: Path) -> None:
        super().__init__(exam, folder, needs_file=_NEEDS_FILE)

    def _written(self, row: dict) -> str:
        edits = row["view"]["edits"]
        name = short_hash(f"{row['digest'] or row['image_path']}\n{edits}") + ".png"
        if not (self.folder / name).exists():
            picture = checked_picture(row | {"view": {"crop": None, "mirror": False, "edits": edits}})
            with replacing(self.folder / name) as draft:
                picture.save(draft, "PNG", compress_level=1)
        return name


def write_jsonl(images: EditedImages, path: Path) -> None:
    scores = ScoreColumns(images.exam)
    with path.open("wb") as file:
        for rows in images.batches():
            scores.added_to(_for_readers(rows, images.folder)).write_ndjson(file)


def _for_readers(rows: pl.DataFrame, folder: Path) -> pl.DataFrame:
    """The rows as they are exported: `view` has the steps that a reader must still take, and `applied` those already
    taken.
    """
    is_final = (_VIEW["applied"] == "all").fill_null(False)
    done = pl.struct(
        crop=pl.when(is_final).then(_VIEW["crop"]), mirror=is_final & _VIEW["mirror"], edits=_VIEW["edits"]
    )
    to_do = _VIEW["crop"].is_not_null() | _VIEW["mirror"]
    return rows.with_columns(
        image_path=pl.coalesce(pl.lit(f"{folder}/") + pl.col("file"), "image_path"),
        view=pl.when(to_do & ~is_final).then(pl.struct(_VIEW["crop"], _VIEW["mirror"])),
        applied=pl.when(is_final | _VIEW["edits"].is_not_null()).then(done),
    ).drop("file")
