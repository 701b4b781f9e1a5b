"""An image's view, named by its pixels and not by where its file lies."""

from dataclasses import dataclass, field
from pathlib import Path
from stat import S_ISREG

from PIL import Image

from sceneprobe.exams.statement import View
from sceneprobe.exams.views import apply_view, load_image
from sceneprobe.storage import digest_file


@dataclass(frozen=True, slots=True)
class FileView:
    digest: str
    view: View | None
    size: tuple[int, int] | None  # what the crop's coordinates refer to
    path: str = field(compare=False)
    content: bytes | None = field(default=None, compare=False, repr=False)

    @property
    def key(self) -> str:
        return f"{self.digest} {self.view.key if self.view else ''} {self.size or ''}"

    def whole(self) -> Image.Image:
        return load_image(self.path, self.content)

    def load(self) -> Image.Image:
        return apply_view(self.whole(), self.view, self.size)


def digest_if_readable(path: str) -> str | OSError:
    try:
        # Reading a pipe or a device might never end.
        return digest_file(path) if S_ISREG(Path(path).stat().st_mode) else OSError(0, "not a file")
    except OSError as error:
        return error


def changed_file(path: str) -> str:
    """What to say of an image that is not the file that its labels were made for."""
    return f"{path}: changed since its labels were imported. Put it back, or import and build again."
