"""Reads a table that a person can type, with the columns image, subject, predicate and object, and optional boxes.

This module parses and checks the cells. `triplets` then turns the rows into scenes. An *end* is a row's subject or its
object.
"""

import re
from collections.abc import Iterator
from itertools import repeat
from operator import attrgetter

import polars as pl

from sceneprobe.language.lexicon import shipped_lexicon
from sceneprobe.language.triplets import VERDICTS
from sceneprobe.scenes.files import limits
from sceneprobe.scenes.files.input_file import InputFile
from sceneprobe.scenes.files.rows import NOTHING, Row, header_of
from sceneprobe.scenes.files.whole_table import WholeTable
from sceneprobe.scenes.formats.format import DraftScene, Format, ImageEntry, image_side
from sceneprobe.scenes.formats.text.triplets import ENDS, SIDES, drafts_of, with_meanings
from sceneprobe.scenes.image_files.folders import is_image
from sceneprobe.scenes.scene import Source

CORNERS = ("x1", "y1", "x2", "y2")
SIZES = (("width", "height"), ("imagewidth", "imageheight"))
# Columns of yes and no that say whether their row is true. Each maps to the answer that denies the row.
VERDICT_COLUMNS = dict.fromkeys(("label", "true", "istrue", "truth", "correct", "holds", "present", "answer"), False)
VERDICT_COLUMNS |= dict.fromkeys(("negated", "negation", "negative", "false", "absent", "denied"), True)
KNOWN = {"", "image", "predicate", *SIZES[0], *SIZES[1]}  # the columns that are read, besides `VERDICT_COLUMNS`
KNOWN |= {end + column for end in ENDS for column in ("", "id", "box", *SIDES, *CORNERS)}
NUMBERED = re.compile(r"(.*[^\W\d_])[ _]?#\s*(\w+)|(.*[^\W\d_])_(\d+)")  # dog#2, dog_2
_IMAGE, _SUBJECT, _PREDICATE, _OBJECT = map(pl.col, ("image", "subject", "predicate", "object"))


def recognises(file: InputFile) -> bool:
    # Two of the four columns are enough here, so that the reader can say which one is missing.
    columns = set(header_of(file).columns)
    return len(columns & {"image", "subject", "predicate", "object"}) > 1 and bool(columns & {"subject", "predicate"})


def read(files: list[InputFile], source: Source) -> Iterator[ImageEntry]:
    for file in files:
        header = header_of(file)
        if header.line:
            Row(file, header.line, dict.fromkeys(header.columns, "")).require("image", "subject")
        table = WholeTable(file, header)
        verdicts = _verdict_column(table)
        source.notes.update(f'skipped the column "{name}"' for name in table.columns if name not in {*KNOWN, verdicts})
        triplets = _triplets(table, source, verdicts)
        drafts = drafts_of(triplets, source.notes)
        largest = triplets.select(pl.max_horizontal(pl.col(f"{end}_{each}").max() for end in ENDS for each in SIDES))
        for draft in drafts.values() if 0 < (largest.item() or 0) <= 1 else ():
            draft.relative = True
        _add_sizes(table, triplets, drafts)
        for draft in filter(attrgetter("assertions"), drafts.values()):
            _refuse_contradictions(draft, file)
        yield from map(ImageEntry, drafts, repeat(file), drafts.values())


def _verdict_column(table: WholeTable) -> str | None:
    """The column that says whether each row is true, if the table has one."""
    answers = {"", "0", "1", *VERDICTS}
    names = (name for name in table.columns if name in VERDICT_COLUMNS)
    return next((name for name in names if set(table.cells[name].drop_nulls().str.to_lowercase()) <= answers), None)


def _triplets(table: WholeTable, source: Source, verdicts: str | None) -> pl.DataFrame:
    """The table's rows as the frame that `drafts_of` takes. Remarks are skipped, and a faulty row is refused."""
    rows = table.filled(KNOWN - {""}, NOTHING)
    is_bare = (_SUBJECT == "") & (_PREDICATE == "") & (_OBJECT == "")
    remarks = [cell for cell in rows.filter(is_bare)["image"].unique() if not _names_image(cell)]
    if remarks:
        is_remark = is_bare & _IMAGE.is_in(remarks)
        source.notes["skipped rows that state nothing"] += len(rows.filter(is_remark))
        rows = rows.filter(~is_remark)
    if verdicts:
        denials = [
            word for word, answer in (VERDICTS | {"0": False, "1": True}).items() if answer == VERDICT_COLUMNS[verdicts]
        ]
        rows = rows.with_columns(denied=pl.col(verdicts).str.to_lowercase().is_in(denials).fill_null(False))
    for end in ENDS:
        rows = _with_box(table, _with_number(rows, end), end)
    triplets = with_meanings(rows)
    _check(table, triplets)
    return triplets


def _names_image(cell: str) -> bool:
    """For a row with only its first cell filled: True if that names an image with nothing in it, and is no remark."""
    return not cell.startswith("#") and (is_image(cell) or re.fullmatch(r"[\w-]*\d[\w-]*", cell) is not None)


def _with_number(rows: pl.DataFrame, end: str) -> pl.DataFrame:
    """Adds the number that tells an end from others of its name, from `dog#2` or from the column of its id."""
    written = (name for name in rows[end].unique() if len(name) <= limits.NAME_LENGTH and ("#" in name or "_" in name))
    found = {name: match for name in written if (match := NUMBERED.fullmatch(name))}
    names, numbers = ({name: match[n] or match[n + 2] for name, match in found.items()} for n in (1, 2))
    number = pl.col(f"{end}id").str.strip_suffix(".0")
    if not found:
        return rows.with_columns(number.alias(f"{end}_number"))
    return rows.with_columns(
        pl.col(end).replace(names), pl.col(end).replace_strict(numbers, default=number).alias(f"{end}_number")
    )


def _with_box(table: WholeTable, rows: pl.DataFrame, end: str) -> pl.DataFrame:
    """Adds the x, y, w and h of an end's box, from whichever columns the table has for it."""
    box = [pl.lit(None, pl.Float64)] * len(SIDES)
    for columns in (CORNERS, SIDES, ("box",)):
        if any(end + column in table.columns for column in columns):
            title = ", ".join(f"{end}_{column}" for column in columns)
            a, b, c, d = map(pl.lit, table.boxes(rows, [end + column for column in columns], title))
            own = (
                (pl.min_horizontal(a, c), pl.min_horizontal(b, d), (c - a).abs(), (d - b).abs())
                if columns is CORNERS
                else (a, b, c, d)
            )
            box = [pl.coalesce(new, old) for new, old in zip(own, box, strict=True)]
    return rows.with_columns(number.alias(f"{end}_{name}") for number, name in zip(box, SIDES, strict=True))


def _check(table: WholeTable, triplets: pl.DataFrame) -> None:
    """Refuses the first row that has a fault."""
    has_subject, has_predicate, has_object = _SUBJECT != "", _PREDICATE != "", _OBJECT != ""
    is_boxed, kind = pl.col("subject_x").is_not_null(), pl.col("kind")
    is_action = pl.col("word").str.contains(r"(?i)^\w+ing$")
    is_whole = (_PREDICATE == "") | kind.is_in(("label", "unsure")) | (_PREDICATE.str.to_lowercase() == "is")
    faults = {
        "no image. Name it in every row.": _IMAGE == "",
        'no predicate between "{subject}" and "{object}".': has_subject & has_object & ~has_predicate,
        'no object after "{predicate}".': has_predicate
        & ~has_object
        & ~kind.is_in(("presence", "unsure"))
        & ~is_action,
        "no subject. Name it in every row.": ~has_subject & (is_boxed | ~is_whole),
        'the subject is "{subject}". Write the name of a thing.': has_subject & ~_SUBJECT.str.contains(r"\p{L}"),
        f'the object is "{{object}}". Write the name of a thing, or a count up to {limits.ENTITIES - 1}.': (
            _OBJECT.str.contains(r"^\d{5,}$")
        ),
        '"{subject}" has a box, and is said not to be there.': is_boxed & (kind == "presence") & ~pl.col("holds"),
    } | {
        f"the {end} is longer than the limit of {limits.NAME_LENGTH:,} characters.": (
            pl.col(end).str.len_chars() > limits.NAME_LENGTH
        )
        for end in ENDS
    }
    is_cut = has_predicate & pl.col("is_short")
    for found in triplets.filter(pl.any_horizontal(is_cut, *faults.values())).iter_slices(1):
        row = table.row(found["place"].item())
        row.require("image", *(ENDS if found["predicate"].item() else ()))
        if cause := next((cause for cause, fault in faults.items() if found.select(fault).item()), None):
            raise row.error(cause.format(**found.row(0, named=True)))


def _add_sizes(table: WholeTable, triplets: pl.DataFrame, drafts: dict[str, DraftScene]) -> None:
    """Sets each draft's width and height from the table. Refuses rows that give one image different sizes."""
    for columns in (names for names in SIZES if names[0] in table.columns):
        given = triplets.select("image", "place", *columns).filter(pl.all_horizontal(pl.col(columns) != ""))
        given = given.filter(pl.any_horizontal(pl.col("image", *columns).ne_missing(pl.col("image", *columns).shift())))
        sizes: dict[tuple[str, ...], tuple[int | None, ...]] = {}
        for image, place, *written in given.iter_rows():
            if (size := sizes.get(key := tuple(written))) is None:
                size = sizes[key] = tuple(
                    image_side(table.number(place, *each)) for each in zip(key, columns, strict=True)
                )
            draft = drafts[image]
            if draft.width and size != (draft.width, draft.height):
                raise table.row(place).error(f"an earlier row gives {draft.name} another width or height.")
            draft.width, draft.height = size


def _refuse_contradictions(draft: DraftScene, file: InputFile) -> None:
    """Refuses an image of which one row states what another denies, or which has two counts of one noun."""
    lexicon = shipped_lexicon()
    stated: set[tuple[str | None, str]] = {(None, lexicon.parse_noun(entity.name)[0]) for entity in draft.entities}
    stated.update((None, label) for label in draft.labels)
    for entity in draft.entities if any(each.subject for each in draft.assertions) else ():
        stated.update((entity.id, lexicon.parse_value(value)) for value in entity.attributes)
    counts: dict[str | None, int | None] = {}
    for each in draft.assertions:
        concept = lexicon.parse_value(each.concept) if each.subject and each.concept else each.concept
        if (each.confidence == 0 or each.amount == 0) and (each.subject, concept) in stated:
            raise file.error(f'one row states "{concept}", and another denies it.', f"image {draft.name}")
        if each.amount and counts.setdefault(concept, each.amount) != each.amount:
            raise file.error(f'two rows give different counts of "{concept}".', f"image {draft.name}")


TABLE = Format("table", recognises, read)
