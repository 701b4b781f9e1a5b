"""From the paths that a user gives to data sets of scenes."""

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
from sceneprobe.scenes.sources.annotated_images import located
from sceneprobe.scenes.sources.assembly import assemble
from sceneprobe.scenes.sources.boxes import interpret_boxes, with_boxes_checked
from sceneprobe.scenes.sources.captions import with_captions
from sceneprobe.scenes.sources.duplicates import without_contradictions
from sceneprobe.scenes.sources.groups import FileGroup, groups_of
from sceneprobe.scenes.sources.inputs import open_input
from sceneprobe.scenes.sources.subsets import checked_subset, chosen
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
    """The data sets in some files, folders or archives. With `dataset`, they all make one of that name.

    `subset` is train, valid or test, of a data set's own.
    Scenes are read as they are asked for. The workspace is used only to keep photographs that come in archives.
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
    source = Source(name, "", iter(()), subset=subset)
    source.files = sorted({path.resolve() for group in groups for path in _origins(group)})
    for given in (given for group in groups for given in group.inputs):
        source.notes.update(given.notes)
        given.notes.clear()
    shares = [Source(name, group.format.name, iter(()), notes=source.notes, subset=subset) for group in groups]
    with without_collection():
        entries = {
            group: list(group.format.read(group.files, share)) for group, share in zip(groups, shares, strict=True)
        }
    if empty := next((group for group in groups if group.files and not entries[group]), None):
        raise empty.files[0].error(f"names no image.{source.why_images_were_left_out()}")
    _declare(source, shares)
    source.scenes = _scenes(source, entries, images, workspace)
    return source


def _origins(group: FileGroup) -> set[Path]:
    """Its annotation files, or their folder where each image has a file of a few bytes."""
    own = {file.archive or (group.folder if group.format.suffixes else file.path) for file in group.files}
    return own or {group.folder}


def _declare(source: Source, shares: list[Source]) -> None:
    """Each reader speaks for its own files. Of the whole, a thing is completely marked only if all say so."""
    source.format = "+".join(dict.fromkeys(share.format for share in shares))
    source.classes = list(dict.fromkeys(name for share in shares for name in share.classes))
    source.class_names = list(dict.fromkeys(name for share in shares for name in share.class_names))
    source.exhaustive = all(share.exhaustive and len(share.classes) == len(source.classes) for share in shares)
    source.marking = next((share.marking for share in shares if share.exhaustive == source.exhaustive), "")
    source.has_own_classes = all(share.has_own_classes for share in shares)
    source.may_be_exhaustive = all(share.may_be_exhaustive for share in shares)
    source.whole_images = all(share.whole_images for share in shares)
    source.every_image_is_listed = all(share.every_image_is_listed for share in shares)
    for name, values in (group for share in shares for group in share.value_groups.items()):
        source.value_groups[name] = sorted({*source.value_groups.get(name, ()), *values})


def _scenes(
    source: Source, entries: dict[FileGroup, list[ImageEntry]], images: Path | None, workspace: Workspace
) -> Iterator[Scene]:
    lists = [file for group in entries for given in group.inputs for file in given.lists]
    with ExitStack() as stack:
        with without_collection():
            annotated = stack.enter_context(located(entries, source, images, workspace))
            interpret_boxes(annotated, source)
        annotated = without_contradictions(annotated, source) if source.whole_images else annotated
        kept = filter(None, map(assemble, chosen(annotated, lists, source, workspace), repeat(source)))
        yield from with_captions(with_boxes_checked(kept) if source.class_names else kept, source)
