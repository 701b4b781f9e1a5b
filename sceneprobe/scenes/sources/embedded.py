"""Photographs that lie inside annotation files. Models need them as files, so they are written into the workspace."""

from contextlib import AbstractContextManager
from pathlib import Path

import xxhash

from sceneprobe.scenes.files.columnar import holds_pictures, is_columnar, pictures_in
from sceneprobe.scenes.files.input_file import InputFile
from sceneprobe.scenes.formats.format import Format, Part
from sceneprobe.scenes.photographs.albums import kept_in_workspace
from sceneprobe.scenes.photographs.folders import ImageFolder
from sceneprobe.workspace import Workspace


def files_to_unpack(parts: list[Part], folders: list[ImageFolder]) -> list[InputFile]:
    """Parquet files with pictures. Of other files, those with pictures, unless every one of them is on disk too."""
    files = [file for file in dict.fromkeys(part.file for part in parts) if holds_pictures(file)]
    embedded = [part for part in parts if part.is_embedded]

    def is_on_disk(part: Part) -> bool:
        return any(folder.matches(name) for folder in folders for name in (part.namesake, part.image) if name)

    return files if all(map(is_on_disk, embedded)) else list(dict.fromkeys([*files, *(part.file for part in embedded)]))


def unpacked_pictures(files: list[InputFile], format: Format, workspace: Workspace) -> AbstractContextManager[Path]:
    """A folder that holds the files' pictures."""

    def fill(folder: Path) -> None:
        made = {""}
        for file in files:
            for name, content in pictures_in(file) if is_columnar(file) else format.pictures(file):
                if (inner := name.rpartition("/")[0]) not in made:
                    (folder / inner).mkdir(exist_ok=True)
                    made.add(inner)
                (folder / name).write_bytes(content)

    digest = xxhash.xxh3_64()
    for file in files:
        digest.update(
            "/".join(file.path.absolute().parts[-2:]).encode(errors="replace")
        )  # Pictures are named after it.
        for chunk in file.chunks():
            digest.update(chunk)
    return kept_in_workspace(digest.hexdigest(), fill, workspace)
