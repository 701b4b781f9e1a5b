"""The order of an exam's quartets. The categories take turns, so any size of exam is as balanced as it can be.

The search for twins widens only where a category runs out.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice, pairwise
from typing import TypeVar

from sceneprobe.generators.building.source import Groups, QuartetSource, Task
from sceneprobe.generators.claims import KINDS
from sceneprobe.generators.claims.claim import Claim, Tier

# Statements. So many are kept however little else there is, since a table by class needs them.
ENOUGH_PRESENCE = 500

Item = TypeVar("Item")


def quartets(task: Task) -> Iterator[Groups]:
    options = task.options
    if options.kind == "chains":
        # The lengths take turns too, since short chains far outnumber long ones.
        return in_turns(
            _widening(task, [QuartetSource(task, kind, category, chain=length)])
            for category in options.categories
            for kind in _kinds(task, Tier.CHAIN, category)
            for length in options.hops
        )
    if not options.is_connected:
        return _not_mostly_presence(in_turns(_of_category(task, category) for category in options.categories))
    # Small models are at chance on left and right to begin with, and boxes give no end of them.
    return rationed(_connected(task, of_boxes=False), _connected(task, of_boxes=True))


def _not_mostly_presence(found: Iterator[Groups]) -> Iterator[Groups]:
    """Spotting nouns answers `presence`. So once the other categories have run out, it fills only half of the exam."""
    counts: Counter[bool] = Counter()  # statements, by whether they are presence
    for groups, following in pairwise(chain(found, [[]])):
        is_presence = _is_presence(groups)
        counts[is_presence] += len(groups[0])
        is_alone = is_presence and (not following or _is_presence(following))
        if is_alone and counts[False] and counts[True] > max(counts[False], ENOUGH_PRESENCE):
            return
        yield groups


def _is_presence(groups: Groups) -> bool:
    return groups[0][0].category == "presence"


def _of_category(task: Task, category: str) -> Iterator[Groups]:
    first = _of_tier(task, Tier.FIRST, category)
    if task.options.negatives != "twins":
        yield from first
        return
    is_empty = True
    for groups in rationed(first, _of_tier(task, Tier.FRAME, category)):
        is_empty = False
        yield groups
    if is_empty and len(task.scope.ranges()) == 1:
        yield from _of_tier(task, Tier.LAST_RESORT, category)


def _connected(task: Task, of_boxes: bool) -> Iterator[Groups]:
    """Hop counts are compared on the quartets that have them all, so the deepest come first."""
    hops = task.options.hops
    kinds = [
        (kind, category)
        for category in task.options.categories
        for kind in _kinds(task, Tier.FIRST, category)
        if kind.takes_context and bool(kind.most_per_image) == of_boxes
    ]
    # One that stops at two hops has a focus that stands out, and shows no curve.
    for depth in sorted((count for count in hops if count >= min(3, max(hops))), reverse=True):
        yield from _widening(task, [QuartetSource(task, kind, category, depth) for kind, category in kinds])


def _of_tier(task: Task, tier: Tier, category: str) -> Iterator[Groups]:
    return _widening(task, [QuartetSource(task, kind, category) for kind in _kinds(task, tier, category)])


def _kinds(task: Task, tier: Tier, category: str) -> list[type[Claim]]:
    kinds = [kind for kind in KINDS if category in kind.categories and kind.tier is tier]
    return [kind for kind in kinds if kind.has_candidates or not task.reader.with_candidates]


def _widening(task: Task, sources: list[QuartetSource]) -> Iterator[Groups]:
    for low, high in task.scope.ranges():
        yield from in_turns(source.in_range(low, high) for source in sources)


def in_turns(sources: Iterable[Iterator[Item]]) -> Iterator[Item]:
    """One of each in turn, until all have run out."""
    waiting = list(sources)
    while waiting:
        for source in list(waiting):
            if (item := next(source, None)) is None:
                waiting.remove(source)
            else:
                yield item


def rationed(main: Iterator[Item], extra: Iterator[Item]) -> Iterator[Item]:
    """Every fourth is an `extra` one. If there are no `main` ones, all are."""
    taken = 0
    for taken, item in enumerate(main, 1):
        yield item
        if taken % 3 == 0:
            yield from islice(extra, 1)
    if not taken:
        yield from extra
