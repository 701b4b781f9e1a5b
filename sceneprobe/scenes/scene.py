"""The types that a format's reader fills in: a data set (`Source`), its images (`Scene`) and what is in them.

Words and boxes are still as the annotator wrote them. `cleaning` makes them canonical later.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from sceneprobe.scenes.geometry import Box


class Entity(msgspec.Struct, gc=False):
    """A thing that is marked or named in an image."""

    id: str  # unique within its scene
    name: str
    box: Box | None = None  # in pixels of the upright image
    attributes: Sequence[str] = ()  # words that describe it: "red", "wooden"
    group: bool = False  # True if the box may hold several things of this kind, as COCO's `iscrowd` says
    origin: str = "annotated"  # or "parsed" (from a caption), or "answered" (from the answer to a question)
    source: str | None = None  # for an answered entity, the title of the data set that has the answer
    noun: str | None = None  # the noun that its class stands for; if None, `name` is looked up in the lexicon
    mask: str | None = None  # the pixels that it covers, in the encoding of masks.py

    def add_attributes(self, attributes: Sequence[str]) -> None:
        if attributes:
            self.attributes = list(dict.fromkeys([*self.attributes, *attributes]))


class Phrase(msgspec.Struct, gc=False):
    """A relation between two entities of one scene. `subject` and `object` are their ids."""

    subject: str
    predicate: str
    object: str
    origin: str = "annotated"


class Assertion(msgspec.Struct, gc=False):
    """A fact that entities and relations can't express: a count, a denial, or people's answer to a question."""

    subject: str | None  # an entity's id, or None for the whole image
    predicate: str  # for the whole image, one of "is", "contains" and "counts"
    concept: str | None  # a value, or the noun that is contained or counted
    object: str | None = None  # an entity's id, if the fact is a relation and so has no `concept`
    amount: int | None = None  # the number of things, for "counts"
    confidence: float | None = None  # the share of people who say that it holds; 0 for a plain denial
    origin: str = "annotated"
    source: str | None = None  # for an answer, the title of the data set that has it
    question: str | None = None  # for an answer, the question that was asked


class Scene(msgspec.Struct, gc=False):
    """One image, with all that is annotated in it."""

    name: str  # the image's id or file name, without its extension; unique within its data set
    entities: list[Entity]
    phrases: list[Phrase]
    width: int | None = None
    height: int | None = None
    path: str | None = None  # relative to the source's image folder; None when the file was not found
    labels: Sequence[str] = ()  # words that describe the whole image: "indoors", "kitchen", "rainy"
    assertions: Sequence[Assertion] = ()
    complete: Sequence[str] = ()  # the classes of which every instance in this image is marked


@dataclass
class Source:
    """One data set that is being imported.

    `scenes` reads the images one at a time, and fills in `images`, `notes` and `subsets` as it goes. So those fields
    are final only when it has been read to its end.
    """

    name: str
    format: str
    scenes: Iterator[Scene]
    images: Path | None = None  # the folder that the scenes' paths are relative to
    files: list[Path] = field(default_factory=list)  # the annotation files that it is read from
    exhaustive: bool = False  # every instance of every class is marked
    classes: list[str] = field(default_factory=list)  # all the classes that the files list, even unused ones
    # The values of each custom attribute of a labelling tool. A thing has only one value of each.
    value_groups: dict[str, list[str]] = field(default_factory=dict)
    # The messages that the user gets on what was merged, repaired or skipped, each with how often it happened.
    notes: Counter[str] = field(default_factory=Counter)
    # A copy of `classes` if the user can correct their meanings in the class file, as for detection data. Else empty.
    class_names: list[str] = field(default_factory=list)
    has_own_classes: bool = True  # False for the classes of COCO and LVIS, which crowd workers confuse with each other
    marking: str = ""  # the reason, for the user, why it is or is not exhaustive
    may_be_exhaustive: bool = True  # False if the format rules that out, so that --exhaustive is refused
    whole_images: bool = False  # its classes label whole images, and are in `Scene.labels`
    every_image_is_listed: bool = False  # each labelled image has an annotation, even if nothing is in it
    subset: str | None = None  # "train", "valid" or "test", if only that subset is read
    subsets: dict[str, int] = field(default_factory=dict)  # the number of images in each subset

    def why_images_were_left_out(self) -> str:
        """The notes on images that were left out, as sentences to end an error message with."""
        return "".join(f" It {note}: {count:,}." for note, count in self.notes.items() if note.startswith("left"))

    def declare_classes(self, names: Iterable[str]) -> None:
        """Adds to the data set's classes. The user can correct what their names mean in the class file."""
        self.classes = self.class_names = list(dict.fromkeys([*self.classes, *filter(str.strip, names)]))
