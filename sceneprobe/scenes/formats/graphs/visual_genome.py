"""Reads Visual Genome 1.2 and 1.4: JSON arrays with one record for each image, in one file or spread over several."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

import msgspec
from msgspec import Raw

from sceneprobe.scenes.files.input_file import InputFile, keys_of, peek
from sceneprobe.scenes.files.limits import Coordinate
from sceneprobe.scenes.formats.format import Format, Id, ImageEntry, box_of, image_side, words_in
from sceneprobe.scenes.scene import Entity, Phrase, Scene, Source


class VgObject(msgspec.Struct, gc=False):
    object_id: Id | None = None
    name: str | None = None
    names: list[str] | str | None = None
    x: Coordinate | None = None
    y: Coordinate | None = None
    w: Coordinate | None = None
    h: Coordinate | None = None
    attributes: list[str] | str | None = None
    merged_object_ids: list[Id] | None = None
    attribute: "VgObject | None" = None  # the wrapping that the data set's own tools add to scene_graphs.json

    @property
    def key(self) -> str:
        """The object's id, or else its name and box."""
        return str(self.object_id) if self.object_id is not None else f"{self.noun}@{self.x},{self.y},{self.w},{self.h}"

    @property
    def noun(self) -> str:
        return self.name or next(iter(words_in(self.names)), "")


class VgRelationship(msgspec.Struct, gc=False):
    predicate: str
    subject: VgObject | None = None
    object: VgObject | None = None
    subject_id: Id | None = None
    object_id: Id | None = None


class VgRecord(msgspec.Struct, gc=False):
    objects: list[VgObject] | None = None
    relationships: list[VgRelationship] | None = None
    attributes: list[VgObject] | None = None
    regions: list["VgRecord"] | None = None


class VgHeading(msgspec.Struct, gc=False):
    """The part of a record that identifies its image. The rest is decoded later."""

    image_id: Id | None = None
    id: Id | None = None
    width: Coordinate | None = None
    height: Coordinate | None = None


def first_region(file: InputFile) -> set[str]:
    """The keys of the file's first region, if it has regions."""
    for item in file.items[:20]:
        if regions := peek((peek(item, dict[str, Raw]) or {}).get("regions"), list[Raw]):
            return keys_of(regions[0])
    return set()


def recognises(file: InputFile) -> bool:
    keys = keys_of(file.items[0]) if file.items else set()
    graph = keys & {"objects", "relationships", "attributes"} and "subject" not in keys
    return bool(keys & {"image_id", "id"}) and bool(graph or "objects" in first_region(file))


def is_lookup(file: InputFile) -> bool:
    """True for image_data.json, which has the images' sizes."""
    keys = keys_of(file.items[0]) if file.items else set()
    sizes = {"width", "height"} <= keys and bool(keys & {"image_id", "id"})
    return sizes and not keys & {"subject", "caption", "class", "label", "bbox"} and not recognises(file)


def headings(file: InputFile) -> Iterator[tuple[str, VgHeading, Raw]]:
    """Yields each record's image id, its heading, and the undecoded record."""
    for number, item in enumerate(file.items, 1):
        heading: VgHeading = file.record(item, VgHeading, f"record {number}")
        image = heading.id if heading.image_id is None else heading.image_id
        if image is None:
            raise file.error('no "image_id".', f"record {number}")
        yield str(image), heading, item


def read(files: list[InputFile], source: Source) -> Iterator[ImageEntry]:
    records: dict[str, list[tuple[InputFile, Raw]]] = defaultdict(list)
    sizes = {}
    for file in sorted(files, key=lambda file: file.path.name):
        annotates = recognises(file)
        for image, heading, item in headings(file):
            if heading.width and heading.height:
                sizes[image] = image_side(heading.width), image_side(heading.height)
            if annotates:
                records[image].append((file, item))
    if unannotated := len(sizes.keys() - records.keys()):
        source.notes["skipped images that have a size and no annotations"] += unannotated
    for image, found in records.items():
        yield ImageEntry(image, found[0][0], partial(_scene, image, found, sizes.get(image, (None, None)), source))


def _scene(
    image: str, found: list[tuple[InputFile, Raw]], size: tuple[int | None, int | None], source: Source
) -> Scene:
    """Joins the records that the files have for one image."""
    records: list[VgRecord] = [file.record(item, VgRecord, f"image {image}") for file, item in found]
    regions = [region for record in records for region in record.regions or ()]
    relationships = [relationship for record in (*records, *regions) for relationship in record.relationships or ()]
    # Where the files disagree about an object, the one that comes first in this list wins.
    objects = [thing for record in records for thing in record.objects or ()]
    objects += [end for each in relationships for end in (each.subject, each.object) if end]
    objects += [thing.attribute or thing for record in records for thing in record.attributes or ()]
    objects += [thing for region in regions for thing in region.objects or ()]
    entities = _entities(objects, source)

    def end_of(nested: VgObject | None, id: Id | None) -> str:
        key = nested.key if nested else str(id)
        return entities[key].id if key in entities else key

    phrases = [
        Phrase(end_of(each.subject, each.subject_id), each.predicate, end_of(each.object, each.object_id))
        for each in relationships
    ]
    return Scene(image, [entity for key, entity in entities.items() if key == entity.id], phrases, *size)


def _entities(objects: list[VgObject], source: Source) -> dict[str, Entity]:
    """The entities, under every id that refers to them.

    Version 1.4 merged some objects, and the files of version 1.2 still use their old ids.
    """
    entities: dict[str, Entity] = {}
    for thing in sorted(objects, key=lambda thing: not thing.merged_object_ids):
        box = box_of(thing.x, thing.y, thing.w, thing.h, source)
        entity = Entity(thing.key, thing.noun, box, words_in(thing.attributes))
        known = entities.setdefault(entity.id, entity)
        if known is not entity:
            known.add_attributes(entity.attributes)
            known.name, known.box = known.name or entity.name, known.box or box
        for old in thing.merged_object_ids or ():
            entities.setdefault(str(old), known)
    return entities


VISUAL_GENOME = Format("visual-genome", recognises, read, is_lookup, shares_folder=True)
