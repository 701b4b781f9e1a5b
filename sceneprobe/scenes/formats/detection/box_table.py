"""A table with one box a row: an image, a class and four numbers."""

import unicodedata
from collections.abc import Iterator

from sceneprobe.scenes.files import limits
from sceneprobe.scenes.files.input_file import InputFile
from sceneprobe.scenes.files.rows import NOTHING, NUMBER, Header, Row, cells_of, header_of, rows_of
from sceneprobe.scenes.formats.detection.attributes import CustomAttributes
from sceneprobe.scenes.formats.detection.boxes import OTHER_LAYOUTS, settle_units
from sceneprobe.scenes.formats.format import Draft, Format, Part, box_between, side
from sceneprobe.scenes.photographs.folders import is_image, split_of
from sceneprobe.scenes.scene import Box, Entity, Source

# The first that a table has names the class.
CLASS_COLUMNS = ("classname", "labelname", "categoryname", "class", "label", "category", "name", "object", "classid")
CORNERS = ("xmin", "ymin", "xmax", "ymax")
# `width` and `height` are the box's only where nothing else gives its size.
LAYOUTS = (
    CORNERS,
    *(
        (*start, *size)
        for size in (("w", "h"), ("width", "height"))
        for start in (("xcenter", "ycenter"), ("x", "y"), ("xmin", "ymin"))
    ),
    ("bbox",),
)
RETINANET = ["image", *CORNERS, "class"]  # its files have no headings
EXPECTED = {"image", *CLASS_COLUMNS, *(column for layout in LAYOUTS for column in layout)}


def _header(file: InputFile) -> Header | None:
    header = header_of(file, EXPECTED)
    columns = set(header.columns)
    if "image" in columns and not columns.isdisjoint(CLASS_COLUMNS) and any(columns >= set(each) for each in LAYOUTS):
        return None if columns & {"subject", "predicate"} else header
    cells = [] if file.opening in "{[<" else file.head().partition("\n")[0].split(",")
    has_none = len(cells) == len(RETINANET) and is_image(cells[0].strip('"')) and all(map(NUMBER.fullmatch, cells[1:5]))
    return Header(RETINANET) if has_none else None


def recognises(file: InputFile) -> bool:
    return _header(file) is not None


def read(files: list[InputFile], source: Source) -> Iterator[Part]:
    for file in files:
        table = BoxTable(file, source)
        drafts = list(table.drafts.values())
        source.declare_classes(sorted({entity.name for draft in drafts for entity in draft.entities}))
        settle_units(drafts, file, source, may_differ=table.layout[0] in ("x", "bbox"))
        yield from (Part(draft.name, file, draft, subset=subset) for (subset, _), draft in table.drafts.items())


class BoxTable:
    def __init__(self, file: InputFile, source: Source) -> None:
        header = _header(file)
        assert header
        columns = header.columns
        self.layout = next(layout for layout in LAYOUTS if set(layout) <= set(columns))
        self._class = next(column for column in CLASS_COLUMNS if column in columns)
        size = ("imagewidth", "imageheight") if "imagewidth" in columns else ("width", "height")
        self._size = ("no width", "no height") if size[0] in self.layout else size
        self.drafts: dict[tuple[str, str], Draft] = {}
        used = {"", "image", "split", "iscrowd", "confidence", *self.layout, *size, *CLASS_COLUMNS}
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
        described = []
        for row in rows:
            if (entity := self._add(row, source)) and extra:
                described.append((entity, {column: row[column] for column in extra}))
        custom = CustomAttributes(((entity.name, attributes) for entity, attributes in described), source)
        for entity, attributes in described:
            entity.attributes = custom.words(entity.name, attributes)

    def _add(self, row: Row, source: Source) -> Entity | None:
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
        size = [side(row.coordinate(row[column], column)) if row[column] else None for column in self._size]
        key = split_of(row["split"]), unicodedata.normalize("NFC", row["image"]).replace("\\", "/")
        if key not in self.drafts:
            self.drafts[key] = Draft(row["image"], [], [], size[0], size[1], detection=True)
        draft = self.drafts[key]
        if any(size) and size != [draft.width, draft.height]:
            raise row.error(f"an earlier row gives {row['image']} another width or height.")
        if not name:
            return None
        if len(name) > limits.NAME_LENGTH:
            raise row.error(f"the class is longer than the limit of {limits.NAME_LENGTH:,} characters.")
        if not cells:
            raise row.error(f'"{name}" has no box. For an image with nothing in it, leave the class empty too.')
        entity = Entity(str(len(draft.entities)), name.removesuffix(".0"), self._box(row, cells))
        entity.group = row["iscrowd"].casefold() in ("1", "true")
        draft.entities.append(entity)
        return entity

    def _box(self, row: Row, cells: list[str]) -> Box:
        box = row.box(cells, ", ".join(self.layout))
        if self.layout == CORNERS:
            return box_between(*box)
        return OTHER_LAYOUTS["a centre and a size"](*box) if self.layout[0] == "xcenter" else box


BOX_TABLE = Format("box-table", recognises, read)
