"""Reads Pascal VOC, which has one XML file for each image, and VrR-VG, which adds ids, attributes and relations."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from sceneprobe.scenes.files import limits
from sceneprobe.scenes.files.input_file import InputFile
from sceneprobe.scenes.files.xml import has_root, text_at, xml_root
from sceneprobe.scenes.formats.detection.attributes import CustomAttributes
from sceneprobe.scenes.formats.format import DraftScene, Format, ImageEntry, image_side
from sceneprobe.scenes.geometry import Box, box_around, box_between, rotated
from sceneprobe.scenes.scene import Entity, Phrase, Source


def recognises(file: InputFile) -> bool:
    return has_root(file, "annotation")


def read(files: list[InputFile], source: Source) -> Iterator[ImageEntry]:
    nested: list[tuple[Entity, dict[str, str]]] = []
    drafts = [_draft(file, nested, source) for file in files]
    custom = CustomAttributes(((entity.name, attributes) for entity, attributes in nested), source)
    withdrawn = set()
    for entity, attributes in nested:
        if described := custom.entity(entity.id, entity.name, entity.box, attributes):
            entity.add_attributes(described.attributes)
            entity.group = described.group
        else:
            withdrawn.add(id(entity))
    for draft in drafts if withdrawn else ():
        draft.entities = [entity for entity in draft.entities if id(entity) not in withdrawn]
    entities = [entity for draft in drafts for entity in draft.entities]
    # Plain VOC has no relations and no object ids. `_draft` makes up an id that starts with "#" where one is missing.
    is_plain = not any(draft.phrases for draft in drafts) and all(entity.id.startswith("#") for entity in entities)
    source.format = "voc" if is_plain else "vrr-vg"
    if is_plain:
        source.declare_classes(sorted({entity.name for entity in entities}))
    for draft, file in zip(drafts, files, strict=True):
        draft.detection = is_plain
        yield ImageEntry(draft.name, file, draft, file_stem=file.path.stem)


def _draft(file: InputFile, nested: list[tuple[Entity, dict[str, str]]], source: Source) -> DraftScene:
    """Reads one file. Entities with CVAT's attributes (a name and a value) are added to `nested`, with those."""
    if len(file.content()) > limits.RECORD_BYTES:
        raise file.error(f"more than the limit of {limits.RECORD_BYTES >> 20} MB for one image.")
    root = xml_root(file)
    entities: dict[str, Entity] = {}
    for number, thing in enumerate(root.findall("{*}object"), 1):
        attributes = [word for each in thing.findall("{*}attribute") if (word := (each.text or "").strip())]
        named = {text_at(each, "name"): text_at(each, "value") for each in thing.findall("{*}attributes/{*}attribute")}
        id, box = text_at(thing, "object_id") or f"#{number}", _box(file, thing, named, f"object {number}")
        entity = Entity(id, text_at(thing, "name"), box, attributes)
        known = entities.setdefault(id, entity)
        if (known.name, known.box) != (entity.name, entity.box):
            raise file.error(f"another object has the id {id} too, so relations could mean either.", f"object {number}")
        known.add_attributes(entity.attributes)
        if named:
            nested.append((known, named))
        if parts := thing.findall("{*}part"):
            source.notes["skipped the <part>s of things"] += len(parts)
    phrases = [
        Phrase(text_at(relation, "subject_id"), text_at(relation, "predicate"), text_at(relation, "object_id"))
        for relation in root.findall("{*}relation")
    ]
    width, height = (
        image_side(_number(file, root, path, "size")) if text_at(root, path) else None
        for path in ("size/width", "size/height")
    )
    image = text_at(root, "filename") or text_at(root, "source/image_id") or file.path.stem
    return DraftScene(image, list(entities.values()), phrases, width, height)


def _number(file: InputFile, element: Element, path: str, place: str) -> float:
    return file.coordinate(text_at(element, path), f"<{path}>", place)


def _box(file: InputFile, thing: Element, named: dict[str, str], place: str) -> Box | None:
    if thing.find("{*}bndbox") is not None:
        box = box_between(*(_number(file, thing, f"bndbox/{edge}", place) for edge in ("xmin", "ymin", "xmax", "ymax")))
        return rotated(box, file.coordinate(named.get("rotation") or "0", "rotation", place))
    # The LabelMe web tool draws outlines.
    points = thing.findall("{*}polygon/{*}pt")
    xs, ys = ([_number(file, point, axis, place) for point in points] for axis in "xy")
    return box_around(xs, ys) if points else None


VRR_VG = Format("vrr-vg", recognises, read, shares_folder=True)
VOC = Format("voc", recognises, read, shares_folder=True)
