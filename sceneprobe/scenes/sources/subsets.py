"""Finds a data set's own train, valid and test subsets, and picks the one that --subset asks for.

An image's subset may come from a file such as data.yaml, a column, a list of names, or the name of a folder or file.
"""

from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path

from sceneprobe.errors import SceneprobeError
from sceneprobe.scenes.files.input_file import InputFile
from sceneprobe.scenes.image_files.copies import ComparedImage, have_copies
from sceneprobe.scenes.image_files.folders import SUFFIX, is_split_folder, path_parts, split_of
from sceneprobe.scenes.scene import Source
from sceneprobe.scenes.sources.annotated_images import AnnotatedImage
from sceneprobe.workspace import Workspace

SUBSETS = ("train", "valid", "test")


def checked_subset(name: str) -> str:
    """The canonical name of the subset: "val" gives "valid"."""
    if not is_split_folder(name):
        raise SceneprobeError(f"{name!r} is not a subset. Choose from: {', '.join(SUBSETS)}.")
    return split_of(name)


def select_subset(
    annotated: Collection[AnnotatedImage], lists: list[InputFile], source: Source, workspace: Workspace
) -> list[AnnotatedImage]:
    """The images of `source.subset`, or all if that is None. Also fills in `source.subsets`.

    If that is valid or test, its images that have a copy in train are left out. `lists` are text files of image names.
    """
    listed = _listed(lists)
    subsets = list(_with_subsets(annotated, listed, source))
    sizes = Counter(name for _, names in subsets for name in names)
    source.subsets = {name: sizes[name] for name in SUBSETS if sizes[name]}
    if source.subset is None:
        return list(annotated)
    if source.subset not in source.subsets:
        found = f"It has: {', '.join(source.subsets)}." if source.subsets else "Its folders and files name none."
        raise SceneprobeError(f'"{source.name}" has no subset {source.subset}. {found}')
    wanted, train = ([image for image, names in subsets if name in names] for name in (source.subset, "train"))
    if source.subset == "train":
        return wanted
    ours, theirs = (
        [ComparedImage(each.name, Path(each.file) if each.file else None) for each in group]
        for group in (wanted, train)
    )
    copied = have_copies(ours, theirs, workspace.folder / "cache")
    kept = [image for image, is_copy in zip(wanted, copied, strict=True) if not is_copy]
    if not kept:
        raise SceneprobeError(
            f'Every image of "{source.name}" has a copy, or a frame of the same video, in the data set\'s own train. '
            "None can test a model that was trained on those."
        )
    if len(kept) < len(wanted):
        source.notes["left out images that have a copy in the data set's own train"] += len(wanted) - len(kept)
    return kept


def _listed(lists: list[InputFile]) -> dict[str, set[str]]:
    """The subsets of each image, by its bare name, from files such as `ImageSets/Main/train.txt`."""
    found: dict[str, set[str]] = {}
    for file in (file for file in lists if is_split_folder(file.path.stem) and file.path.stem.lower() != "trainval"):
        for parts in filter(None, map(path_parts, file.text().splitlines())):
            found.setdefault(SUFFIX.sub("", parts[-1]), set()).add(split_of(file.path.stem))
    return found


def _with_subsets(
    annotated: Collection[AnnotatedImage], listed: dict[str, set[str]], source: Source
) -> Iterator[tuple[AnnotatedImage, set[str]]]:
    """Yields each image that may be in a subset, with its subsets.

    If a file such as data.yaml defines a subset, only the images that it lists are in it, whatever the folders are
    called.
    """
    defined = {name for image in annotated for entry in image.entries for name in entry.declared}
    for image in annotated:
        if defined and (declared := {name for entry in image.entries for name in entry.declared}):
            yield image, declared
        elif listed or image.file or image.split or len(image.entries) > 1 or "/" in image.name:
            yield image, _subsets_of(image, listed, source) - defined


def _subsets_of(image: AnnotatedImage, listed: dict[str, set[str]], source: Source) -> set[str]:
    """The image's subsets: those of its entries, or else from the lists, or else from the names of its folders."""
    if given := {entry.subset for entry in image.entries if entry.subset}:
        return given
    within = path_parts(image.file[len(str(source.images)) :] if image.file else image.name)[:-1]
    folders = {split_of(folder) for folder in within if is_split_folder(folder)}
    # Lists are matched by the bare name, which `train/001.jpg` and `val/001.jpg` share. Then the folder decides.
    in_lists = listed.get(image.name.rpartition("/")[2], set())
    return in_lists & folders or in_lists or folders
