"""Defines one row of an exam: a `Statement`, with the `View` of the image that it is about, and their Arrow schema.

docs/terms.md explains the words that the fields use. The *focus* of a statement is the one phrase that decides whether
it is true. A *half quartet* is one sentence on two views, true of one and false of the other. A *class row* asks about
one of the user's own classes.
"""

from typing import NamedTuple

import pyarrow as pa
import xxhash

from sceneprobe.exams.edits import Edit, edits_text


class View(NamedTuple):
    """How an image is shown: turned upright, then edited, then cropped, then mirrored."""

    crop: tuple[int, int, int, int] | None = None  # x, y, width, height
    mirror: bool = False
    edits: tuple[Edit, ...] = ()
    # Only in an exam that was built from an export: the steps that the image file has had already, "edits" or "all".
    # They must not be applied again.
    applied: str | None = None

    @property
    def key(self) -> str:
        """The view as text, for hashing into statement ids and the keys of stored margins. It must never change."""
        return f"{self.crop, self.mirror}{edits_text(self.edits) or ''}"


class Statement(NamedTuple):
    """One row of an exam: a sentence about a view of an image, labelled true or false."""

    id: str
    group: str  # the id of its quartet at this sentence length: 4 rows, or 2 for a half quartet
    pair: str  # an id shared by the true and the false row that paired accuracy compares
    quartet: str  # an id that its quartet keeps in every exam and at every sentence length
    image: str  # the image's key
    image_path: str | None
    view: View | None
    text: str
    label: bool
    category: str
    hops: int = 1  # the number of phrases in the sentence
    witness: str | None = None  # why a false statement is false: exclusive value, geometry, count, denial, absence
    fallback: bool = False  # whether an absent noun decides it in a category other than `presence`; reported apart
    phrases: tuple[tuple[str, str, str], ...] = ()  # the triplets stated, the focus first
    nouns_present: bool | None = None  # whether every noun of the statement is marked in the image
    concept: str | None = None  # the noun that the focus is about
    dataset: str | None = None
    photo: str | None = None  # an id shared by all views and copies of a photograph; intervals cluster by it
    width: int | None = None  # the width of the whole image, in pixels
    height: int | None = None
    boxes: tuple[tuple[int, int, int, int], ...] = ()  # the focus's entities' boxes, in the whole, unmirrored image
    origin: str | None = None  # where the focus phrase came from, such as "annotated" or "derived"
    proposer: str | None = None  # the model that proposed the focus phrase, before a person confirmed it
    claim: str | None = None  # the key that is rejected when a person rejects this row's label
    entity_keys: tuple[str, ...] = ()  # the keys of the focus's entities
    phrase_keys: tuple[str, ...] = ()  # the keys of the stored phrases that the label rests on, the focus's first
    source: str | None = None  # who gave an answered focus phrase: a person, or a data set such as VQA v2
    wording: str | None = None  # the template of the main clause
    view_kind: str | None = None  # whole or close-up
    distractor: bool | None = None  # whether the pair's false value is on another thing in the view
    place: str | None = None  # where the focus stands in a sentence of several phrases: start, middle or end
    role: str | None = None  # the focus's part in such a sentence: main edge, adjective or modifier
    chain: int | None = None  # in a chains exam: how many relations it takes to single out the subject
    digest: str | None = None  # the hash that the image's file had when its labels were imported
    focus_at: int | None = None  # how many phrases of a statement of several hops are said before the focus
    class_name: str | None = None  # the user's class that the statement asks about, as their annotations spell it
    class_size: float | None = None  # on a true class row: square root of the largest instance's box area, in pixels
    classes_shown: tuple[str, ...] | None = None  # on a class row: the user's classes that are marked in the view
    edit: str | None = None  # on a repainted view: "swap" if two things trade colors between the twins, else "repaint"
    marks_shown: int | None = None  # on a class row: how many things of any class are marked in the view
    context: str | None = None  # what a model is told with the statement: the data set's line, and class descriptions
    ladder: str | None = None  # in a hard exam: size, count or which
    level: int | None = None  # in a hard exam: the step on its ladder (see `exams.ladders`)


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
    """A hash of what the model is shown, so that a statement keeps its id when the exam is rebuilt."""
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
    """The stored rows, with null columns added for those that the release which wrote them did not have."""
    return pa.concat_tables([SCHEMA.empty_table(), table], promote_options="default")
