"""Groups the entries of a data set by image, gives each image a unique name, and finds its file.

An *entry* is what one annotation file says about one image.
"""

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
from sceneprobe.scenes.files.listing import ImageListing
from sceneprobe.scenes.formats import PHOTOGRAPHS
from sceneprobe.scenes.formats.format import UNLABELLED, ImageEntry
from sceneprobe.scenes.image_files.folders import (
    PLAIN_FOLDER,
    SUFFIX,
    ImageFolder,
    folded,
    is_image,
    is_split_folder,
    path_parts,
    split_of,
)
from sceneprobe.scenes.image_files.unpacking import unpacked_images
from sceneprobe.scenes.image_files.videos import video_of
from sceneprobe.scenes.scene import Scene, Source
from sceneprobe.scenes.sources.embedded import files_to_unpack, unpacked_embedded_images
from sceneprobe.scenes.sources.groups import FileGroup
from sceneprobe.scenes.sources.panoptic_pngs import find_panoptic_pngs, is_panoptic_png
from sceneprobe.workspace import Workspace

ID_AS_FLOAT = re.compile(r"^(\d+)\.0$")  # 12.0, as pandas writes the id 12 if its column has an empty cell
# A path that can be used as it is. Most are, which saves the slower `_name_and_suffix`.
PLAIN_NAME = re.compile(r"((?:[\w-]{1,99}+/){0,8}[\w-]{1,200}+)(\.jpg|\.png|\.jpeg)?", re.ASCII)
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


class AnnotatedImage(msgspec.Struct, gc=False):
    """One image of a data set, with the entries of all the annotation files that mention it."""

    name: str  # unique within the data set, and without the ending
    suffix: str  # the ending that the annotations give it, such as ".jpg", or ""
    split: str  # the subset of its first entry
    file: str | None  # the whole path of its file, or None if none was found
    entries: list[ImageEntry]


class ImageIndex:
    """Collects entries into images. Two entries are of one image if their names agree and nothing shows otherwise."""

    def __init__(self, notes: Counter[str]) -> None:
        self.by_name: dict[str, AnnotatedImage] = {}
        self._by_file: dict[str, AnnotatedImage] = {}
        self._notes = notes

    def add(self, entry: ImageEntry, folders: list[ImageFolder], home: Path) -> None:
        """Files the entry under its image, which is looked for in `folders`. `home` is the data set's top folder."""
        in_folder = _subsets_of(entry.file, home, bool(entry.file_stem))[0]
        entry = self._renamed(entry, folders) if entry.file_stem else entry
        name, suffix = (
            found.groups("") if (found := PLAIN_NAME.fullmatch(entry.image)) else _name_and_suffix(entry, folders)
        )
        file = self._file_of(name + suffix, entry, folders, in_folder) if folders else None
        name = f"{entry.video}.video/{name}" if entry.video else name
        image = AnnotatedImage(name, suffix.lower(), entry.subset or entry.folder, file, [entry])
        is_first = found and not file and self.by_name.setdefault(name, image) is image
        if not is_first and (known := self._place(image)) is not image:
            known.entries.append(entry)

    def _renamed(self, entry: ImageEntry, folders: list[ImageFolder]) -> ImageEntry:
        """Prefers the annotation file's own name to the image name inside it, if an image has that name.

        People rename `1.xml` together with `1.jpg`. The old name stays inside the file, and may now be that of another
        image.
        """
        stem = SUFFIX.sub("", (path_parts(entry.image) or [""])[-1])
        if folded(stem) == folded(SUFFIX.sub("", entry.file_stem)):
            return entry
        if not any(folder.matches(entry.file_stem, entry.subset) for folder in folders):
            return entry
        self._notes["repaired image names that differ from the annotation file's own, which a photograph has"] += 1
        return replace(entry, image=entry.file_stem)

    def _file_of(self, reference: str, entry: ImageEntry, folders: list[ImageFolder], in_folder: str) -> str | None:
        """The file that `reference` means, from the first folder that has one.

        It is None if different files fit equally well. `in_folder` is the subset in whose folder the annotation file
        lies, if any.
        """
        for folder in folders:
            paths = folder.matches(reference, entry.subset) or (folder.numbered(reference) if entry.by_number else [])
            if entry.segments:
                paths = [path for path in paths if not is_panoptic_png(path, entry.segments, reference)]
            if entry.folder and len(paths) > 1:
                paths = [path for path in paths if entry.folder in path.split("/")] or paths
            if in_folder:
                # train/labels/1.txt is never about valid/images/1.jpg.
                paths = [path for path in paths if _subset_in(path.split("/")[:-1]) in ("", in_folder)]
            files = [f"{folder.folder}{os.sep}{path}" for path in paths]
            if is_image(entry.file.path.name):  # A PNG mask has its image's name, and must not be taken for it.
                files = [file for file in files if Path(file) != entry.file.path.resolve()]
            if not all(_same_content(files[0], other) for other in files[1:]):
                self._notes["skipped image files where several different ones fit one name"] += 1
                return None
            if files:
                return files[0]
        return None

    def _place(self, new: AnnotatedImage) -> AnnotatedImage:
        """Returns the known image that `new` is, or else registers `new` and returns it.

        If a different image already has its name, it gets another, such as `1~2`.
        """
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
        image = self.by_name.setdefault(_composed(new.name), new)
        image.file = image.file or new.file
        if new.file:
            self._by_file[new.file] = image
        return image


def _name_and_suffix(entry: ImageEntry, folders: list[ImageFolder]) -> tuple[str, str]:
    """Splits the entry's reference to its image into a clean name and an ending. Refuses an unusable name."""
    written = "/".join(path_parts(entry.image))
    if (id := ID_AS_FLOAT.match(written)) and not any(folder.matches(written) for folder in folders):
        written = id[1]
    name = SUFFIX.sub("", written)
    if not name or len(name) > limits.NAME_LENGTH or UNPRINTABLE.search(name):
        rule = f"a name has 1 to {limits.NAME_LENGTH:,} printable characters"
        raise entry.file.error(f"{entry.image[:60]!r} can't name an image: {rule}.")
    return name, written[len(name) :]


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)


def _subset_in(folders: Sequence[str]) -> str:
    return next((split_of(folder) for folder in reversed(folders) if is_split_folder(folder)), "")


@lru_cache(maxsize=16)
def _subsets_of(file: InputFile, home: Path, is_of_one_image: bool) -> tuple[str, str]:
    """The subset of an annotation file, found in two ways: by its folders alone, and by its folders or its name."""
    if isinstance(file, ImageListing):
        return "", ""
    folders = file.path.parts[-4:-1]
    within = folders[folders.index(home.name) :] if home.name in folders else folders
    named = "" if is_of_one_image or file.path.suffix == ".txt" else split_of(file.path.name)
    return _subset_in(within), _subset_in(within[1:]) or named or _subset_in(within)


def _differ(known: AnnotatedImage, new: AnnotatedImage) -> bool:
    """True if two images of one name are different: by their files' content, or else by their endings or subsets."""
    if known.file and new.file:
        return not _same_content(known.file, new.file)
    # Many data sets number the images of each split from 1.
    return any(one and other and one != other for one, other in ((known.suffix, new.suffix), (known.split, new.split)))


def _same_content(one: str, other: str) -> bool:
    return Path(one).is_file() and Path(other).is_file() and filecmp.cmp(one, other, shallow=False)


@contextmanager
def locate_images(
    entries: dict[FileGroup, list[ImageEntry]], source: Source, images: Path | None, workspace: Workspace
) -> Iterator[Collection[AnnotatedImage]]:
    """Groups the entries by image, finds the images' files, and sets `source.images`.

    `images` is the user's --images. Images in archives or inside annotation files are written into the workspace, and
    are removed again if the body of the `with` block fails.
    """
    annotated, roots, listing = ImageIndex(source.notes), set(), cache(ImageFolder)
    chosen = images if images and images.is_dir() else None
    for group, own in entries.items():
        for entry in own:
            entry.subset = entry.subset or _subsets_of(entry.file, group.folder, bool(entry.file_stem))[1]
    _tell_videos_apart([entry for own in entries.values() for entry in own])
    is_within_chosen = chosen is not None
    with ExitStack() as stack:
        for group, own in entries.items():
            image_archives = [] if chosen else [images] if images else group.image_archives
            folders = (
                [listing(stack.enter_context(unpacked_images(image_archives, workspace)))] if image_archives else []
            )
            folders += [listing(chosen)] if chosen else [] if images else _folders_beside(group, own, workspace.folder)
            if holders := files_to_unpack(own, folders):
                folders.insert(
                    0, listing(stack.enter_context(unpacked_embedded_images(holders, group.format, workspace)))
                )
                is_within_chosen = False
            searched = [folder for folder in folders if folder.paths]
            own = list(_bare_photographs(folders)) if group.format is PHOTOGRAPHS else own
            for entry in own:
                annotated.add(entry, searched, group.folder)
            if panoptic := [entry.segments for entry in own if entry.segments]:
                find_panoptic_pngs(panoptic, [*searched, *_folders_beside(group, own, workspace.folder)])
            labelled = len(own) + source.notes[UNLABELLED]
            if source.every_image_is_listed and folders and (left := len(folders[0].paths) - labelled) > 0:
                source.notes["left out photographs that have no label file, which nobody may have labelled"] += left
            roots |= {folder.folder for folder in folders}
        if images and annotated.by_name and not any(image.file for image in annotated.by_name.values()):
            example = next(iter(annotated.by_name.values())).name
            raise SceneprobeError(f'{images} holds none of the images of "{source.name}", such as {example!r}.')
        source.images = chosen if is_within_chosen else _root(annotated, roots)
        yield annotated.by_name.values()


def _tell_videos_apart(entries: list[ImageEntry]) -> None:
    """Gives each subset a video of its own if two subsets have a frame of the same name, such as `frame_000000`.

    Otherwise the subsets are taken to hold frames of the same video.
    """
    subsets: dict[str, str] = {}
    repeated = {
        entry.image
        for entry in entries
        if (subset := entry.folder or entry.subset) and subsets.setdefault(entry.image, subset) != subset
    }
    videos = {video_of(SUFFIX.sub("", name)) for name in repeated} - {None}
    for entry in entries if videos else ():
        if not entry.video and video_of(SUFFIX.sub("", entry.image)) in videos:
            entry.video = entry.folder or entry.subset


def _folders_beside(group: FileGroup, entries: list[ImageEntry], workspace_folder: Path) -> list[ImageFolder]:
    """The folders near the annotations in which to look for the images, in the order in which they are tried."""
    if group.format is PHOTOGRAPHS:
        return [ImageFolder(group.folder.resolve(), None, workspace_folder)] if group.folder.is_dir() else []
    home = next(folder for folder in (group.folder, *group.folder.parents) if folder.is_dir())
    paths = [entry.image for entry in entries if "/" in entry.image or "\\" in entry.image]
    paths += [entry.segments.reference for entry in entries if entry.segments]
    named = frozenset(parts[0].casefold() for parts in map(path_parts, paths) if len(parts) > 1)
    # A folder that the user named is searched throughout. One that only holds their file is not, since it may be huge.
    whole = any(given.path.is_dir() for given in group.inputs)
    folders = [ImageFolder(folder.resolve()) for folder in group.image_folders]
    folders.append(ImageFolder(home.resolve(), None if whole else named, workspace_folder))
    if home.name.lower().startswith(("annotation", "label", "mask", "json", "xml")):
        folders.append(ImageFolder(home.parent.resolve(), named))
    elif home.parent.name.lower() == "labels":
        folders.append(ImageFolder((home.parent.parent / "images" / home.name).resolve()))
    return folders


def _bare_photographs(folders: list[ImageFolder]) -> Iterator[ImageEntry]:
    """An empty entry for each image in the folders."""
    for folder in folders:
        file = InputFile(folder.folder)
        yield from (ImageEntry(path, file, partial(_empty_scene, path)) for path in folder.paths)


def _empty_scene(name: str) -> Scene:
    return Scene(name, [], [])


def _root(annotated: ImageIndex, roots: set[Path]) -> Path | None:
    """The folder that image paths are stored relative to: the searched one, or its `images` if all files are there."""
    parents = {image.file.rpartition(os.sep)[0] for image in annotated.by_name.values() if image.file}
    if not parents:
        return None
    deepest = Path(os.path.commonpath(parents))
    above = (folder for folder in (deepest, *deepest.parents) if folder in roots or folder.parent in roots)
    return next((folder for folder in above if folder in roots or PLAIN_FOLDER.fullmatch(folder.name)), deepest)
