"""Edits: changes to a photograph's pixels that are part of a view, such as repainting a shirt.

`Repaint` and `DrawBox` keep the photograph's size and layout. `Shrink` and `Paste` give a new picture, a square canvas,
so a view that ends in one of them has no crop. Applying an edit takes only the edit and the photograph's pixels.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

import msgspec
import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageOps, ImageStat

from sceneprobe.scenes.masks import Size, mask_pixels

Paint = Literal["red", "orange", "yellow", "green", "blue", "purple", "pink"]

# The RGB color of each paint. Each is near the shade that people name most readily, and dark enough to leave room for
# highlights. The margins of stored runs are keyed by a paint's name, so a new shade needs a new name.
PAINTS: dict[Paint, tuple[int, int, int]] = {
    "red": (205, 22, 28),
    "orange": (245, 125, 15),
    "yellow": (245, 215, 20),
    "green": (25, 155, 50),
    "blue": (25, 85, 220),
    "purple": (125, 40, 175),
    "pink": (250, 125, 185),
}
# A pixel's shade is its brightness over that of the thing's median pixel. Both get this much added first, so that the
# noise of a black coat does not become its shading.
BLACK_LEVEL = 30
DARKEST_SHADE, LIGHTEST_SHADE = 0.4, 1.7
WHITE_IN_HIGHLIGHTS = 0.4  # how much white is mixed in for each unit of shade above 1
FEATHER = 1 / 700  # the blur of a mask's edge, as a share of the picture's longer side
BOX_INKS = {"red": (255, 0, 0), "blue": (0, 70, 255)}
CANVAS_GRAY = 128
BACKGROUNDS = (232, 24, CANVAS_GRAY)  # the grays that copies may be pasted on

Rectangle = tuple[int, int, int, int]  # x, y, width, height


class Step(msgspec.Struct, frozen=True, tag_field="step", forbid_unknown_fields=True):
    """What all edits share: each is stored as a JSON object, whose `step` says which edit it is."""


class Repaint(Step, frozen=True, tag="repaint"):
    """Gives the pixels of a mask (see `scenes.masks`) one color, and keeps their shading."""

    color: Paint
    mask: str

    def applied_to(self, image: Image.Image) -> Image.Image:
        mask = mask_pixels(self.mask, image.size)
        radius = FEATHER * max(image.size)
        if not (bounds := mask.getbbox()):
            return image
        reach = int(3 * radius) + 1
        left, top, right, bottom = bounds
        area = (
            max(0, left - reach),
            max(0, top - reach),
            min(image.width, right + reach),
            min(image.height, bottom + reach),
        )
        mask = mask.crop(area)
        brightness = np.asarray(image.crop(area).convert("L"), np.float32) + BLACK_LEVEL
        shade = (brightness / np.median(brightness[np.asarray(mask) > 0])).clip(DARKEST_SHADE, LIGHTEST_SHADE)[
            ..., None
        ]
        paint = np.array(PAINTS[self.color], np.float32)
        pixels = paint * np.minimum(shade, 1) + (255 - paint) * WHITE_IN_HIGHLIGHTS * np.maximum(shade - 1, 0)
        repainted = image.copy()
        painted = Image.fromarray(pixels.round().astype(np.uint8))
        repainted.paste(painted, area, mask.filter(ImageFilter.GaussianBlur(radius)))
        return repainted


class DrawBox(Step, frozen=True, tag="box"):
    """Outlines a thing, so that a statement can call it "the person in the red box"."""

    color: Literal["red", "blue"]
    box: Rectangle
    of: Size  # the size of the picture that `box` and `stroke` refer to. Its file may be a scaled copy.
    stroke: int  # the width of the line, in pixels

    def applied_to(self, image: Image.Image) -> Image.Image:
        left, top, right, bottom = map(round, _corners(self.box, self.of, image.size))
        stroke = max(2, round(self.stroke * image.width / self.of[0]))
        rim = max(1, stroke // 4)
        # The line lies outside the box, so that it hides nothing of a small thing, but inside the picture.
        left, top = max(left - stroke, 0), max(top - stroke, 0)
        right, bottom = min(right + stroke, image.width) - 1, min(bottom + stroke, image.height) - 1
        outlined = image.copy()
        pen = ImageDraw.Draw(outlined)
        # A white rim keeps a red line visible on a red coat.
        pen.rectangle((left - rim, top - rim, right + rim, bottom + rim), outline="white", width=rim)
        pen.rectangle((left, top, right, bottom), outline=BOX_INKS[self.color], width=stroke)
        return outlined


class Shrink(Step, frozen=True, tag="shrink"):
    """Scales a part of the photograph, and puts it in the middle of a gray canvas.

    The canvas keeps its size, since a model's processor would enlarge a small picture again.
    """

    part: Rectangle
    of: Size  # the size of the picture that `part` refers to
    to: Size  # the size of the part on the canvas
    canvas: int  # the side of the canvas, in pixels

    def applied_to(self, image: Image.Image) -> Image.Image:
        # Crop before resizing, or the filter would mix in pixels from beyond the part.
        left, top, right, bottom = map(round, _corners(self.part, self.of, image.size))
        part = image.crop((left, top, max(right, left + 1), max(bottom, top + 1)))
        canvas = Image.new("RGB", (self.canvas, self.canvas), (CANVAS_GRAY,) * 3)
        canvas.paste(part.resize(self.to, Image.Resampling.LANCZOS), self._corner)
        return canvas

    def moved(self, box: Sequence[int]) -> Rectangle:
        """Where a box of the photograph lies on the canvas."""
        (x, y, width, height), (left, top) = box, self._corner
        across, down = self.to[0] / self.part[2], self.to[1] / self.part[3]
        place = left + (x - self.part[0]) * across, top + (y - self.part[1]) * down
        return round(place[0]), round(place[1]), round(width * across), round(height * down)

    @property
    def _corner(self) -> tuple[int, int]:
        return (self.canvas - self.to[0]) // 2, (self.canvas - self.to[1]) // 2


class CutOut(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A thing that is cut from the photograph by its mask, and perhaps repainted."""

    mask: str
    color: Paint | None = None

    def cut_from(self, image: Image.Image) -> Image.Image:
        """The thing as an RGBA image that is cropped to its mask, and transparent outside it."""
        mask = mask_pixels(self.mask, image.size)
        thing = Repaint(self.color, self.mask).applied_to(image) if self.color else image
        bounds = mask.getbbox()
        cut = thing.crop(bounds).convert("RGBA")
        cut.putalpha(mask.crop(bounds))
        return cut


class Copy(NamedTuple):
    """One pasted copy of a thing, scaled to fit and centred in the square whose top left corner is at `x`, `y`."""

    cut_out: int  # the thing's index in `Paste.cut_outs`
    x: int
    y: int
    side: int
    mirrored: bool


class Paste(Step, frozen=True, tag="paste"):
    """Pastes copies of things from the photograph on a plain canvas, in the gray that they stand out from most."""

    cut_outs: tuple[CutOut, ...]
    copies: tuple[Copy, ...]
    canvas: int  # the side of the canvas, in pixels

    def applied_to(self, image: Image.Image) -> Image.Image:
        things = [each.cut_from(image) for each in self.cut_outs]
        grays = [ImageStat.Stat(thing.convert("L"), thing.getchannel("A")).mean[0] for thing in things]
        background = max(BACKGROUNDS, key=lambda gray: min(abs(gray - each) for each in grays))
        canvas = Image.new("RGB", (self.canvas, self.canvas), (background,) * 3)
        # Each copy is resized on its own, which is slow from a thing that is far larger than the copies.
        enough = 2 * max((copy.side for copy in self.copies), default=1)
        for thing in things:
            thing.thumbnail((enough, enough), Image.Resampling.LANCZOS)
        for number, x, y, side, mirrored in self.copies:
            copy = ImageOps.contain(things[number], (side, side), Image.Resampling.LANCZOS)
            copy = ImageOps.mirror(copy) if mirrored else copy
            canvas.paste(copy, (x + (side - copy.width) // 2, y + (side - copy.height) // 2), copy)
        return canvas


Edit = Repaint | DrawBox | Shrink | Paste


def _corners(box: Rectangle, annotated: Size, actual: Size) -> tuple[float, float, float, float]:
    """The left, top, right and bottom of a box, in a file that may be a scaled copy of the annotated picture."""
    x, y, width, height = box
    across, down = actual[0] / annotated[0], actual[1] / annotated[1]
    return x * across, y * down, (x + width) * across, (y + height) * down


def edits_text(edits: tuple[Edit, ...]) -> str | None:
    """The edits as an exam's row stores them: a JSON list, or None if there are none."""
    return msgspec.json.encode(edits).decode() if edits else None


@lru_cache(maxsize=4096)
def parse_edits(text: str | None) -> tuple[Edit, ...]:
    """The reverse of `edits_text`. Raises msgspec.DecodeError if the text is not such a list."""
    return msgspec.json.decode(text, type=tuple[Edit, ...]) if text else ()
