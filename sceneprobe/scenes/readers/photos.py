"""Gathering the parts that speak of one image, and finding its file."""

import filecmp
import os
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from sceneprobe.scenes.readers import limits
from sceneprobe.scenes.readers.images import SUFFIX, ImageFolder, split_of, steps_of
from sceneprobe.scenes.readers.parts import Part

ID_AS_FLOAT = re.compile(r"^(\d+)\.0$")  # as pandas writes a column of ids that has a gap
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


@dataclass(slots=True)
class Photo:
    name: str
    suffix: str
    split: str
    file: str | None  # the image file's whole path
    parts: list[Part]


class Photos:
    def __init__(self, notes: Counter[str]) -> None:
        self.by_name: dict[str, Photo] = {}
        self._by_file: dict[str, Photo] = {}
        self._notes = notes

    def add(self, part: Part, folders: list[ImageFolder]) -> None:
        written = ID_AS_FLOAT.sub(r"\1", "/".join(steps_of(part.image)))
        name = SUFFIX.sub("", written)
        if not name or len(name) > limits.NAME_LENGTH or UNPRINTABLE.search(name):
            rule = f"a name has 1 to {limits.NAME_LENGTH:,} printable characters"
            raise part.file.error(f"{part.image[:60]!r} can't name an image: {rule}.")
        split = split_of(part.file.path.name)
        photo = Photo(name, written[len(name) :].lower(), split, self._file_of(written, split, folders), [])
        self._place(photo).parts.append(part)

    def _file_of(self, reference: str, split: str, folders: list[ImageFolder]) -> str | None:
        for folder in folders:
            files = [f"{folder.folder}{os.sep}{path}" for path in folder.matches(reference, split)]
            if not all(_same_content(files[0], other) for other in files[1:]):
                self._notes["skipped image files where several different ones fit one name"] += 1
                return None
            if files:
                return files[0]
        return None

    def _place(self, new: Photo) -> Photo:
        """The photo that is already known under this name or file, or else the new one, filed under a free name."""
        if owner := self._by_file.get(new.file or ""):
            shorter, longer = sorted((f"/{owner.name.casefold()}", f"/{new.name.casefold()}"), key=len)
            if longer.endswith(shorter) or longer.startswith(f"{shorter}.") or longer.startswith(f"{shorter}~"):
                return owner
            self._notes["skipped image files that fit several different names"] += owner.file is not None
            owner.file = new.file = None
        plain, copies = new.name, 1
        while (known := self.by_name.get(new.name)) and _differ(known, new):
            copies += 1
            new.name = f"{plain}{new.suffix}" if copies == 2 and new.suffix != known.suffix else f"{plain}~{copies}"
        if not known and copies > 1:
            self._notes["renamed images that share a name with a different photograph"] += 1
        photo = self.by_name.setdefault(new.name, new)
        photo.file = photo.file or new.file
        if new.file:
            self._by_file[new.file] = photo
        return photo


def _differ(known: Photo, new: Photo) -> bool:
    if known.file and new.file:
        return not _same_content(known.file, new.file)
    # Many data sets number the images of each split from 1.
    return any(one and other and one != other for one, other in ((known.suffix, new.suffix), (known.split, new.split)))


def _same_content(one: str, other: str) -> bool:
    return Path(one).is_file() and Path(other).is_file() and filecmp.cmp(one, other, shallow=False)
