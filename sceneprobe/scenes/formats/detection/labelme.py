"""labelme: one JSON file for each image, with its shapes."""

import math
from collections.abc import Iterator
from typing import Any

import msgspec

from sceneprobe.scenes.files.input_file import InputFile
from sceneprobe.scenes.files.limits import Coordinate
from sceneprobe.scenes.formats.detection.attributes import CustomAttributes
from sceneprobe.scenes.formats.detection.boxes import box_around, joined, refuse_predictions, settle_units
from sceneprobe.scenes.formats.format import Draft, Format, Id, Part, side
from sceneprobe.scenes.photographs.folders import steps_of
from sceneprobe.scenes.scene import Box, Entity, Source

WITHOUT_AREA = ("point", "points", "line", "linestrip")


class LabelmeShape(msgspec.Struct, gc=False):
    label: Id
    points: list[tuple[Coordinate, Coordinate]]
    shape_type: str | None = None
    group_id: Id | None = None
    flags: dict[str, Any] | None = None
    attributes: dict[str, Any] | None = None  # as X-AnyLabeling adds them
    score: Any = None

    @property
    def named(self) -> dict[str, Any]:
        return (self.flags or {}) | (self.attributes or {})

    @property
    def box(self) -> Box | None:
        if self.shape_type in WITHOUT_AREA or len(self.points) < 2:
            return None
        if self.shape_type == "circle":
            (x, y), radius = self.points[0], math.dist(*self.points[:2])
            return x - radius, y - radius, 2 * radius, 2 * radius
        return box_around([x for x, _ in self.points], [y for _, y in self.points])


class LabelmeImage(msgspec.Struct, gc=False, rename="camel"):
    shapes: list[LabelmeShape]
    image_path: str | None = None
    image_width: Coordinate | None = None
    image_height: Coordinate | None = None
    flags: dict[str, Any] | None = None


def recognises(file: InputFile) -> bool:
    return "shapes" in file.members and not file.members.keys().isdisjoint(("imagePath", "imageWidth", "imageData"))


def read(files: list[InputFile], source: Source) -> Iterator[Part]:
    images: list[LabelmeImage] = [file.whole(LabelmeImage) for file in files]
    areas = [shape for image in images for shape in image.shapes if shape.box]
    refuse_predictions([shape.score for shape in areas], files[0])
    custom = CustomAttributes(((str(shape.label), shape.named) for shape in areas), source)
    classes = {str(shape.label) for shape in areas}
    source.declare_classes(sorted(classes))
    drafts = [_draft(image, file, classes, custom, source) for image, file in zip(images, files, strict=True)]
    settle_units(drafts, files[0], source)
    for draft, file in zip(drafts, files, strict=True):
        yield Part(draft.name, file, draft, namesake=file.path.stem)


def _draft(image: LabelmeImage, file: InputFile, classes: set[str], custom: CustomAttributes, source: Source) -> Draft:
    marks: list[tuple[Entity, object]] = []
    for shape in image.shapes:
        # A point on a dog, among boxes of dogs, is one more dog.
        if (name := str(shape.label)) not in classes:
            source.notes["skipped lines, points and skeletons"] += 1
        elif entity := custom.entity(str(len(marks)), name, shape.box, shape.named):
            marks.append((entity, shape.group_id))
    name = (steps_of(image.image_path or "") or [file.path.stem])[-1]
    labels = [label for label, ticked in (image.flags or {}).items() if ticked]
    size = side(image.image_width), side(image.image_height)
    return Draft(name, joined(marks), [], *size, labels=labels, detection=True, upright=True)


LABELME = Format("labelme", recognises, read, shares_folder=True)
