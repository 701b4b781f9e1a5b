"""A data set's own train, valid and test, as its folders, file names, lists or columns give them."""

from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path

from sceneprobe.errors import SceneprobeError
from sceneprobe.scenes.files.input_file import InputFile
from sceneprobe.scenes.photographs.copies import Photograph, have_copies
from sceneprobe.scenes.photographs.folders import SUFFIX, is_split_folder, split_of, steps_of
from sceneprobe.scenes.scene import Source
from sceneprobe.scenes.sources.photos import Photo
from sceneprobe.workspace import Workspace

SUBSETS = ("train", "valid", "test")


def checked_subset(name: str) -> str:
    if not is_split_folder(name):
        raise SceneprobeError(f"{name!r} is not a subset. Choose from: {', '.join(SUBSETS)}.")
    return split_of(name)


def chosen(photos: Collection[Photo], lists: list[InputFile], source: Source, workspace: Workspace) -> list[Photo]:
    """Those of `source.subset`, or all. What has a copy in train is left out of valid and test."""
    listed = _listed(lists)
    subsets = list(_with_subsets(photos, listed, source))
    sizes = Counter(name for _, names in subsets for name in names)
    source.subsets = {name: sizes[name] for name in SUBSETS if sizes[name]}
    if source.subset is None:
        return list(photos)
    if source.subset not in source.subsets:
        found = f"It has: {', '.join(source.subsets)}." if source.subsets else "Its folders and files name none."
        raise SceneprobeError(f'"{source.name}" has no subset {source.subset}. {found}')
    wanted, train = ([photo for photo, names in subsets if name in names] for name in (source.subset, "train"))
    if source.subset == "train":
        return wanted
    ours, theirs = (
        [Photograph(each.name, Path(each.file) if each.file else None) for each in group] for group in (wanted, train)
    )
    copied = have_copies(ours, theirs, workspace.folder / "cache")
    kept = [photo for photo, is_copy in zip(wanted, copied, strict=True) if not is_copy]
    if not kept:
        raise SceneprobeError(
            f'Every image of "{source.name}" has a copy, or a frame of the same video, in the data set\'s own train. '
            "None can test a model that was trained on those."
        )
    if len(kept) < len(wanted):
        source.notes["left out images that have a copy in the data set's own train"] += len(wanted) - len(kept)
    return kept


def _listed(lists: list[InputFile]) -> dict[str, set[str]]:
    """By the image's bare name, from files such as `ImageSets/Main/train.txt`."""
    found: dict[str, set[str]] = {}
    for file in (file for file in lists if is_split_folder(file.path.stem) and file.path.stem.lower() != "trainval"):
        for steps in filter(None, map(steps_of, file.text().splitlines())):
            found.setdefault(SUFFIX.sub("", steps[-1]), set()).add(split_of(file.path.stem))
    return found


def _with_subsets(
    photos: Collection[Photo], listed: dict[str, set[str]], source: Source
) -> Iterator[tuple[Photo, set[str]]]:
    """A subset that a file such as data.yaml defines has only the images that it says, whatever the folders' names."""
    defined = {name for photo in photos for part in photo.parts for name in part.declared}
    for photo in photos:
        if defined and (declared := {name for part in photo.parts for name in part.declared}):
            yield photo, declared
        elif listed or photo.file or photo.split or len(photo.parts) > 1 or "/" in photo.name:
            yield photo, _subsets_of(photo, listed, source) - defined


def _subsets_of(photo: Photo, listed: dict[str, set[str]], source: Source) -> set[str]:
    if given := {part.subset for part in photo.parts if part.subset}:
        return given
    within = steps_of(photo.file[len(str(source.images)) :] if photo.file else photo.name)[:-1]
    folders = {split_of(folder) for folder in within if is_split_folder(folder)}
    return listed.get(photo.name.rpartition("/")[2]) or folders
