"""Reads COCO panoptic: a list of segments for each image, and a PNG in which each segment has its own color."""

from collections.abc import Iterator

import msgspec

from sceneprobe.language.classes.meaning import CLASS_WORDS
from sceneprobe.scenes.files.input_file import InputFile
from sceneprobe.scenes.files.limits import Coordinate
from sceneprobe.scenes.formats.detection.coco import CocoCategory, CocoImage, by_id, has_segments, is_official
from sceneprobe.scenes.formats.format import DraftScene, Format, Id, ImageEntry, Segments
from sceneprobe.scenes.geometry import Box
from sceneprobe.scenes.scene import Entity, Source

SURFACES = ("wall", "floor", "ceiling")  # In COCO's class names, these are followed by their material: wall-brick.
ParsedClass = tuple[str, list[str]]  # a noun and its attributes


class Segment(msgspec.Struct, gc=False):
    id: int
    category_id: Id
    bbox: tuple[Coordinate, Coordinate, Coordinate, Coordinate]
    iscrowd: bool | float | None = False


class PanopticAnnotation(msgspec.Struct, gc=False):
    image_id: Id
    file_name: str
    segments_info: list[Segment]


def stuff_class(name: str) -> ParsedClass:
    """Parses COCO's name for a kind of stuff: `sky-other-merged` is sky, and `wall-brick` is a wall of brick."""
    words = [word for word in name.split("-") if word not in CLASS_WORDS["fillers"]] or [name]
    return (words[0], words[1:]) if words[0] in SURFACES else (" ".join(words), [])


def read(files: list[InputFile], source: Source) -> Iterator[ImageEntry]:
    for file in files:
        images, categories = by_id(file, "images", CocoImage), by_id(file, "categories", CocoCategory)
        is_official_coco = is_official(file, categories)
        source.has_own_classes &= not is_official_coco  # COCO's classes are not the user's own.
        classes = {
            id: stuff_class(str(each.name)) if is_official_coco and each.isthing == 0 else (str(each.name), [])
            for id, each in categories.items()
        }
        source.declare_classes(name for name, _ in classes.values())
        for number, each in enumerate(file.member("annotations", list[PanopticAnnotation])):
            if (image := images.get(str(each.image_id))) is None:
                source.notes["skipped annotations of an image that is not listed"] += 1
                continue
            entities: list[Entity] = []
            for segment in each.segments_info:
                if (category := str(segment.category_id)) not in categories:
                    raise file.error(f"category {category} is not listed.", f"annotations[{number}]")
                name, attributes = classes[category]
                # One segment of stuff covers every instance of its class.
                is_group = bool(segment.iscrowd) or categories[category].isthing == 0
                entities.append(Entity(str(len(entities)), name, Box(*segment.bbox), attributes, is_group))
            draft = DraftScene(image.reference, entities, [], *image.size, detection=True)
            # COCO keeps the PNGs in a folder that is named like this file.
            segments = Segments(f"{file.path.stem}/{each.file_name}", [segment.id for segment in each.segments_info])
            yield ImageEntry(draft.name, file, draft, segments=segments)


COCO_PANOPTIC = Format("coco-panoptic", has_segments, read, is_secondary=True)
