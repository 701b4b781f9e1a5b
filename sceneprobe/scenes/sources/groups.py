"""Decides which annotation files make one data set, and what it is called if the user gives no name.

Files belong together if they have the same format and folder, and their names differ only in the subset (train, valid,
test) or the number of a shard. For a format with `shares_folder`, the names don't matter.
"""

import os
import re
from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import xxhash

from sceneprobe.scenes.files.input_file import InputFile
from sceneprobe.scenes.formats import PHOTOGRAPHS
from sceneprobe.scenes.formats.class_lists import is_class_list
from sceneprobe.scenes.formats.format import Format
from sceneprobe.scenes.formats.image_folders import CLASS_FOLDERS, PNG_MASKS
from sceneprobe.scenes.image_files.folders import SPLIT, is_split_folder
from sceneprobe.scenes.sources.inputs import SUFFIXES, InputPath, lookups_beside

STANDARD_NAME = re.compile(r"scene_?graphs", re.IGNORECASE)
# The part of a name that numbers the shards of a Hugging Face table: train-00000-of-00003-1f2e.parquet, or
# 0000.parquet.
SHARD = re.compile(r"-?\d+-of-\d+.*|^0\d{3}$")
# Folder names that are too common to name a data set. The folder above is then put before them.
COMMONPLACE = re.compile(r"annotations?|labels?|images?|photos|data(set)?|export|json|xml|default", re.IGNORECASE)


@dataclass(eq=False)
class FileGroup:
    """The files of one data set in one format."""

    format: Format
    folder: Path  # the data set's top folder
    files: list[InputFile] = field(default_factory=list)  # annotation files, then lookups such as classes.txt
    inputs: list[InputPath] = field(default_factory=list)  # the user's paths that the files came from
    image_archives: list[Path] = field(default_factory=list)
    image_folders: list[Path] = field(default_factory=list)  # folders of its images that the user named separately
    name: str = ""


def groups_of(inputs: list[InputPath]) -> list[FileGroup]:
    """Groups the files of all the user's paths into data sets, and gives each a name that no other has."""
    groups = _annotation_groups(inputs)
    for group in groups:
        group.name = _default_name(group, groups)
    # Paths with only images come next. PNG masks go first, since they are annotations that the others may belong to.
    bare = sorted((given for given in inputs if given.listing), key=lambda given: given.layout is not PNG_MASKS)
    for given in bare:
        path = absolute(given.path)
        # If the user named both annotations and a folder of images beside them, those are the annotations' images.
        annotated = (group for group in groups if group.format not in (PHOTOGRAPHS, CLASS_FOLDERS))
        served = [group for group in annotated if given.layout is not PNG_MASKS and _lies_beside(path, group)]
        for group in served:
            (group.image_folders if path.is_dir() else group.image_archives).append(path)
        if not served and given.listing:
            is_bare = given.layout is PHOTOGRAPHS
            files, image_archives = (
                ([], given.image_archives) if is_bare else ([given.listing], given.listing.image_archives)
            )
            groups.append(
                FileGroup(given.layout, path, [*files], [given], list(image_archives), name=_folder_name(path))
            )
    _tell_apart(groups)
    for group in groups:
        _add_lookups(group, inputs)
    return groups


def _lies_beside(photographs: Path, group: FileGroup) -> bool:
    """True if this folder or archive of images seems to belong to the group's annotations."""
    if any(given.path.is_dir() and given.has_photographs for given in group.inputs):
        return photographs.is_relative_to(group.folder)
    return any(photographs.parent == absolute(given.path).parent for given in group.inputs)


def absolute(path: Path) -> Path:
    """The absolute path, without following links: a linked file belongs with the files beside the link."""
    return Path(os.path.normpath(path.absolute()))


def _annotation_groups(inputs: list[InputPath]) -> list[FileGroup]:
    groups: dict[tuple[str, Path, str], FileGroup] = {}
    seen = set()
    for given in inputs:
        top = absolute(given.path)
        for file, format in given.files.items():
            if (path := os.path.abspath(file.path)) in seen:  # noqa: PTH100 (links are not followed)
                continue
            seen.add(path)
            folder = _top_folder(_folder_of(file, given), format, top)
            key = format.name, folder, "" if format.shares_folder else SHARD.sub("", SPLIT.sub("", _stem(file.path)))
            group = groups.setdefault(key, FileGroup(format, folder))
            group.files.append(file)
            if not any(given is other for other in group.inputs):
                group.inputs.append(given)
                group.image_archives += [
                    image_archive
                    for image_archive in given.image_archives
                    if image_archive == file.archive or not file.archive
                ]
    return list(groups.values())


def _folder_of(file: InputFile, given: InputPath) -> Path:
    # An archive of one file, such as objects.json.zip, counts as that file and not as a folder.
    wrapped = file.archive and file.archive.name.startswith(file.path.name) and file.archive not in given.image_archives
    return absolute(file.archive if file.archive and wrapped else file.path).parent


@lru_cache(maxsize=1024)
def _top_folder(folder: Path, format: Format, top: Path) -> Path:
    """Goes up from folders such as `train/` and `labels/` to the data set's own, but not above the user's `top`."""
    while folder != top and folder.is_relative_to(top):
        above = format.home_of(folder)
        if above == folder and is_split_folder(folder.name):
            above = folder.parent
        if above == folder and COMMONPLACE.fullmatch(folder.name) and is_split_folder(folder.parent.name):
            above = folder.parent
        if above == folder:
            break
        folder = above if above.is_relative_to(top) else top
    return folder


def _add_lookups(group: FileGroup, inputs: list[InputPath]) -> None:
    """Adds to the group's files the lookups that belong to it, such as lists of class names."""
    offered = [(file, given) for given in inputs for file in given.lookups if group.format.is_lookup(file)]
    # A list of classes from another folder may be another data set's, so the user must name it.
    if group.format.is_lookup is is_class_list:
        group.files += [file for file, given in offered if given.single or _is_on_path(_folder_of(file, given), group)]
        return
    near = [
        file
        for file, given in offered
        if _top_folder(_folder_of(file, given), group.format, absolute(given.path)) == group.folder
    ]
    if group.format.shares_folder and not any(given.path.is_dir() for given in group.inputs):
        named = {absolute(file.path) for file in near}
        beside = lookups_beside(InputFile(group.inputs[0].path), group.format)
        near += [file for file in beside if absolute(file.path) not in named]
    group.files += near or [file for file, _ in offered]
    if ".txt" in group.format.suffixes:
        group.files += [file for given in group.inputs for file in given.lists]


def _is_on_path(folder: Path, group: FileGroup) -> bool:
    return folder.is_relative_to(group.folder) or group.folder.is_relative_to(folder)


def _stem(path: Path) -> str:
    return SUFFIXES.sub("", path.name.removesuffix(".txt"))


def _folder_name(folder: Path) -> str:
    commonplace = any(pattern.fullmatch(_stem(folder)) for pattern in (COMMONPLACE, SPLIT, STANDARD_NAME))
    return f"{_folder_name(folder.parent)}-{_stem(folder)}" if commonplace else _stem(folder)


def _default_name(group: FileGroup, groups: list[FileGroup]) -> str:
    """Names the group after its folder if it is alone there, and otherwise after its folder and its file."""
    given = group.inputs[0]
    whole = len(group.inputs) == 1 and not given.single
    if whole and len(given.files) == len(group.files):
        return _folder_name(absolute(given.path))
    if whole and sum(other.folder == group.folder for other in groups) == 1:
        return _folder_name(group.folder)
    stem = _stem(group.files[0].path)
    if len(group.files) > 1:
        stem = "" if group.format.shares_folder else SHARD.sub("", SPLIT.sub("", stem))
    return f"{_folder_name(group.folder)}-{STANDARD_NAME.sub('', stem).strip('_-.')}"


def _tell_apart(groups: list[FileGroup]) -> None:
    """Makes the groups' names valid and distinct, by adding the format, the parent folder or a hash where needed."""
    for group in groups:
        group.name = _usable(group.name)
    # labelImg can save one folder's labels in two formats.
    places = Counter((group.name, group.folder) for group in groups)
    for group in (group for group in groups if places[group.name, group.folder] > 1):
        group.name = _usable(f"{group.name}-{group.format.name}")
    for longer in (lambda group: f"{group.folder.parent.name}-{group.name}", _with_fingerprint):
        counts = Counter(group.name.casefold() for group in groups)
        for group in groups:
            if counts[group.name.casefold()] > 1:
                group.name = _usable(longer(group))


def _with_fingerprint(group: FileGroup) -> str:
    path = absolute(group.files[0].path) if group.files else group.folder
    return f"{group.name}-{xxhash.xxh32_hexdigest(os.fsencode(path))}"


def _usable(name: str) -> str:
    """The name with only the characters that a data set's name may have."""
    return re.sub(r"[^\w.+@-]+", "-", name)[-100:].strip(".+@-") or "scenes"
