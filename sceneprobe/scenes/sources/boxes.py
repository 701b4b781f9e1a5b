"""Decides what the four numbers of a detection format's boxes mean, and refuses boxes that can't be right.

People write boxes in pixels or as shares of the image (from 0 to 1). Some formats also leave the *layout* open: the
numbers should be the top left corner and a size, but some files hold two corners, or a center and a size. Readers
pass on the numbers as they were written, in *drafts* (unfinished scenes), and this module decides from all the boxes of
a file together.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from sceneprobe.scenes.files.input_file import InputFile
from sceneprobe.scenes.formats.format import DraftScene
from sceneprobe.scenes.geometry import OVERSHOOT, Box, box_from_center, fits_in_image
from sceneprobe.scenes.image_files.headers import read_image_header
from sceneprobe.scenes.masks import Size
from sceneprobe.scenes.scene import Source
from sceneprobe.scenes.sources.annotated_images import AnnotatedImage
from sceneprobe.scenes.sources.captions import SceneWithCaptions

LARGEST_SHARE = 1 + OVERSHOOT
LEAST_FOR_PERCENT = 20  # It takes this many different boxes to conclude that their numbers are percentages.
MOST_MISFITS = 0.1  # Other layouts are tried if more than this share of a file's boxes leave their images.
# A data set is refused if at least this many boxes, and more than this share, leave their images in the end.
LEAST_OUTSIDE, MOST_OUTSIDE = 3, 0.2
TWO_CORNERS = "two corners"
OTHER_LAYOUTS: dict[str, Callable[[float, float, float, float], Box]] = {
    TWO_CORNERS: lambda left, top, right, bottom: Box(left, top, right - left, bottom - top),
    "a centre and a size": box_from_center,
}


def interpret_boxes(images: Iterable[AnnotatedImage], source: Source) -> None:
    """Rewrites the boxes that are in another layout, and sets `relative` on the drafts whose boxes are shares."""
    together: dict[InputFile | str, list[tuple[DraftScene, AnnotatedImage]]] = defaultdict(list)
    first_files: dict[InputFile | str, InputFile] = {}
    for image in images:
        for entry in image.entries:
            if isinstance(draft := entry.content, DraftScene) and draft.detection:
                # Where each image has an annotation file of its own, one file has too few boxes to go by, so all
                # the files of its kind are judged together.
                key = entry.file.path.suffix if entry.file_stem else entry.file
                together[key].append((draft, image))
                first_files.setdefault(key, entry.file)
    for key, pairs in together.items():
        drafts = [draft for draft, _ in pairs]
        if has_corners := _areas_show_corners(drafts):
            _rewrite(drafts, TWO_CORNERS, "as their areas show", source)
        are_all_shares = _mark_shares(pairs, first_files[key], source)
        # A file that was joined from others may mix pixels and shares. Its few shares say nothing of its layout.
        alike = [(draft, image) for draft, image in pairs if draft.relative == are_all_shares]
        if not has_corners and (layout := _only_fitting_layout(alike)):
            _rewrite([draft for draft, _ in alike], layout, "since only then do they fit their images", source)


def _rewrite(drafts: list[DraftScene], layout: str, reason: str, source: Source) -> None:
    for entity, _ in (each for draft in drafts for each in draft.unsure_boxes):
        entity.box = entity.box and OTHER_LAYOUTS[layout](*entity.box)
        source.notes[f"read boxes as {layout}, {reason}"] += 1


def _areas_show_corners(drafts: list[DraftScene]) -> bool:
    """True if every area that the file lists fits its box read as two corners, and several fit no other way."""
    marks = (each for draft in drafts for each in draft.unsure_boxes)
    sized = [(entity.box, area) for entity, area in marks if entity.box and isinstance(area, int | float)]
    as_corners = all(c > a and d > b and abs((c - a) * (d - b) - area) <= 1 for (a, b, c, d), area in sized)
    return as_corners and sum(abs(box.w * box.h - area) > 1 for box, area in sized) > 1


def _only_fitting_layout(pairs: list[tuple[DraftScene, AnnotatedImage]]) -> str | None:
    """If the boxes don't fit their images as written, the name of the one other layout in which all of them do."""
    boxes: list[tuple[Box, Size]] = []
    for draft, image in pairs:
        if draft.unsure_boxes and (size := _image_size(draft, image)):
            boxes += [(entity.box, size) for entity, _ in draft.unsure_boxes if entity.box]
    # One or two boxes are too few to prove a layout.
    if len(boxes) <= 2 or sum(not fits_in_image(*each) for each in boxes) <= MOST_MISFITS * len(boxes):
        return None
    fitting = [name for name, read in OTHER_LAYOUTS.items() if all(fits_in_image(read(*box), at) for box, at in boxes)]
    return fitting[0] if len(fitting) == 1 else None


def _image_size(draft: DraftScene, image: AnnotatedImage) -> Size | None:
    """The size of the image, in the units of the draft's boxes."""
    if draft.relative:
        return 1, 1
    if draft.width and draft.height:
        return draft.width, draft.height
    return header.upright if image.file and (header := read_image_header(image.file)) else None


def _mark_shares(pairs: list[tuple[DraftScene, AnnotatedImage]], file: InputFile, source: Source) -> bool:
    """Sets `relative` on the drafts whose boxes are shares, and refuses percentages. True if all boxes are shares."""
    drafts = [draft for draft, _ in pairs]
    boxes = [entity.box for draft in drafts for entity in draft.entities if entity.box]
    largest = max(map(max, boxes), default=0)
    are_all_shares = 0 < largest <= LARGEST_SHARE
    for draft in drafts if are_all_shares else filter(_has_shares, drafts):
        source.notes["read boxes as shares of the image, since no number exceeds 1"] += len(draft.entities)
        draft.relative = True
    if 50 < largest <= 100 and _are_percentages(boxes, pairs):
        raise file.error("no box reaches beyond 100, so they seem to be percentages. Give them in pixels or shares.")
    return are_all_shares


def _has_shares(draft: DraftScene) -> bool:
    """True if this one image's boxes are shares. Some number must be a fraction: 0, 0, 1, 1 may mean "no box"."""
    if not draft.entities or any(entity.box and max(entity.box) > LARGEST_SHARE for entity in draft.entities):
        return False
    return any(number % 1 for entity in draft.entities for number in entity.box or ())


def _are_percentages(boxes: list[Box], pairs: list[tuple[DraftScene, AnnotatedImage]]) -> bool:
    """True if many boxes all end within 100, though no image is known to be nearly that small."""
    are_large = all(min(size) >= 200 for pair in pairs if (size := _image_size(*pair)) and not pair[0].relative)
    return are_large and len(set(boxes)) >= LEAST_FOR_PERCENT and all(x + w < 101 > y + h for x, y, w, h in boxes)


def with_boxes_checked(scenes: Iterator[SceneWithCaptions]) -> Iterator[SceneWithCaptions]:
    """Passes the scenes on, and at their end refuses the data set if too many boxes lie outside their images."""
    boxes, outside, example = 0, 0, None
    for image, scene, captions in scenes:
        size = scene.width, scene.height
        own = [entity.box for entity in scene.entities if entity.box] if all(size) else []
        boxes += len(own)
        if found := [box for box in own if not fits_in_image(box, size)]:
            outside += len(found)
            example = example or (image, size, found[0])
        yield image, scene, captions
    if example and outside >= LEAST_OUTSIDE and outside > MOST_OUTSIDE * boxes:
        image, (width, height), (x, y, w, h) = example
        raise image.entries[0].file.error(
            f"a box from ({x:g}, {y:g}) to ({x + w:g}, {y + h:g}) leaves its image of {width} by {height}, as "
            f"{outside:,} of the {boxes:,} boxes do. They are in another layout, or the images were resized since.",
            f"image {image.name}",
        )
