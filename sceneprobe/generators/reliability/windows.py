"""The crops (windows) that a close-up may use.

Windows come in a few shapes and in fixed steps of size, and stand on a grid where they can. That has three uses: two
twins can get windows of the same shape, the subject is seldom in the very middle, and several statements about one
image share a window, which a model then has to encode only once.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from math import ceil, floor, inf, log, sqrt

from sceneprobe.generators.reliability.scene_view import SceneView
from sceneprobe.generators.scene_graph import SceneEntity
from sceneprobe.scenes.geometry import Box

SHAPES = (1.0, 3 / 2, 2 / 3, 5 / 2, 2 / 5)  # width over height
# Whatever its shape, a window's size is given by its *side*: the side in pixels of a square with the same area.
LEAST_SIDE = 64
STEP = 1.15  # the ratio of each size's side to that of the next smaller size
MARGIN = 0.06  # the room left on each side of the entities, as a share of the width or height that they span
GRID = 4  # The grid's spacing is the window's width, or its height, divided by this.


class Windows:
    """The possible close-ups of some entities in `whole`, an uncropped view.

    A close-up holds all the `entities`. `shares` has, for each of them, the least share of the close-up's area that its
    box must fill. `avoiding` has pairs of a rival and the entity that it could be taken for. No close-up shows enough
    of such a rival for the two to be confused.

    The object is falsy if even the tightest crop fails these conditions, or if a box or the image's size is unknown. If
    it is truthy, `of_shape` may still find no close-up.
    """

    def __init__(
        self,
        whole: SceneView,
        entities: Sequence[SceneEntity],
        shares: Sequence[float] = (),
        avoiding: Sequence[tuple[SceneEntity, SceneEntity]] = (),
    ) -> None:
        self._whole = whole
        self._avoiding = avoiding
        self._needed: Box | None = None  # the tightest crop, or None if there can be no close-up
        boxes = [entity.box for entity in entities if entity.box]
        if whole.bounds and boxes and len(boxes) == len(entities):
            needed = _around(boxes, whole.bounds)
            areas = (box.w * box.h / share for box, share in zip(boxes, shares, strict=False) if share)
            self._largest = min(areas, default=inf)
            if needed.w * needed.h <= self._largest and self._is_clear(whole.through(needed)):
                self._needed = needed

    def __bool__(self) -> bool:
        return self._needed is not None

    def of_shape(self, shape: float, largest: float = inf, tightest: bool = False) -> Iterator[SceneView]:
        """Yields the close-ups of one shape whose area is at most `largest`.

        The largest come first, or with `tightest` the smallest.
        """
        needed, image = self._needed, self._whole.bounds
        if not (needed and image):
            return
        stretch = sqrt(shape)
        least = max(LEAST_SIDE, needed.w / stretch, needed.h * stretch)
        most = min(image.w / stretch, image.h * stretch, sqrt(min(largest, self._largest)))
        if least > most:
            return
        steps = range(ceil(log(least / LEAST_SIDE, STEP)), floor(log(most / LEAST_SIDE, STEP)) + 1)
        # Besides the fixed sizes, the smallest size that holds the entities is offered too.
        sides = [least, *(LEAST_SIDE * STEP**step for step in steps)]
        for side in sides if tightest else reversed(sides):
            w, h = min(image.w, max(needed.w, int(side * stretch))), min(image.h, max(needed.h, int(side / stretch)))
            places = product(_starts(needed.x, needed.w, w, image.w), _starts(needed.y, needed.h, h, image.h))
            yield from filter(self._is_clear, (self._whole.through(Box(x, y, w, h)) for x, y in places))

    def _is_clear(self, view: SceneView) -> bool:
        return not any(view.distracts(rival, entity) for rival, entity in self._avoiding)


def _around(boxes: list[Box], image: Box) -> Box:
    """The smallest window that holds the boxes with a margin, within the image."""
    left, top = min(box.x for box in boxes), min(box.y for box in boxes)
    right, bottom = max(box.x + box.w for box in boxes), max(box.y + box.h for box in boxes)
    across, down = round(MARGIN * (right - left)), round(MARGIN * (bottom - top))
    left, top = max(0, left - across), max(0, top - down)
    return Box(left, top, min(image.w, right + across) - left, min(image.h, bottom + down) - top)


def _starts(start: int, length: int, window: int, whole: int) -> list[int]:
    """Where a window may start along one axis, so that it holds the span from `start` that has this `length`.

    `window` and `whole` are the lengths of the window and of the image on that axis.

    The first choice is the grid point that best centers the span. The others push the window as far as it goes to
    either side, which may leave out a rival.
    """
    first, last = max(0, start + length - window), min(start, whole - window)
    stride = max(1, window // GRID)
    on_grid = round((start + (length - window) / 2) / stride) * stride
    return list(dict.fromkeys((min(max(on_grid, first), last), first, last)))
