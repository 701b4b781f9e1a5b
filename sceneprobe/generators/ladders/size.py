"""The ladder `size`: an ordinary quartet, with its subject at fewer and fewer pixels.

A level is the subject's side in pixels: the square root of its box's area. The whole view is scaled, so nothing enters
or leaves it, and the label stays as it is.
"""

from math import sqrt

from sceneprobe.exams.edits import Rectangle, Shrink
from sceneprobe.exams.ladders import LADDERS, SIZE
from sceneprobe.exams.statement import Statement, View
from sceneprobe.generators.pairing.quartet import Quartet

CANVAS = 512  # the side of the canvas in pixels. Endpoints take this size without scaling it down.
MOST_ENLARGED = 2  # the largest factor by which the easiest level may enlarge a view


def is_certain(quartet: Quartet) -> bool:
    """Whether the quartet may be shrunk: its labels rest on paint or careful annotation, and hold on any canvas."""
    claim = quartet.claims[0]
    if claim.is_about_frame:
        return False  # "In the left half of the picture" would be said of the canvas.
    if any(referent.side for referent in claim.referents):
        return False  # In a small view, anything round may be taken for "the bowl on the left".
    # Crowd workers leave rivals unmarked and use nouns loosely, and only paint makes up for that.
    is_painted = len(quartet.scenes) == 1 and quartet.edit is not None
    return is_painted or not any(scene.trust.crowd for scene in quartet.scenes)


def shrunk_views(rows: list[Statement]) -> dict[int, list[View]]:
    """For each level, a view for each row of one quartet. Empty unless the quartet can have every level."""
    if not all(row.width and row.height and row.image_path for row in rows):
        return {}
    parts = [_part(row) for row in rows]
    sides = [_subject_side(row) for row in rows]
    # How long each view is for each pixel of its subject. The false view of a question about a class has no subject,
    # and is made as long as the true one, so that size says nothing about the label.
    lengths = [side and max(part[2:]) / side for part, side in zip(parts, sides, strict=True)]
    levels = LADDERS[SIZE].levels
    known = [(side, length) for side, length in zip(sides, lengths, strict=True) if side and length]
    if not known or any(side * MOST_ENLARGED < levels[0] or length * levels[0] > CANVAS for side, length in known):
        return {}
    return {
        level: [
            _shrunk(row, part, level * (length or known[0][1]) / max(part[2:]))
            for row, part, length in zip(rows, parts, lengths, strict=True)
        ]
        for level in levels
    }


def _subject_side(row: Statement) -> float | None:
    """The side in pixels of the smallest thing that a reader must see. For a class, that is its largest instance."""
    if row.class_name is not None:
        return row.class_size
    return min((sqrt(width * height) for _, _, width, height in row.boxes), default=None)


def _part(row: Statement) -> Rectangle:
    """The part of the photograph that the row's view shows."""
    return (row.view and row.view.crop) or (0, 0, row.width or 0, row.height or 0)


def _shrunk(row: Statement, part: Rectangle, scale: float) -> View:
    view = row.view or View()
    to = max(1, round(part[2] * scale)), max(1, round(part[3] * scale))
    return View(None, view.mirror, (*view.edits, Shrink(part, (row.width or 0, row.height or 0), to, CANVAS)))
