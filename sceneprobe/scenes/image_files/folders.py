"""Lists a folder's images, and finds the one that an annotation refers to.

A name from an annotation is only looked up in that list and is never opened as a path, so it can't lead out of the
folder. The module also has the tests on file and folder names that the formats share.
"""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import takewhile
from operator import eq
from pathlib import Path

# The endings of image files.
SUFFIX = re.compile(r"\.(jpe?g|jfif|png|gif|bmp|webp|tiff?|avif|hei[cf]|ppm|pgm)$", re.IGNORECASE)
# Folder names that only say that the folder holds images.
PLAIN_FOLDER = re.compile(r"(jpeg)?images?|imgs?|photo(graph)?s?|pictures", re.IGNORECASE)
# Other names that public data sets give their folders of images.
DATA_SET_FOLDER = re.compile(r"images[\W_\d].*|.*_images|vg_100k.*|(train|val|valid|validation|test)\d*", re.IGNORECASE)
# Words for a data set's train, valid and test subsets.
SPLIT = re.compile(r"(?<![a-z])(train(ing|val)?|val(id(ation)?)?|test(ing)?|dev)(\d{4})?(?![a-z])", re.IGNORECASE)


def is_image(name: object) -> bool:
    return SUFFIX.search(str(name)) is not None


def path_parts(reference: str) -> list[str]:
    """The folders and the file name of a Unix or Windows path, without "." and ".."."""
    return [step for step in reference.strip().replace("\\", "/").split("/") if step.strip(".")]


def shared_ending(one: Sequence[str], other: Sequence[str]) -> int:
    """The number of parts that two paths have in common at their ends."""
    return sum(takewhile(bool, map(eq, reversed(one), reversed(other))))


def walk(folder: Path, avoided: Path | None, enters: Callable[[str], bool] = lambda path: True) -> Iterator[str]:
    """Yields every file under `folder` that is not hidden, in a fixed order.

    It skips the folder `avoided` and any that `enters` rejects. A folder that several links lead to is entered once.
    """
    seen = {os.path.realpath(folder), str(avoided)}
    for parent, folders, names in os.walk(folder, followlinks=True):
        inner = [f"{parent}{os.sep}{name}" for name in sorted(folders) if not name.startswith((".", "__MACOSX"))]
        fresh = {os.path.realpath(path): path for path in reversed(inner) if enters(path)}
        folders[:] = sorted(Path(path).name for real, path in fresh.items() if real not in seen)
        seen.update(fresh)
        yield from (f"{parent}{os.sep}{name}" for name in sorted(names) if not name.startswith("."))


def files_at_and_above(folder: Path, inner: re.Pattern[str]) -> Iterator[list[Path]]:
    """Yields the files that are not images in `folder`, and then those in up to two folders above it.

    It goes up only from a subset's folder or from one whose name matches `inner`, such as `labels`. Above any other
    folder, the files may belong to another data set.
    """
    for place in (folder.absolute(), *folder.absolute().parents[:2]):
        yield [path for path in sorted(place.glob("[!.]*")) if not is_image(path) and path.is_file()]
        if not (is_split_folder(place.name) or inner.fullmatch(place.name)):
            return


class ImageFolder:
    """The images under a folder, indexed so that they can be found by inexact names."""

    def __init__(self, folder: Path, named: frozenset[str] | None = None, avoided: Path | None = None) -> None:
        """Lists the images under `folder`, but not under `avoided`.

        With `named`, the only subfolders of `folder` that are entered are those in `named` and those with usual names
        such as `images`. That is for a folder that the user did not name, which may be as large as their home folder.
        """
        self.folder = folder
        start = len(str(folder).rstrip(os.sep)) + 1

        def enters(path: str) -> bool:
            name = path[start:]
            usual = PLAIN_FOLDER.fullmatch(name) or DATA_SET_FOLDER.fullmatch(name)
            return named is None or os.sep in name or name.casefold() in named or bool(usual)

        self.paths = [path[start:].replace(os.sep, "/") for path in walk(folder, avoided, enters) if is_image(path)]
        self._exact = set(self.paths)
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        self._by_folder: dict[tuple[str, str], list[str]] = defaultdict(list)
        for path in self.paths:
            *folders, name = path.split("/")
            self._by_stem[_stem(name)].append(path)
            # A second index, by folder and name, keeps look-ups quick where thousands of videos use the same frame
            # names.
            self._by_folder[folded(folders[-1]) if folders else "", _stem(name)].append(path)
            if len(folders) == 1 and PLAIN_FOLDER.fullmatch(folders[0]):
                self._by_folder["", _stem(name)].append(path)

    def matches(self, reference: str, split: str = "") -> list[str]:
        """The paths that fit the name in an annotation best. If there are several, it is unclear which is meant.

        Letter case, extension and leading folders need not match. A file in a folder of the subset `split` is
        preferred.
        """
        if reference in self._exact:
            return [reference]
        parts = reference.split("/")
        stem = _stem(parts[-1])
        candidates = self._by_stem.get(stem, [])
        if len(parts) > 1:
            candidates = self._by_folder.get((folded(parts[-2]), stem), []) + self._by_folder.get(("", stem), [])
        fits = {path: fit for path in candidates if (fit := _fit(parts, path.split("/"), split))}
        best = max(fits.values(), default=None)
        return [path for path, fit in fits.items() if fit == best]

    def numbered(self, number: str) -> list[str]:
        """The paths whose file names end with that number, whatever its leading zeros."""
        return self._by_number.get(number.lstrip("0"), [])

    @cached_property
    def _by_number(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = defaultdict(list)
        for stem, paths in self._by_stem.items():
            if number := re.search(r"\d+$", stem):
                found[number[0].lstrip("0")] += paths
        return found


def split_of(name: str) -> str:
    """Returns "train", "valid" or "test" if the name contains a word for that subset, and otherwise ""."""
    found = SPLIT.search(name)
    return {"tra": "train", "tes": "test"}.get(found[0][:3].lower(), "valid") if found else ""


def is_split_folder(name: str) -> bool:
    """True if the name is only a word for a subset, such as `val2017`."""
    return SPLIT.fullmatch(name.removeprefix("obj_").removesuffix("_data")) is not None  # CVAT's obj_train_data


def folded(name: str) -> str:
    """The name in a form that ignores letter case, and how accents are stored."""
    # macOS stores accents apart from their letters.
    return unicodedata.normalize("NFC", name).casefold()


def _stem(name: str) -> str:
    return folded(SUFFIX.sub("", name))


def _fit(wanted: list[str], found: list[str], split: str) -> tuple[int, ...] | None:
    """Scores how well the path `found` fits the path `wanted`. A higher tuple is a closer fit.

    It is None if the two name different folders: `a/1.jpg` is never `b/1.jpg`.
    """
    shared = shared_ending(list(map(folded, wanted[:-1])), list(map(folded, found[:-1])))
    rest = found[: len(found) - 1 - shared]
    unusual = sum(not PLAIN_FOLDER.fullmatch(folder) for folder in rest)
    if shared < min(len(wanted), len(found)) - 1 and (unusual or len(rest) > 1):
        return None
    in_split = bool(split) and split in map(split_of, rest)
    return shared, in_split, folded(wanted[-1]) == folded(found[-1]), wanted[-1] == found[-1], -unusual, -len(rest)
