"""Reads a table that labels whole images.

It may have one label in each row, several labels in a cell, or a column of *flags* (1 or 0, yes or no) for each class.
A cell *judges* a class if it shows whether the image has that class. An empty cell judges none.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import Any

from sceneprobe.errors import SceneprobeError
from sceneprobe.language.lexicon import shipped_lexicon
from sceneprobe.scenes.files.input_file import InputFile
from sceneprobe.scenes.files.rows import NOTHING, Header, Record, header_of, records_of, structured_cell
from sceneprobe.scenes.formats.class_lists import is_class_list, names_of_numbers
from sceneprobe.scenes.formats.format import Format, ImageEntry, class_name
from sceneprobe.scenes.image_files.folders import is_image, split_of
from sceneprobe.scenes.scene import Scene, Source

# These columns hold labels even if their cells are all 0 or 1.
GENERIC = ("label", "labels", "class", "classes", "target", "classid")
# These columns may have several labels in a cell.
SEVERAL = ("labels", "classes", "categories", "tags", "labelnames", "classnames", "findinglabels")
# The labels come from the first of these columns that holds words, or else from the first that the table has.
CLASS_COLUMNS = (
    *("labelname", "classname", "categoryname", "finelabel", "label", "class", *SEVERAL, "category", "tag"),
    *("species", "breed", "diagnosis", "dx", "disease", "defect", "target", "classid"),
)
# Each of these says something different about an image, so all of them are read.
ASPECT_COLUMNS = ("scene", "room", "season", "weather", "material", "mood", "emotion")
# Columns that never give a class.
NO_CLASSES = {"", "image", "id", "index", "split", "fold", "isvalid", "confidence", "unnamed0"}
YES, NO = {"1", "true", "yes", "y", "x", "\N{CHECK MARK}"}, {"0", "false", "no", "n"}
BLANK = (NOTHING - {"none"}) | {""}
FLAGS = YES | NO | BLANK | {"-1", "?"}
SAMPLED_ROWS = 200
# A column still holds flags if it has one other cell, or this many for each flag. Those cells are refused as typos.
MOST_SLIPS = 0.02


class ImageLabels:
    """What a table says about one image."""

    __slots__ = ("judged", "labels")

    def __init__(self) -> None:
        self.labels: list[str] = []
        self.judged: list[frozenset[str]] = []  # for each of its cells, the classes that the cell judges


def _header(file: InputFile) -> Header | None:
    """The table's headings, or None if it has no column of images.

    In a CSV file, a column `id` stands for the image. A file of two columns needs no headings.
    """
    header = header_of(file, {"image", "id", *CLASS_COLUMNS, *ASPECT_COLUMNS})
    columns = header.columns
    if "image" in columns:
        return header
    if "id" in columns and header.line:
        return replace(header, columns=["image" if name == "id" else name for name in columns])
    first = re.match(r'"?([^,;\t\n"]+)"?([,;\t])[^,;\t\n]+$', file.head(), re.MULTILINE) if header.line else None
    return Header(["image", "label"], 0, first[2]) if first and is_image(first[1]) else None


def recognises(file: InputFile) -> bool:
    if (header := _header(file)) is None:
        return False
    if not {*CLASS_COLUMNS, *ASPECT_COLUMNS}.isdisjoint(header.columns):
        return True
    with suppress(SceneprobeError):
        flags = _flag_columns(header, list(islice(records_of(file, header), SAMPLED_ROWS)))
        # Any table may have a column `id`, so with that one, all the other columns must be flags.
        names_images = "image" in header_of(file, {"image", *header.columns}).columns
        return bool(flags) and (names_images or set(header.columns) <= {*flags, *NO_CLASSES})
    return False


def read(files: list[InputFile], source: Source) -> Iterator[ImageEntry]:
    tables = {file: _read_table(file, header, source) for file in files if (header := _table_header(file))}
    judged = {classes for table in tables.values() for each in table.values() for classes in each.judged}
    written = frozenset[str]().union(*judged)
    names = names_of_numbers(written, [file for file in files if file not in tables], files[0])
    source.declare_classes(sorted(names.get(label, label) for label in written))
    # The data set is exhaustive if each file judges all its images on all its classes. A file may lack a class.
    is_complete = [_all_are_judged(table) for table in tables.values()]
    source.whole_images, source.exhaustive = True, all(is_complete)
    source.marking = "the table labels every image" if source.exhaustive else "some of the table's cells are empty"
    for file, table in tables.items():
        for (subset, image), each in table.items():
            labels = [names.get(label, label) for label in dict.fromkeys(each.labels)]
            known = () if source.exhaustive else sorted({names.get(n, n) for own in each.judged for n in own})
            yield ImageEntry(image, file, Scene(image, [], [], labels=labels, complete=known), subset=subset)


def _table_header(file: InputFile) -> Header | None:
    return None if is_class_list(file) else _header(file)


def _all_are_judged(table: dict[tuple[str, str], ImageLabels]) -> bool:
    """True if every image is judged on the same classes."""
    kinds = {frozenset(each.judged) for each in table.values()}
    return len({frozenset[str]().union(*kind) for kind in kinds}) <= 1


def _read_table(file: InputFile, header: Header, source: Source) -> dict[tuple[str, str], ImageLabels]:
    """What the table says, by subset and image. An image about which it says nothing is left out."""
    records = [record for record in records_of(file, header) if _text(record["image"]).lower() not in ("total", "sum")]
    flags = _flag_columns(header, records)
    columns = _label_columns(header, records, flags, file)
    read_as = columns or flags
    skipped = [heading for column, heading in header.headings.items() if column not in {*NO_CLASSES, *read_as}]
    source.notes.update(dict.fromkeys((f'skipped the column "{heading[:40]}"' for heading in skipped[:10]), 1))
    cells = [
        _labels_in(column, records, source) if columns else _flags_in(column, header, records) for column in read_as
    ]
    table: dict[tuple[str, str], ImageLabels] = defaultdict(ImageLabels)
    for record, *said in zip(records, *cells, strict=True):
        image = _text(record["image"])
        if not any(said):
            source.notes[
                "left out images that have no label" if is_image(image) else "skipped rows that state nothing"
            ] += 1
            continue
        if not image:
            raise record.error("no image. Name it in every row.")
        if _text(record["confidence"]) not in ("", "1", "100"):
            raise record.error(
                "it has a confidence, so it is a model's prediction. If people checked it, drop that column."
            )
        labelled = table[split_of(_text(record["split"])), image]
        for labels, judged in filter(None, said):
            labelled.labels += labels
            labelled.judged.append(judged)
    return table


def _text(value: Any) -> str:
    """A cell as trimmed text. A whole number loses the ".0" that pandas adds."""
    text = "" if value is None else str(value).strip()
    return text.removesuffix(".0") if text[:-2].lstrip("-").isdecimal() else text


def _distinct(column: str, records: Sequence[Record]) -> set[str]:
    return {_text(record[column]) for record in records}


def _flag_columns(header: Header, records: Sequence[Record]) -> list[str]:
    """The columns that hold flags. A column of blanks alone is not one."""

    def holds_flags(column: str) -> bool:
        cells = Counter(_flag(_text(record[column])) for record in records)
        odd = sum(count for cell, count in cells.items() if cell not in FLAGS)
        flags = sum(cells[cell] for cell in FLAGS - BLANK)
        return flags > odd and odd <= max(1, MOST_SLIPS * flags)

    return [column for column in header.columns if column not in NO_CLASSES and holds_flags(column)]


@lru_cache(maxsize=1024)
def _flag(cell: str) -> str:
    """The cell in the spelling of `FLAGS`: "1.0" becomes "1", and "Yes" becomes "yes"."""
    with suppress(ValueError):
        return f"{float(cell):g}"
    return cell.casefold()


def _label_columns(header: Header, records: Sequence[Record], flags: list[str], file: InputFile) -> list[str]:
    """The columns whose cells name classes. Empty if the table has a column of flags for each class instead."""
    named = [
        column for column in CLASS_COLUMNS if column in header.columns and (column in GENERIC or column not in flags)
    ]
    worded = [column for column in named if not all(_is_code(cell) for cell in _distinct(column, records))]
    chosen = (worded or named)[:1] + [name for name in ASPECT_COLUMNS if name in header.columns and name not in flags]
    for other in (name for name in (*GENERIC, "present") if name in flags and chosen and name not in chosen):
        pairs = {(_text(record[chosen[0]]), _text(record[other])) for record in records}
        if len(pairs) > len(dict(pairs)):
            ours, theirs = header.headings[chosen[0]], header.headings[other]
            raise file.error(
                f'"{theirs}" may be the label, or may say whether "{ours}" holds. Keep only the column of labels, and '
                "only the rows that hold."
            )
    if not (chosen or flags):
        raise file.error('no column gives classes. Call it "label", or give each class a column of 1 and 0.')
    return chosen


def _is_code(cell: str) -> bool:
    """True if the cell is a flag or a number, and not a word."""
    return cell.casefold() in FLAGS or not any(map(str.isalpha, cell))


# What one cell says: its labels, and the classes that it judges. None for an empty cell.
CellLabels = tuple[Sequence[str], frozenset[str]] | None


def _flags_in(column: str, header: Header, records: Sequence[Record]) -> list[CellLabels]:
    """What each row says in a column of flags."""
    name = class_name(header.headings[column])
    cells = [_flag(_text(record[column])) for record in records]
    if odd := next((record for record, cell in zip(records, cells, strict=True) if cell not in FLAGS), None):
        raise odd.error(
            f'"{_text(odd[column])[:40]}" under "{name}" is no 1, 0, yes or no. Correct it, or drop the column.'
        )
    # -1 means "no" in a column of 1 and -1. In a column that also has 0, it means that the labeller was unsure.
    noes = NO if NO.intersection(cells) else {"-1"}
    judged = frozenset([name])
    yes, no = ((name,), judged), ((), judged)
    return [yes if cell in YES else no if cell in noes else None for cell in cells]


def _labels_in(column: str, records: Sequence[Record], source: Source) -> list[CellLabels]:
    """What each row says in a column of labels. A cell that is filled in judges all the classes of its column."""
    texts = {value.strip() for record in records if isinstance(value := record[column], str)}
    separator = _separator({text for text in texts if not text.startswith("[")}, column in SEVERAL)
    if separator:
        source.notes[f'read "{separator}" as standing between the labels of a cell'] = 1
    cells = [_labels_in_cell(record, column, separator) for record in records]
    # Labels that differ only in case are one class, under its commonest spelling.
    counts = Counter(label for cell in cells for label in cell or ())
    spelling = {label.casefold(): label for label, _ in reversed(counts.most_common())}
    judged = frozenset(spelling.values())
    return [None if cell is None else ([spelling[label.casefold()] for label in cell], judged) for cell in cells]


def _labels_in_cell(record: Record, column: str, separator: str) -> list[str] | None:
    """The labels in a cell, or None if it is empty. An empty list says that the image has none of the classes."""
    value = structured_cell(record, column)
    if isinstance(value, dict):
        raise record.error(f'"{column}" holds a record. Write a class\'s name, or a list of names.')
    if isinstance(value, list):
        pieces = [_text(each) for each in value if each is not None]
        if set(pieces) <= {"0", "1"} and len(pieces) > 2:
            raise record.error(f'"{column}" is a list of 0 and 1. List the classes, or give each a column of its own.')
    elif (text := _text(value)).casefold() in BLANK or text == "-1":
        return None
    else:
        pieces = re.split(rf"[{re.escape(separator)}\n]" if separator else "\n", text)
    return list(filter(None, map(class_name, pieces)))


def _separator(cells: set[str], holds_several: bool) -> str:
    """The character between the labels in a column's cells, or "" if each cell is one label.

    Commas and spaces also occur inside names, so they count only if the pieces recur in other cells or the column is
    one of `SEVERAL`.
    """
    if found := next((mark for mark in "|;" if any(mark in cell for cell in cells)), ""):
        return found
    pieces = Counter(piece.strip() for cell in cells for piece in set(cell.split(",")))
    if any("," in cell for cell in cells):
        return "," if holds_several or max(pieces.values()) > 1 else ""
    lexicon = shipped_lexicon()
    spaced = [cell for cell in cells if " " in cell and not lexicon.noun(cell.lower()).known] if holds_several else []
    # Spaces separate labels, as in `haze primary water`, if parts of such cells also occur as whole cells.
    parts = sum(any(part in cells for part in (*cell.split(), cell.rpartition(" ")[0])) for cell in spaced)
    return " " if spaced and 2 * parts >= len(spaced) else ""


LABEL_TABLE = Format("label-table", recognises, read, is_class_list, is_secondary=True)
