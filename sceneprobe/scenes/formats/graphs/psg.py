"""Reads Panoptic Scene Graph (PSG): segments with boxes, and relations that refer to them by their index."""

from collections.abc import Iterator
from functools import partial

import msgspec
from msgspec import Raw

from sceneprobe.scenes.files.input_file import InputFile
from sceneprobe.scenes.files.limits import Coordinate
from sceneprobe.scenes.formats.detection.panoptic import ParsedClass, stuff_class
from sceneprobe.scenes.formats.format import Format, ImageEntry, Segments, image_side
from sceneprobe.scenes.geometry import Box, box_between
from sceneprobe.scenes.scene import Entity, Phrase, Scene, Source

WIDTH_AND_HEIGHT = 1  # the `bbox_mode` of a box that is a corner and a size (Detectron's BoxMode.XYWH_ABS)


class PsgAnnotation(msgspec.Struct, gc=False):
    category_id: int
    bbox: tuple[Coordinate, Coordinate, Coordinate, Coordinate]
    bbox_mode: int = 0


class Segment(msgspec.Struct, gc=False):
    id: int | None = None
    iscrowd: bool | float | None = False


class PsgHeading(msgspec.Struct, gc=False, kw_only=True):
    """The part of an image's record that is needed to find its files. The rest is decoded later."""

    file_name: str
    pan_seg_file_name: str | None = None
    segments_info: list[Segment] = []


class PsgRecord(PsgHeading, gc=False):
    annotations: list[PsgAnnotation]
    relations: list[tuple[int, int, int]] = []
    width: Coordinate | None = None
    height: Coordinate | None = None


def recognises(file: InputFile) -> bool:
    return "data" in file.members and bool({"thing_classes", "predicate_classes"} & file.members.keys())


def read(files: list[InputFile], source: Source) -> Iterator[ImageEntry]:
    for file in files:
        things, predicates = file.member("thing_classes", list[str]), file.member("predicate_classes", list[str])
        classes: list[ParsedClass] = [(name, []) for name in things]
        classes += list(map(stuff_class, file.member("stuff_classes", list[str])))
        source.classes = list(dict.fromkeys([*source.classes, *(name for name, _ in classes)]))
        for number, item in enumerate(file.member("data", list[Raw])):
            heading: PsgHeading = file.record(item, PsgHeading, f"data[{number}]")
            image, png = heading.file_name, heading.pan_seg_file_name
            segments = Segments(png, [each.id for each in heading.segments_info]) if png else None
            scene = partial(_scene, file, item, image, classes, predicates, len(things))
            yield ImageEntry(image, file, scene, segments=segments)


def _scene(
    file: InputFile, item: Raw, image: str, classes: list[ParsedClass], predicates: list[str], things: int
) -> Scene:
    """Decodes one image's record.

    The first `things` classes are countable things, and the rest are stuff such as sky.
    """
    record: PsgRecord = file.record(item, PsgRecord, f"image {image}")
    numbers = [("category", each.category_id, len(classes)) for each in record.annotations]
    numbers += [("predicate", number, len(predicates)) for _, _, number in record.relations]
    for what, number, count in numbers:
        if not 0 <= number < count:
            raise file.error(f"{what} {number} is not among the {count} that are listed.", f"image {image}")
    crowds = {place for place, segment in enumerate(record.segments_info) if segment.iscrowd}
    entities = []
    # One segment of stuff covers every instance of its class.
    for place, each in enumerate(record.annotations):
        name, attributes = classes[each.category_id]
        box = Box(*each.bbox) if each.bbox_mode == WIDTH_AND_HEIGHT else box_between(*each.bbox)
        entities.append(Entity(str(place), name, box, attributes, place in crowds or each.category_id >= things))
    phrases = [Phrase(str(subject), predicates[number], str(object)) for subject, object, number in record.relations]
    return Scene(image, entities, phrases, image_side(record.width), image_side(record.height))


PSG = Format("psg", recognises, read)
