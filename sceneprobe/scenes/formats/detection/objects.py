"""Reads Hugging Face's format for detection: a row for each image, with boxes and classes in its column `objects`."""

from collections.abc import Iterator
from typing import Any

import msgspec

from sceneprobe.scenes.files.columnar import is_columnar
from sceneprobe.scenes.files.input_file import InputFile
from sceneprobe.scenes.files.limits import Coordinate
from sceneprobe.scenes.files.rows import Record, header_of, records_of, structured_cell
from sceneprobe.scenes.formats.class_lists import is_class_list, name_classes
from sceneprobe.scenes.formats.detection.marks import refuse_predictions
from sceneprobe.scenes.formats.format import DraftScene, Format, ImageEntry, class_name, image_side
from sceneprobe.scenes.formats.shapes import outline_shape
from sceneprobe.scenes.geometry import Box
from sceneprobe.scenes.image_files.folders import split_of
from sceneprobe.scenes.scene import Entity, Source

BOX_KEYS = ("bbox", "bboxes", "boxes", "box")
CLASS_KEYS = ("category_name", "name", "category", "categories", "label", "labels", "class", "category_id")


class Thing(msgspec.Struct, gc=False):
    """One item of `objects`."""

    bbox: tuple[Coordinate, Coordinate, Coordinate, Coordinate]
    category: str | int
    area: float | None = None
    iscrowd: bool | int | None = None
    score: float | None = None
    segmentation: Any = None


def recognises(file: InputFile) -> bool:
    # Visual Genome's rows have `objects` too, but theirs have an `object_id` and no "box".
    may_be = is_columnar(file) or ("box" in (head := file.head()) and "object_id" not in head)
    return may_be and {"image", "objects"} <= set(header_of(file, {"image", "objects"}).columns)


def read(files: list[InputFile], source: Source) -> Iterator[ImageEntry]:
    lookups = list(filter(is_class_list, files))
    entries = [entry for file in files if file not in lookups for entry in _entries(file, source)]
    entities = [entity for entry in entries for entity in entry.load().entities]
    name_classes(entities, lookups, files[0], source)
    yield from entries


def _entries(file: InputFile, source: Source) -> list[ImageEntry]:
    entries, scores = [], []
    for record in records_of(file, header_of(file, {"image", "objects"})):
        if (things := _things(record)) is None:
            source.notes["left out images that have no label"] += 1
            continue
        if not (image := str(record["image"] or "").strip()):
            raise record.error("no image. Name it in every row.")
        draft = DraftScene(image, [], [], _side(record, "width"), _side(record, "height"), detection=True)
        for number, thing in enumerate(things):
            entity = Entity(str(number), class_name(str(thing.category)), Box(*thing.bbox), group=bool(thing.iscrowd))
            draft.entities.append(entity)
            if isinstance(outlines := thing.segmentation, list) and all(isinstance(each, list) for each in outlines):
                draft.shapes = [*draft.shapes, (entity, outline_shape(outlines))]
        draft.unsure_boxes = list(zip(draft.entities, (thing.area for thing in things), strict=True))
        scores += [thing.score for thing in things]
        entries.append(ImageEntry(image, file, draft, subset=split_of(str(record["split"] or ""))))
    refuse_predictions(scores, file)
    return entries


def _side(record: Record, column: str) -> int | None:
    """The image's width or height from that column, or None if the row does not give it."""
    try:
        return image_side(msgspec.convert(record[column] or None, Coordinate | None, strict=False))
    except msgspec.ValidationError:
        raise record.error(f'"{column}" is not a number of pixels.') from None


def _things(record: Record) -> list[Thing] | None:
    """The row's things, or None if its cell is empty. `objects` may be a list of records or a record of lists."""
    objects = structured_cell(record, "objects")
    if objects is None or objects == "":
        return None
    if isinstance(objects, dict):
        lists = {key: value for key, value in objects.items() if isinstance(value, list)}
        needed = [next((key for key in keys if key in lists), keys[0]) for keys in (BOX_KEYS, CLASS_KEYS)]
        boxes, classes = (len(lists.get(key, ())) for key in needed)
        if boxes != classes or (objects and needed[0] not in objects):
            raise record.error(f'"objects" needs a bbox and a category for each thing. It has {boxes} and {classes}.')
        objects = [{key: each[n] for key, each in lists.items() if len(each) == boxes} for n in range(boxes)]
    if not isinstance(objects, list) or not all(isinstance(each, dict) for each in objects):
        raise record.error('"objects" must be a list of records or a record of lists, with "bbox" and "category".')
    try:
        return [msgspec.convert(_with_usual_keys(each), Thing, strict=False) for each in objects]
    except msgspec.ValidationError as error:
        raise record.error(f'in "objects": {str(error).replace("$.", "")}.') from None


def _with_usual_keys(thing: dict[str, Any]) -> dict[str, Any]:
    """Adds the keys "bbox" and "category" to a record that has other names for them."""
    usual = {"bbox": BOX_KEYS, "category": CLASS_KEYS}
    found = {name: thing[key] for name, keys in usual.items() for key in reversed(keys) if key in thing}
    return thing | found


OBJECTS = Format("objects", recognises, read, is_class_list)
