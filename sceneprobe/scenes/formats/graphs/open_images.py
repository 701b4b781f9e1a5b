"""Reads Open Images: a table of relationships or of boxes.

Classes are given by id, and boxes as shares of the image.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from sceneprobe.language.words import normalise
from sceneprobe.scenes.files.input_file import InputFile
from sceneprobe.scenes.files.rows import Row, cells_of, header_of, rows_of
from sceneprobe.scenes.formats.format import DraftScene, Format, ImageEntry
from sceneprobe.scenes.geometry import Box, box_between
from sceneprobe.scenes.scene import Entity, Phrase, Source

LABEL_LINE = re.compile(r'^"?/[mg]/\w+"?\s*([,;\t|])', re.MULTILINE)  # a line of the file that names the ids
PREDICATE_LINE = re.compile(r'^"?is"?[,;\t|]"?is"?\s*$', re.MULTILINE)  # a line of the file of predicates
GLOSS = re.compile(r"\(.*?\)")  # (made of)Leather, Organ (Musical Instrument)
SIDES = ("xmin", "ymin", "xmax", "ymax")


class ImageRows:
    """Collects the rows about one image. Things have no ids, so the same class in the same box is the same thing."""

    __slots__ = ("entities", "phrases")

    def __init__(self) -> None:
        self.entities: dict[tuple[str, Box], Entity] = {}
        self.phrases: list[Phrase] = []

    def entity(self, row: Row, end: str, names: dict[str, str]) -> Entity:
        """The entity in the columns that end with `end`: "1" for a subject, "2" for an object, "" for a lone box."""
        corners = [row.coordinate(row[side + end], side + end) for side in SIDES]
        if max(corners) > 1.5:
            raise row.error("boxes in Open Images are shares of the image, from 0 to 1.")
        name, box = _name(row, end, names), box_between(*corners)
        return self.entities.setdefault((name, box), Entity(str(len(self.entities)), name, box))

    def add(self, row: Row, names: dict[str, str]) -> None:
        if "labelname" in row.cells:
            self.entity(row, "", names).group = row["isgroupof"] == "1"
            return
        if not row["relationshiplabel"]:
            raise row.error("no RelationshipLabel.")
        subject, predicate = self.entity(row, "1", names), row["relationshiplabel"].replace("_", " ")
        if normalise(predicate) == "is":
            subject.attributes = [*subject.attributes, _name(row, "2", names)]
        else:
            self.phrases.append(Phrase(subject.id, predicate, self.entity(row, "2", names).id))

    def scene(self, image: str) -> DraftScene:
        return DraftScene(image, list(self.entities.values()), self.phrases, relative=True)


def recognises(file: InputFile) -> bool:
    columns = set(header_of(file).columns)
    return {"image", "labelname1"} <= columns or ({"image", "labelname", "xmin"} <= columns and "/m/" in file.head())


def is_lookup(file: InputFile) -> bool:
    """True for the files that name the classes, attributes and predicates, and for the table of rotations."""
    if file.opening in "{[<":
        return False
    return _has_rotations(file) or (
        bool(LABEL_LINE.search(file.head()) or PREDICATE_LINE.search(file.head())) and not recognises(file)
    )


def _has_rotations(file: InputFile) -> bool:
    return {"image", "rotation"} <= set(header_of(file).columns) and "originalurl" in header_of(file).columns


def read(files: list[InputFile], source: Source) -> Iterator[ImageEntry]:
    tables = list(filter(recognises, files))
    names = {id: name for file in files if file not in tables for id, name in _names(file)}
    rotations = (row for file in files if _has_rotations(file) for row in rows_of(file))
    turned = {row["image"] for row in rotations if row["rotation"] not in ("", "0", "0.0")}
    for file in tables:
        images: dict[str, ImageRows] = defaultdict(ImageRows)
        for row in rows_of(file):
            if not row["image"]:
                raise row.error("no ImageID.")
            images[row["image"]].add(row, names)
        if lying := turned & images.keys():
            source.notes["left out images that the rotation table says are not upright"] += len(lying)
        yield from (ImageEntry(id, file, partial(marks.scene, id)) for id, marks in images.items() if id not in lying)


def _names(file: InputFile) -> Iterator[tuple[str, str]]:
    """Yields (id, name) from a file of descriptions."""
    if found := LABEL_LINE.search(file.head()):
        rows = (cells for _, cells in cells_of(file, found[1]) if len(cells) > 1 and not cells[1].startswith("/"))
        yield from ((id, GLOSS.sub("", name).strip()) for id, name, *_ in rows)


def _name(row: Row, end: str, names: dict[str, str]) -> str:
    label = row[f"labelname{end}"]
    if label.startswith("/") and label not in names:
        raise row.error(f"no name for the label {label}. Put the class and attribute descriptions beside this file.")
    return names.get(label, label)


OPEN_IMAGES = Format("open-images", recognises, read, is_lookup, shares_folder=True)
