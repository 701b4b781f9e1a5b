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
LEAST_SIDE = 64  # pixels, of a square as large as the smallest window
STEP = 1.15
MARGIN = 0.06  # on each side, as a share of the things' extent
GRID = 4  # places across a window's own width


class Windows:
    """The possible close-ups of some entities. It is falsy if there is none.

    A close-up holds all the `entities`, and each of them fills at least its share of it, as given in `shares`.
    `avoiding` has pairs of a rival and the entity that it could be taken for. No close-up shows enough of such a rival
    to confuse a reader.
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
        self._needed: Box | None = None  # None where there is no such view, of any shape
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
        """The close-ups of one shape and of at most the `largest` area, from the widest or from the `tightest`."""
        needed, image = self._needed, self._whole.bounds
        if not (needed and image):
            return
        stretch = sqrt(shape)
        least = max(LEAST_SIDE, needed.w / stretch, needed.h * stretch)
        most = min(image.w / stretch, image.h * stretch, sqrt(min(largest, self._largest)))
        if least > most:
            return
        steps = range(ceil(log(least / LEAST_SIDE, STEP)), floor(log(most / LEAST_SIDE, STEP)) + 1)
        # Between the steps there is still the one that just fits.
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

    The first choice is the grid point that best centers the span. The others push the window as far as it goes to
    either side, which may leave out a rival.
    """
    first, last = max(0, start + length - window), min(start, whole - window)
    stride = max(1, window // GRID)
    on_grid = round((start + (length - window) / 2) / stride) * stride
    return list(dict.fromkeys((min(max(on_grid, first), last), first, last)))
