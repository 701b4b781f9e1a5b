"""What a reader makes of an annotation file: words and boxes as they were written, not yet cleaned."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from sceneprobe.scenes.geometry import Box


class Entity(msgspec.Struct, gc=False):
    id: str  # unique within its scene
    name: str
    box: Box | None = None
    attributes: Sequence[str] = ()
    group: bool = False  # the box holds several of the kind, as COCO's `iscrowd` says
    origin: str = "annotated"  # or "parsed", from a caption, or "answered"
    source: str | None = None  # the data set whose people answered
    noun: str | None = None  # what a class name means; any other name is looked up in the lexicon
    mask: str | None = None  # the pixels that it covers, as `masks` encodes them

    def add_attributes(self, attributes: Sequence[str]) -> None:
        if attributes:
            self.attributes = list(dict.fromkeys([*self.attributes, *attributes]))


class Phrase(msgspec.Struct, gc=False):
    """A relation between two entities, which are given by id."""

    subject: str
    predicate: str
    object: str
    origin: str = "annotated"


class Assertion(msgspec.Struct, gc=False):
    """A phrase that marks can't express: a count, a denial, or people's answer to a question."""

    subject: str | None  # an entity's id, or None for the whole image
    predicate: str  # of the whole image: "is", "contains" or "counts"
    concept: str | None  # a value, or the noun that is contained or counted
    object: str | None = None  # an entity's id, in place of a concept
    amount: int | None = None
    confidence: float | None = None  # the share of people who say that it holds; 0 for a plain denial
    origin: str = "annotated"
    source: str | None = None
    question: str | None = None


class Scene(msgspec.Struct, gc=False):
    name: str  # the image's id or file name, without its extension; unique within its data set
    entities: list[Entity]
    phrases: list[Phrase]
    width: int | None = None
    height: int | None = None
    path: str | None = None  # relative to the source's image folder; None when the file was not found
    labels: Sequence[str] = ()  # said of the whole image: "indoors", "kitchen", "rainy"
    assertions: Sequence[Assertion] = ()
    complete: Sequence[str] = ()  # the classes of which every instance in this image is marked


@dataclass
class Source:
    """One data set. Every field but `scenes` is final only once `scenes` has been read to its end."""

    name: str
    format: str
    scenes: Iterator[Scene]
    images: Path | None = None
    files: list[Path] = field(default_factory=list)  # the annotation files that it is read from
    exhaustive: bool = False  # every instance of every class is marked, by the format's or the file's own word
    classes: list[str] = field(default_factory=list)  # the declared classes, marked anywhere or not
    value_groups: dict[str, list[str]] = field(default_factory=dict)  # declared attributes whose values are exclusive
    notes: Counter[str] = field(default_factory=Counter)  # what was merged, repaired or skipped, and why: how often
    class_names: list[str] = field(default_factory=list)  # the classes, if they are a detection data set's
    has_own_classes: bool = True  # and not those of COCO or LVIS, which crowd workers confuse
    marking: str = ""  # why it is exhaustive, or why not
    may_be_exhaustive: bool = True
    whole_images: bool = False  # its classes label whole images, and so are in `Scene.labels`
    every_image_is_listed: bool = False  # so that a photograph without annotations was never labelled
    subset: str | None = None  # the one that is read, of the data set's own train, valid and test
    subsets: dict[str, int] = field(default_factory=dict)  # how many images each of those has

    def why_images_were_left_out(self) -> str:
        """The notes on images that were left out, as sentences to end an error message with."""
        return "".join(f" It {note}: {count:,}." for note, count in self.notes.items() if note.startswith("left"))

    def declare_classes(self, names: Iterable[str]) -> None:
        self.classes = self.class_names = list(dict.fromkeys([*self.classes, *filter(str.strip, names)]))
