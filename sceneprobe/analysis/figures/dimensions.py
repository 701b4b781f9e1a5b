"""The ways in which results can be split."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from sceneprobe.language.categories import CATEGORIES

NONE = "(none)"
UNEDITED = "unedited"
# Added to a class's name for its questions on close-ups, to keep them apart from those on whole frames.
CLOSE_UP = " (close-up)"
# The share of the picture that the box of the statement's subject takes up.
SMALL, LARGE = 0.03, 0.2


class RowLabels(NamedTuple):
    codes: np.ndarray  # for each row, a place in `names`
    names: list[str]

    def rows_of(self, name: str) -> np.ndarray:
        return self.codes == self.names.index(name) if name in self.names else np.zeros(len(self.codes), bool)


def _box(part: int) -> pl.Expr:
    return pl.col("boxes").list.first().list.get(part).cast(pl.Float64)


def _size() -> pl.Expr:
    share = _box(2) * _box(3) / pl.col("width") / pl.col("height")
    return _first_of(small=share < SMALL, medium=share < LARGE, large=share >= LARGE)


def _position() -> pl.Expr:
    """By the thirds of the photo as it was taken, which is what a query on the graph can select again."""
    x, y = (_box(0) + _box(2) / 2) / pl.col("width"), (_box(1) + _box(3) / 2) / pl.col("height")
    return _first_of(left=x < 1 / 3, right=x > 2 / 3, top=y < 1 / 3, bottom=y > 2 / 3, centre=x.is_not_null())


def _relation() -> pl.Expr:
    """The stored predicate that the label rests on: "to the left of" for "to the right of" too."""
    # Only an entity's key has a slash in it, and a relation ends in one.
    return pl.col("phrase_keys").list.first().str.extract(r"\|([^|]*)\|[^|]*/[^|]*$")


def _view() -> pl.Expr:
    view = pl.col("view").struct
    return _first_of(mirrored=view.field("mirror"), cropped=view.field("crop").is_not_null(), whole=pl.lit(True))


def _wording() -> pl.Expr:
    """One for a whole quartet. Split between "more than" and "less than", a liking for either would look like skill."""
    wording, group = pl.col("wording"), pl.coalesce("group", "id").hash()
    first, last = wording.min().over(group), wording.max().over(group)
    return pl.when(first == last).then(first).otherwise(first + ", and its opposite")


def _class() -> pl.Expr:
    """The class that a class question asks about. In an exam without any, the class that a statement states."""
    name, is_close_up = pl.col("class_name"), pl.col("view_kind").eq_missing("close-up")
    # A class that is not completely marked has no whole frames, so its close-ups are all that there is to judge it by.
    asked = pl.when(is_close_up & ~is_close_up.all().over(name)).then(name + CLOSE_UP).otherwise(name)
    return pl.when(pl.col("class_name").is_not_null().any()).then(asked).otherwise(_stated_class())


def _stated_class() -> pl.Expr:
    """What the statement says is there, or null for one of a place, a size or a count."""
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
    return pl.coalesce(pl.when(condition).then(pl.lit(name)) for name, condition in conditions.items())


DIMENSIONS = {
    **{name: pl.col(name) for name in ("category", "hops", "witness", "concept")},
    "class": _class(),
    "hypernym": pl.col("concept"),  # which `Items` replaces by the broadest thing that it is a kind of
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
# JSON, CSV and the Python API hold these splits unasked, where an exam has more than one value of them.
WHERE_PRESENT = ("view_kind", "distractor", "place", "role", "chain", "wording", "edit")
# These describe the sentence, so a row needs no other row to tell its label.
OF_THE_SENTENCE = ("concept", "class", "predicate")
# A true and a false row take these from the false one, and all other dimensions from the true one.
OF_THE_FALSE = ("witness", "distractor", "place", "role")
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
    names = in_order(column.drop_nulls().unique().to_list(), dimension)
    if column.has_nulls() and NONE not in names:
        names.append(NONE)
    return RowLabels(column.cast(pl.String).fill_null(NONE).cast(pl.Enum(names)).to_physical().to_numpy(), names)


def in_order(values: list, dimension: str) -> list[str]:
    """As reports list them: the categories as the paper does, sizes upwards, and all else sorted."""
    known = _ORDERS.get(dimension, ())
    return [name for name in known if name in values] + [str(name) for name in sorted(values) if name not in known]
