"""The ways to edit one photograph into two views that differ in a known way.

Both views always repaint the same things, so the traces of paint say nothing about a label. The best scheme swaps the
colors of two things of like size. Both views then hold the same nouns and as much of each color, and differ only in
which thing has which color.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, permutations
from typing import NamedTuple

from sceneprobe.exams.edits import PAINTS
from sceneprobe.generators.reliability.scene_view import NO_PAINT, Paint, SceneView
from sceneprobe.generators.scene_graph import SceneEntity
from sceneprobe.generators.stable_random import stable_random
from sceneprobe.scenes.geometry import is_left_of

MOST_THINGS = 6  # Only this many of a photograph's paintable things are used, the largest first.
MOST_UNEQUAL_AREAS = 2  # Of two things that swap colors, the larger has at most this many times the other's area.
MOST_NAMED = 2  # the most things in `Scheme.shared`, beside things whose colors differ
MOST_TRIED = 3  # the most things that are tried for a single repaint, and the most pairs of things in `_names`


class Scheme(NamedTuple):
    """How one photograph is edited into two views. With `mirror`, the second view is mirrored too."""

    first: Paint  # the things whose colors differ, as the first view has them
    second: Paint  # the same things, as the second view has them
    shared: Paint  # things with one color in both views, which a statement can name by it: "the purple chair"
    mirror: bool

    def views(self, plain: SceneView) -> tuple[SceneView, SceneView]:
        """The two edited views of the `plain` one, which may be cropped."""
        first, second = ({**own, **self.shared} or NO_PAINT for own in (self.first, self.second))
        return plain.edited(first, False), plain.edited(second, self.mirror)


MIRROR_ONLY = Scheme(NO_PAINT, NO_PAINT, NO_PAINT, mirror=True)


def schemes(
    plain: SceneView, paintable: Sequence[SceneEntity], seed: int, for_long_statements: bool = False
) -> Iterator[Scheme]:
    """The schemes to try on a photograph, the most useful first. `paintable` has the largest things first.

    Long statements get no swaps. They say the other thing's color too, which would give the swap away.
    """
    things, could_be_same = paintable[:MOST_THINGS], plain.scene.lexicon.could_be_same
    if things:
        colors = _colors(plain.edited(dict.fromkeys(things, ""), False), seed)
        for first, second, mirror in _changes(plain, things, colors, may_swap=not for_long_statements):
            spare = [color for color in colors if color not in (*first.values(), *second.values())]
            others = [each for each in things if each not in first]
            if for_long_statements:  # A long statement names no noun twice.
                others = [each for each in others if not any(could_be_same(each.name, own.name) for own in first)]
            shared = dict(zip(others[:MOST_NAMED], spare, strict=False))
            yield Scheme(first, second, shared, mirror)
        yield from (Scheme(NO_PAINT, NO_PAINT, names, mirror=True) for names in _names(things, colors))
    yield MIRROR_ONLY


def _changes(
    plain: SceneView, things: Sequence[SceneEntity], colors: Sequence[str], may_swap: bool
) -> Iterator[tuple[Paint, Paint, bool]]:
    """The ways to make colors differ, as the first view's paint, the second's, and whether a mirror may be added.

    In order: swaps between two nouns, a swap between two things of one noun, a change in how many things have a color,
    and another color for a single thing.
    """
    one, other = colors[:2]
    could_be_same = plain.scene.lexicon.could_be_same
    pairs = [(a, b) for a, b in combinations(things, 2) if may_swap and _area(a) <= MOST_UNEQUAL_AREAS * _area(b)]
    pairs.sort(key=lambda pair: _area(pair[0]) / _area(pair[1]))
    for a, b in [(a, b) for a, b in pairs if not could_be_same(a.name, b.name)][:2]:
        yield {a: one, b: other}, {a: other, b: one}, True
    # Where two chairs swap colors, "the red chair" moves to the other side. A mirror would move it back.
    for a, b in [(a, b) for a, b in pairs if could_be_same(a.name, b.name)][:1]:
        yield {a: one, b: other}, {a: other, b: one}, False
    namesakes = max(([each for each in things if each.name == thing.name] for thing in things), key=len)
    if may_swap and len(namesakes) > 1:
        # One more than half of them have the first color, and then one fewer.
        most = len(namesakes) // 2 + 1
        first = {each: one if place < most else other for place, each in enumerate(namesakes)}
        rest = {each: one if place > len(namesakes) - most else other for place, each in enumerate(namesakes)}
        yield first, rest, True
    for thing in things[:MOST_TRIED]:
        yield {thing: one}, {thing: other}, True


def _names(things: Sequence[SceneEntity], colors: Sequence[str]) -> Iterator[Paint]:
    """Paint that is the same in both views, and only gives things a name for a claim that the mirror reverses.

    It goes on two things that stand side by side, or on a single thing.
    """
    apart = [(a, b) for a, b in permutations(things, 2) if a.box and b.box and is_left_of(a.box, b.box)]
    for a, b in apart[:MOST_TRIED]:
        yield {a: colors[0], b: colors[1]}
        # Many photographs lack only one color. It serves twice where the nouns tell the things apart.
        yield {a: colors[0], b: colors[0]}
    yield from ({thing: colors[0]} for thing in things)


def _colors(painted: SceneView, seed: int) -> list[str]:
    """The paints to use on this photograph, no two of which could be confused.

    Colors that the photograph lacks come first, since only those can name a thing. Otherwise the order is random.
    """
    scene = painted.scene
    lacking = {color: painted.is_only_paint(color) for color in PAINTS}
    order = sorted(PAINTS, key=lambda color: (not lacking[color], stable_random(seed, scene.image.key, color)))
    distinct = [pair for pair in permutations(order, 2) if scene.lexicon.excludes(*pair)]
    chosen: list[str] = list(max(distinct, key=lambda pair: lacking[pair[0]] + lacking[pair[1]]))
    for color in order:
        if all(scene.lexicon.excludes(color, taken) for taken in chosen):
            chosen.append(color)
    return chosen


def _area(thing: SceneEntity) -> int:
    return thing.mask_area or 0
