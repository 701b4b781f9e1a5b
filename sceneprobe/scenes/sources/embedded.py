"""Writes the images that are stored inside annotation files into the workspace, since models need ordinary files."""

from contextlib import AbstractContextManager
from pathlib import Path

import xxhash

from sceneprobe.scenes.files.columnar import embedded_images_in, has_embedded_images, is_columnar
from sceneprobe.scenes.files.input_file import InputFile
from sceneprobe.scenes.formats.format import Format, ImageEntry
from sceneprobe.scenes.image_files.folders import ImageFolder
from sceneprobe.scenes.image_files.unpacking import kept_in_workspace
from sceneprobe.workspace import Workspace


def files_to_unpack(entries: list[ImageEntry], folders: list[ImageFolder]) -> list[InputFile]:
    """The annotation files whose images must be written out.

    Parquet and Arrow files with images always are. Other files are skipped if all their images are on disk as well.
    """
    files = [file for file in dict.fromkeys(entry.file for entry in entries) if has_embedded_images(file)]
    embedded = [entry for entry in entries if entry.is_embedded]

    def is_on_disk(entry: ImageEntry) -> bool:
        return any(folder.matches(name) for folder in folders for name in (entry.file_stem, entry.image) if name)

    return (
        files if all(map(is_on_disk, embedded)) else list(dict.fromkeys([*files, *(entry.file for entry in embedded)]))
    )


def unpacked_embedded_images(
    files: list[InputFile], format: Format, workspace: Workspace
) -> AbstractContextManager[Path]:
    """A context manager that gives a folder with the files' images. The same files are unpacked only once."""

    def fill(folder: Path) -> None:
        made = {""}
        for file in files:
            for name, content in embedded_images_in(file) if is_columnar(file) else format.embedded_images(file):
                if (inner := name.rpartition("/")[0]) not in made:
                    (folder / inner).mkdir(exist_ok=True)
                    made.add(inner)
                (folder / name).write_bytes(content)

    digest = xxhash.xxh3_64()
    for file in files:
        # The images are named after the file and its folder, so those names are part of the hash.
        digest.update("/".join(file.path.absolute().parts[-2:]).encode(errors="replace"))
        for chunk in file.chunks():
            digest.update(chunk)
    return kept_in_workspace(digest.hexdigest(), fill, workspace)
