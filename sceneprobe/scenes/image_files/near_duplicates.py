"""Finding the files that show the same picture, although it was resized, turned, trimmed or given bars.

The search has three steps, each slower than the last and taken by fewer pairs:

1. A k-d tree of the sketches' lowest frequencies gives each sketch its nearest neighbors.
2. Those sketches are aligned, and must agree at every point.
3. So must the files' thumbnails, which have color and six times the resolution.

Each side searches the other, so the answer for two files does not depend on which side they are on.
`python -m benchmarks.data.copies` measures what the thresholds let through.
"""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.fft import dct
from scipy.spatial import KDTree

from sceneprobe.scenes.image_files.alignment import SAME_EDGES, aligned, differences, sampled
from sceneprobe.scenes.image_files.identity import present
from sceneprobe.scenes.image_files.sketches import (
    LEAST_CONTRAST,
    SKETCH_SIDE,
    Sketches,
    has_detail,
    sketches_of,
    thumbnail,
)

TURNS = 8  # four quarter turns, each with and without a mirror
FREQUENCIES = 6  # along each side of a sketch
# A sketch is in the tree once for each of these shares trimmed from all its edges, so one is near to any trimmed copy.
TRIMS = np.array([0, 0.03, 0.06, 0.1], np.float32)
TRIMMED_PLACEMENTS = SAME_EDGES + TRIMS[:, None, None] * np.array([1, -1], np.float32)
FARTHEST_NEIGHBOR = 0.5  # between two vectors of frequencies, which have the length 1
NEIGHBORS = 16
THUMBNAIL_SIDE = 192
MOST_THUMBNAILS = 4  # that one sketch is compared with
SKETCHES_AT_ONCE = 256
# These three are shares of a picture's standard deviation, as `differences` gives them.
LARGEST_IN_SKETCHES = 0.35
LARGEST_IN_THUMBNAILS = 0.6
# A copy differs a little everywhere. Another scene in front of a fixed camera differs a lot in one place, which then
# stands out by more than this from three times the widespread difference.
LARGEST_EXCESS = 0.12


class Match(NamedTuple):
    """Two sketches that agree, by their places, once the first is turned and laid on the `placement` of the second."""

    query: int
    target: int
    turn: int
    placement: np.ndarray


def look_alike(files: Mapping[str, Path], others: Mapping[str, Path], cache: Path) -> set[str]:
    """The digests of those `files` that show the same picture as one of `others`. Both are given by their digests."""
    if not (files and others):
        return set()
    paths = {**others, **files}
    sketches = sketches_of(paths, cache)
    ours, theirs = (np.flatnonzero([digest in side for digest in sketches.digests]) for side in (files, others))

    @lru_cache(maxsize=1024)
    def colors(sketch: int) -> np.ndarray | None:
        picture = thumbnail(present(paths[sketches.digests[sketch]]), sketches.corners[sketch], THUMBNAIL_SIDE)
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
    """For each of the `queries`, the few `targets` whose sketches agree with its own best."""
    if not (len(queries) and len(targets)):
        return
    vectors = [_frequencies(sketches.pixels[part, None], TRIMMED_PLACEMENTS) for part in _parts(targets)]
    tree = KDTree(np.concatenate(vectors).reshape(len(targets) * len(TRIMS), -1))
    for part in _parts(queries):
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
    """The points nearest to any turn of each sketch, as arrays of its row, its turn, the target and its trim."""
    # `eps` lets the tree skip the branches that could hold only a somewhat nearer neighbor.
    distances, points = tree.query(vectors, NEIGHBORS, eps=2, distance_upper_bound=FARTHEST_NEIGHBOR)
    row, turn, _ = near = np.nonzero(np.isfinite(distances))
    nearest = _least_of_each(row, distances[near], NEIGHBORS)
    return [each[nearest] for each in (row, turn, *np.divmod(points[near], len(TRIMS)))]


def _least_of_each(groups: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    """The places of the `count` least values in each group."""
    order = np.lexsort((values, groups))
    return order[np.arange(len(order)) - np.searchsorted(groups[order], groups[order]) < count]


def _compare_sketches(ones: np.ndarray, others: np.ndarray, guesses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's frame, starting from a guess, and its largest difference there."""
    may_move = has_detail(ones) & has_detail(others)
    placements = np.where(may_move[:, None, None], guesses, SAME_EDGES)
    if may_move.any():
        for side, steps in ((10, 2), (16, 3)):
            placements[may_move] = aligned(ones[may_move], others[may_move], placements[may_move], side, steps)
    return placements, differences(ones[:, None], others[:, None], placements, 24).largest


def _thumbnails_agree(one: np.ndarray, other: np.ndarray, placement: np.ndarray) -> bool:
    pair, placements = [each[None].astype(np.float32) for each in (one, other)], placement[None]
    grays = [np.tensordot(each, np.array([0.299, 0.587, 0.114], np.float32), (1, 0)) for each in pair]
    if (placement != SAME_EDGES).any():
        placements = aligned(grays[0], grays[1], placements, 32, 2)
    if any(np.ptp(each, axis=1).max() <= LEAST_CONTRAST for each in pair):  # One of them has lost its colors.
        pair = [gray[:, None] for gray in grays]
    (largest,), (widespread,) = differences(pair[0], pair[1], placements, min(one.shape[-1], other.shape[-1]) // 2)
    return bool(largest <= min(LARGEST_IN_THUMBNAILS, 3 * widespread + LARGEST_EXCESS))


def _frequencies(sketches: np.ndarray, placements: np.ndarray) -> np.ndarray:
    """The lowest frequencies inside the frames, which a small shift changes least, without brightness and contrast."""
    side = SKETCH_SIDE // 2
    waves = dct(np.eye(side, dtype=np.float32), norm="ortho", axis=0)[:FREQUENCIES]
    spectra = waves @ sampled(sketches, placements, side)[0] @ waves.T
    vectors = spectra.reshape(*spectra.shape[:-2], -1)[..., 1:]
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-3)


def _turned(pixels: np.ndarray, turn: int) -> np.ndarray:
    return np.rot90(pixels[..., ::-1] if turn >= 4 else pixels, turn, axes=(-2, -1))


def _parts(places: np.ndarray) -> list[np.ndarray]:
    return [places[first : first + SKETCHES_AT_ONCE] for first in range(0, len(places), SKETCHES_AT_ONCE)]
