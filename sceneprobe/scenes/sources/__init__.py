"""Turns the paths that a user names into data sets (`Source`), each with an iterator over its scenes.

1. `inputs` lists the files under each path and recognises their formats.
2. `groups` decides which files make one data set, and names it. The format's reader then parses them.
3. `annotated_images` groups the reader's entries by image, and finds each image's file.
4. `boxes` settles the units and layout of the boxes, and `subsets` picks train, valid or test.
5. `assembly` makes one scene of each image, and `captions` adds the phrases from any captions.

Steps 3 to 5 run only when the scenes are read.
"""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import repeat
from pathlib import Path

from sceneprobe.arguments import listed
from sceneprobe.errors import SceneprobeError
from sceneprobe.scenes.files.archives import is_archive
from sceneprobe.scenes.files.input_file import InputFile
from sceneprobe.scenes.formats import FORMATS
from sceneprobe.scenes.formats.format import ImageEntry
from sceneprobe.scenes.garbage_collection import without_collection
from sceneprobe.scenes.scene import Scene, Source
from sceneprobe.scenes.sources.annotated_images import locate_images
from sceneprobe.scenes.sources.assembly import assemble
from sceneprobe.scenes.sources.boxes import interpret_boxes, with_boxes_checked
from sceneprobe.scenes.sources.captions import with_captions
from sceneprobe.scenes.sources.duplicates import without_contradictions
from sceneprobe.scenes.sources.groups import FileGroup, groups_of
from sceneprobe.scenes.sources.inputs import open_input
from sceneprobe.scenes.sources.subsets import checked_subset, select_subset
from sceneprobe.storage import checked_name
from sceneprobe.workspace import Workspace


def open_sources(
    paths: str | Path | Iterable[str | Path],
    *,
    format: str | None = None,
    images: str | Path | None = None,
    dataset: str | None = None,
    subset: str | None = None,
    workspace: Workspace | None = None,
) -> list[Source]:
    """Opens the data sets in some files, folders or archives. The options are those of `sceneprobe import`.

    With `dataset`, all the paths make one data set of that name. `subset` is "train", "valid" or "test". The workspace
    is used for the images that must be unpacked, and for the cache of the search for copies.
    """
    workspace = workspace or Workspace()
    if format is not None and format not in FORMATS:
        raise SceneprobeError(f"{format!r} is not a format. Choose from: {', '.join(FORMATS)}.")
    if dataset is not None:
        checked_name(dataset, "a data set")
    subset = None if subset is None else checked_subset(subset)
    folder = None if images is None else _checked_images(Path(images).expanduser())
    named = [Path(path).expanduser() for path in listed(paths)]
    if not named:
        raise SceneprobeError("Name at least one file, folder or archive.")
    inputs = [open_input(path, FORMATS.get(format or ""), workspace.folder) for path in dict.fromkeys(named)]
    groups = groups_of(inputs)
    if not groups:
        raise SceneprobeError(f"{named[0]}: lists names or sizes only. Name the annotations that go with it too.")
    if dataset is not None:
        return [_source(dataset, groups, folder, subset, workspace)]
    ending = f"-{subset}" if subset else ""
    return [_source(group.name.removesuffix(ending) + ending, [group], folder, subset, workspace) for group in groups]


def _checked_images(path: Path) -> Path:
    if not (path.is_dir() or (path.is_file() and is_archive(InputFile(path)))):
        raise SceneprobeError(f"{path}: no such folder or archive of images.")
    return path.resolve()


def _source(
    name: str, groups: list[FileGroup], images: Path | None, subset: str | None, workspace: Workspace
) -> Source:
    """Runs the readers of these groups of files, and joins their results into one data set."""
    source = Source(name, "", iter(()), subset=subset)
    source.files = sorted({path.resolve() for group in groups for path in _origins(group)})
    for given in (given for group in groups for given in group.inputs):
        source.notes.update(given.notes)
        given.notes.clear()
    per_group = [Source(name, group.format.name, iter(()), notes=source.notes, subset=subset) for group in groups]
    with without_collection():
        entries = {
            group: list(group.format.read(group.files, own)) for group, own in zip(groups, per_group, strict=True)
        }
    if empty := next((group for group in groups if group.files and not entries[group]), None):
        raise empty.files[0].error(f"names no image.{source.why_images_were_left_out()}")
    _combine_groups(source, per_group)
    source.scenes = _scenes(source, entries, images, workspace)
    return source


def _origins(group: FileGroup) -> set[Path]:
    """The paths that the graph records for the group: its annotation files or, for YOLO, their folder."""
    own = {file.archive or (group.folder if group.format.suffixes else file.path) for file in group.files}
    return own or {group.folder}


def _combine_groups(source: Source, per_group: list[Source]) -> None:
    """Combines what each group's reader recorded.

    The whole is exhaustive only if every group is, for the same classes.
    """
    source.format = "+".join(dict.fromkeys(own.format for own in per_group))
    source.classes = list(dict.fromkeys(name for own in per_group for name in own.classes))
    source.class_names = list(dict.fromkeys(name for own in per_group for name in own.class_names))
    source.exhaustive = all(own.exhaustive and len(own.classes) == len(source.classes) for own in per_group)
    source.marking = next((own.marking for own in per_group if own.exhaustive == source.exhaustive), "")
    source.has_own_classes = all(own.has_own_classes for own in per_group)
    source.may_be_exhaustive = all(own.may_be_exhaustive for own in per_group)
    source.whole_images = all(own.whole_images for own in per_group)
    source.every_image_is_listed = all(own.every_image_is_listed for own in per_group)
    for name, values in (group for own in per_group for group in own.value_groups.items()):
        source.value_groups[name] = sorted({*source.value_groups.get(name, ()), *values})


def _scenes(
    source: Source, entries: dict[FileGroup, list[ImageEntry]], images: Path | None, workspace: Workspace
) -> Iterator[Scene]:
    lists = [file for group in entries for given in group.inputs for file in given.lists]
    with ExitStack() as stack:
        with without_collection():
            annotated = stack.enter_context(locate_images(entries, source, images, workspace))
            interpret_boxes(annotated, source)
        annotated = without_contradictions(annotated, source) if source.whole_images else annotated
        kept = filter(None, map(assemble, select_subset(annotated, lists, source, workspace), repeat(source)))
        yield from with_captions(with_boxes_checked(kept) if source.class_names else kept, source)
