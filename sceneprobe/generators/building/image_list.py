"""Finds the graph's images that `build --exclude-images` names, in a file or by another exam.

The file is whatever list the user has of their training images: one image a line, a table, or JSON. It is read line by
line, and any cell of a line may name an image by its key, name, file name, path or address.
"""

import csv
import re
import unicodedata
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import polars as pl

from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.exam import Exam
from sceneprobe.scenes.files.input_file import InputFile
from sceneprobe.scenes.image_files.folders import SUFFIX, is_image, path_parts, shared_ending
from sceneprobe.scenes.image_files.identity import original_name

PARTIAL = "# partial"  # A list with this line may name images that the graph lacks.
_WRAPPING = " \t\"'[]{},"  # what JSON, Python and CSV put around a name
# 25.0 from pandas, 000000000025 from COCO 2017, and COCO_val2014_000000000025 are all the image 25.
_NUMBER = re.compile(r"(?:coco_[a-z]+\d{4}_|v7w_)?0*(\d+)(?:\.0+)?")


class ListedImages(NamedTuple):
    ids: set[int]  # the ids of the graph's images that the list names
    files: list[Path]  # image files that the list names by a path that exists, whose copies are looked for too


class ImageNames:
    """Finds the graph's images by the names that people give them. `images` has the columns id, key and path."""

    def __init__(self, images: pl.DataFrame) -> None:
        self._by_key = dict(images.select("key", "id").iter_rows())
        self._by_stem: dict[str, list[tuple[int, list[str]]]] = defaultdict(list)
        for id, *names in images.select("id", "key", "path").iter_rows():
            for *folders, stem in (parts for name in names if name and (parts := _comparable_parts(name))):
                self._by_stem[stem].append((id, folders))

    def meant_by(self, text: str) -> set[int]:
        """The ids of the images that the text names.

        A bare name means every image of that name. A path means those whose folders match most of its ending.
        """
        if text in self._by_key:
            return {self._by_key[text]}
        *folders, stem = _comparable_parts(text) or [""]
        fits = [(id, shared_ending(folders, theirs)) for id, theirs in self._by_stem.get(stem, ())]
        best = max((fit for _, fit in fits), default=0)
        return {id for id, fit in fits if fit == best}


def shown_by(exam: Exam, images: pl.DataFrame) -> ListedImages:
    """The images that an exam shows.

    They are found in the graph by key, or by digest (a hash of the file). An image that the graph lacks is identified
    by its file, or else by its name.
    """
    shown = pl.DataFrame(exam.table(["image", "digest", "image_path", "photo"])).unique()
    is_shown = pl.col("key").is_in(shown["image"].implode()) | pl.col("digest").is_in(shown["digest"].implode())
    found = images.filter(is_shown)
    gone = shown.join(found, left_on="image", right_on="key", how="anti").join(found, on="digest", how="anti")
    listed, names = ListedImages(set(found["id"]), []), ImageNames(images if len(gone) else images.clear())
    for path, photo in gone.select("image_path", "photo").iter_rows():
        if path and Path(path).is_file():
            listed.files.append(Path(path))
        else:
            listed.ids.update(names.meant_by(photo or ""))
    return listed


def read_image_list(listing: Path, images: pl.DataFrame) -> ListedImages:
    """Reads a file of image names.

    A line that names no image is refused, since it may be a misspelling of one that would then stay in the exam. The
    first line may be a heading.
    """
    names, listed, unmatched = ImageNames(images), ListedImages(set(), []), []
    lines = [line.strip() for line in InputFile(listing).text().splitlines()]
    entries = [(number, line) for number, line in enumerate(lines, 1) if line.strip(_WRAPPING) and line[0] != "#"]
    for place, (number, line) in enumerate(entries):
        whole = line.strip(_WRAPPING)
        # Try the whole line first, since a name may contain a comma. But a comma before a path starts another cell.
        is_one = not re.search(r"[,;\t].*[/\\]", whole) and names.meant_by(whole)
        cells = [whole] if is_one else _cells(line, listing)
        found = {cell: (names.meant_by(cell), _file_at(cell, listing)) for cell in cells}
        for ids, files in found.values():
            listed.ids.update(ids)
            listed.files.extend(files)
        missed = [cell for cell, fit in found.items() if not any(fit)]
        is_heading = place == 0 and len(entries) > 1 and _is_heading(whole)
        if (len(missed) == len(found) and not is_heading) or any(map(is_image, missed)):
            unmatched.append((number, next(filter(is_image, missed), whole)))
    example = f"whose names look like {images['name'][0]!r}"
    is_partial = PARTIAL in (line.lower() for line in lines)
    if entries and not (listed.ids or listed.files or is_partial):
        raise SceneprobeError(f"{listing} names no image of the graph, {example}.")
    if unmatched and not is_partial:
        number, name = unmatched[0]
        others = f" Nor do {len(unmatched) - 1:,} more lines." if len(unmatched) > 1 else ""
        raise SceneprobeError(
            f"{listing}, line {number}: {name[:80]!r} names no image of the graph, {example}.{others} "
            f'Correct the list or, if it is meant to hold images that the graph lacks, add the line "{PARTIAL}".'
        )
    return listed


def _cells(line: str, listing: Path) -> list[str]:
    """The parts of a line that may name an image.

    Each line is split alone, so a stray quote can't swallow later ones.
    """
    if line[0] in "[{":
        return re.findall(r'"([^"]*)"', line) or re.findall(r"[^\s,\[\]']+", line)
    # Lists for training a classifier have a path, a space and a label.
    mark = next((mark for mark in "\t;," if mark in line), " " if is_image(line.partition(" ")[0]) else "\t")
    try:
        cells = [cell.strip(_WRAPPING) for cell in next(csv.reader([line], delimiter=mark))]
    except csv.Error as error:
        raise SceneprobeError(f"{listing} has a line that is too long. List one image a line.") from error
    # If a cell is a file name, the numbers beside it are labels or row numbers, and not ids of images.
    return list(filter(is_image, cells)) or list(filter(None, cells)) or [line]


def _is_heading(line: str) -> bool:
    words = set(re.findall(r"[a-z]+", line.lower()))
    usual = {"image", "images", "img", "file", "filename", "name", "path", "id", "key", "photo", "photos", "training"}
    return bool(words & usual) and not is_image(line) and not re.search(r"\d$", line)


def _file_at(text: str, listing: Path) -> list[Path]:
    """A list of the image file at that path, relative to the list or to the current folder. Empty if there is none."""
    places = (listing.parent / text, Path(text)) if is_image(text) and len(text) < 255 and "\0" not in text else ()
    return [place for place in places if place.is_file()][:1]


def _comparable_parts(text: str) -> list[str]:
    """The folders and the bare name of a path or address, without what varies between spellings of one image.

    That is letter case, the ending, a query string, Roboflow's suffix, and the padding of a number.
    """
    plain = unicodedata.normalize("NFKC", unquote(text)).casefold()
    *folders, name = path_parts(re.sub(r"(\.\w{3,4})\?.*", r"\1", plain)) or [""]
    stem = original_name(SUFFIX.sub("", name.strip()))
    number = _NUMBER.fullmatch(stem)
    return [*folders, number[1] if number else stem] if stem else []
