"""Repairs scenes whose listed width and height don't match their image file.

The usual causes are that the image was resized after it was labelled, that the tool ignored its EXIF orientation, or
that the tool wrote a wrong size.
"""

from collections import Counter

import numpy as np
from PIL import Image

from sceneprobe.scenes.formats.format import DraftScene
from sceneprobe.scenes.formats.shapes import draw_masks
from sceneprobe.scenes.geometry import fits_in_image
from sceneprobe.scenes.image_files.headers import ImageHeader
from sceneprobe.scenes.masks import Size, mask_from_array, mask_pixels
from sceneprobe.scenes.scene import Scene

SAME_SHAPE = 0.02  # Two aspect ratios count as equal if they differ by at most this share.
# For each EXIF orientation of an image that is stored on its side, the operation that turns it upright.
UPRIGHT = {
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def fit_to_file(scene: Scene, draft: DraftScene | None, header: ImageHeader, notes: Counter[str]) -> bool:
    """Corrects the scene's size, boxes and masks. Returns False if it can't be known where on the image they lie."""
    assert scene.width and scene.height
    listed = scene.width, scene.height
    is_detection = draft is not None and draft.detection

    def fit(size: Size) -> bool:
        return all(fits_in_image(entity.box, size) for entity in scene.entities if entity.box)

    def redraw_on(size: Size) -> None:
        """Sets the scene's size to `size`, on which the marks were really drawn, and makes the masks again for it."""
        scene.width, scene.height = size
        if draft and not draft.relative:
            draw_masks(draft.shapes, size, Counter())

    if listed == header.upright:
        if not (is_detection and not fit(listed) and fit(header.stored)):
            return True
        listed = header.stored
        redraw_on(listed)
    if is_detection and not fit(listed) and fit(header.upright):
        notes["repaired listed sizes that fit neither the boxes nor the image file"] += 1
        redraw_on(header.upright)
    elif listed == header.stored and draft and draft.upright:
        redraw_on(header.upright)
    elif listed == header.stored:
        # The labelling tool ignored EXIF and showed the photograph on its side. Models are shown it upright.
        notes["repaired boxes of photographs that were marked lying on their side"] += 1
        scene.width, scene.height = header.upright
        for entity in scene.entities:
            entity.box = entity.box and header.turned(entity.box)
            if entity.mask and header.orientation:
                pixels = mask_pixels(entity.mask, header.stored)
                entity.mask = mask_from_array(np.asarray(pixels.transpose(UPRIGHT[header.orientation])))
    elif (
        is_detection
        and not _same_shape(listed, header.upright)
        and (fit(header.upright) or _same_shape(listed[::-1], header.upright))
    ):
        if not any(entity.box for entity in scene.entities):
            scene.width, scene.height = header.upright
            return True
        notes["left out images whose file has another shape than listed, so that their boxes could lie anywhere"] += 1
        return False
    else:
        notes["found image files of another size than listed (crops are scaled to them)"] += 1
    return True


def _same_shape(one: Size, other: Size) -> bool:
    return abs(one[0] * other[1] / (one[1] * other[0]) - 1) <= SAME_SHAPE
