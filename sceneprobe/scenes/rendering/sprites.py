"""Draws each thing as a sprite: a shaded image with transparent surroundings that fills the thing's box exactly."""

from functools import cache

import numpy as np
from PIL import Image, ImageColor, ImageFilter

from sceneprobe.scenes.rendering.catalogue import Stroke, catalogue
from sceneprobe.scenes.rendering.layout import Thing
from sceneprobe.scenes.rendering.strokes import SCALE, SHEET, mask_of

# A drawing is shaded once, and then colored for each thing. Its layers are the fixed colors in RGB, the share of each
# pixel that each variable paint has (see things.toml), and the opacity, here called "cover".
LAYERS = ("red", "green", "blue", "body", "trim", "shade", "ink", "cover")


def rgb(color: str) -> np.ndarray:
    return np.array(ImageColor.getrgb(color), np.float32) / 255


def blurred(mask: Image.Image, radius: float) -> np.ndarray:
    return np.asarray(mask.filter(ImageFilter.GaussianBlur(radius)), np.float32) / 255


def sprite_of(thing: Thing) -> tuple[np.ndarray, np.ndarray]:
    """The thing's RGB pixels, already multiplied by their opacity, and that opacity."""
    small = [
        np.asarray(layer.resize((thing.w, thing.h), Image.Resampling.BILINEAR))
        for layer in _layers(thing.name, thing.shape)
    ]
    red, green, blue, body, trim, shade, ink, cover = (layer[..., None] for layer in small)
    color = rgb(catalogue().colors[thing.color])
    # Patterns are a shade of the thing's own color, so that it has one color only.
    darker = color + 0.25 if color.max() < 0.25 else color**1.5 * 0.62
    contrast = 0.08 if color @ (0.3, 0.59, 0.11) > 0.58 else 0.97
    patterned = color + (darker - color) * _pattern(thing)[..., None]
    painted = body * patterned + trim * color + shade * (color + darker) / 2 + ink * contrast
    return np.concatenate([red, green, blue], axis=2) + painted, cover


def cover_of(thing: Thing) -> np.ndarray:
    """The thing's opacity in each pixel of its box, from 0 to 1."""
    return np.asarray(_layers(thing.name, thing.shape)[-1].resize((thing.w, thing.h), Image.Resampling.BILINEAR))


def _pattern(thing: Thing) -> np.ndarray:
    """The share of each pixel that the thing's stripes or dots cover."""
    y, x = np.ogrid[: thing.h, : thing.w]
    period = min(max((thing.w * thing.h) ** 0.5 / 6.5, 8), 15)
    if thing.pattern == "striped":
        depth = 0.17 * period - np.abs((x + y) * 0.7071 % period - period / 2)
    elif thing.pattern == "dotted":
        shifted = x + y // period % 2 * period / 2
        depth = 0.25 * period - np.hypot(shifted % period - period / 2, y % period - period / 2)
    else:
        return np.zeros((1, 1), np.float32)
    return np.clip(depth + 0.5, 0, 1).astype(np.float32)


@cache
def _layers(name: str, shape: str | None) -> list[Image.Image]:
    """Draws a kind of thing, and returns one image for each of `LAYERS`, cropped to the drawing."""
    sheet = np.zeros((len(LAYERS), SHEET[1], SHEET[0]), np.float32)
    for stroke in catalogue().things[name].strokes:
        _paint(sheet, stroke, mask_of(stroke, catalogue().shapes[shape] if shape else None))
    rows, columns = np.nonzero(sheet[-1] > 0.5)
    return [Image.fromarray(layer[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]) for layer in sheet]


def _paint(sheet: np.ndarray, stroke: Stroke, mask: Image.Image) -> None:
    """Paints one stroke over the layers in `sheet`."""
    left, top, right, bottom = mask.getbbox() or (0, 0, 1, 1)
    reach = round(abs(stroke.bulge) * SCALE * 2) + 4
    padded = mask.crop((left - reach, top - reach, right + reach, bottom + reach))
    cover, light, gloss = (layer[reach:-reach, reach:-reach] for layer in _lighting(padded, stroke.bulge))
    area = sheet[:, top:bottom, left:right]
    area *= 1 - cover
    area[-1] += cover
    area[:3] += cover * gloss
    if stroke.paint in LAYERS:
        area[LAYERS.index(stroke.paint)] += cover * light * (1 - gloss)
    else:
        area[:3] += cover * light * (1 - gloss) * rgb(stroke.paint)[:, None, None]


def _lighting(mask: Image.Image, bulge: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The opacity, brightness and gloss of a surface that bulges (or sinks) from its edge, lit from the upper left."""
    cover = np.asarray(mask, np.float32) / 255
    if not bulge:
        return cover, np.ones_like(cover), np.zeros_like(cover)
    radius = abs(bulge) * SCALE
    height, step = blurred(mask, radius), max(round(radius * 0.45), 1)
    slope = (np.roll(height, (-step, -step), (0, 1)) - np.roll(height, (step, step), (0, 1))) * np.sign(bulge)
    edge = np.clip(2 * (1 - blurred(mask, 2)), 0, 1)
    light = (0.82 + 0.18 * height + 0.36 * np.minimum(slope, 0.25)) * (1 - 0.5 * edge)
    return cover, np.minimum(light, 1), np.clip(slope, 0, 1) * np.clip(2 * height - 1, 0, 1) * 0.85
