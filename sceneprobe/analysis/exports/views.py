"""Writes an exam's views as image files, already edited, cropped and mirrored, for the exports to refer to."""

import io
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl
import xxhash
from PIL import ExifTags, Image

from sceneprobe.analysis.display.pictures import Row, picture
from sceneprobe.analysis.figures.rows import not_rejected
from sceneprobe.exams.exam import Exam
from sceneprobe.exams.file_view import changed_file
from sceneprobe.exams.roles import built_as
from sceneprobe.exams.statement import short_hash
from sceneprobe.exams.views import UnreadableImage, view_of
from sceneprobe.scenes.image_files.headers import open_image
from sceneprobe.scenes.image_files.identity import has_digest

_SUFFIXES = {"JPEG": ".jpg", "PNG": ".png"}
_VIEW = ["image", "image_path", "view", "width", "height", "digest"]
EVERY_ROW = pl.lit(True)


class Views:
    """An exam's rows, with their views as files in `folder`. Call `write` first, and then read the rows from `batches`.

    Each view is written once, and only for the rows that `needs_file` selects. If an image won't open, its whole group
    is left out, so that the export stays balanced. `written` and `left_out` then count statements, and `unreadable`
    lists the problems.
    """

    def __init__(self, exam: Exam, folder: Path, needs_file: pl.Expr = EVERY_ROW) -> None:
        self.exam, self.folder, self._needs_file = exam, folder, needs_file
        self.unreadable: list[str] = []
        self.written = self.left_out = 0
        self._files: dict[int, str | None] = {}
        self._broken: set[str] = set()  # the ids of the groups (quartets) that have an image which won't open

    def write(self) -> None:
        sizes: Counter[str] = Counter()
        with ThreadPoolExecutor() as pool:
            for rows in self._unrejected():
                sizes.update(rows["unit"])
                rows = rows.filter(self._needs_file)
                views = rows.unique("key", maintain_order=True).select("key", *_VIEW).to_dicts()
                fresh = [view for view in views if view["key"] not in self._files]
                self._files.update(zip((view["key"] for view in fresh), pool.map(self._tried, fresh), strict=True))
                self._broken.update(self._with_files(rows).filter(pl.col("file").is_null())["unit"])
        self.left_out = sum(sizes[unit] for unit in self._broken)
        self.written = sizes.total() - self.left_out

    def move_to(self, folder: Path) -> None:
        self.folder = self.folder.rename(folder)

    def batches(self) -> Iterator[pl.DataFrame]:
        """Yields the exported rows in batches, with a column `file` that names each row's image inside `folder`."""
        broken = pl.Series(list(self._broken), dtype=pl.String).implode()
        for rows in self._unrejected():
            yield self._with_files(rows).filter(~pl.col("unit").is_in(broken)).drop("key", "unit")

    def _unrejected(self) -> Iterator[pl.DataFrame]:
        is_kept = not_rejected(self.exam)
        for batch in self.exam.batches():
            rows = pl.DataFrame(batch).filter(is_kept)
            yield rows.with_columns(key=pl.struct(_VIEW[:3]).hash(), unit=pl.coalesce("group", "id"))

    def _with_files(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.with_columns(file=pl.Series(list(map(self._files.get, rows["key"])), dtype=pl.String))

    def _tried(self, row: Row) -> str | None:
        try:
            return self._written(row)
        except UnreadableImage as error:
            self.unreadable.append(str(error))
            return None

    def _written(self, row: Row) -> str:
        """Writes the file that the row needs, and returns its name."""
        content, suffix = _encoded(row)
        name = short_hash(f"{row['image']}\n{row['view']}\n{xxhash.xxh3_64_hexdigest(content)}") + suffix
        (self.folder / name).write_bytes(content)
        return name


def checked_picture(row: Row) -> Image.Image:
    """The pixels that `score` shows for the row. Like `score`, it refuses a file that has changed since its import."""
    image, view = picture(row), view_of(row["view"])
    if row["digest"] and not (view and view.applied) and not has_digest(Path(row["image_path"]), row["digest"]):
        raise UnreadableImage(changed_file(row["image_path"]))
    image.info.clear()  # Drop the source's color profile, which may not be one for RGB.
    return image


def _encoded(row: Row) -> tuple[bytes, str]:
    """The bytes and the suffix of the row's image file.

    It is the original file if that already shows the view, and otherwise a PNG. So other tools get the very pixels that
    `score` shows.
    """
    image = checked_picture(row)
    if row["view"] is None or row["view"]["applied"] == "all":
        with open_image(row["image_path"]) as original:
            is_upright = original.getexif().get(ExifTags.Base.Orientation, 1) == 1
            is_plain = original.mode == "RGB" and is_upright and not original.has_transparency_data
            if is_plain and original.format in _SUFFIXES:
                return Path(row["image_path"]).read_bytes(), _SUFFIXES[original.format]
    content = io.BytesIO()
    image.save(content, "PNG", compress_level=1)
    return content.getvalue(), ".png"


def split_of(exam: Exam) -> str:
    """The name of the split that other tools load the exam under: "train" for a training exam, and otherwise "test"."""
    return "train" if built_as(exam) == "training" else "test"
