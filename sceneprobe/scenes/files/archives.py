"""Reads zip and tar archives, and single files that are compressed with gzip, bzip2 or xz.

An archive that is damaged, or that expands beyond the limits in `limits`, is refused with a message that names it.
"""

import bz2
import errno
import gzip
import lzma
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import IO, Any

from sceneprobe.scenes.files import limits
from sceneprobe.scenes.files.input_file import InputFile, memory_map

COMPRESSORS: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
# zipfile raises RuntimeError for a password or an unknown method, and ValueError for offsets that make no sense.
DAMAGE = (
    zipfile.BadZipFile, tarfile.TarError, gzip.BadGzipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError,
    ValueError,
)  # fmt: skip
Member = tuple[PurePosixPath, Callable[[], Any]]  # a file's path in the archive, and a function that opens it


def is_archive(file: InputFile) -> bool:
    """True if the file's first bytes are those of an archive or a compressed file, whatever its name."""
    head = bytes(file.content()[:262]) if file.archive else _head(file.path)
    return head.startswith((b"PK\x03\x04", b"PK\x05\x06", *COMPRESSORS)) or head[257:] == b"ustar"


def is_hidden(member: PurePosixPath) -> bool:
    return any(part.startswith((".", "__MACOSX")) for part in member.parts)


def _head(path: Path) -> bytes:
    with path.open("rb") as stream:
        return stream.read(262)


class Archive:
    """An archive on disk or inside another archive.

    `allowance` is the number of bytes that it may still expand to. After `read` or `extract`, `names` lists all of its
    files.
    """

    def __init__(self, file: InputFile, allowance: int | None = None) -> None:
        self.file = file
        size = len(file.content()) if file.archive else file.path.stat().st_size
        self.allowance = max(limits.FREE_EXPANSION_BYTES, limits.EXPANSION * size) if allowance is None else allowance
        self.names: list[PurePosixPath] = []

    def read(self, wanted: Callable[[PurePosixPath], bool]) -> list[InputFile]:
        """Returns the members whose names `wanted` accepts.

        They are unpacked into one temporary file with no name, so that even a killed import leaves nothing on disk.
        """
        spans = []
        with tempfile.TemporaryFile() as spool, self._members() as members:
            for name, opened in members:
                if not name.parts or wanted(name):
                    start = spool.tell()
                    self._copy(opened(), spool)
                    spans.append((name, slice(start, spool.tell())))
            content = memory_map(spool)
        archive = self.file.archive or self.file.path
        return [InputFile(self.file.path / name, archive, content[span]) for name, span in spans]

    def extract(self, wanted: Callable[[PurePosixPath], bool], folder: Path) -> None:
        """Writes the members whose names `wanted` accepts into `folder`."""
        with self._members() as members:
            for name, opened in members:
                if name.parts and wanted(name):
                    (folder / name).parent.mkdir(parents=True, exist_ok=True)
                    with (folder / name).open("wb") as target:
                        self._copy(opened(), target)

    def _copy(self, source: IO[bytes], target: IO[bytes]) -> None:
        # The bytes are counted as they arrive, since the sizes that an archive declares may be false.
        start = target.tell()
        while chunk := source.read(1 << 20):
            self._spend(len(chunk))
            if target.tell() - start > limits.FILE_BYTES:
                raise self.file.error(f"holds a file larger than the limit of {limits.FILE_BYTES >> 30} GB.")
            target.write(chunk)

    def _spend(self, size: int) -> None:
        self.allowance -= size
        if self.allowance < 0:
            raise self.file.error(f"expands more than the limit of {limits.EXPANSION} times. Unpack it yourself.")

    @contextmanager
    def _members(self) -> Iterator[Iterator[Member]]:
        """Opens the archive to iterate over its files, and turns any sign of damage into an error for the user."""
        with BytesIO(self.file.content()) if self.file.archive else self.file.path.open("rb") as stream:
            try:
                yield self._checked(self._entries(stream))
            except (*DAMAGE, OSError) as error:
                if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):  # a fault of the disk
                    raise
                raise self.file.error(f"the archive is cut short, damaged or locked ({error}).") from None

    def _checked(self, entries: Iterator[tuple[str, Callable[[], Any]]]) -> Iterator[Member]:
        """Makes each name a safe relative path, records it in `names`, and skips hidden files."""
        self.names = []
        for name, opened in entries:
            if len(self.names) >= limits.ARCHIVE_MEMBERS:
                raise self.file.error(f"holds more than the limit of {limits.ARCHIVE_MEMBERS:,} files.")
            # Dropping ".." and drive letters keeps every file inside the folder that it is unpacked into.
            parts = [part for part in name.replace("\\", "/").split("/") if part.strip(".") and ":" not in part]
            self.names.append(PurePosixPath(*parts))
            if not is_hidden(self.names[-1]):
                yield self.names[-1], opened

    def _entries(self, stream: IO[bytes]) -> Iterator[tuple[str, Callable[[], Any]]]:
        """Each file's name as written, with a function that opens it. A single compressed file has the name ""."""
        magic = stream.read(6)
        stream.seek(0)
        if magic.startswith(b"PK"):
            zipped = zipfile.ZipFile(stream)
            yield from ((info.filename, partial(zipped.open, info)) for info in zipped.infolist() if not info.is_dir())
            return
        plain = next((opener(stream) for start, opener in COMPRESSORS.items() if magic.startswith(start)), stream)
        is_tar = plain.read(262)[257:] == b"ustar"
        plain.seek(0)
        if not is_tar:
            yield "", lambda: plain
            return
        with tarfile.open(fileobj=plain, mode="r:") as tar:
            for info in tar:
                before = self.allowance
                if info.isfile():
                    yield info.name, partial(tar.extractfile, info)
                # To skip a member of a tar file, it must be decompressed too, so it counts against the allowance.
                self._spend(info.size if self.allowance == before else 0)
