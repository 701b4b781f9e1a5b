"""Applies a `View` to an image, giving the pixels that a model is shown: edited, then cropped, then mirrored."""

from pathlib import Path

from PIL import Image, ImageOps

from sceneprobe.exams.edits import parse_edits
from sceneprobe.exams.statement import View
from sceneprobe.scenes.image_files.pixels import UnreadableImage, load_image


def load_view(path: str | Path, view: View | None = None, size: tuple[int, int] | None = None) -> Image.Image:
    """The image upright and in RGB, then edited, cropped and mirrored. See `apply_view` for `size`."""
    return apply_view(load_image(path), view, size)


def apply_view(image: Image.Image, view: View | None, size: tuple[int, int] | None = None) -> Image.Image:
    """The image as the view shows it. Steps that the view marks as `applied` are skipped.

    `size` is the width and height that the crop's coordinates refer to. Give it if the file may be a scaled copy of the
    image that was annotated.
    """
    if view is None or view.applied == "all":
        return image
    for edit in () if view.applied else view.edits:
        image = edit.applied_to(image)
    if view.crop is not None:
        image = image.crop(_corners(view.crop, size or image.size, image.size))
    return ImageOps.mirror(image) if view.mirror else image


def view_of(stored: dict | None) -> View | None:
    """Converts the `view` of an exam's row, a dict as pyarrow returns it, to a `View`."""
    if stored is None:
        return None
    crop = stored["crop"]
    window = None if crop is None else (int(crop[0]), int(crop[1]), int(crop[2]), int(crop[3]))
    return View(window, stored["mirror"], parse_edits(stored.get("edits")), stored.get("applied"))


def _corners(
    crop: tuple[int, int, int, int], annotated: tuple[int, int], actual: tuple[int, int]
) -> tuple[int, int, int, int]:
    """The crop as (left, top, right, bottom) in the file's pixels, scaled from the `annotated` size and clipped."""
    x, y, width, height = crop
    across, down = actual[0] / annotated[0], actual[1] / annotated[1]
    left, top = max(0, int(x * across)), max(0, int(y * down))
    right = min(actual[0], max(left + 1, round((x + width) * across)))
    bottom = min(actual[1], max(top + 1, round((y + height) * down)))
    if left >= right or top >= bottom or x + width <= 0 or y + height <= 0:
        raise UnreadableImage(f"The crop {list(crop)} lies outside its image of {annotated[0]}x{annotated[1]}.")
    return left, top, right, bottom
