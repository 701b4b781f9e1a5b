"""Reads labelme's format, which has one JSON file for each image."""

import math
import re
from base64 import b64decode
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from sceneprobe.scenes.files.columnar import EmbeddedImage, name_by_content
from sceneprobe.scenes.files.input_file import InputFile
from sceneprobe.scenes.files.limits import Coordinate
from sceneprobe.scenes.formats.detection.attributes import CustomAttributes
from sceneprobe.scenes.formats.detection.marks import Mark, add_marks, refuse_predictions
from sceneprobe.scenes.formats.format import DraftScene, Format, Id, ImageEntry, image_side
from sceneprobe.scenes.formats.shapes import Shape, ellipse_shape, no_shape, outline_shape
from sceneprobe.scenes.geometry import Box, box_around, box_from_center
from sceneprobe.scenes.image_files.folders import is_split_folder, path_parts
from sceneprobe.scenes.image_files.headers import open_image
from sceneprobe.scenes.masks import Size, mask_from_array
from sceneprobe.scenes.scene import Source

WITHOUT_AREA = ("point", "points", "line", "linestrip")
NUMBERED = re.compile(r"(.*[^\W\d_]{2})[-_ #]?(\d{1,3})")  # a name and a number, as in cow-1
# Such numbers count instances only if they start anew in at least this share of the images that have the name.
LEAST_NUMBERED_FROM_START = 0.9
MOST_PIECES = 2  # Numbers count instances only if each has at most this many shapes in an image, on average.


class LabelmeShape(msgspec.Struct, gc=False):
    label: Id
    points: list[tuple[Coordinate, Coordinate]]
    shape_type: str | None = None
    group_id: Id | None = None
    flags: dict[str, Any] | None = None
    attributes: dict[str, Any] | None = None  # custom attributes, which only X-AnyLabeling writes
    score: Any = None
    mask: str | None = None  # a PNG of the pixels in its box, in base64

    @property
    def named(self) -> dict[str, Any]:
        """The shape's flags and custom attributes, by name."""
        return (self.flags or {}) | (self.attributes or {})

    @property
    def box(self) -> Box | None:
        if self.shape_type in WITHOUT_AREA or len(self.points) < 2:
            return None
        if self.shape_type == "circle":
            (x, y), radius = self.points[0], math.dist(*self.points[:2])
            return box_from_center(x, y, 2 * radius, 2 * radius)
        return box_around([x for x, _ in self.points], [y for _, y in self.points])

    @property
    def outline(self) -> Shape:
        box = self.box
        if box and self.mask:
            return partial(_mask, self.mask, (round(box.x), round(box.y)))
        if box and self.shape_type == "circle":
            return ellipse_shape(*self.points[0], box.w / 2, box.h / 2)
        is_polygon = self.shape_type in (None, "polygon")
        return outline_shape([[number for point in self.points for number in point]]) if is_polygon else no_shape


def _mask(png: str, corner: tuple[int, int], size: Size) -> str | None:
    with open_image(BytesIO(b64decode(png))) as image:
        return mask_from_array(np.asarray(image.convert("L")), size, corner)


class LabelmeImage(msgspec.Struct, gc=False, rename="camel"):
    shapes: list[LabelmeShape]
    image_path: str | None = None
    image_data: str | None = None
    image_width: Coordinate | None = None
    image_height: Coordinate | None = None
    flags: dict[str, Any] | None = None


def recognises(file: InputFile) -> bool:
    found = "shapes" in file.members and not file.members.keys().isdisjoint(("imagePath", "imageWidth", "imageData"))
    if found:
        file.forget_json()  # Thousands of files may each hold an image, so they must not stay in memory.
    return found


def embedded_images(file: InputFile) -> Iterator[EmbeddedImage]:
    """Yields the image in `imageData`, named like the annotation file.

    It goes into a folder for its subset, since two subsets may use the same name.
    """
    try:
        content = b64decode(file.whole(LabelmeImage).image_data or "")
    except ValueError:
        raise file.error("it is cut short, or is not base64.", "imageData") from None
    folder = next((name for name in reversed(file.path.parts[-3:-1]) if is_split_folder(name)), ".")
    yield f"{folder}/{file.path.stem}{Path(name_by_content(content)).suffix}", content


def _without_image_data(image: LabelmeImage) -> LabelmeImage:
    """Shortens `imageData` to one character, which frees its memory and still shows that there is some."""
    return replace(image, image_data=image.image_data and image.image_data[:1])


def read(files: list[InputFile], source: Source) -> Iterator[ImageEntry]:
    images: list[LabelmeImage] = [_without_image_data(file.whole(LabelmeImage)) for file in files]
    _group_numbered_instances(images, source)
    areas = [shape for image in images for shape in image.shapes if shape.box]
    refuse_predictions([shape.score for shape in areas], files[0])
    custom = CustomAttributes(((str(shape.label), shape.named) for shape in areas), source)
    classes = {str(shape.label) for shape in areas}
    source.declare_classes(sorted(classes))
    drafts = [_draft(image, file, classes, custom, source) for image, file in zip(images, files, strict=True)]
    for draft, image, file in zip(drafts, images, files, strict=True):
        yield ImageEntry(draft.name, file, draft, file_stem=file.path.stem, is_embedded=bool(image.image_data))


def _group_numbered_instances(images: list[LabelmeImage], source: Source) -> None:
    """Rewrites a label such as `cow-1` as the label `cow` with the group 1.

    Older versions of labelme told instances apart this way. But `grade-1` may be a class of its own, so the labels are
    rewritten only if their numbers behave like a count of the instances in each image.
    """
    # By name and then by image: the shapes, each with its number.
    found: dict[str, dict[int, list[tuple[LabelmeShape, int]]]] = defaultdict(lambda: defaultdict(list))
    # By image, for all names together, since some people number across classes.
    numbers: dict[int, set[int]] = defaultdict(set)
    for place, image in enumerate(images):
        for shape in image.shapes:
            if match := NUMBERED.fullmatch(str(shape.label)):
                found[match[1]][place].append((shape, int(match[2])))
                numbers[place].add(int(match[2]))
    for name, by_image in found.items():
        shapes = [each for own in by_image.values() for each in own]
        instances = sum(len({number for _, number in own}) for own in by_image.values())
        first = min(1, *(number for _, number in shapes))
        # Classes such as `grade-1` and `grade-2` occur without each other, or many times in one image.
        from_start = sum(first in numbers[place] for place in by_image) >= LEAST_NUMBERED_FROM_START * len(by_image)
        is_ungrouped = all(shape.group_id is None for shape, _ in shapes)
        if from_start and is_ungrouped and len(shapes) <= MOST_PIECES * instances:
            source.notes[f'read labels such as "{shapes[0][0].label}" as numbered instances of "{name}"'] = len(shapes)
            for shape, number in shapes:
                shape.label, shape.group_id = name, f"number {number}"


def _draft(
    image: LabelmeImage, file: InputFile, classes: set[str], custom: CustomAttributes, source: Source
) -> DraftScene:
    marks: list[Mark] = []
    for shape in image.shapes:
        # Only classes with no boxes at all are skipped. Among boxes of dogs, a point on a dog is one more dog.
        if (name := str(shape.label)) not in classes:
            source.notes["skipped lines, points and skeletons"] += 1
        elif entity := custom.entity(str(len(marks)), name, shape.box, shape.named):
            marks.append(Mark(entity, shape.group_id, shape.outline))
    name = (path_parts(image.image_path or "") or [file.path.stem])[-1]
    labels = [label for label, ticked in (image.flags or {}).items() if ticked]
    size = image_side(image.image_width), image_side(image.image_height)
    draft = DraftScene(name, [], [], *size, labels=labels, detection=True, upright=True)
    add_marks(draft, marks)
    return draft


LABELME = Format("labelme", recognises, read, shares_folder=True, embedded_images=embedded_images)
