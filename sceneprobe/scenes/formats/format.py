"""The interface between a format and the rest of the import.

A `Format` recognises its files and reads them. Its reader yields one `ImageEntry` for each image that a file mentions,
and the entry holds a `Scene` or a `DraftScene`. Finding the image files, merging entries and cleaning words are done
afterwards, in the same way for all formats.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import msgspec

from sceneprobe.language.words import one_line
from sceneprobe.scenes.files.columnar import EmbeddedImage
from sceneprobe.scenes.files.input_file import InputFile
from sceneprobe.scenes.formats.shapes import Shape
from sceneprobe.scenes.geometry import Box
from sceneprobe.scenes.scene import Entity, Scene, Source

Id = str | int  # Files write ids as text or as numbers.
# A note for the user. Label Studio and CVAT export every image, so one that nobody opened looks like one with nothing
# in it.
UNLABELLED = "left out images with no marks, which nobody may have labelled"


class DraftScene(Scene, gc=False):
    """A scene that the import must finish, because that needs the image's file or the rest of the data set."""

    relative: bool = False  # its boxes are shares of the image's width and height
    captions: Sequence[str] = ()  # texts that are still to be parsed into phrases
    # True if the scene is one labeller's complete set of boxes for some classes. The import then checks the boxes'
    # units and the listed size, and compares the scene with any second labelling of the image.
    detection: bool = False
    upright: bool = False  # the labelling tool applied the EXIF orientation, whatever size it lists
    # The entities whose box may really be two corners, or a center and a size, each with the area that the file lists
    # for it or None. sources/boxes.py decides.
    unsure_boxes: Sequence[tuple[Entity, object]] = ()
    # The outlines that become the entities' masks, in the same units as their boxes.
    shapes: Sequence[tuple[Entity, Shape]] = ()


class Segments(msgspec.Struct, gc=False):
    """Refers to a panoptic PNG, in which each pixel's color is the id of the segment that it belongs to."""

    reference: str  # its path, as it was written
    ids: Sequence[int | None]  # the segment of each of the scene's entities, in their order
    file: str | None = None  # its whole path, once it has been found


class ImageEntry(msgspec.Struct, gc=False):
    """What one annotation file says about one image. An image may have entries from several files."""

    image: str  # the image's id, file name or path, as it was written
    file: InputFile  # the annotation file, for error messages
    content: Scene | Callable[[], Scene]  # a function delays the decoding, which saves memory on large files
    # True if `image` is a number that may be only the end of the file's name, as in COCO_val2014_000000000025.jpg.
    by_number: bool = False
    # For formats with one annotation file for each image, that file's name without its ending. If an image file has
    # this name, that file is used in place of `image`.
    file_stem: str = ""
    subset: str = ""  # train, valid or test; if empty, it is taken from the names of folders and files
    declared: tuple[str, ...] = ()  # the subsets that a file such as data.yaml gives it, which override `subset`
    folder: str = ""  # the labelling tool's own name for its subset, which is also its image's folder
    video: str = ""  # the video that it is a frame of, if the image's name does not show that
    segments: Segments | None = None
    is_embedded: bool = False  # the annotation file holds the image itself; see `Format.embedded_images`

    def load(self) -> Scene:
        return self.content if isinstance(self.content, Scene) else self.content()


@dataclass(frozen=True)
class Format:
    """A file format. Only the first three fields are required."""

    name: str  # as the user gives it to --format
    # Whether a file is of this format. It is called on files of every format, so it must be quick and must not fail on
    # them.
    recognises: Callable[[InputFile], bool]
    # Reads the files of one data set, with their lookups. It records the classes and its notes on the `Source`.
    read: Callable[[list[InputFile], Source], Iterable[ImageEntry]]
    # Whether a file is a *lookup*: one that explains the annotations, such as a list of class names.
    is_lookup: Callable[[InputFile], bool] = lambda file: False
    # True if all its files in a folder make one data set, whatever their names, as with one file for each image.
    shares_folder: bool = False
    # True if data sets ship such files as extras. Beside other annotations they are read only if the user names them.
    is_secondary: bool = False
    # The endings of its files, if they are not those of JSON, CSV, XML, Parquet or Arrow, which every format is tried
    # on.
    suffixes: tuple[str, ...] = ()
    # Maps the folder of one of its files to the top folder of the data set, in which the images are looked for. It is
    # applied again to its own result, so it must return any other folder unchanged.
    home_of: Callable[[Path], Path] = lambda folder: folder
    # Yields the images that are stored inside one of its files, each under the name that its entry uses.
    embedded_images: Callable[[InputFile], Iterable[EmbeddedImage]] = lambda file: ()
    # If the user names a lookup such as data.yaml in place of a folder, this gives the folder to import.
    folder_described_by: Callable[[InputFile], Path] | None = None


def box_of(x: float | None, y: float | None, w: float | None, h: float | None, source: Source) -> Box | None:
    """A box from four optional numbers. None if any is missing, with a note if only some are."""
    if x is not None and y is not None and w is not None and h is not None:
        return Box(x, y, w, h)
    if (x, y, w, h) != (None, None, None, None):
        source.notes["skipped boxes that lack one of their four numbers"] += 1
    return None


def image_side(length: float | None) -> int | None:
    """An image's width or height in whole pixels. None if it is unknown, for which tools also write 0 or -1."""
    return round(length) if length is not None and length >= 1 else None


# A class's name without the differences that nobody sees: in spaces, in control characters and in how accents are
# stored.
class_name = lru_cache(maxsize=1 << 14)(one_line)


def words_in(words: str | Sequence[str] | None) -> Sequence[str]:
    """The words of a field that may hold one word, a list of them, or nothing."""
    return [words] if isinstance(words, str) else words or ()
