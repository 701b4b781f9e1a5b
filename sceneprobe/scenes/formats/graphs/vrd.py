"""Reads the Visual Relationship Detection (VRD) data set: relations by image, with words as indexes into two lists."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

import msgspec
from msgspec import Raw

from sceneprobe.scenes.files.input_file import InputFile, keys_of, peek
from sceneprobe.scenes.files.limits import Coordinate
from sceneprobe.scenes.formats.format import Format, ImageEntry, image_side
from sceneprobe.scenes.geometry import box_between
from sceneprobe.scenes.image_files.folders import SUFFIX
from sceneprobe.scenes.scene import Entity, Phrase, Scene, Source


class End(msgspec.Struct, gc=False):
    """The subject or the object of a relation. Its box is ymin, ymax, xmin, xmax."""

    category: int
    bbox: tuple[Coordinate, Coordinate, Coordinate, Coordinate]


class VrdRelation(msgspec.Struct, gc=False):
    subject: End
    predicate: int
    object: End


class Size(msgspec.Struct, gc=False):
    width: Coordinate | None = None
    height: Coordinate | None = None


@dataclass
class Names:
    """The list in objects.json or predicates.json."""

    file: InputFile
    words: list[str]

    def at(self, index: int, file: InputFile, image: str) -> str:
        if not 0 <= index < len(self.words):
            raise file.error(
                f"number {index} is not among the {len(self.words)} in {self.file.path.name}.", f"image {image}"
            )
        return self.words[index]


def recognises(file: InputFile) -> bool:
    lists = (peek(value, list[Raw]) for value in islice(file.members.values(), 200))
    first = next(filter(None, lists), [None])[0]
    return {"subject", "predicate", "object"} <= keys_of(first) and "image" not in keys_of(first)


def is_lookup(file: InputFile) -> bool:
    """True for a list of names, and for a file of image sizes."""
    if file.items:
        return peek(file.items[0], str) is not None
    keys = keys_of(next(iter(file.members.values()), None))
    return {"width", "height"} <= keys and "objects" not in keys


def read(files: list[InputFile], source: Source) -> Iterator[ImageEntry]:
    annotations = [file for file in files if not is_lookup(file)]
    lookups = [file for file in files if file not in annotations]
    lists = [Names(file, file.whole(list[str])) for file in lookups if file.items]
    nouns, predicates = (_list_of(kind, lists, annotations[0]) for kind in ("objects", "predicates"))
    sizes = {
        SUFFIX.sub("", image): size
        for file in lookups
        if file.members
        for image, size in file.whole(dict[str, Size]).items()
    }
    source.classes = nouns.words
    for file in annotations:
        for image in file.members:
            size = sizes.get(SUFFIX.sub("", image), Size())  # an image annotated as .jpg may be a .gif
            yield ImageEntry(image, file, partial(_scene, file, image, nouns, predicates, size))


def _list_of(kind: str, lists: list[Names], annotations: InputFile) -> Names:
    """The list of "objects" or of "predicates", found by its file's name or else by whether it has the word "on"."""
    named = [names for names in lists if kind[:-1] in names.file.path.name.lower()]
    fitting = named or [names for names in lists if ("on" in names.words) == (kind == "predicates")]
    if len({tuple(names.words) for names in fitting}) != 1:
        raise annotations.error(f"VRD gives names by number, and needs exactly one {kind}.json beside this file.")
    return fitting[0]


def _scene(file: InputFile, image: str, nouns: Names, predicates: Names, size: Size) -> Scene:
    entities: dict[str, Entity] = {}

    def id_of(end: End) -> str:
        # There are no ids: the same class in the same box is the same thing.
        top, bottom, left, right = end.bbox
        id = f"{end.category}@{left:g},{top:g},{right:g},{bottom:g}"
        entities[id] = Entity(id, nouns.at(end.category, file, image), box_between(left, top, right, bottom))
        return id

    phrases = [
        Phrase(id_of(relation.subject), predicates.at(relation.predicate, file, image), id_of(relation.object))
        for relation in file.record(file.members[image], list[VrdRelation] | None, f"image {image}") or ()
    ]
    return Scene(image, list(entities.values()), phrases, image_side(size.width), image_side(size.height))


VRD = Format("vrd", recognises, read, is_lookup, shares_folder=True)
