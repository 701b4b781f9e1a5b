"""Reads an image file's size and EXIF orientation without decoding its pixels."""

import warnings
from pathlib import Path
from typing import IO, NamedTuple

from PIL import ExifTags, Image, UnidentifiedImageError

from sceneprobe.scenes.geometry import Box

QUARTER_TURNS = (5, 6, 7, 8)  # the EXIF orientations of an image that is stored on its side
# The exceptions that Pillow raises on a damaged file.
UNREADABLE = (OSError, ValueError, SyntaxError, EOFError, RuntimeError, Image.DecompressionBombError)


class ImageHeader(NamedTuple):
    stored: tuple[int, int]  # the width and height before the orientation is applied
    orientation: int | None  # the EXIF code from 1 to 8 that says how to turn the image upright, if the file has one

    @property
    def upright(self) -> tuple[int, int]:
        """The width and height of the image as a viewer shows it."""
        return self.stored[::-1] if self.orientation in QUARTER_TURNS else self.stored

    def turned(self, box: Box) -> Box:
        """For an image that is stored on its side, converts a box on the stored pixels to one on the upright image."""
        x, y, w, h = box
        # All four orientations swap the axes. Then 6 flips left and right, 8 flips top and bottom, and 7 flips both.
        left = self.stored[1] - y - h if self.orientation in (6, 7) else y
        top = self.stored[0] - x - w if self.orientation in (7, 8) else x
        return Box(left, top, h, w)


def open_image(file: str | Path | IO[bytes]) -> Image.Image:
    """Opens an image with Pillow. The decoder for HEIC is loaded only when Pillow does not know the format."""
    try:
        return Image.open(file)
    except UnidentifiedImageError:
        import pi_heif

        pi_heif.register_heif_opener()
        return Image.open(file)


def read_image_header(path: str) -> ImageHeader | None:
    """The image's size and orientation. None if the file is missing, damaged or not an image."""
    try:
        with warnings.catch_warnings(action="ignore"), open_image(path) as image:
            # If a PNG's header has no EXIF, Pillow would decode the whole file in search of it.
            exif = image.getexif() if image.format != "PNG" or "exif" in image.info else {}
            return ImageHeader(image.size, exif.get(ExifTags.Base.Orientation))
    except UNREADABLE:
        return None
