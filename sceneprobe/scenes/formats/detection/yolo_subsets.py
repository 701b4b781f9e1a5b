"""Finds which images of a YOLO data set are for train, valid and test, as its `data.yaml` or `obj.data` says.

Each subset is given as a folder, a text file of image paths, or a list of those. The paths are usually from another
machine, so they are not opened. Each is matched by its longest ending that exists among the label files.
"""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any

from sceneprobe.scenes.files.input_file import InputFile
from sceneprobe.scenes.image_files.folders import (
    PLAIN_FOLDER,
    SUFFIX,
    folded,
    is_split_folder,
    path_parts,
    shared_ending,
    split_of,
)
from sceneprobe.scenes.scene import Source

# A path's folders and file name, with `labels` replaced by `images`, so that an image and its label have equal folders.
PathParts = tuple[str, ...]


def subset_entries(settings: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Yields (subset, path) for each folder or list of images that the settings give a subset."""
    for key, value in settings.items():
        if is_split_folder(key):
            entries = value if isinstance(value, list) else [value]
            yield from ((split_of(key), each) for each in entries if isinstance(each, str) and _is_given(each))


def _is_given(entry: str) -> bool:
    return entry.strip().lower() not in ("", "null", "none", "~")


def declared_subsets(
    settings: Mapping[InputFile, Mapping[str, Any]],
    labels: Sequence[InputFile],
    lists: Sequence[InputFile],
    source: Source,
) -> dict[InputFile, set[str]]:
    """The subsets of each label file that is in any. `lists` are the text files of image paths."""
    subsets: dict[InputFile, set[str]] = defaultdict(set)
    for file, content in settings.items():
        entries = list(subset_entries(content))
        if not entries:
            continue
        index = LabelIndex(labels, file.path.parent)
        base = _joined(file.path.parent, content["path"] if isinstance(content.get("path"), str) else "")
        for subset, entry in entries:
            path = _joined(base, entry)
            if path.suffix.lower() not in (".txt", ".csv"):
                found = index.in_folder(path)
            elif listing := _list_at(path, lists):
                lines = filter(str.strip, listing.text().splitlines())
                found = [label for line in lines for label in index.of_image(_joined(listing.path.parent, line))]
            elif source.subset:
                raise file.error(
                    f"its {subset} images are listed in {entry}, which is missing. Put it beside this file."
                )
            else:
                found = []
            if not found:
                source.notes[f"found no labels for {entry[-80:]}, which {file.path.name} gives as {subset}"] = 1
            for label in found:
                subsets[label].add(subset)
    return subsets


class LabelIndex:
    """Finds label files by the paths of their images."""

    def __init__(self, labels: Sequence[InputFile], settings_folder: Path) -> None:
        by_folder: dict[Path, list[InputFile]] = defaultdict(list)
        for label in labels:
            by_folder[label.path.parent].append(label)
        self._folders: dict[PathParts, list[InputFile]] = defaultdict(list)
        for folder, files in by_folder.items():
            self._folders[_comparable_parts(folder)] += files
        # A relative path may start at the settings' folder, at the data set's top folder, or at any folder between.
        shared = _shared_start(*self._folders)
        top = len(_shared_start(shared, _comparable_parts(settings_folder)))
        inner = (n for n in range(top, len(shared)) if shared[n] == "images" or is_split_folder(shared[n]))
        self._roots = [shared[:length] for length in range(top, next(inner, len(shared)) + 1)]
        self._by_name: dict[str, list[tuple[PathParts, InputFile]]] = defaultdict(list)
        for parts, files in self._folders.items():
            for label in files:
                self._by_name[folded(label.path.stem)].append((parts, label))

    def in_folder(self, folder: Path) -> list[InputFile]:
        """The labels of the images in a folder and its subfolders."""
        for start in self._candidates(_comparable_parts(folder)):
            within = (files for parts, files in self._folders.items() if parts[: len(start)] == start)
            if found := [label for files in within for label in files]:
                return found
        return []

    def of_image(self, image: Path) -> list[InputFile]:
        """The label file of an image.

        If the image's folder fits no label's folder, all label files of its name are returned, so that none is missed.
        """
        namesakes = self._by_name.get(folded(SUFFIX.sub("", image.name)), [])
        for folder in self._candidates(_comparable_parts(image.parent)) if len(namesakes) > 1 else ():
            if found := [label for parts, label in namesakes if parts == folder]:
                return found
        return [label for _, label in namesakes]

    def _candidates(self, parts: PathParts) -> Iterator[PathParts]:
        """The folders on this machine that a path may mean, the likeliest first."""
        if parts[: len(self._roots[0])] == self._roots[0]:
            yield parts
        yield from (root + parts[start:] for start in range(len(parts)) for root in self._roots)


def _joined(folder: Path, written: str) -> Path:
    return Path(os.path.normpath(folder.absolute() / written.strip().replace("\\", "/")))


def _comparable_parts(folder: Path) -> PathParts:
    names = map(folded, path_parts(os.path.normpath(folder.absolute())))
    return tuple("images" if name in ("labels", "label") or PLAIN_FOLDER.fullmatch(name) else name for name in names)


def _shared_start(*paths: PathParts) -> PathParts:
    return tuple(names[0] for names in takewhile(lambda names: len(set(names)) == 1, zip(*paths, strict=False)))


def _list_at(path: Path, lists: Sequence[InputFile]) -> InputFile | None:
    """The list of images that a path in the settings means: the one whose own path ends most like it."""
    wanted = _comparable_parts(path)
    best = max(lists, key=lambda file: shared_ending(wanted, _comparable_parts(file.path)), default=None)
    if best and shared_ending(wanted, _comparable_parts(best.path)):
        return best
    return InputFile(path) if path.is_file() else None
