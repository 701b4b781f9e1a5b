"""A row of an exam."""

from typing import NamedTuple

import pyarrow as pa
import xxhash

from sceneprobe.exams.edits import Edit, edits_text


class View(NamedTuple):
    """How an image is shown: turned upright, then edited, then cropped, then mirrored."""

    crop: tuple[int, int, int, int] | None = None  # x, y, width, height
    mirror: bool = False
    edits: tuple[Edit, ...] = ()
    # In an exam that came from an export, the steps that its image file has had already: "edits" or "all".
    applied: str | None = None

    @property
    def key(self) -> str:
        """The view's part in the keys of statements and of stored margins."""
        return f"{self.crop, self.mirror}{edits_text(self.edits) or ''}"


class Statement(NamedTuple):
    id: str
    group: str  # the quartet at one hop count: 4 rows, or 2 for a half quartet
    pair: str  # one true and one false row that paired accuracy compares; on one image, except in a half quartet
    quartet: str  # the same in every exam and at every hop count that grew from this quartet
    image: str  # the image's key
    image_path: str | None
    view: View | None
    text: str
    label: bool
    category: str
    hops: int = 1
    witness: str | None = None  # why a false statement is false: exclusive value, geometry, count, denial, absence
    fallback: bool = False  # outside `presence`, yet decided by an absent noun: reported apart
    phrases: tuple[tuple[str, str, str], ...] = ()  # the triplets stated, the focus first
    nouns_present: bool | None = None  # every noun of the statement is marked in the image
    concept: str | None = None  # the noun that the focus is about
    dataset: str | None = None
    photo: str | None = None  # the same for all views and copies of one photograph: the unit of resampling
    width: int | None = None  # of the whole image
    height: int | None = None
    boxes: tuple[tuple[int, int, int, int], ...] = ()  # of the focus's entities, in the whole, unmirrored image
    origin: str | None = None  # of the focus phrase
    proposer: str | None = None  # the model that proposed the focus phrase, before a person confirmed it
    claim: str | None = None  # key of the focus as said of this image: what rejecting this row's label rejects
    entity_keys: tuple[str, ...] = ()  # of the focus's entities
    phrase_keys: tuple[str, ...] = ()  # of the stored phrases that the label rests on, the focus's first
    source: str | None = None  # who gave an answered focus phrase: a person, or a data set such as VQA v2
    wording: str | None = None  # the template of the main clause
    view_kind: str | None = None  # whole or close-up
    distractor: bool | None = None  # the pair's false value is on another thing in the view
    place: str | None = None  # of the deciding word in a statement of several hops: start, middle or end
    role: str | None = None  # of the focus in a statement of several hops: main edge, adjective or modifier
    chain: int | None = None  # the hops of a referring chain, each needed to tell its subject from a rival
    digest: str | None = None  # of the image's file when its labels were imported
    focus_at: int | None = None  # how many phrases of a statement of several hops are said before the focus
    class_name: str | None = None  # the user's class that the statement asks about, as their annotations spell it
    class_size: float | None = None  # on a true class row: square root of the largest instance's box area, in pixels
    classes_shown: tuple[str, ...] | None = None  # on a class row: the user's classes that are marked in the view
    edit: str | None = None  # of a repainted view: "swap" if two things trade colors between the twins, else "repaint"
    marks_shown: int | None = None  # on a class row: how many things of any class are marked in the view
    context: str | None = None  # what a model is told with the statement: the data set's line, and class descriptions
    ladder: str | None = None  # in a hard exam: size, count or which
    level: int | None = None  # on the ladder: see `exams.ladders`


_BOX = pa.list_(pa.int32())
_TYPES = {
    "view": pa.struct([("crop", _BOX), ("mirror", pa.bool_()), ("edits", pa.string()), ("applied", pa.string())]),
    "phrases": pa.list_(pa.list_(pa.string())),
    "boxes": pa.list_(_BOX),
    **dict.fromkeys(("label", "fallback", "nouns_present", "distractor"), pa.bool_()),
    **dict.fromkeys(("hops", "width", "height", "chain", "focus_at", "marks_shown", "level"), pa.int32()),
    **dict.fromkeys(("entity_keys", "phrase_keys", "classes_shown"), pa.list_(pa.string())),
    "class_size": pa.float32(),
}
SCHEMA = pa.schema([(name, _TYPES.get(name, pa.string())) for name in Statement._fields])


def short_hash(text: str) -> str:
    return xxhash.xxh3_64_hexdigest(text.encode())


def statement_id(image: str, view: View | None, text: str, context: str | None = None) -> str:
    """Made from content, so that a rebuilt exam's rows keep their ids."""
    return short_hash(f"{image}\n{view.key if view else ''}\n{text}" + (f"\n{context}" if context else ""))


def to_table(statements: list[Statement]) -> pa.Table:
    if not statements:
        return SCHEMA.empty_table()
    columns = dict(zip(Statement._fields, zip(*statements, strict=True), strict=True))
    columns["view"] = tuple(
        view and (view.crop, view.mirror, edits_text(view.edits), view.applied) for view in columns["view"]
    )
    return pa.table([pa.array(columns[field.name], field.type) for field in SCHEMA], SCHEMA)


def with_all_columns(table: pa.Table) -> pa.Table:
    """Stored rows, with nulls in the columns that their release did not write yet."""
    return pa.concat_tables([SCHEMA.empty_table(), table], promote_options="default")
