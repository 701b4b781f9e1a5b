"""Reads a table with one box in each row: an image, a class and four numbers. Other columns are attributes."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import chain, combinations, product

from msgspec.structs import replace

from sceneprobe.scenes.files import limits
from sceneprobe.scenes.files.input_file import InputFile
from sceneprobe.scenes.files.rows import NOTHING, NUMBER, Header, Row, cells_of, header_of, rows_of
from sceneprobe.scenes.formats.class_lists import is_class_list, name_classes
from sceneprobe.scenes.formats.detection.attributes import CustomAttributes
from sceneprobe.scenes.formats.detection.marks import SAME_MARK, overlap
from sceneprobe.scenes.formats.format import DraftScene, Format, ImageEntry, image_side
from sceneprobe.scenes.geometry import Box, box_between, box_from_center
from sceneprobe.scenes.image_files.folders import is_image, split_of
from sceneprobe.scenes.scene import Entity, Source

# The first of these columns that a table has gives the class.
CLASS_COLUMNS = ("classname", "labelname", "categoryname", "class", "label", "category", "name", "object", "classid")
CORNERS = ("xmin", "ymin", "xmax", "ymax")
# The sets of columns that can give a box. `width` and `height` come late, since they are often the size of the image.
LAYOUTS = (
    CORNERS,
    *(
        (*start, *size)
        for size in (("w", "h"), ("width", "height"))
        for start in (("xcenter", "ycenter"), ("x", "y"), ("xmin", "ymin"))
    ),
    ("bbox",),
)
ANNOTATOR = re.compile(r"(annotator|labell?er|worker|user|rater|rad|reader)(id|name)?|(created|completed|labell?ed)by")
Key = tuple[str, str]  # a subset and an image
RETINANET = ["image", *CORNERS, "class"]  # the columns of keras-retinanet's files, which have no headings
EXPECTED = {"image", *CLASS_COLUMNS, *(column for layout in LAYOUTS for column in layout)}


def _header(file: InputFile) -> Header | None:
    """The file's headings, or None if it is not a table of boxes."""
    header = header_of(file, EXPECTED)
    columns = set(header.columns)
    # Three of a box's four columns are enough here, so that the reader can say which one is missing.
    has_box = "bbox" in columns or any(len(columns.intersection(each)) > 2 for each in LAYOUTS)
    if "image" in columns and not columns.isdisjoint(CLASS_COLUMNS) and has_box:
        return None if columns & {"subject", "predicate"} else header
    cells = [] if file.opening in "{[<" else file.head().partition("\n")[0].split(",")
    has_none = len(cells) == len(RETINANET) and is_image(cells[0].strip('"')) and all(map(NUMBER.fullmatch, cells[1:5]))
    return Header(RETINANET) if has_none else None


def recognises(file: InputFile) -> bool:
    return _header(file) is not None


def read(files: list[InputFile], source: Source) -> Iterator[ImageEntry]:
    lookups = list(filter(is_class_list, files))
    tables = {file: list(BoxTable(file, source).labellings()) for file in files if file not in lookups}
    entities = [entity for labellings in tables.values() for _, draft in labellings for entity in draft.entities]
    name_classes(entities, lookups, files[0], source)
    for file, labellings in tables.items():
        yield from (ImageEntry(draft.name, file, draft, subset=subset) for subset, draft in labellings)


class BoxTable:
    """Reads all the rows of one file, and groups their boxes by image and by annotator."""

    def __init__(self, file: InputFile, source: Source) -> None:
        header = _header(file)
        assert header
        columns = header.columns
        self.layout = max(LAYOUTS, key=lambda layout: len(set(layout).intersection(columns)) / len(layout))
        Row(file, header.line, dict.fromkeys(columns, "")).require(*self.layout)
        self._reversed: list[Row] = []
        self._class = next(column for column in CLASS_COLUMNS if column in columns)
        size = ("imagewidth", "imageheight") if "imagewidth" in columns else ("width", "height")
        self._size = ("no width", "no height") if size[0] in self.layout else size
        self.drafts: dict[Key, DraftScene] = {}
        used = {"", "image", "split", "confidence", *self.layout, *size, *CLASS_COLUMNS}
        extra = [column for column in columns if column not in used]
        rows: Iterator[Row]
        if header.columns is RETINANET:
            rows = (
                Row(file, at, dict(zip(RETINANET, cells, strict=False)))
                for at, cells in cells_of(file, ",")
                if any(cells)
            )
        else:
            rows = rows_of(file, header)
        marks = [
            (*added, {column: row[column] for column in extra}) for row in rows if (added := self._add(row, source))
        ]
        if len(self._reversed) > max(len(marks) / 2, 2):
            cause = (
                "xmax or ymax is below xmin or ymin, as in most rows. If they hold a width and a height, name them so."
            )
            raise self._reversed[0].error(cause)
        custom = CustomAttributes(((entity.name, attributes) for _, entity, attributes in marks), source)
        annotator = next((column for column in extra if ANNOTATOR.fullmatch(column)), "")
        self._labellings: dict[Key, dict[str, list[Entity]]] = {key: {} for key in self.drafts}
        for key, bare, attributes in marks:
            if entity := custom.entity(bare.id, bare.name, bare.box, attributes):
                self._labellings[key].setdefault(attributes.get(annotator, ""), []).append(entity)

    def labellings(self) -> Iterator[tuple[str, DraftScene]]:
        """Yields each image's subset (train, valid, test or "") and its scene.

        If two annotators marked the same thing in an image, each gets a scene of their own, so that the import can
        compare them. Otherwise they split the work, and their boxes are joined.
        """
        for key, draft in self.drafts.items():
            each = list(self._labellings[key].values())
            pairs = (pair for one, other in combinations(each, 2) for pair in product(one, other))
            is_repeated = any(overlap(*pair) >= SAME_MARK for pair in pairs)
            for entities in each if is_repeated else [list(chain(*each))]:
                unsure = [(entity, None) for entity in entities if self.layout[0] in ("x", "bbox")]
                yield key[0], replace(draft, entities=entities, unsure_boxes=unsure)

    def _add(self, row: Row, source: Source) -> tuple[Key, Entity] | None:
        """Registers the row's image. Returns the image's key and the row's entity, or None if the row has no box."""
        cells = [cell for column in self.layout if (cell := row[column]) and cell.casefold() not in NOTHING]
        name = row[self._class] if cells or row[self._class].casefold() not in NOTHING else ""
        if not (cells or name or is_image(row["image"]) or row["image"].isdigit()):
            source.notes["skipped rows that state nothing"] += 1
            return None
        if not row["image"] or (cells and not name):
            raise row.error(f"no {'class' if row['image'] else 'image'}. Name it in every row.")
        if row["confidence"] and row.coordinate(row["confidence"], "confidence") not in (1, 100):
            raise row.error(
                "it has a confidence, so it is a model's prediction. If people checked it, drop that column."
            )
        size = [image_side(row.coordinate(row[column], column)) if row[column] else None for column in self._size]
        key = split_of(row["split"]), unicodedata.normalize("NFC", row["image"]).replace("\\", "/")
        if key not in self.drafts:
            self.drafts[key] = DraftScene(row["image"], [], [], size[0], size[1], detection=True)
        draft = self.drafts[key]
        if any(size) and size != [draft.width, draft.height]:
            raise row.error(f"an earlier row gives {row['image']} another width or height.")
        if not name:
            return None
        if len(name) > limits.NAME_LENGTH:
            raise row.error(f"the class is longer than the limit of {limits.NAME_LENGTH:,} characters.")
        if not cells:
            raise row.error(f'"{name}" has no box. For an image with nothing in it, leave the class empty too.')
        return key, Entity(str(row.number), name.removesuffix(".0"), self._box(row, cells))

    def _box(self, row: Row, cells: list[str]) -> Box:
        box = row.box(cells, ", ".join(self.layout))
        if self.layout == CORNERS:
            if box[2] < box[0] or box[3] < box[1]:
                self._reversed.append(row)
            return box_between(*box)
        return box_from_center(*box) if self.layout[0] == "xcenter" else Box(*box)


BOX_TABLE = Format("box-table", recognises, read, is_class_list)
