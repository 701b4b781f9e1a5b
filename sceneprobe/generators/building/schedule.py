"""The order of an exam's quartets.

The category with the fewest statements so far chooses the next pair of views, and every category then gets the
quartets that this pair holds for it. So an exam of any size is as balanced as the graph allows, and is the start of a
larger one.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from itertools import chain
from typing import NamedTuple

from sceneprobe.generators.building.options import BuildOptions
from sceneprobe.generators.building.streams import EASY_CATEGORIES, Search, SharingViews
from sceneprobe.generators.building.task import BuildTask
from sceneprobe.generators.claims.claim import Claim
from sceneprobe.generators.claims.position import Position
from sceneprobe.generators.pairing.made import KindInCategory
from sceneprobe.generators.pairing.quartet import Quartet
from sceneprobe.language.categories import CATEGORIES

QUARTET = 4  # the number of statements in a quartet


class Limit(NamedTuple):
    """The statements under a limit may fill only `share` of the `categories`, unless those have nothing else."""

    share: float
    categories: tuple[str, ...]
    allowance: int = 0  # This many statements are taken, whatever their share.


# Every model passes the `EASY_CATEGORIES`, so they fill at most a third of an exam, or enough of it to be measured.
EASY = Limit(1 / 3, tuple(CATEGORIES), allowance=500)
# The limit on long statements that a `Position` decides. Small models are at chance on left and right even in short
# statements, and boxes give no end of them.
LONG_FROM_BOXES = Limit(0.25, tuple(CATEGORIES))
# A model that only spots colors passes single repaints, and most photographs give one. Swaps and natural colors test
# whether it knows which thing has the color.
SINGLE_REPAINTS = {category: Limit(0.5, (category,), allowance=400) for category in ("color", "possession")}


class Stream(NamedTuple):
    """The quartets of one search, in their order.

    `turn` is the key under which its statements are counted, usually a category with a chain length. The stream whose
    turn has the fewest statements goes next.
    """

    turn: Hashable
    limit: Limit | None
    categories: set[str]
    quartets: Iterator[SharingViews]


def scheduled(task: BuildTask) -> Iterator[Quartet]:
    """Every quartet that the exam could have, in the exam's order. The caller stops when it has enough."""
    options, streams = task.options, _streams(task)
    by_turn: Counter[Hashable] = Counter()  # statements, by their turn
    by_limit: Counter[tuple[Limit | None, str]] = Counter()  # statements, by their limit and category
    taken: set[int] = set()

    def has_room(limit: Limit | None) -> bool:
        if limit is None:
            return True
        own = sum(count for (each, _), count in by_limit.items() if each == limit)
        total = sum(count for (_, category), count in by_limit.items() if category in limit.categories)
        rivals = (each for each in streams if each.limit != limit and not each.categories.isdisjoint(limit.categories))
        is_alone = own == total and not any(rivals)
        return is_alone or own + QUARTET <= max(limit.allowance, limit.share * (total + QUARTET))

    # Of the streams that share a turn, a limited one goes first whenever it has room.
    while stream := next(
        (each for each in sorted(streams, key=lambda s: (by_turn[s.turn], s.limit is None)) if has_room(each.limit)),
        None,
    ):
        if (quartets := next(stream.quartets, None)) is None:
            streams.remove(stream)
            continue
        for quartet in quartets:
            claim = quartet.claims[0]
            limit = _limit_on_paint(quartet, options) or _limit_of(type(claim), claim.category, options)
            turn = _turn_of(claim, options)
            if quartet.number not in taken and turn is not None and has_room(limit):
                taken.add(quartet.number)
                statements = len(quartet.claims) * len(quartet.sides)
                by_turn[turn] += statements
                by_limit[limit, claim.category] += statements
                yield quartet


def _limit_of(kind: type[Claim], category: str, options: BuildOptions) -> Limit | None:
    if options.is_connected:
        return LONG_FROM_BOXES if kind is Position else None
    if kind.most_of_category is not None:
        return Limit(kind.most_of_category, (category,))
    return EASY if category in EASY_CATEGORIES else None


def _limit_on_paint(quartet: Quartet, options: BuildOptions) -> Limit | None:
    """The limit on a quartet that has paint but is no swap, or None if there is none for it in this kind of exam."""
    is_single = quartet.edit == "repaint" and options.kind in ("capabilities", "clean")
    return SINGLE_REPAINTS.get(quartet.claims[0].category) if is_single else None


def _turn_of(claim: Claim, options: BuildOptions) -> Hashable | None:
    """The turn that a claim's statements count towards, or None if the exam has no chains of its length.

    That is its category, with its number of hops if it is a chain. Short chains would otherwise crowd out long ones.
    """
    length = len(claim.phrases()) - 1
    return (claim.category, length) if not length or length in options.hops else None


def _streams(task: BuildTask) -> list[Stream]:
    """One stream for each category and limit. A complexity exam has one for each limit, over all its categories."""
    options, search = task.options, Search(task)
    kinds: defaultdict[tuple[str, Limit | None], list[KindInCategory]] = defaultdict(list)
    for category in options.categories:
        for kind in task.kinds(category):
            kinds["" if options.is_connected else category, _limit_of(kind, category, options)].append((kind, category))
    if options.is_connected:
        # Hop counts are compared on the quartets that reach them all, so the deepest come first, whatever their
        # category. One that stops at two hops has a focus that stands out, and shows no curve.
        depths = sorted((count for count in options.hops if count >= min(3, max(options.hops))), reverse=True)
        return [
            Stream(
                "", limit, {category for _, category in own}, chain(*[search.quartets(own, each) for each in depths])
            )
            for (_, limit), own in kinds.items()
        ]
    return [
        Stream((category, length), limit, {category}, search.quartets(own, chain=length))
        for (category, limit), own in kinds.items()
        for length in (options.hops if options.kind == "chains" else (0,))
    ]
