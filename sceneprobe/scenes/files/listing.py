"""The pictures of a folder or an archive, for layouts in which their paths are the only annotations."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sceneprobe.scenes.files.archives import Archive
from sceneprobe.scenes.files.input_file import InputFile


@dataclass(eq=False)
class Listing(InputFile):
    """`path` is the folder or the archive that the user named."""

    pictures: list[str] = field(default_factory=list)  # relative to it; of several albums, each starts with its album
    albums: list[Path] = field(default_factory=list)  # the archives that hold them, if they are not on disk

    def opened(self, pictures: Sequence[str]) -> dict[str, InputFile]:
        if not self.albums:
            return {name: InputFile(self.path / name) for name in pictures}
        found: dict[str, InputFile] = {}
        for album in self.albums:
            start = f"{album.name}/" if len(self.albums) > 1 else ""
            wanted = {name.removeprefix(start) for name in pictures if name.startswith(start)}
            members = Archive(InputFile(album)).read(lambda name, wanted=wanted: str(name) in wanted)  # type: ignore[misc]
            found |= {start + file.path.relative_to(album).as_posix(): file for file in members}
        return {name: found[name] for name in pictures}
