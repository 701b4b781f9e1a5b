"""Paths in, data sets out."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path

from sceneprobe.errors import SceneprobeError
from sceneprobe.scenes.readers.albums import unpacked
from sceneprobe.scenes.readers.archives import is_archive
from sceneprobe.scenes.readers.assembly import assemble
from sceneprobe.scenes.readers.files import InputFile
from sceneprobe.scenes.readers.formats import FORMATS, PHOTOGRAPHS
from sceneprobe.scenes.readers.grouping import Group, groups_of
from sceneprobe.scenes.readers.images import PLAIN_FOLDER, ImageFolder, steps_of
from sceneprobe.scenes.readers.inputs import open_input
from sceneprobe.scenes.readers.parts import Part
from sceneprobe.scenes.readers.pictures import Pictures
from sceneprobe.scenes.scene import Scene, Source
from sceneprobe.storage import checked_name
from sceneprobe.workspace import Workspace


def open_sources(
    paths: str | Path | Iterable[str | Path],
    *,
    format: str | None = None,
    images: str | Path | None = None,
    dataset: str | None = None,
    workspace: Workspace | None = None,
) -> list[Source]:
    """The data sets in some files, folders or archives. With `dataset`, they all make one of that name.

    Scenes are read as they are asked for. The workspace is used only to keep photographs that come in archives.
    """
    workspace = workspace or Workspace()
    if format is not None and format not in FORMATS:
        raise SceneprobeError(f"{format!r} is not a format. Choose from: {', '.join(FORMATS)}.")
    if dataset is not None:
        checked_name(dataset, "a data set")
    folder = None if images is None else _checked_images(Path(images).expanduser())
    listed = [Path(path).expanduser() for path in ([paths] if isinstance(paths, str | Path) else paths)]
    if not listed:
        raise SceneprobeError("Name at least one file, folder or archive.")
    inputs = [open_input(path, FORMATS.get(format or ""), workspace.folder) for path in dict.fromkeys(listed)]
    groups = groups_of(inputs)
    if not groups:
        raise SceneprobeError(f"{listed[0]}: lists names or sizes only. Name the annotations that go with it too.")
    if dataset is not None:
        return [_source(dataset, groups, folder, workspace)]
    return [_source(group.name, [group], folder, workspace) for group in groups]


def _checked_images(path: Path) -> Path:
    if not (path.is_dir() or (path.is_file() and is_archive(InputFile(path)))):
        raise SceneprobeError(f"{path}: no such folder or archive of images.")
    return path.resolve()


def _source(name: str, groups: list[Group], images: Path | None, workspace: Workspace) -> Source:
    source = Source(name, "+".join(dict.fromkeys(group.format.name for group in groups)), iter(()))
    for given in (given for group in groups for given in group.inputs):
        source.notes.update(given.notes)
        given.notes.clear()
    source.scenes = _scenes(source, groups, images, workspace)
    return source


def _scenes(source: Source, groups: list[Group], images: Path | None, workspace: Workspace) -> Iterator[Scene]:
    # Each reader declares things for its own files. They hold for the whole only as far as all agree.
    shares = [Source(source.name, group.format.name, iter(()), notes=source.notes) for group in groups]
    pictures, roots, listing = Pictures(source.notes), set(), cache(ImageFolder)
    with ExitStack() as stack:
        for group, share in zip(groups, shares, strict=True):
            parts = list(group.format.read(group.files, share))
            albums = [images] if images and images.is_file() else [] if images else group.albums
            folders = [listing(stack.enter_context(unpacked(albums, workspace)))] if albums else []
            if not images:
                folders += _folders_beside(group, parts)
            elif images.is_dir():
                folders.append(listing(images))
            for part in _bare_photographs(folders) if group.format is PHOTOGRAPHS else parts:
                pictures.add(part, folders)
            roots |= {folder.folder for folder in folders}
        if not pictures.by_name:
            raise SceneprobeError(f"{groups[0].inputs[0].path}: names no image.")
        source.images = images if images and images.is_dir() else _root(pictures, roots)
        for picture in pictures.by_name.values():
            yield assemble(picture, source)[0]
    _declare(source, shares)


def _folders_beside(group: Group, parts: list[Part]) -> list[ImageFolder]:
    if group.format is PHOTOGRAPHS:
        return [ImageFolder(group.folder.resolve())] if group.folder.is_dir() else []
    home = next(folder for folder in (group.folder, *group.folder.parents) if folder.is_dir())
    named = frozenset(steps[0].casefold() for part in parts if len(steps := steps_of(part.image)) > 1)
    # A folder that the user named is searched throughout; one that merely holds their file may be all of their disk.
    whole = any(given.path.is_dir() for given in group.inputs)
    folders = [ImageFolder(home.resolve(), None if whole else named)]
    if home.name.lower().startswith(("annotation", "label")):
        folders.append(ImageFolder(home.parent.resolve(), named))
    return folders


def _bare_photographs(folders: list[ImageFolder]) -> Iterator[Part]:
    for folder in folders:
        file = InputFile(folder.folder)
        yield from (Part(path, file, partial(_empty_scene, path)) for path in folder.paths)


def _empty_scene(name: str) -> Scene:
    return Scene(name, [], [])


def _root(pictures: Pictures, roots: set[Path]) -> Path | None:
    """The folder that paths are relative to: the one that was searched, or its `images` if all files lie there."""
    parents = {picture.file.rpartition(os.sep)[0] for picture in pictures.by_name.values() if picture.file}
    if not parents:
        return None
    deepest = Path(os.path.commonpath(parents))
    above = (folder for folder in (deepest, *deepest.parents) if folder in roots or folder.parent in roots)
    return next((folder for folder in above if folder in roots or PLAIN_FOLDER.fullmatch(folder.name)), deepest)


def _declare(source: Source, shares: list[Source]) -> None:
    source.classes = list(dict.fromkeys(name for share in shares for name in share.classes))
    source.exhaustive = all(share.exhaustive and len(share.classes) == len(source.classes) for share in shares)
    for name, values in (group for share in shares for group in share.value_groups.items()):
        source.value_groups[name] = list(dict.fromkeys([*source.value_groups.get(name, ()), *values]))
