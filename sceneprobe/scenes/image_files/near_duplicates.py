"""Finds the files that show the same image, although it was resized, turned, cropped a little or letterboxed.

The search works on *sketches*, which are 32 by 32 gray versions of the images. It has three steps, each slower than the
last and taken by fewer pairs:

1. A k-d tree of the sketches' lowest frequencies gives each sketch its nearest neighbors.
2. Each such pair of sketches is aligned, and must then agree at every point.
3. So must thumbnails of the two files, which have color and six times the resolution.

`look_alike` compares two sets of files, such as a test's and its training data's. Each is searched for the images of
the other, so the result does not depend on which set a file is in.
`alignment` defines a pair's *placement*. `python -m benchmarks.data.copies` measures what the thresholds let through.
"""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.fft import dct
from scipy.spatial import KDTree

from sceneprobe.scenes.image_files.alignment import SAME_EDGES, aligned, differences, sampled
from sceneprobe.scenes.image_files.identity import existing_file
from sceneprobe.scenes.image_files.sketches import (
    LEAST_CONTRAST,
    SKETCH_SIDE,
    Sketches,
    has_detail,
    sketches_of,
    thumbnail,
)

TURNS = 8  # four quarter turns, each with and without a mirror
FREQUENCIES = 6  # This many of a sketch's lowest frequencies are used along each axis.
# Each sketch is in the tree several times, with these shares cut off every edge, so that one is near any cropped copy.
TRIMS = np.array([0, 0.03, 0.06, 0.1], np.float32)
TRIMMED_PLACEMENTS = SAME_EDGES + TRIMS[:, None, None] * np.array([1, -1], np.float32)
FARTHEST_NEIGHBOR = 0.5  # the largest distance between the unit vectors of frequencies of two neighbors
NEIGHBORS = 16
THUMBNAIL_SIDE = 192
MOST_THUMBNAILS = 4  # At most this many of a sketch's neighbors go on to step 3.
SKETCHES_AT_ONCE = 256
# The largest difference that copies may have at any point, in the units of `alignment.Differences`.
LARGEST_IN_SKETCHES = 0.35
LARGEST_IN_THUMBNAILS = 0.6
# A copy differs a little everywhere, whereas another scene in front of a fixed camera differs a lot in one place. So
# the largest difference may exceed three times the widespread one by only this much.
LARGEST_EXCESS = 0.12


class Match(NamedTuple):
    """Two sketches, given by their indexes, that agree once `query` is turned and laid at `placement` on `target`."""

    query: int
    target: int
    turn: int
    placement: np.ndarray


def look_alike(files: Mapping[str, Path], others: Mapping[str, Path], cache: Path) -> set[str]:
    """The digests of those `files` that show the same image as one of `others`. Both map digests to paths."""
    if not (files and others):
        return set()
    paths = {**others, **files}
    sketches = sketches_of(paths, cache)
    ours, theirs = (np.flatnonzero([digest in side for digest in sketches.digests]) for side in (files, others))

    @lru_cache(maxsize=1024)
    def colors(sketch: int) -> np.ndarray | None:
        picture = thumbnail(existing_file(paths[sketches.digests[sketch]]), sketches.corners[sketch], THUMBNAIL_SIDE)
        return None if picture is None else np.asarray(picture).transpose(2, 0, 1)

    found = set()
    for queries, targets in ((ours, theirs), (theirs, ours)):
        for match in _matches(sketches, queries, targets):
            digest = sketches.digests[match.query if queries is ours else match.target]
            if digest in found or (one := colors(match.query)) is None or (other := colors(match.target)) is None:
                continue
            if _thumbnails_agree(_turned(one, match.turn), other, match.placement):
                found.add(digest)
    return found


def _matches(sketches: Sketches, queries: np.ndarray, targets: np.ndarray) -> Iterator[Match]:
    """Steps 1 and 2: for each of the `queries`, yields the few `targets` whose sketches agree best with its own."""
    if not (len(queries) and len(targets)):
        return
    vectors = [_frequencies(sketches.pixels[part, None], TRIMMED_PLACEMENTS) for part in _batches(targets)]
    tree = KDTree(np.concatenate(vectors).reshape(len(targets) * len(TRIMS), -1))
    for part in _batches(queries):
        turned = np.stack([_turned(sketches.pixels[part], turn) for turn in range(TURNS)], axis=1)
        row, turn, target, trim = _neighbors(tree, _frequencies(turned, SAME_EDGES))
        if not len(row):
            continue
        placements, largest = _compare_sketches(
            turned[row, turn], sketches.pixels[targets[target]], TRIMMED_PLACEMENTS[trim]
        )
        for pair in _least_of_each(row, largest, MOST_THUMBNAILS):
            if largest[pair] <= LARGEST_IN_SKETCHES:
                yield Match(int(part[row[pair]]), int(targets[target[pair]]), int(turn[pair]), placements[pair])


def _neighbors(tree: KDTree, vectors: np.ndarray) -> list[np.ndarray]:
    """Finds the nearest neighbors of each sketch, in any of its turns.

    Returns four arrays with one item for each pair: the query's row, its turn, the target, and the target's trim.
    """
    # `eps` lets the tree skip the branches that could hold only a somewhat nearer neighbor.
    distances, points = tree.query(vectors, NEIGHBORS, eps=2, distance_upper_bound=FARTHEST_NEIGHBOR)
    row, turn, _ = near = np.nonzero(np.isfinite(distances))
    nearest = _least_of_each(row, distances[near], NEIGHBORS)
    return [each[nearest] for each in (row, turn, *np.divmod(points[near], len(TRIMS)))]


def _least_of_each(groups: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    """The indexes of the `count` smallest values in each group."""
    order = np.lexsort((values, groups))
    return order[np.arange(len(order)) - np.searchsorted(groups[order], groups[order]) < count]


def _compare_sketches(ones: np.ndarray, others: np.ndarray, guesses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Aligns each pair, starting from a guessed placement. Returns the placements and the largest differences."""
    may_move = has_detail(ones) & has_detail(others)
    placements = np.where(may_move[:, None, None], guesses, SAME_EDGES)
    if may_move.any():
        for side, steps in ((10, 2), (16, 3)):
            placements[may_move] = aligned(ones[may_move], others[may_move], placements[may_move], side, steps)
    return placements, differences(ones[:, None], others[:, None], placements, 24).largest


def _thumbnails_agree(one: np.ndarray, other: np.ndarray, placement: np.ndarray) -> bool:
    """Step 3: True if two thumbnails show the same image."""
    pair, placements = [each[None].astype(np.float32) for each in (one, other)], placement[None]
    grays = [np.tensordot(each, np.array([0.299, 0.587, 0.114], np.float32), (1, 0)) for each in pair]
    if (placement != SAME_EDGES).any():
        placements = aligned(grays[0], grays[1], placements, 32, 2)
    if any(np.ptp(each, axis=1).max() <= LEAST_CONTRAST for each in pair):  # One of them has lost its colors.
        pair = [gray[:, None] for gray in grays]
    (largest,), (widespread,) = differences(pair[0], pair[1], placements, min(one.shape[-1], other.shape[-1]) // 2)
    return bool(largest <= min(LARGEST_IN_THUMBNAILS, 3 * widespread + LARGEST_EXCESS))


def _frequencies(sketches: np.ndarray, placements: np.ndarray) -> np.ndarray:
    """Unit vectors of the sketches' lowest DCT frequencies.

    Brightness, contrast and small shifts hardly change them.
    """
    side = SKETCH_SIDE // 2
    waves = dct(np.eye(side, dtype=np.float32), norm="ortho", axis=0)[:FREQUENCIES]
    spectra = waves @ sampled(sketches, placements, side)[0] @ waves.T
    vectors = spectra.reshape(*spectra.shape[:-2], -1)[..., 1:]
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-3)


def _turned(pixels: np.ndarray, turn: int) -> np.ndarray:
    return np.rot90(pixels[..., ::-1] if turn >= 4 else pixels, turn, axes=(-2, -1))


def _batches(places: np.ndarray) -> list[np.ndarray]:
    return [places[first : first + SKETCHES_AT_ONCE] for first in range(0, len(places), SKETCHES_AT_ONCE)]
