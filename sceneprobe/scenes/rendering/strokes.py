"""Rasterises one stroke of a drawing in things.toml."""

import math

import numpy as np
from msgspec.structs import replace
from PIL import Image, ImageDraw, ImageFont

from sceneprobe.scenes.rendering.catalogue import Shape, Stroke

SCALE = 4  # pixels for one unit of a drawing
BORDER = 10  # units of free canvas above and to the left of a drawing
SHEET = (120 * SCALE, 180 * SCALE)  # the size in pixels of the canvas that every thing is drawn on
FRILLS = 22  # waves around a wavy edge


def mask_of(stroke: Stroke, shape: Shape | None) -> Image.Image:
    """The pixels that the stroke covers, once it is moved and scaled to suit the thing's `shape`."""
    origin, target, scale = (0.0, 0.0), (0.0, 0.0), 1.0
    if shape and stroke.outline:
        origin, target, scale = shape.centre, shape.centre, stroke.outline
        stroke = replace(stroke, polygon=shape.polygon, ellipse=shape.ellipse, round=shape.round)
    elif shape and not stroke.fixed:
        origin, target, scale = (50, 50), shape.centre, shape.inner
    points = ((_points(stroke) - origin) * scale + target + BORDER) * SCALE
    mask = Image.new("L", SHEET)
    draw, corners = ImageDraw.Draw(mask), [tuple(point) for point in points.tolist()]
    if stroke.text:
        font = ImageFont.load_default(stroke.size * scale * SCALE)
        draw.text(corners[0], stroke.text, fill=255, font=font, anchor="mm", stroke_width=1)
    elif stroke.line:
        width = stroke.width * scale * SCALE
        draw.line(corners, fill=255, width=round(width))
        for corner in corners:
            draw.circle(corner, max(width / 2 - 0.5, 0), fill=255)
    else:
        draw.polygon(corners, fill=255)
    return mask


def _points(stroke: Stroke) -> np.ndarray:
    given = np.reshape(stroke.polygon or stroke.ellipse or stroke.line or stroke.at, (-1, 2))
    if stroke.ellipse:
        angles = np.linspace(0, math.tau, 120, endpoint=False)
        edge = given.mean(axis=0) + np.column_stack([np.cos(angles), np.sin(angles)]) * (given[1] - given[0]) / 2
    elif stroke.polygon:
        edge = _rounded(given, stroke.round)
    else:
        return given
    return _frilled(edge) if stroke.frill else edge


def _rounded(corners: np.ndarray, radius: float) -> np.ndarray:
    """The points along a polygon whose corners are rounded by Bezier curves."""
    t = np.linspace(0, 1, 9)[:, None]
    curves = []
    for before, corner, after in zip(np.roll(corners, 1, 0), corners, np.roll(corners, -1, 0), strict=True):
        start, end = (
            corner + (far - corner) * min(0.5, radius / max(math.dist(far, corner), 1e-9)) for far in (before, after)
        )
        curves.append((1 - t) ** 2 * start + 2 * t * (1 - t) * corner + t**2 * end)
    return np.concatenate(curves)


def _frilled(edge: np.ndarray) -> np.ndarray:
    """The points along a wavy version of the edge."""
    closed = np.vstack([edge, edge[:1]])
    along = np.concatenate([[0], np.linalg.norm(np.diff(closed, axis=0), axis=1).cumsum()])
    steps = np.linspace(0, 1, 440)
    even = np.column_stack([np.interp(steps * along[-1], along, axis) for axis in closed.T])
    centre = even.mean(axis=0)
    return centre + (even - centre) * (0.92 + 0.08 * np.abs(np.sin(steps * FRILLS * math.pi)))[:, None]
