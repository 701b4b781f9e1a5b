"""A list of image files that stands in for an annotation file, for formats such as class folders that have none."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sceneprobe.scenes.files.archives import Archive
from sceneprobe.scenes.files.input_file import InputFile


@dataclass(eq=False)
class ImageListing(InputFile):
    """The images in the folder or archive that the user named, which is `path`."""

    # Relative to `path`. If there are several archives, each path starts with the name of its archive.
    image_paths: list[str] = field(default_factory=list)
    image_archives: list[Path] = field(default_factory=list)  # empty if the images are loose files

    def opened(self, image_paths: Sequence[str]) -> dict[str, InputFile]:
        """Opens some of the images, whether they are on disk or in an archive, and returns them by path."""
        if not self.image_archives:
            return {name: InputFile(self.path / name) for name in image_paths}
        found: dict[str, InputFile] = {}
        for image_archive in self.image_archives:
            start = f"{image_archive.name}/" if len(self.image_archives) > 1 else ""
            wanted = {name.removeprefix(start) for name in image_paths if name.startswith(start)}
            members = Archive(InputFile(image_archive)).read(lambda name, wanted=wanted: str(name) in wanted)  # type: ignore[misc]
            found |= {start + file.path.relative_to(image_archive).as_posix(): file for file in members}
        return {name: found[name] for name in image_paths}
