"""The lexicon's records for a noun, a value and a predicate, and the functions that normalise text.

An unknown word gets a record too, with guessed or default fields and with `known` set to False.
"""

import re
import unicodedata
from dataclasses import dataclass
from typing import Literal

NounKind = Literal[
    "person", "animal", "vehicle", "furniture", "food", "object", "clothing", "body part", "part", "background",
    "place", "abstract",
]  # fmt: skip
# How a phrase is worded, in the terms of Xie and Liu (2024). A state stands before its noun ("red car": prepositive) or
# after it ("cup on the table": postpositive). An action stands after it ("man riding a horse": dynamic), or can stand
# before it ("sleeping cat": special-dynamic).
Form = Literal["prepositive", "postpositive", "special-dynamic", "dynamic"]
PredicateKind = Literal["action", "spatial", "possession", "compare", "material", "other"]
# What a relation implies about the subject's box, compared with the object's.
Geometry = Literal["left", "right", "above", "below", "larger", "smaller", "contact"]
# Terminal color codes, control characters that are not white space, and zero-width and direction marks.
_INVISIBLE = re.compile(
    r"\x1b\[[0-9;]*m|(?!\s)[\x00-\x1f\x7f-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]"
)
_TYPOGRAPHY = str.maketrans("\u2019\u2010\u2012\u2013\u2014\u2212", "'-----")


def visible(text: str) -> str:
    """The text without invisible characters, and with one Unicode form for characters that look the same."""
    if text.isascii() and text.isprintable():
        return text
    return _INVISIBLE.sub("", unicodedata.normalize("NFKC", text)).translate(_TYPOGRAPHY)


def one_line(text: str) -> str:
    """The visible text, with single spaces between its words. Letter case is kept."""
    return " ".join(visible(text).split())


def unspaced(text: str) -> str:
    """The text in lower case and without spaces or hyphens, so that "sail boat" and "sailboat" compare equal."""
    return text.replace("-", "").replace(" ", "").lower()


def normalise(text: str) -> str:
    """The visible text in lower case, with single spaces between words and in place of underscores."""
    return " ".join(visible(text).replace("_", " ").lower().split())


@dataclass(frozen=True, slots=True)
class Noun:
    name: str
    plural: str
    number: Literal["count", "mass", "pair"] = "count"  # how it is counted: a dog; grass; pants (always plural)
    kind: NounKind = "object"
    salient: bool = False  # annotators hardly ever skip it, so it is absent if it is not marked: giraffe, bus
    scattered: bool = False  # there are often many, of which annotators mark only some: tree, window, chair
    scenery: bool = False  # is common in backgrounds, so "the tree" identifies no particular one: tree, pole
    motley: bool = False  # usually has several colors, of which annotators name one: kite, flag, zebra
    any_color: bool = False  # comes in any color and is the same thing in each, so it may be repainted: shirt, car
    tiny: bool = False  # too small to judge in most photographs, unless its box says otherwise: watch, glasses
    vague: bool = False  # too general or too ambiguous to be stated: thing, vehicle, food, board, stand
    kept_out: bool = False  # a data set's class that has no good English name, and is never stated
    wholes: frozenset[str] = frozenset()  # the things whose presence it suggests: horse for saddle, ski for skier
    place: str | None = None  # the room, "indoor" or "outdoor" that it implies: bathroom for toilet
    known: bool = False

    @property
    def names_nothing_definite(self) -> bool:
        return self.vague or self.kind == "abstract"


@dataclass(frozen=True, slots=True)
class Value:
    """What a thing or a whole image can be: red, wood, open, sitting, happy, kitchen, winter."""

    name: str
    category: str = "attribute"  # every action is "activity" here; `labels` makes it "movement" if no person does it
    group: str | None = None  # values of one group exclude each other, unless they are confusable
    form: Form = "prepositive"
    adjective: str | None = None  # the word before a noun (wood -> wooden), or None where English has none
    order: int = 0  # its place in English adjective order: large, old, round, black, wooden, sleeping
    subjective: bool = False  # people would disagree, or a picture can't show it: large, old, beautiful, heavy
    declared: bool = False  # a data set has it as a value of a custom attribute, by that data set's own standard
    known: bool = False


@dataclass(frozen=True, slots=True)
class Predicate:
    """A relation between two things. Verbs are named by their -ing form or participle, without "is"."""

    name: str
    kind: PredicateKind = "other"
    spatial: bool = False  # true for the kind "spatial", and for actions that place their subject: "walking toward"
    geometry: Geometry | None = None  # what must hold between the two boxes if the relation does
    opposite: str | None = None  # can't hold of the same two things: behind -> in front of
    posture: str | None = None  # the value that it implies for its subject: "sitting on" -> sitting
    vague: bool = False  # makes no clear English sentence as "the A is ... the B": for, and, to, at, from, along
    known: bool = False
