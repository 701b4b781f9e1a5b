"""Reads images that are sorted into one folder for each class, as in `cat/1.jpg` or `train/cat/1.jpg`.

People also sort images by date or by camera. So the folders are taken for classes only if nothing speaks against it
(see `doubt_about`), or if the user asks for this format.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from sceneprobe.scenes.files.input_file import InputFile
from sceneprobe.scenes.files.listing import ImageListing
from sceneprobe.scenes.formats.format import Format, ImageEntry, class_name
from sceneprobe.scenes.image_files.folders import PLAIN_FOLDER, is_split_folder, split_of
from sceneprobe.scenes.scene import Scene, Source
from sceneprobe.storage import shipped_toml

MOST_STRAY = 0.05  # the share of the images that may lie outside the folders of the classes
DATE = re.compile(r"(?<!\d)(19|20)\d\d(\d{4})?(?!\d)")
ARCHIVE_ENDING = re.compile(r"\.(zip|tar|tgz|tar\.\w+)$", re.IGNORECASE)
_WORDS = {name: frozenset(words) for name, words in shipped_toml(__package__, "folder_words.toml").items()}


class Place(NamedTuple):
    """What a folder's path says about the images in it."""

    subset: str
    steps: tuple[str, ...]  # its folders, without those of subsets and those such as `images`; the first is the class


def _places(listing: ImageListing) -> dict[str, Place]:
    """The `Place` of each folder that holds images, by its path."""
    written = {path.rpartition("/")[0] for path in listing.image_paths}
    folders = {folder: tuple(ARCHIVE_ENDING.sub("", name) for name in folder.split("/")) for folder in written}
    children: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for path in folders.values():
        for depth, name in enumerate(path):
            children[path[:depth]].add(name)

    def is_class(path: tuple[str, ...], depth: int) -> bool:
        """True if the folder at `depth` may be a class. Beside `bus`, a `train` with no classes in it is one too."""
        within, beside = (any(map(_may_be_class, children[path[:end]])) for end in (depth + 1, depth))
        return _may_be_class(path[depth]) or (path[depth].lower() == "train" and beside and not within)

    places = {}
    for folder, path in folders.items():
        classes = tuple(class_name(name) for depth, name in enumerate(path) if is_class(path, depth))
        subsets = [_subset_of(name) for depth, name in enumerate(path) if not is_class(path, depth)]
        places[folder] = Place(next(filter(None, reversed(subsets)), ""), classes)
    # Drop any outer folder that holds all the others, as most archives have.
    while len({place.steps[:1] for place in places.values()}) == 1 and any(p.steps[1:] for p in places.values()):
        places = {folder: Place(subset, steps[1:]) for folder, (subset, steps) in places.items()}
    return places


def _subset_of(folder: str) -> str:
    """The subset that a folder's name stands for, or "".

    `train_set` and `seg_test` are subsets, but `test tube` is not.
    """
    bare = re.sub(r"(?i)^(seg|img|images?|data)[ _-]|[ _-]?(set|data|images?|dir)$", "", folder)
    return split_of(bare) if is_split_folder(bare) else ""


def _may_be_class(folder: str) -> bool:
    return bool(folder) and not (_subset_of(folder) or PLAIN_FOLDER.fullmatch(folder))


def doubt_about(listing: ImageListing) -> str | None:
    """The reason why the folders may not be classes.

    It is "" if they seem to be classes, and None if fewer than two of them could be classes.
    """
    places = _places(listing)
    names = sorted({place.steps[0] for place in places.values() if place.steps})
    if len(names) < 2:
        return None
    stems = Counter(re.sub(r"[\W_\d]+", "", name).casefold() for name in names if re.search(r"\d", name))
    if odd := next((name for name in names if _is_filing(name)), None):
        return f'"{odd}" names no class'
    if 2 * sum(count for count in stems.values() if count > 1) > len(names):
        return f'they are numbered, as "{names[0]}" is'
    if deep := min((place.steps for place in places.values() if len(place.steps) > 1), default=None):
        return f'"{deep[0]}" has further folders in it'
    strays = sum(places[path.rpartition("/")[0]] == ("", ()) for path in listing.image_paths)
    return f"{strays:,} photographs lie outside them" if strays > max(1, MOST_STRAY * len(listing.image_paths)) else ""


def _is_filing(name: str) -> bool:
    """True if the name only says how images were filed: a date, a code, or words such as `raw` and `camera1`."""
    words = re.findall(r"[^\W\d_]+", name.casefold())
    meant = {word for word in words if len(word) > 1 or not word.isascii()} - _WORDS["filing"]
    is_numbered = len(meant) < len(words) or any(map(str.isdigit, name))
    return not (meant - _WORDS["numbered"] if is_numbered else meant) or DATE.search(name) is not None


def recognises(file: InputFile) -> bool:
    return isinstance(file, ImageListing) and doubt_about(file) == ""


def read(files: list[InputFile], source: Source) -> Iterator[ImageEntry]:
    listing = files[0]
    assert isinstance(listing, ImageListing)
    places = _places(listing)
    # `Cat` in one subset and `cat` in another are one class.
    names = {place.steps[0].casefold(): place.steps[0] for place in sorted(places.values()) if place.steps}
    if len(names) < 2:
        raise listing.error("has no folders of two classes or more. Name the folder that holds the classes' folders.")
    source.declare_classes(sorted(names.values()))
    source.whole_images = source.exhaustive = True
    source.marking = "each folder is taken for a class (if they are none, add --format photographs)"
    labels = {key: (name,) for key, name in names.items()}
    for path in listing.image_paths:
        subset, steps = places[path.rpartition("/")[0]]
        if steps:
            yield ImageEntry(path, listing, Scene(path, [], [], labels=labels[steps[0].casefold()]), subset=subset)
        else:
            source.notes["left out photographs that are in no class's folder"] += 1


CLASS_FOLDERS = Format("class-folders", recognises, read)
