"""Defines the *dimensions* by which results can be split with `--by`, such as category, size or position.

A dimension is a polars expression that gives each row of an exam a *label*, such as "small". The rows with one label
are a *slice*. Such a label is not the column `label`, which says whether the statement is true.

To add a dimension, list it in DIMENSIONS, and in the help of `--by`.
"""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from sceneprobe.language.categories import CATEGORIES

# The label of a row that has no value in a dimension.
NONE = "(none)"
UNEDITED = "unedited"
# Added to a class's name for its questions on close-ups, to keep them apart from those on whole images.
CLOSE_UP = " (close-up)"
# A statement's subject is small if its box covers less than the share SMALL of the image, and large from LARGE on.
SMALL, LARGE = 0.03, 0.2


class RowLabels(NamedTuple):
    """The label of every row of an exam in one dimension."""

    codes: np.ndarray  # for each row, the index of its label in `names`
    names: list[str]

    def rows_of(self, name: str) -> np.ndarray:
        """For each row, whether it has this label."""
        return self.codes == self.names.index(name) if name in self.names else np.zeros(len(self.codes), bool)


def _box(part: int) -> pl.Expr:
    """One number of the box of the row's subject: 0 for x, 1 for y, 2 for width and 3 for height."""
    return pl.col("boxes").list.first().list.get(part).cast(pl.Float64)


def _size() -> pl.Expr:
    share = _box(2) * _box(3) / pl.col("width") / pl.col("height")
    return _first_of(small=share < SMALL, medium=share < LARGE, large=share >= LARGE)


def _position() -> pl.Expr:
    """Where the centre of the subject is, by thirds of the original photograph.

    Crops and mirrors are ignored, so that a query on the graph can select the same slice.
    """
    x, y = (_box(0) + _box(2) / 2) / pl.col("width"), (_box(1) + _box(3) / 2) / pl.col("height")
    return _first_of(left=x < 1 / 3, right=x > 2 / 3, top=y < 1 / 3, bottom=y > 2 / 3, centre=x.is_not_null())


def _relation() -> pl.Expr:
    """The relation as the graph stores it. A sentence with "to the right of" is stored as "to the left of"."""
    # A phrase's key is SUBJECT|PREDICATE|OBJECT. It is a relation if the object is an entity, whose key has a slash.
    return pl.col("phrase_keys").list.first().str.extract(r"\|([^|]*)\|[^|]*/[^|]*$")


def _view() -> pl.Expr:
    view = pl.col("view").struct
    return _first_of(mirrored=view.field("mirror"), cropped=view.field("crop").is_not_null(), whole=pl.lit(True))


def _wording() -> pl.Expr:
    """The sentence's template. All rows of a quartet get the same label, even if they use opposite templates.

    If "more than" and "less than" were separate slices, a model's preference for one of them would look like skill.
    """
    wording, group = pl.col("wording"), pl.coalesce("group", "id").hash()
    first, last = wording.min().over(group), wording.max().over(group)
    return pl.when(first == last).then(first).otherwise(first + ", and its opposite")


def _class() -> pl.Expr:
    """The user's class that the row asks about. In an exam without such questions, see `_stated_class`."""
    name, is_close_up = pl.col("class_name"), pl.col("view_kind").eq_missing("close-up")
    # A class that is not completely marked has only close-ups. Those are then its main figures, and get no suffix.
    asked = pl.when(is_close_up & ~is_close_up.all().over(name)).then(name + CLOSE_UP).otherwise(name)
    return pl.when(pl.col("class_name").is_not_null().any()).then(asked).otherwise(_stated_class())


def _stated_class() -> pl.Expr:
    """What the statement says is there, such as "shark" or "white bishop". Null for a position, a size or a count."""
    subject, predicate, value = (pl.col("phrases").list.first().list.get(place, null_on_oob=True) for place in range(3))
    noun, category = pl.coalesce("concept", subject), pl.col("category")
    return (
        pl.when(category.is_in(["spatial", "compare", "counting"]))
        .then(None)
        .when(category.is_in(["scene", "room", "season", "weather"]) | (value == noun))
        .then(value)
        .when(value == "present")
        .then(subject)
        .when((predicate == "is") & value.str.contains(r"^(not|with|without|\w+ing) "))
        .then(pl.format("{} {}", noun, value))
        .when(predicate == "is")
        .then(pl.format("{} {}", value, noun))
        .otherwise(pl.format("{} {} {}", noun, predicate, value))
    )


def _first_of(**conditions: pl.Expr) -> pl.Expr:
    """The name of the first condition that holds for the row, or null."""
    return pl.coalesce(pl.when(condition).then(pl.lit(name)) for name, condition in conditions.items())


DIMENSIONS = {
    **{name: pl.col(name) for name in ("category", "hops", "witness", "concept")},
    "class": _class(),
    "hypernym": pl.col("concept"),  # `Items` replaces each noun by its broadest hypernym
    "predicate": pl.col("phrases").list.first().list.get(1, null_on_oob=True),
    "relation": _relation(),
    "size": _size(),
    "position": _position(),
    "view": _view(),
    **{name: pl.col(name) for name in ("dataset", "origin", "view_kind")},
    "distractor": _first_of(present=pl.col("distractor"), absent=~pl.col("distractor")),
    **{name: pl.col(name) for name in ("place", "role", "chain")},
    "wording": _wording(),
    "edit": pl.col("edit").fill_null(UNEDITED),
    "ladder": pl.col("ladder"),
}
# JSON, CSV and the Python API split by each of these dimensions by default, if the exam has more than one label in it.
WHERE_PRESENT = ("view_kind", "distractor", "place", "role", "chain", "wording", "edit")
# In these dimensions the label follows from the sentence alone. So if a pair of two sentences has no twin on another
# view, each sentence keeps its own label.
OF_THE_SENTENCE = ("concept", "class", "predicate")
# A sentence must be in the same slice on both of its views. In these dimensions both rows take the label of the false
# row. In all others they take that of the true row.
OF_THE_FALSE = ("witness", "distractor", "place", "role")
# The note that explains each dimension under its table.
MEANINGS = {
    "hops": "Hops: the number of phrases in a statement, of which one decides it.",
    "edit": "Edit: whether the model saw the photograph as it is, with a thing repainted, or with two things' colors "
    "swapped.",
    "hypernym": "Hypernym: the broadest thing that the statement's noun is a kind of, such as animal.",
    "size": "Size: the share of the photograph that the thing fills, in the view where it is smaller.",
    "witness": "Witness: why the false statement is false.",
    "view_kind": "View kind: whether the model saw the whole picture, or a close-up that singles the thing out.",
    "distractor": "Distractor: whether the false value is on another thing in the view.",
    "place": "Place: where the false phrase stands in a statement of several.",
    "role": "Role: whether the false phrase is the sentence's main edge, an adjective, or a trailing modifier.",
    "chain": "Chain: the number of relations that it takes to tell the thing from a rival.",
    "wording": "Wording: the form of the main clause. X and Y stand for things, and N for a number.",
}
_ORDERS = {
    "category": CATEGORIES,
    "size": ("small", "medium", "large"),
    "view_kind": ("whole", "close-up"),
    "edit": (UNEDITED, "repaint", "swap"),
    "place": ("start", "middle", "end"),
}


# What a reader sees for each slot of a wording's template. Any other slot is a verb, and is shown as such.
_SLOTS = {
    "subject": "X",
    "a_subject": "an X",
    "object": "Y",
    "a_object": "a Y",
    "nouns": "Xs",
    "number": "N",
    "value": "...",
    "a_value": "a ...",
    "predicate": "...",
}


def readable(dimension: str, label: str) -> str:
    """A slice's label as tables and sentences show it: "X is ..." for the wording "{subject} {is} {value}"."""
    return re.sub(r"\{(\w+)\}", lambda slot: _SLOTS.get(slot[1], slot[1]), label) if dimension == "wording" else label


def labels_of(column: pl.Series, dimension: str) -> RowLabels:
    """Converts a column with each row's label to `RowLabels`. Nulls get the label NONE."""
    names = in_order(column.drop_nulls().unique().to_list(), dimension)
    if column.has_nulls() and NONE not in names:
        names.append(NONE)
    return RowLabels(column.cast(pl.String).fill_null(NONE).cast(pl.Enum(names)).to_physical().to_numpy(), names)


def in_order(values: list, dimension: str) -> list[str]:
    """The labels in the order that reports list them: the dimension's own order if it has one, and otherwise sorted."""
    known = _ORDERS.get(dimension, ())
    return [name for name in known if name in values] + [str(name) for name in sorted(values) if name not in known]
