"""Which files are one data set, and what it is called when the user gives no name."""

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
# What tells apart the files of one table on the Hugging Face Hub: train-00000-of-00003-1f2e.parquet, or 0000.parquet.
SHARD = re.compile(r"-?\d+-of-\d+.*|^0\d{3}$")
# Folders that every project has, and that therefore name none.
COMMONPLACE = re.compile(r"annotations?|labels?|images?|photos|data(set)?|export|json|xml|default", re.IGNORECASE)


@dataclass(eq=False)
class FileGroup:
    format: Format
    folder: Path
    files: list[InputFile] = field(default_factory=list)
    inputs: list[InputPath] = field(default_factory=list)
    image_archives: list[Path] = field(default_factory=list)
    image_folders: list[Path] = field(default_factory=list)
    name: str = ""


def groups_of(inputs: list[InputPath]) -> list[FileGroup]:
    groups = _annotation_groups(inputs)
    for group in groups:
        group.name = _default_name(group, groups)
    # Masks are annotations too, so a folder of them is served by the photographs that are named along with it.
    bare = sorted((given for given in inputs if given.listing), key=lambda given: given.layout is not PNG_MASKS)
    for given in bare:
        path = absolute(given.path)
        # Photographs that are named along with the annotations beside them are those annotations' own.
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
    if any(given.path.is_dir() and given.has_photographs for given in group.inputs):
        return photographs.is_relative_to(group.folder)
    return any(photographs.parent == absolute(given.path).parent for given in group.inputs)


def absolute(path: Path) -> Path:
    # Links are not followed: a linked file belongs with the files beside the link.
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
            folder = _lifted(_folder_of(file, given), format, top)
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
    # Visual Genome's objects.json.zip is a file of its folder, not a folder of its own.
    wrapped = file.archive and file.archive.name.startswith(file.path.name) and file.archive not in given.image_archives
    return absolute(file.archive if file.archive and wrapped else file.path).parent


@lru_cache(maxsize=1024)
def _lifted(folder: Path, format: Format, top: Path) -> Path:
    """The folder above `train/` and `labels/`, as far as it lies within what the user named."""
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
    offered = [(file, given) for given in inputs for file in given.lookups if group.format.is_lookup(file)]
    if group.format.is_lookup is is_class_list:  # Any data set may have one, so one from elsewhere must be named.
        group.files += [file for file, given in offered if given.single or _is_on_path(_folder_of(file, given), group)]
        return
    near = [
        file
        for file, given in offered
        if _lifted(_folder_of(file, given), group.format, absolute(given.path)) == group.folder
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
    return re.sub(r"[^\w.+@-]+", "-", name)[-100:].strip(".+@-") or "scenes"
