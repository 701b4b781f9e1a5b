"""`FileView`: a view of an image file, identified by the file's content and not by its path.

Two copies of one file are therefore equal, and a margin stays valid when its image is moved.
"""

from dataclasses import dataclass, field
from pathlib import Path
from stat import S_ISREG

from PIL import Image

from sceneprobe.exams.statement import View
from sceneprobe.exams.views import apply_view, load_image
from sceneprobe.storage import digest_file


@dataclass(frozen=True, slots=True)
class FileView:
    """A view of the image file whose hash is `digest`.

    The file is read from `path`, or from `content` on a Ray worker, which gets the bytes and can't open the path.
    """

    digest: str
    view: View | None
    size: tuple[int, int] | None  # the image size that the crop's coordinates refer to
    path: str = field(compare=False)
    content: bytes | None = field(default=None, compare=False, repr=False)

    @property
    def key(self) -> str:
        """The text that stands for this view in the keys of stored margins. It must never change."""
        return f"{self.digest} {self.view.key if self.view else ''} {self.size or ''}"

    def whole(self) -> Image.Image:
        """The whole image, before the view is applied."""
        return load_image(self.path, self.content)

    def load(self) -> Image.Image:
        """The image as the view shows it."""
        return apply_view(self.whole(), self.view, self.size)


def digest_if_readable(path: str) -> str | OSError:
    """The file's hash, or else the error that reading it raised."""
    try:
        # Reading a pipe or a device might never end.
        return digest_file(path) if S_ISREG(Path(path).stat().st_mode) else OSError(0, "not a file")
    except OSError as error:
        return error


def changed_file(path: str) -> str:
    """The message for an image file that has changed since its labels were imported."""
    return f"{path}: changed since its labels were imported. Put it back, or import and build again."
