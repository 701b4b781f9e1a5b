"""Finds the PNG that holds an image's panoptic segments. It has the same name as the image, in another folder."""

from collections import defaultdict
from pathlib import Path

from sceneprobe.scenes.formats.format import Segments
from sceneprobe.scenes.image_files.folders import ImageFolder, path_parts


def is_panoptic_png(path: str, segments: Segments, photograph: str) -> bool:
    """True if `path` is the PNG of these segments, which must not be mistaken for the photograph of the same name."""
    found, wanted = path.split("/"), path_parts(segments.reference)
    return found[-2:] == wanted[-2:] or (found[-1:] == wanted[-1:] and not photograph.endswith(found[-1]))


def find_panoptic_pngs(panoptic: list[Segments], folders: list[ImageFolder]) -> None:
    """Sets each `Segments.file` to the PNG with that folder and name, or else to the only PNG with that name."""
    by_name: dict[str, set[Path]] = defaultdict(set)
    for folder in folders:
        for path in (path for path in folder.paths if path.endswith(".png")):
            by_name[path.rpartition("/")[2]].add(folder.folder / path)
    for segments in panoptic:
        parts = path_parts(segments.reference) or [""]
        namesakes = sorted(by_name.get(parts[-1], ()))
        in_folder = [path for path in namesakes if list(path.parts[-2:]) == parts[-2:]]
        if in_folder or len(namesakes) == 1:
            segments.file = str((in_folder or namesakes)[0])
