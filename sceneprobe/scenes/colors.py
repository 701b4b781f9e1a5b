"""Names the colors of pixels with the eleven basic color words.

`color_shares` gives each pixel the one word that fits it best. That tells which color a thing clearly has.
`possible_color_shares` gives each pixel every word that someone might use for it. That tells which colors are certainly
absent from an image.

All functions take 8-bit RGB pixels, in an array of any shape whose last axis is red, green and blue.
"""

from functools import cache

import numpy as np

COLOR_WORDS = ("black", "white", "gray", "brown", "red", "orange", "yellow", "green", "blue", "purple", "pink")

# Each channel is reduced to this many bits. The resulting colors, called shades, are named once in a look-up table.
_BITS = 6


def color_names(pixels: np.ndarray) -> np.ndarray:
    """For each pixel, the index in `COLOR_WORDS` of the word that fits it best."""
    return _best_words()[_shade_numbers(pixels)]


def color_shares(pixels: np.ndarray) -> dict[str, float]:
    """The share of the pixels for which each word is the best. The shares add up to 1."""
    counts = np.bincount(color_names(pixels).ravel(), minlength=len(COLOR_WORDS))
    return dict(zip(COLOR_WORDS, (counts / max(1, counts.sum())).tolist(), strict=True))


def possible_color_shares(pixels: np.ndarray) -> dict[str, float]:
    """The share of the pixels that a person might call by each word. A pixel can count for several."""
    counts = np.bincount(_possible_words()[_shade_numbers(pixels)].ravel())
    sets = np.flatnonzero(counts)
    totals = counts[sets] @ (sets[:, None] >> np.arange(len(COLOR_WORDS)) & 1)
    return dict(zip(COLOR_WORDS, (totals / max(1, counts.sum())).tolist(), strict=True))


def skin_share(pixels: np.ndarray) -> float:
    """The share of the pixels that have the color of light or dark skin. Wood and tan cloth often have it too."""
    is_skin = _skin()[_shade_numbers(pixels)]
    return float(is_skin.sum() / max(1, is_skin.size))


def _shade_numbers(pixels: np.ndarray) -> np.ndarray:
    """Each pixel's index in the look-up tables."""
    coarse = np.asarray(pixels) >> 8 - _BITS
    return coarse[..., 0].astype(np.intp) << 2 * _BITS | coarse[..., 1].astype(np.intp) << _BITS | coarse[..., 2]


class _Shades:
    """The hue, saturation, value and chroma of every shade. The hue is in degrees, and the others run from 0 to 1."""

    def __init__(self) -> None:
        red, green, blue = np.indices((1 << _BITS,) * 3, np.float32).reshape(3, -1) / ((1 << _BITS) - 1)
        self.value = np.maximum(np.maximum(red, green), blue)
        self.chroma = self.value - np.minimum(np.minimum(red, green), blue)
        self.saturation = self.chroma / np.maximum(self.value, 1e-6)
        self.hue = np.degrees(np.arctan2(3**0.5 * (green - blue), 2 * red - green - blue)) % 360

    def between(self, low: float, high: float) -> np.ndarray:
        """Whether the hue lies from `low` to `high` degrees, going through red (0) if `high` is the smaller."""
        return (self.hue >= low) & (self.hue < high) if low < high else (self.hue >= low) | (self.hue < high)


_shades = cache(_Shades)


@cache
def _best_words() -> np.ndarray:
    """A look-up table of each shade's best word, as an index in `COLOR_WORDS`."""
    shades = _shades()
    value, saturation, between = shades.value, shades.saturation, shades.between
    # Daylight and lamps tint white and gray things, and the brighter ones more.
    neutral = (shades.chroma < 0.075 + 0.1 * value) | (value < 0.14)
    rules = [  # The first that holds names the color.
        ("black", neutral & (value < 0.28)),
        ("white", neutral & (value > 0.66)),
        ("gray", neutral),
        ("green", between(68, 176) | (between(52, 68) & (value < 0.55))),
        ("blue", between(176, 254)),
        ("purple", between(254, 300) | (between(300, 330) & (value < 0.6))),
        ("pink", between(300, 338) & (value >= 0.6)),
        ("pink", between(338, 10) & (value >= 0.65) & (saturation < 0.5)),
        ("brown", between(4, 14) & (saturation < 0.55)),
        ("red", between(330, 14)),
        ("white", between(28, 68) & (saturation < 0.27) & (value > 0.78)),  # cream
        ("yellow", between(42, 68) & (value >= 0.55) & (saturation >= 0.3)),
        ("orange", between(14, 42) & (value >= 0.68) & (saturation >= 0.58)),
    ]
    places = [np.uint8(COLOR_WORDS.index(word)) for word, _ in rules]
    return np.select([holds for _, holds in rules], places, np.uint8(COLOR_WORDS.index("brown")))


@cache
def _possible_words() -> np.ndarray:
    """A look-up table with one bit for each of `COLOR_WORDS`, which is set if someone might call the shade that."""
    shades = _shades()
    value, chroma, saturation, between = shades.value, shades.chroma, shades.saturation, shades.between
    tinted = chroma >= 0.06 + 0.06 * value
    rules = {
        "black": (value < 0.22) | ((value < 0.38) & (chroma < 0.16)),
        "white": (value > 0.52) & (saturation < 0.3),
        "gray": (value > 0.18) & (value < 0.88) & (chroma < 0.1 + 0.13 * value),
        "brown": (chroma >= 0.045) & between(355, 56) & ((value < 0.8) | (saturation < 0.55)),
        "red": tinted & between(326, 22) & (saturation > 0.38),
        "orange": between(6, 47) & (value > 0.45) & (saturation > 0.45),
        "yellow": between(34, 78) & (value > 0.45) & (saturation > np.where(between(44, 78), 0.2, 0.42)),
        "green": (chroma >= 0.04 + 0.05 * value) & between(54, 192),
        "blue": (chroma >= 0.045 + 0.06 * value) & between(164, 266),
        "purple": tinted & (between(243, 332) | (between(332, 344) & (value < 0.55))),
        "pink": tinted & (value > 0.48) & (between(288, 350) | (between(350, 16) & (saturation < 0.6))),
    }
    bits = 1 << _best_words().astype(np.uint16)
    for place, word in enumerate(COLOR_WORDS):
        bits |= rules[word].astype(np.uint16) << place
    return bits


@cache
def _skin() -> np.ndarray:
    """A look-up table of whether each shade is a color of skin."""
    shades = _shades()
    has_skin_hue = shades.between(2, 36) & (shades.chroma > 0.08)
    return has_skin_hue & (shades.saturation > 0.17) & (shades.saturation < 0.64) & (shades.value > 0.22)
