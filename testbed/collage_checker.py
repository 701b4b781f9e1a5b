"""Checks the labels of a hard exam's `count` ladder by counting colored patches in a view's pixels.

It shares no code with what made the view, so it is an independent check.
"""

import re

import numpy as np
from scipy import ndimage

HUES = {"red": 358, "orange": 28, "yellow": 52, "green": 130, "blue": 220, "purple": 278}
NUMBERS = "two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen".split()  # noqa: SIM905
NUMBERS += ["seventeen", "eighteen", "nineteen", "twenty"]
SPECK = 0.1  # a patch with less than this share of the largest one's area is a loose pixel or two of a thing


def patches(image):
    """The number of pixels and the median hue of each connected patch that differs from the canvas's corner."""
    pixels = np.asarray(image).astype(int)
    numbered, count = ndimage.label(np.abs(pixels - pixels[0, 0]).max(2) > 12, np.ones((3, 3)))
    hues = np.asarray(image.convert("HSV"))[..., 0] * (360 / 255)
    found = [hues[part][numbered[part] == n] for n, part in enumerate(ndimage.find_objects(numbered), 1)]
    largest = max(map(len, found)) if count else 0
    # Red lies on both sides of 0 degrees, so hues are taken from -40 to 320.
    return [(len(each), np.median((each + 40) % 360) - 40) for each in found if len(each) >= SPECK * largest]


def verdict(text, found):
    """Whether the statement holds of these `patches`. None for one about unpainted things."""
    if not (said := re.search(r"exactly (\w+) (\w+) objects", text.lower())):
        return None
    number = int(said[1]) if said[1].isdecimal() else 2 + NUMBERS.index(said[1])
    colors = [min(HUES, key=lambda name: abs((HUES[name] - hue + 180) % 360 - 180)) for _, hue in found]
    return colors.count(said[2]) == number
