"""Reads COCO's format for instances, as COCO has it and as LVIS, CVAT, Label Studio, Roboflow and others write it.

COCO calls a countable object a *thing*, and a region such as sky or grass *stuff*.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar
from urllib.parse import unquote

import msgspec
from msgspec import Raw

from sceneprobe.scenes.files.input_file import InputFile, keys_of, opens_with, peek
from sceneprobe.scenes.files.limits import Coordinate
from sceneprobe.scenes.formats.detection.attributes import CustomAttributes
from sceneprobe.scenes.formats.detection.marks import refuse_predictions
from sceneprobe.scenes.formats.format import UNLABELLED, DraftScene, Format, Id, ImageEntry, image_side
from sceneprobe.scenes.formats.shapes import RunLengths, Shape, coco_mask
from sceneprobe.scenes.geometry import Box, box_around, box_between, rotated
from sceneprobe.scenes.masks import mask_bounds, mask_from_rle
from sceneprobe.scenes.scene import Entity, Source

OFFICIAL_SITE = re.compile(r"cocodataset\.org|mscoco\.org")
FIRST_ITEM = re.compile(rb"\[\s*(\{[^{}]*\})")
SAMPLED = 1000  # About this many annotations are searched for fields that are not read, to tell the user of them.
FIRST_STUFF_ID = 92  # In COCO-Stuff, the categories from this id on are stuff.
# In the whole of COCO, 4 in 5 images show several classes. A file in which under half do, or with under 10 images, may
# have been filtered by class. And only 1 in 100 of COCO's marks is a crowd, so a file with over a quarter misuses that
# flag.
LEAST_MIXED, MOST_CROWDS, LEAST_TO_TELL = 0.5, 0.25, 10


class CocoImage(msgspec.Struct, gc=False):
    id: Id
    file_name: str | None = None
    coco_url: str | None = None
    width: Coordinate | None = None
    height: Coordinate | None = None
    neg_category_ids: list[Id] | None = None  # LVIS: the classes that were checked, and are not there
    not_exhaustive_category_ids: list[Id] | None = None  # LVIS: the classes of which not all instances are marked

    @property
    def size(self) -> tuple[int | None, int | None]:
        return image_side(self.width), image_side(self.height)

    @property
    def reference(self) -> str:
        """The path or name by which the image's file is found."""
        if self.file_name and "?d=" in self.file_name:  # Label Studio's /data/local-files/?d=
            return unquote(self.file_name.partition("?d=")[2])
        return self.file_name or "/".join((self.coco_url or "").split("/")[-2:]) or str(self.id)


class CocoCategory(msgspec.Struct, gc=False):
    id: Id
    name: Id
    supercategory: Any = None
    isthing: bool | int | None = None


class CocoAnnotation(msgspec.Struct, gc=False):
    image_id: Id
    category_id: Id
    bbox: list[Coordinate] | None = None
    segmentation: Raw = Raw(b"null")
    iscrowd: bool | float | None = False
    attributes: dict[str, Any] | list[str] | None = None
    area: Any = None
    ignore: Any = None  # marks a region to leave out of training, mostly because it holds many things
    score: Any = None

    @property
    def is_mask(self) -> bool:
        """True if the segmentation is a bitmap in run lengths, and not polygons."""
        return bytes(memoryview(self.segmentation)[:1]) == b"{"


Listed = TypeVar("Listed", CocoImage, CocoCategory)


def has_captions(file: InputFile) -> bool:
    """True for COCO's file of captions."""
    first = FIRST_ITEM.match(memoryview(file.members.get("annotations", Raw())))
    return "images" in file.members and first is not None and "caption" in keys_of(Raw(first[1]))


def has_segments(file: InputFile) -> bool:
    """True for COCO's file of panoptic segments."""
    return "images" in file.members and opens_with(file.members.get("annotations"), "segments_info")


def is_official(file: InputFile, categories: dict[str, CocoCategory]) -> bool:
    """True if the file is from COCO itself. People copy COCO's `info`, so the 80 classes must be COCO's too."""
    things = {id: each.name for id, each in categories.items() if each.isthing != 0}
    info = peek(file.members.get("info"), dict) or {}
    return bool(OFFICIAL_SITE.search(str(info.get("url")))) and len(things) == 80 and things.get("90") == "toothbrush"


def recognises(file: InputFile) -> bool:
    if "annotations" not in file.members or not {"images", "categories"} & file.members.keys():
        return False
    # COCO's caption and panoptic files lie in the same folder as its instances.
    return not has_captions(file) and not has_segments(file)


def by_id(file: InputFile, key: str, kind: type[Listed]) -> dict[str, Listed]:
    """The file's "images" or "categories" by id. Refuses two different ones with the same id."""
    found: dict[str, Listed] = {}
    for each in file.member(key, list[kind]):  # type: ignore[valid-type]
        if found.setdefault(str(each.id), each) != each:
            raise file.error(f"two have the id {each.id}, so annotations could mean either.", key)
    return found


def read(files: list[InputFile], source: Source) -> Iterator[ImageEntry]:
    are_whole = []
    for file in files:
        instances = CocoFile(file, source)
        instances.check_fields()
        drafts = instances.drafts()
        source.declare_classes(instances.classes())
        are_whole.append(instances.is_official and instances.is_whole())
        source.has_own_classes &= not (instances.is_official or instances.is_lvis)
        if instances.is_lvis:
            source.format, source.may_be_exhaustive = "lvis", False
            source.marking = "LVIS says for each image which classes were checked"
        elif instances.is_official and not are_whole[-1]:
            source.marking = "this looks like COCO cut down to some of its marks"
        # CVAT writes the subset `night` to instances_night.json and images/night/.
        folder = file.path.stem.removeprefix("instances_") if instances.is_cvat else ""
        yield from (ImageEntry(draft.name, file, draft, folder=folder) for draft in drafts)
    if all(are_whole):
        source.exhaustive, source.marking = True, "these are COCO's own files"


class CocoFile:
    """One decoded file, with what can be told about the tool or data set that wrote it."""

    def __init__(self, file: InputFile, source: Source) -> None:
        self._file, self._source = file, source
        self._images = by_id(file, "images", CocoImage)
        self._categories = by_id(file, "categories", CocoCategory)
        self._names = {id: str(category.name) for id, category in self._categories.items()}
        self._marks = self._by_image()
        self._all = [each for marks in self._marks.values() for each in marks]
        info = peek(file.members.get("info"), dict) or {}
        self._is_label_studio = "label studio" in str(info.get("contributor")).lower()
        self.is_cvat = any(isinstance(each.attributes, dict) and "occluded" in each.attributes for each in self._all)
        self.is_cvat &= info.get("url") == info.get("contributor") == ""
        self.is_lvis = any(image.neg_category_ids is not None for image in self._images.values())
        self.is_official = is_official(file, self._categories) and len(self._names) == 80 and not self.is_lvis

    def _by_image(self) -> dict[str, list[CocoAnnotation]]:
        marks = defaultdict(list)
        for number, each in enumerate(self._file.member("annotations", list[CocoAnnotation])):
            if each.bbox and len(each.bbox) != 4:
                cause = f"a bbox has 4 numbers, and this one has {len(each.bbox)}."
                raise self._file.error(cause, f"annotations[{number}]")
            if str(each.image_id) not in self._images:
                self._source.notes["skipped annotations of an image that is not listed"] += 1
            elif str(each.category_id) not in self._names:
                self._source.notes["skipped annotations of a category that is not listed"] += 1
            else:
                marks[str(each.image_id)].append(each)
        return marks

    def check_fields(self) -> None:
        """Refuses a model's predictions, and notes the fields of annotations that are not read."""
        refuse_predictions([each.score for each in self._all], self._file)
        items = [] if self.is_official else self._file.member("annotations", list[Raw])
        fields = set[str]().union(*map(keys_of, items[:: len(items) // SAMPLED + 1]))
        for field in sorted(fields - {"id", *CocoAnnotation.__struct_fields__})[:10]:
            self._source.notes[
                f'skipped the field "{field[:40]}" of annotations. Only "attributes" describes things'
            ] = 1

    def classes(self) -> list[str]:
        """The names of the classes. One with no marks is left out if the file is COCO's, or if it is a supercategory.

        In a file from COCO, such a class may have been filtered out, so its absence means nothing. And Roboflow lists
        the supercategory of all classes as one more class.
        """
        marked = {str(each.category_id) for each in self._all}
        headings = {str(category.supercategory) for category in self._categories.values()}
        return [name for id, name in self._names.items() if id in marked or not (self.is_official or name in headings)]

    def is_whole(self) -> bool:
        """True if the file seems to have all of COCO's marks for its images, and not only those of some classes."""
        mixed = sum(len({each.category_id for each in marks}) > 1 for marks in self._marks.values())
        return len(self._images) >= LEAST_TO_TELL and mixed >= LEAST_MIXED * len(self._images)

    def drafts(self) -> list[DraftScene]:
        names, notes = self._names, self._source.notes
        custom = CustomAttributes(((names[str(e.category_id)], e.attributes) for e in self._all), self._source)
        stuff, masks_are_single = self._stuff(), self._masks_are_single()
        lists_every_task, drafts = self._is_label_studio or self.is_cvat, []
        for id, image in self._images.items():
            if lists_every_task and id not in self._marks:
                notes[UNLABELLED] += 1
                continue
            entities: list[Entity] = []
            shapes: list[tuple[Entity, Shape]] = []
            unsure: list[tuple[Entity, object]] = []
            for each in self._marks.get(id, ()):
                name, is_crowd = names[str(each.category_id)], each.iscrowd and not (masks_are_single and each.is_mask)
                if entity := custom.entity(str(len(entities)), name, _box(each), each.attributes):
                    entity.group |= bool(is_crowd) or each.ignore in (1, "1") or str(each.category_id) in stuff
                    entities.append(entity)
                    if each.bbox:
                        unsure.append((entity, each.area))
                    if len(each.segmentation) > len(b"null"):
                        shapes.append((entity, partial(coco_mask, each.segmentation)))
            reference = unquote(image.reference) if self._is_label_studio else image.reference
            draft = DraftScene(reference, entities, [], *image.size, detection=True)
            draft.upright, draft.shapes, draft.unsure_boxes = self._is_label_studio, shapes, unsure
            drafts.append(self._with_lvis_lists(draft, image) if self.is_lvis else draft)
        return drafts

    def _with_lvis_lists(self, draft: DraftScene, image: CocoImage) -> DraftScene:
        """Records which classes are completely marked in this image, as LVIS says.

        A class with unmarked instances gets one more entity that stands for them, so that it is not counted.
        """
        absent, unfinished = (
            {self._names[str(id)] for id in ids or () if str(id) in self._names}
            for ids in (image.neg_category_ids, image.not_exhaustive_category_ids)
        )
        marked = {entity.name for entity in draft.entities}
        draft.complete = sorted((absent | marked) - unfinished)
        draft.entities += [Entity(f"more {name}", name, group=True) for name in sorted(unfinished & marked)]
        return draft

    def _stuff(self) -> set[str]:
        """The ids of the classes of stuff. One segment of stuff covers every instance of its class."""
        is_coco_stuff = "sky-other" in self._names.values()
        return {
            id
            for id, category in self._categories.items()
            if category.isthing == 0 or (is_coco_stuff and id.isdigit() and int(id) >= FIRST_STUFF_ID)
        }

    def _masks_are_single(self) -> bool:
        """True if `iscrowd` on a bitmap means nothing in this file.

        COCO itself uses bitmaps only for crowds, so CVAT and other tools set `iscrowd` on every bitmap.
        """
        masks = [each for each in self._all if each.iscrowd and each.is_mask]
        is_cvat = any(isinstance(each.attributes, dict) and "occluded" in each.attributes for each in masks)
        is_usual = len(masks) > MOST_CROWDS * len(self._all) and (len(masks) > 1 or len(self._all) == 1)
        if single := is_cvat or (is_usual and not self.is_official):
            self._source.notes["read masks as single things, although their tool calls every mask a crowd"] += len(
                masks
            )
        return single


def _box(annotation: CocoAnnotation) -> Box | None:
    """The annotation's `bbox`, or else the box around its segmentation."""
    if not annotation.bbox and (runs := peek(annotation.segmentation, RunLengths)) and runs.size:
        with suppress(ValueError):
            mask = mask_from_rle(runs.counts, runs.size[::-1])
            return mask_bounds(mask, runs.size[::-1]) if mask else None
    if not annotation.bbox:
        outlines = peek(annotation.segmentation, list[list[Coordinate]]) or ()
        xs, ys = ([number for outline in outlines for number in outline[axis::2]] for axis in (0, 1))
        return box_around(xs, ys) if ys else None
    x, y, w, h = annotation.bbox
    box = box_between(x, y, x + w, y + h) if w < 0 or h < 0 else Box(x, y, w, h)
    degrees = annotation.attributes.get("rotation") if isinstance(annotation.attributes, dict) else None
    # CVAT writes a rotated box as it was before the rotation, with the angle as an attribute.
    return rotated(box, degrees) if isinstance(degrees, int | float) and abs(degrees) <= 360 else box


COCO = Format("coco", recognises, read)
LVIS = Format("lvis", recognises, read)
