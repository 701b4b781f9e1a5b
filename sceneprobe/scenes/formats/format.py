"""What a format defines. Its `read` yields one `ImageEntry` for each image that a file names, which loads on demand."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import msgspec

from sceneprobe.language.words import one_line
from sceneprobe.scenes.files.columnar import EmbeddedImage
from sceneprobe.scenes.files.input_file import InputFile
from sceneprobe.scenes.formats.shapes import Shape
from sceneprobe.scenes.geometry import (
    Box,
)
from sceneprobe.scenes.scene import Entity, Scene, Source

Id = str | int
# Label Studio and CVAT export every image, and one that was never opened looks like one with nothing in it.
UNLABELLED = "left out images with no marks, which nobody may have labelled"


class DraftScene(Scene, gc=False):
    """A scene that needs more work than its reader can do alone."""

    relative: bool = False  # its boxes are shares of the image's width and height
    captions: Sequence[str] = ()
    detection: bool = False  # its marks are all that one labeller found of some classes
    upright: bool = False  # its tool showed the photograph upright, whatever size it lists
    unsure_boxes: Sequence[tuple[Entity, object]] = ()
    shapes: Sequence[tuple[Entity, Shape]] = ()  # what the entities' masks are made from, in the units of their boxes


class Segments(msgspec.Struct, gc=False):
    """A panoptic PNG, in which a pixel's color is the id of its segment."""

    reference: str  # its path, as it was written
    ids: Sequence[int | None]  # of the scene's entities, in their order
    file: str | None = None  # its whole path, once it has been found


class ImageEntry(msgspec.Struct, gc=False):
    image: str  # the id, file name or path, as it was written
    file: InputFile
    content: Scene | Callable[[], Scene]  # a function, if it is read on demand
    by_number: bool = False  # its file's name only ends with that number, as in COCO_val2014_000000000025.jpg
    file_stem: str = ""  # its annotation file's own name, which wins where a photograph has that name
    subset: str = ""  # train, valid or test, by a column or by the name of a folder or file
    declared: tuple[str, ...] = ()  # the subsets that a file such as data.yaml puts it in, which overrule `subset`
    folder: str = ""  # the tool's own name for its subset, which is also the folder of its image
    video: str = ""  # the video that it is a frame of, where its name does not tell that video from others
    segments: Segments | None = None
    is_embedded: bool = False  # its annotation file holds its picture, which `Format.embedded_images` gives

    def load(self) -> Scene:
        return self.content if isinstance(self.content, Scene) else self.content()


@dataclass(frozen=True)
class Format:
    name: str
    recognises: Callable[[InputFile], bool]
    read: Callable[[list[InputFile], Source], Iterable[ImageEntry]]
    # Files that explain others, such as lists of class names. They are looked for beside the annotations too.
    is_lookup: Callable[[InputFile], bool] = lambda file: False
    # Whether all of a folder's files of this format are one data set, whatever their names.
    shares_folder: bool = False
    # Data sets ship such files beside their main annotations, where they are read only if the user names them.
    is_secondary: bool = False
    # The endings of its files, if they are none of those that every format is tried on.
    suffixes: tuple[str, ...] = ()
    # From the folder of one of its files to the folder of the data set.
    home_of: Callable[[Path], Path] = lambda folder: folder
    # The pictures that one of its files holds, each under the name by which its part finds it.
    embedded_images: Callable[[InputFile], Iterable[EmbeddedImage]] = lambda file: ()
    # The folder that is imported when the user names one of its lookups, such as data.yaml, in place of a folder.
    folder_described_by: Callable[[InputFile], Path] | None = None


def box_of(x: float | None, y: float | None, w: float | None, h: float | None, source: Source) -> Box | None:
    if x is not None and y is not None and w is not None and h is not None:
        return Box(x, y, w, h)
    if (x, y, w, h) != (None, None, None, None):
        source.notes["skipped boxes that lack one of their four numbers"] += 1
    return None


def side(length: float | None) -> int | None:
    """An image's width or height. Tools write 0 or -1 where they don't know it."""
    return round(length) if length is not None and length >= 1 else None


class_name = lru_cache(maxsize=1 << 14)(one_line)


def words_in(words: str | Sequence[str] | None) -> Sequence[str]:
    return [words] if isinstance(words, str) else words or ()
