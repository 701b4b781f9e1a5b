"""An image file's size and EXIF orientation."""

import warnings
from pathlib import Path
from typing import IO, NamedTuple

from PIL import ExifTags, Image, UnidentifiedImageError

from sceneprobe.scenes.geometry import Box

QUARTER_TURNS = (5, 6, 7, 8)
UNREADABLE = (OSError, ValueError, SyntaxError, EOFError, RuntimeError, Image.DecompressionBombError)


class ImageHeader(NamedTuple):
    stored: tuple[int, int]
    orientation: int | None  # EXIF's

    @property
    def upright(self) -> tuple[int, int]:
        return self.stored[::-1] if self.orientation in QUARTER_TURNS else self.stored

    def turned(self, box: Box) -> Box:
        """A box on the stored pixels of a photograph that lies on its side, on the upright one."""
        x, y, w, h = box
        left = self.stored[1] - y - h if self.orientation in (6, 7) else y
        top = self.stored[0] - x - w if self.orientation in (7, 8) else x
        return Box(left, top, h, w)


def open_image(file: str | Path | IO[bytes]) -> Image.Image:
    """As Pillow opens it, HEIC included. That decoder is loaded only when it is needed."""
    try:
        return Image.open(file)
    except UnidentifiedImageError:
        import pi_heif

        pi_heif.register_heif_opener()
        return Image.open(file)


def read_image_header(path: str) -> ImageHeader | None:
    """From the file's header. None if it is no picture."""
    try:
        with warnings.catch_warnings(action="ignore"), open_image(path) as image:
            # A PNG is decoded whole in search of EXIF that its header lacks.
            exif = image.getexif() if image.format != "PNG" or "exif" in image.info else {}
            return ImageHeader(image.size, exif.get(ExifTags.Base.Orientation))
    except UNREADABLE:
        return None
