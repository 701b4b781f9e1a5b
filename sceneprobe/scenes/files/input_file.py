"""An annotation file, on disk or inside an archive, with access to its text and its JSON.

JSON is decoded in two steps, so that a file of gigabytes can be read one image at a time. `members` and `items` split
the top level into `Raw` values, which are undecoded slices of the file. `decode` and `record` then turn one of those
into a *shape*, which is any type that msgspec can decode to.
"""

import json
import mmap
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
from msgspec import Raw

from sceneprobe.errors import SceneprobeError
from sceneprobe.scenes.files import limits
from sceneprobe.terminal import printable

SMALL_BYTES = 1 << 20
HEAD_BYTES = 1 << 16


def memory_map(stream: BinaryIO) -> memoryview:
    """The file's bytes. A large file is memory-mapped, so only the parts that are used get read."""
    size = stream.seek(0, 2)
    stream.seek(0)
    # Small files are simply read: each mapping keeps a file descriptor, and some formats have a file per image.
    return memoryview(stream.read() if size < SMALL_BYTES else mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ))


@cache
def decoder(shape: Any) -> msgspec.json.Decoder:
    # Not strict, since many tools write their numbers in quotes.
    return msgspec.json.Decoder(shape, strict=False)


@dataclass(eq=False)
class InputFile:
    """An annotation file. Every fault in it is raised as a `SceneprobeError` that names the file and the place."""

    path: Path  # a file in an archive is named as if the archive were a folder
    archive: Path | None = None  # the archive on disk that it came from, if any
    unpacked: memoryview | None = None  # its content, if it came from an archive
    lists_images: bool = False  # it is a text file of image names, such as train.txt

    def error(self, cause: str, place: str | None = None) -> SceneprobeError:
        """An error to raise about this file. `place` says where in it, such as "row 14"."""
        line = f"{self.path}, {place}: {cause}" if place else f"{self.path}: {cause}"
        return SceneprobeError(printable(line[:900]))

    def coordinate(self, text: str | None, what: str, place: str) -> float:
        """Parses a coordinate, and refuses NaN and huge numbers. `what` and `place` describe it in the error."""
        with suppress(ValueError):
            if abs(number := float(text or "")) <= limits.COORDINATE:
                return number
        raise self.error(f"{what} must be a number, and is {(text or '')[:40]!r}.", place)

    def content(self) -> memoryview:
        if self.unpacked is not None:
            return self.unpacked
        if self.path.stat().st_size > limits.FILE_BYTES:
            raise self.error(f"larger than the limit of {limits.FILE_BYTES >> 30} GB for one file. Split it.")
        with self.path.open("rb") as stream:
            return memory_map(stream)

    def chunks(self) -> Iterator[bytes | memoryview]:
        """Yields the content in pieces, so that little of a large file is in memory at a time."""
        if self.unpacked is not None:
            yield self.unpacked
            return
        with self.path.open("rb") as stream:
            yield from iter(partial(stream.read, SMALL_BYTES), b"")

    def forget_json(self) -> None:
        """Frees what `members` and `items` hold, which for a large file includes an open file descriptor."""
        self.__dict__.pop("_top_level", None)
        self.__dict__.pop("members", None)
        self.__dict__.pop("items", None)

    @cached_property
    def encoding(self) -> str:
        return json.detect_encoding(bytes(self.content()[:4]))

    def head(self) -> str:
        """The start of the text, which is enough to tell formats apart."""
        return str(self.content()[:HEAD_BYTES], self.encoding, "replace")

    @cached_property
    def opening(self) -> str:
        """The first character that is not blank, such as "{" or "<". It is empty for an empty file."""
        return self.head().lstrip()[:1]

    def text(self) -> str:
        try:
            return str(self.content(), self.encoding)
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise self.error("the text is not UTF-8. Save the file as UTF-8.", f"line {line}") from None

    def utf8(self) -> memoryview:
        return self.content() if self.encoding == "utf-8" else memoryview(self.text().encode())

    @cached_property
    def members(self) -> dict[str, Raw]:
        """The keys and undecoded values of a file that is one JSON object. Empty for any other file.

        Like `items`, it raises an error if the file starts as JSON but is malformed.
        """
        return self._top_level if isinstance(self._top_level, dict) else {}

    @cached_property
    def items(self) -> list[Raw]:
        """The undecoded items of a JSON array, or the lines of a JSON Lines file. Empty for any other file.

        A JSON Lines file with a single line is one JSON object, so it has `members` instead.
        """
        return self._top_level if isinstance(self._top_level, list) else []

    def decode(self, raw: Raw | memoryview, shape: Any, place: str | None = None) -> Any:
        try:
            return decoder(shape).decode(raw)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError, MemoryError) as error:
            raise self._explained(error, memoryview(raw), place) from None

    def whole(self, shape: Any) -> Any:
        """Decodes the whole file as JSON of that shape."""
        return self.decode(self.utf8(), shape)

    def member(self, key: str, shape: Any) -> Any:
        """Decodes the value of one top-level key, which must exist."""
        if key not in self.members:
            raise self.error(f'no "{key}". Found: {", ".join(self.members)}.')
        return self.decode(self.members[key], shape, key)

    def record(self, raw: Raw, shape: Any, place: str) -> Any:
        """Decodes what the file says about one image, and refuses it if it is beyond the size limit."""
        if len(raw) > limits.RECORD_BYTES:
            raise self.error(f"more than the limit of {limits.RECORD_BYTES >> 20} MB for one image.", place)
        return self.decode(raw, shape, place)

    @cached_property
    def _top_level(self) -> dict[str, Raw] | list[Raw] | None:
        """The file's JSON, split into its top-level values. None if the file does not start as JSON."""
        if self.opening not in ("{", "["):
            return None
        content = self.utf8()
        try:
            return _split_top_level(content)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError, MemoryError) as error:
            raise self._explained(error, content, None) from None

    def _explained(self, error: Exception, content: memoryview, place: str | None) -> SceneprobeError:
        """Rewords a decoder's exception as a message for the user."""
        if isinstance(error, RecursionError):
            return self.error("nested deeper than the limit of about 1,000 levels.", place)
        if isinstance(error, MemoryError):
            return self.error("too large for the memory that is free. Split it.", place)
        if isinstance(error, UnicodeDecodeError):
            return self.error("the text is not UTF-8. Save the file as UTF-8.", place)
        if "truncated" in str(error):
            cause = "the file ends in the middle of its JSON. Copy or download it again."
            return self.error(cause, place or f"byte {len(content):,}")
        if found := re.fullmatch(r"JSON is malformed: (.*) \(byte (\d+)\)", str(error)):
            near = str(content[max(0, int(found[2]) - 20) :][:40], "utf-8", "replace")
            return self.error(
                f"not valid JSON: {found[1]}, near `{' '.join(near.split())}`.",
                place or _line_and_column(content, int(found[2])),
            )
        # The JSON is valid but has the wrong shape. Shorten msgspec's " - at `$.boxes[0]`" to " at `boxes[0]`".
        return self.error(re.sub(r" - at `\$\.?", " at `", f"{error}."), place)


def _split_top_level(content: memoryview) -> dict[str, Raw] | list[Raw]:
    """Splits JSON into its top-level values. If more text follows the first value, the file is read as JSON Lines."""
    try:
        return decoder(dict[str, Raw] | list[Raw]).decode(content)
    except msgspec.DecodeError as error:
        if "trailing characters" not in str(error):
            raise
    return decoder(Raw).decode_lines(content)


def _line_and_column(content: memoryview, offset: int) -> str:
    line, start = 1, 0
    for newline in re.compile(b"\n").finditer(content, 0, offset):
        line, start = line + 1, newline.end()
    return f"line {line}, column {offset - start + 1}"


def peek(raw: Raw | None, shape: Any) -> Any:
    """Decodes the value, or returns None if it does not have that shape. Formats use this to recognise their files."""
    try:
        return None if raw is None else decoder(shape).decode(raw)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return None


def keys_of(raw: Raw | None) -> set[str]:
    """The keys of a JSON object. Empty for any other value."""
    return set(peek(raw, dict[str, Raw]) or ())


def opens_with(raw: Raw | None, key: str) -> bool:
    """True if the quoted key occurs anywhere in the value's first HEAD_BYTES bytes.

    This avoids decoding a huge value just to tell its format.
    """
    return raw is not None and f'"{key}"'.encode() in bytes(memoryview(raw)[:HEAD_BYTES])
