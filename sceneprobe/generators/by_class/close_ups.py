"""Pairs of close-ups: a crop around a mark of a class, and a crop of the same size around a mark of another class.

Of a completely marked class, the false crop shows no instance at all. Of any other class, an unmarked instance may be
anywhere, so the statement is only about the center of the crop, where the other class's mark is.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sceneprobe.generators.by_class.marks import Marks, is_worn
from sceneprobe.language.classes.class_list import StoredClass
from sceneprobe.scenes.geometry import Box

# The smallest box that a close-up may enlarge, in pixels: the square root of its area, and its shorter side.
SMALLEST, THINNEST = 24, 8
MARGIN = 1.3  # A crop's sides are this many times as long as the two boxes need.
MOST_OBLONG = 2.0  # the largest ratio of a crop's long side to its short one, since models squeeze it into a square
MOST_OF_FRAME = 0.7  # A crop with more than this share of the frame's area is no close-up.
MOST_UNEQUAL = 2.5  # the largest ratio between the two boxes' long sides
OFF_CENTER = 0.15  # how far the frame's edge may push a crop's center from its box's, as a share of the box's side
MOST_NESTED = 0.25  # see `_is_nested`
# A match costs the log ratios of its two boxes' sides, and this much more if the false mark is of a distant class.
NO_SIBLING = 0.5
# The pairs whose true view shows more marks may outnumber the opposite ones, or the reverse, by `FREE_LEAN` pairs plus
# the share `MOST_LEAN` of all pairs.
FREE_LEAN, MOST_LEAN = 2, 0.05
PAGE = 1000  # the number of true marks that choose among the same false ones
SPARE_MARKS = 2000  # the number of false marks to choose from, beyond one for each true mark
TRIES = 12  # the number of false marks that a true one tries before it is given up
NESTING_SAMPLE = 60  # the most marks that `_is_nested` tests


class CloseUp(NamedTuple):
    mark: int
    window: Box


def close_up_pairs(marks: Marks, asked: StoredClass, starting: np.ndarray) -> Iterator[tuple[CloseUp, CloseUp]]:
    """Pairs of a true and a false close-up. A frame gives at most one of each.

    `starting` says for each frame whether it may give a true one.
    """
    own = marks.of([asked.name])
    true = _one_of_each_frame(marks, own[starting[marks.frame_of[own]]])
    if not len(true):
        return
    near, far = _rival_marks(marks, asked, len(true) + SPARE_MARKS)
    possible = marks.possibly_of(asked)
    pages = -(-len(true) // PAGE)
    # Each page has its own share of the frames, so that no frame is the false one twice.
    for page in range(pages):
        rivals = [each[marks.frame_of[each] % pages == page] for each in (near, far)]
        cost = np.repeat([0, NO_SIBLING], [len(each) for each in rivals])
        yield from _matched(marks, asked, true[page * PAGE : (page + 1) * PAGE], np.concatenate(rivals), cost, possible)


def _matched(
    marks: Marks, asked: StoredClass, true: np.ndarray, false: np.ndarray, cost: np.ndarray, possible: np.ndarray
) -> Iterator[tuple[CloseUp, CloseUp]]:
    """Gives each `true` mark the most similar `false` one that is left and allows a close-up of the same size.

    `cost` has each false mark's own cost, and is set to infinity once it is used. `possible` are the marks that may be
    of the asked class, which a false close-up must not show.
    """
    sides, frames = np.log(marks.boxes[false, 2:]), marks.frame_of[false]
    count = lean = 0  # the pairs so far, and by how many of them the true view is the more crowded one
    for mark in true.tolist():
        costs = (cost + np.abs(sides - np.log(marks.boxes[mark, 2:])).sum(axis=1)).round(6)
        options: list[tuple[int, int, int, int, tuple[CloseUp, CloseUp]]] = []
        for place in np.argsort(costs, kind="stable")[:TRIES].tolist():
            if costs[place] == np.inf or not (pair := _windows(marks, mark, false[place], not asked.complete)):
                continue
            if _shows_any(marks, possible, pair[1], asked.complete):
                cost[place] = np.inf  # it would be tried, in vain, for every mark of its size
                continue
            gap = len(marks_shown(marks, pair[0])) - len(marks_shown(marks, pair[1]))
            if abs(lean + np.sign(gap)) <= FREE_LEAN + MOST_LEAN * count:
                options.append((abs(gap), len(options), np.sign(gap), place, pair))
            if not gap:
                break
        if options:
            *_, sign, place, pair = min(options)
            count, lean = count + 1, lean + int(sign)
            cost[frames == frames[place]] = np.inf
            yield pair


def _rival_marks(marks: Marks, asked: StoredClass, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The marks that may give false close-ups: those of the nearest classes, and those of the other classes."""
    nearest = set(marks.nearest_classes(asked))
    rivals = [
        each.name
        for each in marks.classes
        if each.sentence and each.name not in (asked.name, *asked.overlaps)
        # The head of someone with a helmet is set against a bare head, and not against a torso or a traffic cone.
        if each.name in asked.siblings or not (is_worn(asked) or is_worn(each))
        if asked.complete or not _is_nested(marks, asked.name, each.name)
    ]
    near = _one_of_each_frame(marks, marks.of(name for name in rivals if name in nearest))[:most]
    far = _one_of_each_frame(marks, marks.of(name for name in rivals if name not in nearest))[: most // 2]
    return near.copy(), far.copy()


def _is_nested(marks: Marks, name: str, other: str) -> bool:
    """Whether marks of `other` often lie on one of `name`, as spots lie on a leaf. The leaf may be unmarked too."""
    own, others = marks.of([name]), marks.of([other])
    beside = others[np.isin(marks.frame_of[others], marks.frame_of[own])][:NESTING_SAMPLE]
    covered = sum(_shows_any(marks, own, CloseUp(mark, Box(*marks.boxes[mark])), False) for mark in beside.tolist())
    return covered > MOST_NESTED * len(beside)


def _one_of_each_frame(marks: Marks, among: np.ndarray) -> np.ndarray:
    """One random mark from each frame, among those that are large enough for a close-up."""
    sides = marks.boxes[among, 2:]
    among = among[(sides.min(axis=1) >= THINNEST) & (sides.prod(axis=1) >= SMALLEST**2)]
    among = among[np.lexsort((marks.random_keys(among), marks.frame_of[among]))]
    return among[np.unique(marks.frame_of[among], return_index=True)[1]]


def _windows(marks: Marks, true: int, false: int, centered: bool) -> tuple[CloseUp, CloseUp] | None:
    """Close-ups of exactly one size around the two marks, or None if no size suits both.

    Different sizes would give the class away. If `centered`, each mark must be at the center of its close-up.
    """
    both = [true, int(false)]
    boxes, frames = marks.boxes[both], marks.sizes[marks.frame_of[both]]
    lengths, needed = boxes[:, 2:].max(axis=1), boxes[:, 2:].max(axis=0)
    wanted = np.maximum(needed, needed.max() / MOST_OBLONG) * MARGIN
    size = np.minimum(wanted.round().astype(int), frames.min(axis=0))
    is_close = size.prod() <= MOST_OF_FRAME * frames.prod(axis=1).min()
    if lengths.max() > MOST_UNEQUAL * lengths.min() or (size < needed).any() or not is_close:
        return None
    centers = boxes[:, :2] + boxes[:, 2:] / 2
    corners = np.clip((centers - size / 2).round().astype(int), 0, frames - size)
    if centered and (np.abs(corners + size / 2 - centers) > OFF_CENTER * boxes[:, 2:]).any():
        return None
    windows = [Box(*corner, *size.tolist()) for corner in corners.tolist()]
    if marks.frame_of[true] == marks.frame_of[false] and windows[0] == windows[1]:
        return None
    return CloseUp(both[0], windows[0]), CloseUp(both[1], windows[1])


def _shows_any(marks: Marks, among: np.ndarray, close_up: CloseUp, anywhere: bool) -> bool:
    """Whether one of these marks reaches into the close-up, or unless `anywhere`, into the middle fifth of it."""
    in_frame = marks.in_frame(marks.frame_of[close_up.mark])
    found = among[np.searchsorted(among, in_frame[0]) : np.searchsorted(among, in_frame[-1], "right")]
    x, y, w, h = close_up.window
    part = close_up.window if anywhere else Box(x + 0.4 * w, y + 0.4 * h, w / 5, h / 5)
    return bool(len(_inside(marks, found, part)))


def marks_shown(marks: Marks, close_up: CloseUp) -> np.ndarray:
    return _inside(marks, marks.in_frame(marks.frame_of[close_up.mark]), close_up.window)


def _inside(marks: Marks, among: np.ndarray, window: Box) -> np.ndarray:
    """Those of one frame's marks that reach into the window. A mark without a box may be anywhere."""
    x, y, w, h = marks.boxes[among].T
    overlaps = (x < window.x + window.w) & (x + w > window.x) & (y < window.y + window.h) & (y + h > window.y)
    return among[overlaps | (w == 0)]
