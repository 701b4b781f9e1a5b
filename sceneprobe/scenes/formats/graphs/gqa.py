"""Reads GQA's format: one JSON object that maps each image's id to its scene graph."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

import msgspec

from sceneprobe.scenes.files.input_file import InputFile, keys_of, peek
from sceneprobe.scenes.files.limits import Coordinate
from sceneprobe.scenes.formats.format import Format, Id, ImageEntry, box_of, image_side, words_in
from sceneprobe.scenes.formats.shapes import coco_mask, draw_masks
from sceneprobe.scenes.scene import Entity, Phrase, Scene, Source


class GqaRelation(msgspec.Struct, gc=False):
    name: str
    object: Id


class GqaObject(msgspec.Struct, gc=False):
    name: str
    x: Coordinate | None = None
    y: Coordinate | None = None
    w: Coordinate | None = None
    h: Coordinate | None = None
    attributes: list[str] | str | None = None
    relations: list[GqaRelation] | dict[str, GqaRelation] | None = None
    segmentation: msgspec.Raw = msgspec.Raw()  # not in GQA itself: the mask, as COCO writes it


class GqaGraph(msgspec.Struct, gc=False):
    objects: dict[str, GqaObject] | tuple[()] | None
    width: Coordinate | None = None
    height: Coordinate | None = None
    location: str | None = None
    weather: str | None = None
    labels: list[str] | str | None = None


class Declaration(msgspec.Struct, gc=False):
    """Not in GQA itself: a field that says that every thing in a scene is marked. Rendered scenes have it."""

    exhaustive: bool = False


def recognises(file: InputFile) -> bool:
    return any("objects" in keys_of(graph) for graph in islice(file.members.values(), 20))


def read(files: list[InputFile], source: Source) -> Iterator[ImageEntry]:
    declarations = (peek(graph, Declaration) for file in files for graph in file.members.values())
    source.exhaustive = all(declaration and declaration.exhaustive for declaration in declarations)
    source.marking = "the file says so" if source.exhaustive else ""
    for file in files:
        for image in file.members:
            yield ImageEntry(image, file, partial(_scene, file, image, source))


def _scene(file: InputFile, image: str, source: Source) -> Scene:
    graph: GqaGraph = file.record(file.members[image], GqaGraph, f"image {image}")
    entities, phrases, shapes = [], [], []
    for key, thing in (graph.objects or {}).items():
        box = box_of(thing.x, thing.y, thing.w, thing.h, source)
        entities.append(Entity(key, thing.name, box, words_in(thing.attributes)))
        if thing.segmentation and bytes(thing.segmentation) != b"null":
            shapes.append((entities[-1], partial(coco_mask, thing.segmentation)))
        if relations := thing.relations:
            for relation in relations.values() if isinstance(relations, dict) else relations:
                phrases.append(Phrase(key, relation.name, str(relation.object)))
    if shapes:
        # Polygons need the scene's size, and count as damaged without it. Run lengths have their own size.
        draw_masks(shapes, (image_side(graph.width) or 0, image_side(graph.height) or 0), source.notes)
    weather = "clear weather" if graph.weather == "clear" else graph.weather  # "clear" alone describes glass
    labels = [label for label in (graph.location, weather, *words_in(graph.labels)) if label]
    return Scene(image, entities, phrases, image_side(graph.width), image_side(graph.height), labels=labels)


GQA = Format("gqa", recognises, read)
