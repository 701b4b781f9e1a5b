"""Where a data set's photographs are, when the user says so and when not."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from pathlib import Path

from sceneprobe.scenes.readers.albums import unpacked
from sceneprobe.scenes.readers.files import InputFile
from sceneprobe.scenes.readers.formats import PHOTOGRAPHS
from sceneprobe.scenes.readers.grouping import Group
from sceneprobe.scenes.readers.images import PLAIN_FOLDER, ImageFolder, steps_of
from sceneprobe.scenes.readers.parts import Part
from sceneprobe.scenes.readers.photos import Photo, Photos
from sceneprobe.scenes.scene import Scene, Source
from sceneprobe.workspace import Workspace


@contextmanager
def located(
    parts: dict[Group, list[Part]], source: Source, images: Path | None, workspace: Workspace
) -> Iterator[Iterable[Photo]]:
    """The parts by photo, each with its file. Sets `source.images`."""
    photos, roots, listing = Photos(source.notes), set(), cache(ImageFolder)
    chosen = images if images and images.is_dir() else None
    with ExitStack() as stack:
        for group, own in parts.items():
            albums = [] if chosen else [images] if images else group.albums
            folders = [listing(stack.enter_context(unpacked(albums, workspace)))] if albums else []
            folders += [listing(chosen)] if chosen else [] if images else _folders_beside(group, own, workspace.folder)
            for part in _bare_photographs(folders) if group.format is PHOTOGRAPHS else own:
                photos.add(part, folders)
            roots |= {folder.folder for folder in folders}
        source.images = chosen or _root(photos, roots)
        yield photos.by_name.values()


def _folders_beside(group: Group, parts: list[Part], workspace_folder: Path) -> list[ImageFolder]:
    if group.format is PHOTOGRAPHS:
        return [ImageFolder(group.folder.resolve(), None, workspace_folder)] if group.folder.is_dir() else []
    home = next(folder for folder in (group.folder, *group.folder.parents) if folder.is_dir())
    named = frozenset(steps[0].casefold() for part in parts if len(steps := steps_of(part.image)) > 1)
    # A folder that the user named is searched throughout; one that merely holds their file may be all of their disk.
    whole = any(given.path.is_dir() for given in group.inputs)
    folders = [ImageFolder(folder.resolve()) for folder in group.image_folders]
    folders.append(ImageFolder(home.resolve(), None if whole else named, workspace_folder))
    if home.name.lower().startswith(("annotation", "label")):
        folders.append(ImageFolder(home.parent.resolve(), named))
    return folders


def _bare_photographs(folders: list[ImageFolder]) -> Iterator[Part]:
    for folder in folders:
        file = InputFile(folder.folder)
        yield from (Part(path, file, partial(_empty_scene, path)) for path in folder.paths)


def _empty_scene(name: str) -> Scene:
    return Scene(name, [], [])


def _root(photos: Photos, roots: set[Path]) -> Path | None:
    """The folder that paths are relative to: the one that was searched, or its `images` if all files lie there."""
    parents = {photo.file.rpartition(os.sep)[0] for photo in photos.by_name.values() if photo.file}
    if not parents:
        return None
    deepest = Path(os.path.commonpath(parents))
    above = (folder for folder in (deepest, *deepest.parents) if folder in roots or folder.parent in roots)
    return next((folder for folder in above if folder in roots or PLAIN_FOLDER.fullmatch(folder.name)), deepest)
