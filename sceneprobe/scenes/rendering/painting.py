"""Paints the image of a rendered scene: a room, soft shadows, and the things."""

from random import Random

import numpy as np
from PIL import Image, ImageDraw

from sceneprobe.scenes.masks import mask_from_array
from sceneprobe.scenes.rendering.catalogue import catalogue
from sceneprobe.scenes.rendering.layout import HEIGHT, WALL_BOTTOM, WIDTH, Thing
from sceneprobe.scenes.rendering.sprites import blurred, cover_of, rgb, sprite_of

REACH = 24  # pixels that a shadow may reach beyond its thing's box


def paint(things: list[Thing], seed: int, index: int) -> Image.Image:
    """Paints the things in order. `seed` and `index` choose the room's colors."""
    canvas = _room(Random(f"room/{seed}/{index}"))
    canvas = np.pad(canvas, ((REACH, REACH), (REACH, REACH), (0, 0)))
    for thing in things:
        colors, cover = sprite_of(thing)
        around = canvas[thing.y : thing.y + thing.h + 2 * REACH, thing.x : thing.x + thing.w + 2 * REACH]
        around *= 1 - _shadow(thing, cover[..., 0])[..., None]
        box = around[REACH:-REACH, REACH:-REACH]
        box[:] = box * (1 - cover) + colors
    return Image.fromarray((canvas[REACH:-REACH, REACH:-REACH].clip(0, 1) * 255).astype(np.uint8))


def masks_of(things: list[Thing]) -> list[str | None]:
    """Each thing's mask: the pixels of which it fills more than half, after the later things are painted over it."""
    uncovered = np.ones((HEIGHT, WIDTH), np.float32)
    masks = []
    for thing in reversed(things):
        cover, box = cover_of(thing), uncovered[thing.y : thing.y + thing.h, thing.x : thing.x + thing.w]
        masks.append(mask_from_array(cover * box > 0.5, (WIDTH, HEIGHT), (thing.x, thing.y)))
        box *= 1 - cover
    return masks[::-1]


def _shadow(thing: Thing, cover: np.ndarray) -> np.ndarray:
    silhouette = Image.fromarray((cover.clip(0, 1) * 255).astype(np.uint8))
    shadow = Image.new("L", (thing.w + 2 * REACH, thing.h + 2 * REACH))
    shadow.paste(95 if thing.place == "wall" else 45, (REACH + 5, REACH + 4), silhouette)
    if thing.place not in ("wall", "top"):
        feet = np.nonzero(cover[-3:].max(axis=0) > 0.3)[0]
        ground = REACH + thing.h
        ImageDraw.Draw(shadow).ellipse((REACH + feet[0] - 10, ground - 8, REACH + feet[-1] + 14, ground + 6), fill=115)
    return blurred(shadow, 4)


def _room(random: Random) -> np.ndarray:
    wall, floor = (rgb(random.choice(catalogue().backgrounds[part])) for part in ("walls", "floors"))
    horizon = random.randint(WALL_BOTTOM + 20, WALL_BOTTOM + 70)
    y, x = (axis.astype(np.float32) for axis in np.ogrid[:HEIGHT, :WIDTH])
    glow = 1.06 - ((x - random.uniform(100, 400)) ** 2 + (y - random.uniform(60, 220)) ** 2) / 2.0e6
    glow[horizon:] *= _boards(y[horizon:] - horizon, x, random)
    glow[horizon - 14 : horizon] *= 1.07
    glow[horizon - 15] *= 0.9
    return glow[..., None] * np.where(y[..., None] < horizon, wall, floor)


def _boards(depth: np.ndarray, x: np.ndarray, random: Random) -> np.ndarray:
    """The floor's brightness: boards that run towards the wall, darker in the corner."""
    width = random.uniform(35, 80) * (1 + depth / 170)
    across = (x - random.uniform(200, 440)) / width
    tones = np.array([random.uniform(0.96, 1.04) for _ in range(32)], np.float32)
    joints = np.clip(1.2 - np.abs(across - np.round(across)) * width, 0, 1)
    return tones[np.floor(across).astype(int) % 32] * (1 - 0.12 * joints) * (1.05 - 0.22 * np.exp(-depth / 22))
