"""An exam's rows with their images as files' bytes, cropped and mirrored."""

import io
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl
from PIL import ExifTags, Image

from sceneprobe.analysis.display.pictures import Row, picture
from sceneprobe.analysis.figures.rows import not_rejected
from sceneprobe.exams.exam import Exam
from sceneprobe.exams.pictures import changed_file
from sceneprobe.exams.roles import built_as
from sceneprobe.exams.statement import short_hash
from sceneprobe.exams.views import UnreadableImage
from sceneprobe.scenes.photographs.identity import has_digest

_SUFFIXES = {"JPEG": ".jpg", "PNG": ".png"}
_VIEW = ["image", "image_path", "view", "width", "height", "digest"]


class Views:
    """Writes each view of an image once, into a new folder, and then hands out the rows.

    A group with an image that won't open is left out whole, so that what is exported stays balanced.
    """

    def __init__(self, exam: Exam, folder: Path, pixels_needed: bool = True) -> None:
        self.exam, self._pixels_needed = exam, pixels_needed
        self.folder = folder
        self.unreadable: list[str] = []
        self.written = self.left_out = 0
        self._files: dict[int, str | None] = {}
        self._broken: set[str] = set()

    def write(self) -> None:
        self.folder.mkdir()
        with ThreadPoolExecutor() as pool:
            for rows in self._standing():
                views = rows.unique("key", maintain_order=True).select("key", *_VIEW).to_dicts()
                fresh = [view for view in views if view["key"] not in self._files]
                self._files.update(zip((view["key"] for view in fresh), pool.map(self._write, fresh), strict=True))
                wanted = pl.col("image_path").is_not_null() | self._pixels_needed
                self._broken.update(self._with_files(rows).filter(pl.col("file").is_null() & wanted)["unit"])

    def batches(self) -> Iterator[pl.DataFrame]:
        """The rows with `file`, a name inside `folder`."""
        broken = pl.Series(list(self._broken), dtype=pl.String).implode()
        for rows in self._standing():
            kept = self._with_files(rows).filter(~pl.col("unit").is_in(broken)).drop("key", "unit")
            self.written += len(kept)
            self.left_out += len(rows) - len(kept)
            yield kept

    def _standing(self) -> Iterator[pl.DataFrame]:
        standing = not_rejected(self.exam)
        for batch in self.exam.batches():
            rows = pl.DataFrame(batch).filter(standing)
            yield rows.with_columns(key=pl.struct(_VIEW[:3]).hash(), unit=pl.coalesce("group", "id"))

    def _with_files(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.with_columns(file=pl.Series([self._files[key] for key in rows["key"]], dtype=pl.String))

    def _write(self, view: Row) -> str | None:
        try:
            content, suffix = _encoded(view)
        except UnreadableImage as error:
            if view["image_path"] is not None or self._pixels_needed:
                self.unreadable.append(str(error))
            return None
        name = short_hash(f"{view['image']}\n{view['view']}") + suffix
        (self.folder / name).write_bytes(content)
        return name


def _encoded(view: Row) -> tuple[bytes, str]:
    """Without loss, so that another harness is shown the very pixels that `score` shows."""
    image = picture(view)
    if view["digest"] and not has_digest(Path(view["image_path"]), view["digest"]):
        raise UnreadableImage(changed_file(view["image_path"]))
    if view["view"] is None:
        with Image.open(view["image_path"]) as original:
            upright = original.getexif().get(ExifTags.Base.Orientation, 1) == 1
            if (
                original.format in _SUFFIXES
                and original.mode == "RGB"
                and upright
                and not original.has_transparency_data
            ):
                return Path(view["image_path"]).read_bytes(), _SUFFIXES[original.format]
    content = io.BytesIO()
    image.info.clear()  # The source's color profile may not be one for RGB.
    image.save(content, "PNG", compress_level=1)
    return content.getvalue(), ".png"


def split_of(exam: Exam) -> str:
    """The split that other tools file the exam under."""
    return "train" if built_as(exam) == "training" else "test"
