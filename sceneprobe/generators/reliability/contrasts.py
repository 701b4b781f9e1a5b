"""Contrasts: pairs of relations that exclude each other, such as "in front of" and "behind".

A statement with one side of a contrast is false where the other side is annotated. The table is contrasts.toml, which
explains its columns. This module holds the tests on boxes that the table refers to by name.
"""

from collections.abc import Callable
from functools import cache

import msgspec

from sceneprobe.generators.scene_graph import SceneEntity
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.scenes.geometry import Box, is_higher_than, shared_area
from sceneprobe.storage import shipped_toml

# A contrast enters default exams of crowd-sourced data once at least `LEAST_JUDGED` of its phrases were checked against
# their images, and at most `MOST_WRONG` were wrong.
LEAST_JUDGED, MOST_WRONG = 40, 2


def _overlap(a: Box, b: Box) -> bool:
    return bool(shared_area(a, b) >= 0.15 * min(a.w * a.h, b.w * b.h))


def _nearer(a: Box, b: Box) -> bool:
    """Whether `a` can be in front of `b`: it overlaps `b`, and its lower edge is not clearly higher."""
    return _overlap(a, b) and bool(a.y + a.h >= b.y + 0.9 * b.h)


def _in_line(a: Box, b: Box) -> bool:
    """Whether the middle of the narrower box is above or below the wider one."""
    return bool(abs(a.x + a.w / 2 - b.x - b.w / 2) <= max(a.w, b.w) / 2)


def _level(a: Box, b: Box) -> float:
    """Where the middle of b is, from 0 at the top of a to 1 at its bottom."""
    return float((b.y + b.h / 2 - a.y) / a.h)


BOX_TESTS: dict[str, Callable[[Box, Box], bool]] = {
    "any": lambda a, b: True,
    "nearer": _nearer,
    "farther": lambda a, b: _nearer(b, a),
    "over": lambda a, b: _in_line(a, b) and is_higher_than(a, b),
    "beneath": lambda a, b: _in_line(a, b) and is_higher_than(b, a),
    "resting on": lambda a, b: (
        _in_line(a, b) and a.y < b.y + b.h / 3 and b.y - 0.1 * a.h <= a.y + a.h <= b.y + 0.8 * b.h
    ),
    "covered by": lambda a, b: _in_line(a, b) and a.y > b.y + 0.1 * b.h and a.y + a.h >= b.y + 0.8 * b.h,
    "at the feet": lambda a, b: _in_line(a, b) and 0.7 <= _level(a, b) <= 1.2,
    "at the head": lambda a, b: _overlap(a, b) and _level(a, b) <= 0.3,
    "at hand": lambda a, b: _overlap(a, b) and 0.25 < _level(a, b) < 0.7,
}


class ContrastSide(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    said: str
    annotated: tuple[str, ...]
    boxes: str = "any"
    judged: int = 0
    wrong: int = 0


class Contrast(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    sides: tuple[ContrastSide, ContrastSide]
    category: str = ""  # the category of its statements, or "" to use the annotated phrase's
    subjects: tuple[str, ...] = ()
    objects: tuple[str, ...] = ()
    never: tuple[str, ...] = ()
    reversible: bool = False

    @property
    def name(self) -> str:
        return " or ".join(side.said for side in self.sides)

    @property
    def checked(self) -> bool:
        """Whether enough of its phrases were judged right for it to be used on crowd-sourced data unconfirmed."""
        judged, wrong = sum(side.judged for side in self.sides), sum(side.wrong for side in self.sides)
        return judged >= LEAST_JUDGED and wrong <= MOST_WRONG and all(side.judged for side in self.sides)

    def suits(self, subject: SceneEntity, target: SceneEntity, lexicon: Lexicon) -> bool:
        """Whether the table allows the contrast for these two things."""
        for entity, kinds in ((subject, self.subjects), (target, self.objects)):
            noun = entity.noun
            own = {noun.name, noun.kind, *lexicon.hypernyms(noun.name)}
            if (kinds and own.isdisjoint(kinds)) or not own.isdisjoint(self.never):
                return False
        return True


@cache
def contrasts() -> list[Contrast]:
    return msgspec.convert(shipped_toml(__package__, "contrasts.toml")["contrast"], list[Contrast])


def sides_of(predicate: str, lexicon: Lexicon) -> list[tuple[Contrast, int]]:
    """The contrasts that a predicate belongs to, each with the number of the predicate's side: 0 or 1.

    A predicate that is not in the table forms an unchecked contrast with its opposite in the lexicon, if it has one.
    """
    return _listed(predicate) or _of_opposites(
        predicate, lexicon.predicate(predicate).opposite, lexicon.predicate(predicate).kind
    )


@cache
def _listed(predicate: str) -> list[tuple[Contrast, int]]:
    return [
        (each, number) for each in contrasts() for number, side in enumerate(each.sides) if predicate in side.annotated
    ]


@cache
def _of_opposites(predicate: str, opposite: str | None, kind: str) -> list[tuple[Contrast, int]]:
    if opposite is None:
        return []
    first, second = sorted((predicate, opposite))
    sides = ContrastSide(first, (first,)), ContrastSide(second, (second,))
    return [(Contrast(sides, reversible=kind == "compare"), int(predicate == second))]
