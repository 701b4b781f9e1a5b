"""Groups the records of a data set by image, and finds each image's file."""

import filecmp
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache, lru_cache, partial
from pathlib import Path

import msgspec
from msgspec.structs import replace

from sceneprobe.errors import SceneprobeError
from sceneprobe.scenes.files import limits
from sceneprobe.scenes.files.input_file import InputFile
from sceneprobe.scenes.files.listing import Listing
from sceneprobe.scenes.formats import PHOTOGRAPHS
from sceneprobe.scenes.formats.format import UNLABELLED, Part
from sceneprobe.scenes.photographs.albums import unpacked
from sceneprobe.scenes.photographs.folders import (
    PLAIN_FOLDER,
    SUFFIX,
    ImageFolder,
    folded,
    is_image,
    is_split_folder,
    split_of,
    steps_of,
)
from sceneprobe.scenes.photographs.videos import video_of
from sceneprobe.scenes.scene import Scene, Source
from sceneprobe.scenes.sources.embedded import files_to_unpack, unpacked_pictures
from sceneprobe.scenes.sources.groups import Group
from sceneprobe.scenes.sources.panoptic_pngs import find_panoptic_pngs, is_panoptic_png
from sceneprobe.workspace import Workspace

ID_AS_FLOAT = re.compile(r"^(\d+)\.0$")  # as pandas writes a column of ids that has a gap
PLAIN_NAME = re.compile(r"((?:[\w-]{1,99}+/){0,8}[\w-]{1,200}+)(\.jpg|\.png|\.jpeg)?", re.ASCII)  # needs no cleaning
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


class Photo(msgspec.Struct, gc=False):
    name: str
    suffix: str
    split: str
    file: str | None  # the image file's whole path
    parts: list[Part]


class Photos:
    def __init__(self, notes: Counter[str]) -> None:
        self.by_name: dict[str, Photo] = {}
        self._by_file: dict[str, Photo] = {}
        self._notes = notes

    def add(self, part: Part, folders: list[ImageFolder], home: Path) -> None:
        in_folder = _subsets_of(part.file, home, bool(part.namesake))[0]
        part = self._renamed(part, folders) if part.namesake else part
        name, suffix = (
            found.groups("") if (found := PLAIN_NAME.fullmatch(part.image)) else _name_and_suffix(part, folders)
        )
        file = self._file_of(name + suffix, part, folders, in_folder) if folders else None
        name = f"{part.video}.video/{name}" if part.video else name
        photo = Photo(name, suffix.lower(), part.subset or part.folder, file, [part])
        is_first = found and not file and self.by_name.setdefault(name, photo) is photo
        if not is_first and (known := self._place(photo)) is not photo:
            known.parts.append(part)

    def _renamed(self, part: Part, folders: list[ImageFolder]) -> Part:
        """Renaming `1.xml` with `1.jpg` leaves the old name inside the file, where it may mean another photograph."""
        stem = SUFFIX.sub("", (steps_of(part.image) or [""])[-1])
        if folded(stem) == folded(SUFFIX.sub("", part.namesake)):
            return part
        if not any(folder.matches(part.namesake, part.subset) for folder in folders):
            return part
        self._notes["repaired image names that differ from the annotation file's own, which a photograph has"] += 1
        return replace(part, image=part.namesake)

    def _file_of(self, reference: str, part: Part, folders: list[ImageFolder], in_folder: str) -> str | None:
        for folder in folders:
            paths = folder.matches(reference, part.subset) or (folder.numbered(reference) if part.by_number else [])
            if part.segments:
                paths = [path for path in paths if not is_panoptic_png(path, part.segments, reference)]
            if part.folder and len(paths) > 1:
                paths = [path for path in paths if part.folder in path.split("/")] or paths
            if in_folder:
                # train/labels/1.txt is never about valid/images/1.jpg.
                paths = [path for path in paths if _subset_in(path.split("/")[:-1]) in ("", in_folder)]
            files = [f"{folder.folder}{os.sep}{path}" for path in paths]
            if is_image(part.file.path.name):  # A mask has the name of its photograph.
                files = [file for file in files if Path(file) != part.file.path.resolve()]
            if not all(_same_content(files[0], other) for other in files[1:]):
                self._notes["skipped image files where several different ones fit one name"] += 1
                return None
            if files:
                return files[0]
        return None

    def _place(self, new: Photo) -> Photo:
        """The photo that is already known under this name or file, or else the new one, filed under a free name."""
        if owner := self._by_file.get(new.file or ""):
            shorter, longer = sorted((f"/{folded(owner.name)}", f"/{folded(new.name)}"), key=len)
            if longer.endswith(shorter) or longer.startswith(f"{shorter}.") or longer.startswith(f"{shorter}~"):
                return owner
            self._notes["skipped image files that fit several different names"] += owner.file is not None
            owner.file = new.file = None
        plain, copies = new.name, 1
        while (known := self.by_name.get(_composed(new.name))) and _differ(known, new):
            copies += 1
            new.name = f"{plain}{new.suffix}" if copies == 2 and new.suffix != known.suffix else f"{plain}~{copies}"
        if not known and copies > 1:
            self._notes["renamed images that share a name with a different photograph"] += 1
        photo = self.by_name.setdefault(_composed(new.name), new)
        photo.file = photo.file or new.file
        if new.file:
            self._by_file[new.file] = photo
        return photo


def _name_and_suffix(part: Part, folders: list[ImageFolder]) -> tuple[str, str]:
    written = "/".join(steps_of(part.image))
    if (id := ID_AS_FLOAT.match(written)) and not any(folder.matches(written) for folder in folders):
        written = id[1]
    name = SUFFIX.sub("", written)
    if not name or len(name) > limits.NAME_LENGTH or UNPRINTABLE.search(name):
        rule = f"a name has 1 to {limits.NAME_LENGTH:,} printable characters"
        raise part.file.error(f"{part.image[:60]!r} can't name an image: {rule}.")
    return name, written[len(name) :]


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)


def _subset_in(folders: Sequence[str]) -> str:
    return next((split_of(folder) for folder in reversed(folders) if is_split_folder(folder)), "")


@lru_cache(maxsize=16)
def _subsets_of(file: InputFile, home: Path, is_of_one_image: bool) -> tuple[str, str]:
    """By the annotation file's folders within its data set, and by those or else by its name."""
    if isinstance(file, Listing):
        return "", ""
    folders = file.path.parts[-4:-1]
    within = folders[folders.index(home.name) :] if home.name in folders else folders
    named = "" if is_of_one_image or file.path.suffix == ".txt" else split_of(file.path.name)
    return _subset_in(within), _subset_in(within[1:]) or named or _subset_in(within)


def _differ(known: Photo, new: Photo) -> bool:
    if known.file and new.file:
        return not _same_content(known.file, new.file)
    # Many data sets number the images of each split from 1.
    return any(one and other and one != other for one, other in ((known.suffix, new.suffix), (known.split, new.split)))


def _same_content(one: str, other: str) -> bool:
    return Path(one).is_file() and Path(other).is_file() and filecmp.cmp(one, other, shallow=False)


@contextmanager
def located(
    parts: dict[Group, list[Part]], source: Source, images: Path | None, workspace: Workspace
) -> Iterator[Collection[Photo]]:
    """The parts by photo, each with its file. Sets `source.images`."""
    photos, roots, listing = Photos(source.notes), set(), cache(ImageFolder)
    chosen = images if images and images.is_dir() else None
    for group, own in parts.items():
        for part in own:
            part.subset = part.subset or _subsets_of(part.file, group.folder, bool(part.namesake))[1]
    _tell_videos_apart([part for own in parts.values() for part in own])
    is_within_chosen = chosen is not None
    with ExitStack() as stack:
        for group, own in parts.items():
            albums = [] if chosen else [images] if images else group.albums
            folders = [listing(stack.enter_context(unpacked(albums, workspace)))] if albums else []
            folders += [listing(chosen)] if chosen else [] if images else _folders_beside(group, own, workspace.folder)
            if holders := files_to_unpack(own, folders):
                folders.insert(0, listing(stack.enter_context(unpacked_pictures(holders, group.format, workspace))))
                is_within_chosen = False
            searched = [folder for folder in folders if folder.paths]
            own = list(_bare_photographs(folders)) if group.format is PHOTOGRAPHS else own
            for part in own:
                photos.add(part, searched, group.folder)
            if panoptic := [part.segments for part in own if part.segments]:
                find_panoptic_pngs(panoptic, [*searched, *_folders_beside(group, own, workspace.folder)])
            labelled = len(own) + source.notes[UNLABELLED]
            if source.every_image_is_listed and folders and (left := len(folders[0].paths) - labelled) > 0:
                source.notes["left out photographs that have no label file, which nobody may have labelled"] += left
            roots |= {folder.folder for folder in folders}
        if images and photos.by_name and not any(photo.file for photo in photos.by_name.values()):
            example = next(iter(photos.by_name.values())).name
            raise SceneprobeError(f'{images} holds none of the images of "{source.name}", such as {example!r}.')
        source.images = chosen if is_within_chosen else _root(photos, roots)
        yield photos.by_name.values()


def _tell_videos_apart(parts: list[Part]) -> None:
    """Where two subsets both have a `frame_000000`, each holds a video of its own. Otherwise they share one."""
    subsets: dict[str, str] = {}
    repeated = {
        part.image
        for part in parts
        if (subset := part.folder or part.subset) and subsets.setdefault(part.image, subset) != subset
    }
    videos = {video_of(SUFFIX.sub("", name)) for name in repeated} - {None}
    for part in parts if videos else ():
        if not part.video and video_of(SUFFIX.sub("", part.image)) in videos:
            part.video = part.folder or part.subset


def _folders_beside(group: Group, parts: list[Part], workspace_folder: Path) -> list[ImageFolder]:
    if group.format is PHOTOGRAPHS:
        return [ImageFolder(group.folder.resolve(), None, workspace_folder)] if group.folder.is_dir() else []
    home = next(folder for folder in (group.folder, *group.folder.parents) if folder.is_dir())
    paths = [part.image for part in parts if "/" in part.image or "\\" in part.image]
    paths += [part.segments.reference for part in parts if part.segments]
    named = frozenset(steps[0].casefold() for steps in map(steps_of, paths) if len(steps) > 1)
    # A folder that the user named is searched throughout; one that merely holds their file may be all of their disk.
    whole = any(given.path.is_dir() for given in group.inputs)
    folders = [ImageFolder(folder.resolve()) for folder in group.image_folders]
    folders.append(ImageFolder(home.resolve(), None if whole else named, workspace_folder))
    if home.name.lower().startswith(("annotation", "label", "mask", "json", "xml")):
        folders.append(ImageFolder(home.parent.resolve(), named))
    elif home.parent.name.lower() == "labels":
        folders.append(ImageFolder((home.parent.parent / "images" / home.name).resolve()))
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
