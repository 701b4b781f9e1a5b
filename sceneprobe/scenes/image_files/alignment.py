"""Aligns two images that may be cropped differently, and measures how much they still differ.

Every function takes stacks of square images, and treats the nth of one stack and the nth of the other as a pair. A
pair's *placement* says where the first image's edges lie in the second: [[top, bottom], [left, right]], with the
second's own edges at 0 and 1.
"""

from typing import NamedTuple

import numpy as np

SAME_EDGES = np.array([[0, 1], [0, 1]], np.float32)  # the placement of two images that are cropped alike
MOST_TRIMMED = 0.2  # the largest share of the width or the height that may be cut off at one edge
MARGIN = 0.03  # This share at each edge is not compared, since the color of a letterbox bar bleeds into it.
# Keeps an edge in place if the image gives no evidence about it. Stripes, for one, don't show a shift along them.
DAMPING = 1e-3
# Resampling changes the pixels at sharp outlines, so this share of the local gradient is not counted as a difference.
OUTLINE_SLACK = 0.25


class Differences(NamedTuple):
    """How much each pair differs, as a share of the standard deviation of its pixels."""

    largest: np.ndarray  # at the one point where they differ most
    widespread: np.ndarray  # the 99th percentile over all points, which compression and resampling raise


def aligned(ones: np.ndarray, others: np.ndarray, placements: np.ndarray, side: int, steps: int) -> np.ndarray:
    """Refines the `placements` by Gauss-Newton steps, on gray images that are sampled at `side` by `side` points."""
    fixed, _ = sampled(ones, SAME_EDGES[None], side)
    place = _places(side)
    down, across = (side * np.gradient(fixed, axis=axis) for axis in (1, 2))
    # How the picture changes as each of its four edges moves, and then as its contrast and its brightness do.
    moves = [down * (1 - place[:, None]), down * place[:, None], across * (1 - place), across * place]
    effects = np.stack([*moves, fixed, np.full_like(fixed, 255)], axis=1).reshape(len(ones), 6, -1) / 255
    for _ in range(steps):
        moved, is_inside = sampled(others, placements, side)
        used = effects * is_inside.reshape(len(ones), 1, -1)
        normal = used @ used.swapaxes(1, 2) + DAMPING * np.eye(6, dtype=np.float32)
        solved = np.linalg.solve(normal, used @ moved.reshape(len(ones), -1, 1) / 255)[..., 0]
        shifts = solved[:, :4].reshape(-1, 2, 2) / solved[:, 4, None, None].clip(0.2)
        placements = (placements - shifts * np.diff(placements)).clip(
            SAME_EDGES - MOST_TRIMMED, SAME_EDGES + MOST_TRIMMED
        )
    return placements


def differences(ones: np.ndarray, others: np.ndarray, placements: np.ndarray, side: int) -> Differences:
    """Measures how much each pair differs, after matching their brightness, contrast and gamma.

    The stacks have the axes pair, channel, row and column.
    """
    fixed, _ = sampled(ones, SAME_EDGES[None, None], side)
    moved, is_inside = sampled(others, placements[:, None], side)
    is_inside = np.broadcast_to(is_inside, fixed.shape)
    # Brightening turns highlights white, so only the darker picture can be made to look like the other.
    is_darker = ((fixed - moved) * is_inside).sum(axis=(1, 2, 3), keepdims=True) < 0
    dark, bright = np.where(is_darker, fixed, moved), np.where(is_darker, moved, fixed)
    slack = OUTLINE_SLACK * np.hypot(*np.gradient(bright, axis=(2, 3)))
    contrast = bright.std(axis=(1, 2, 3), where=is_inside, keepdims=True) + 1e-3
    apart = np.abs(_with_tones_of(dark, bright, is_inside) - bright) * is_inside / contrast
    return Differences((apart - slack / contrast).max(axis=(1, 2, 3)), np.quantile(apart, 0.99, axis=(1, 2, 3)))


def _with_tones_of(images: np.ndarray, targets: np.ndarray, is_inside: np.ndarray) -> np.ndarray:
    """`images` under the quadratic tone curve, the same for all channels, that brings them closest to `targets`."""
    levels = images.reshape(len(images), -1).astype(np.float64) / 255
    powers = np.stack([np.ones_like(levels), levels, levels**2], axis=1)
    used = powers * (is_inside & (targets < 250)).reshape(len(images), 1, -1)
    curve = np.linalg.solve(used @ used.swapaxes(1, 2) + 1e-6 * np.eye(3), used @ targets.reshape(len(targets), -1, 1))
    return (curve.swapaxes(1, 2) @ powers).reshape(images.shape).clip(0, 255)


def sampled(images: np.ndarray, placements: np.ndarray, side: int) -> tuple[np.ndarray, np.ndarray]:
    """Blurs the images and samples them on a grid of `side` by `side` points within their placements.

    Also returns which of the points are far enough from all edges to be compared.
    """
    place, extent = _places(side), np.diff(placements)
    points = placements[..., :1] + extent * place
    distances = (points[..., None] - _places(images.shape[-1])) * (side / extent[..., None])
    weights = np.exp(-np.minimum(distances**2, 30))
    weights /= weights.sum(axis=-1, keepdims=True)
    is_clear = np.minimum(np.minimum(points, 1 - points), np.minimum(place, 1 - place)) > max(1 / side, MARGIN)
    rows, columns = weights[..., 0, :, :], weights[..., 1, :, :]
    return rows @ images @ columns.swapaxes(-1, -2), is_clear[..., 0, :, None] & is_clear[..., 1, None, :]


def _places(side: int) -> np.ndarray:
    """The centers of `side` equal cells between 0 and 1."""
    return (np.arange(side, dtype=np.float32) + 0.5) / side
