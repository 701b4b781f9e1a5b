"""Edits: changes to a photograph's pixels that are part of a view, such as repainting a shirt."""

from functools import lru_cache
from typing import Literal

import msgspec
import numpy as np
from PIL import Image, ImageFilter

from sceneprobe.scenes.masks import mask_pixels

Paint = Literal["red", "orange", "yellow", "green", "blue", "purple", "pink"]

# Each is near the shade that people name most readily, and dark enough to leave room for highlights. The margins of
# stored runs are keyed by a paint's name, so a new shade needs a new name.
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


class Repaint(msgspec.Struct, frozen=True, tag="repaint", tag_field="step", forbid_unknown_fields=True):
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


Edit = Repaint


def edits_text(edits: tuple[Edit, ...]) -> str | None:
    """The edits as an exam's row stores them: a JSON list, or None if there are none."""
    return msgspec.json.encode(edits).decode() if edits else None


@lru_cache(maxsize=4096)
def parse_edits(text: str | None) -> tuple[Edit, ...]:
    """The reverse of `edits_text`. Raises msgspec.DecodeError if the text is not such a list."""
    return msgspec.json.decode(text, type=tuple[Edit, ...]) if text else ()
