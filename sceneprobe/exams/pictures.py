"""An image's view, named by its pixels and not by where its file lies."""

import hashlib
from dataclasses import dataclass, field, replace
from pathlib import Path

import xxhash
from PIL import Image

from sceneprobe.exams.statement import View
from sceneprobe.exams.views import UnreadableImage, apply_view, load_image


@dataclass(frozen=True, slots=True)
class Picture:
    digest: str
    view: View | None
    size: tuple[int, int] | None  # what the crop's coordinates refer to
    path: str = field(compare=False)
    content: bytes | None = field(default=None, compare=False, repr=False)

    @property
    def key(self) -> str:
        return f"{self.digest} {tuple(self.view) if self.view else ''} {self.size or ''}"

    def whole(self) -> Image.Image:
        return load_image(self.path, self.content)

    def load(self) -> Image.Image:
        return apply_view(self.whole(), self.view, self.size)

    def carried(self) -> "Picture":
        """With its file's bytes, for a machine that can't see the file."""
        try:
            return replace(self, content=Path(self.path).read_bytes())
        except OSError as error:
            raise UnreadableImage(f"{self.path}: {error.strerror}.") from error


def digest_file(path: str | Path) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()
