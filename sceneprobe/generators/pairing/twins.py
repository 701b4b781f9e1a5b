"""Pairs each sighting with its twin: a view of another image where an alternative is true, each false of the other.

Only near neighbours in the order of images are weighed. So twins are images that a small exam shows anyway,
and a change to one image reaches few others. Those left over wait for the images that are read later.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import cache
from math import inf, log
from operator import attrgetter, itemgetter

from sceneprobe.generators.claims.claim import Claim
from sceneprobe.generators.pairing.quartet import Quartet, drawn, quartet_of
from sceneprobe.generators.pairing.sighting import CLOSE_UPS, VIEWS, Cut, Sighting
from sceneprobe.generators.reliability.scene_view import SceneView
from sceneprobe.generators.scene_graph import SceneGraph
from sceneprobe.language.lexicon import Lexicon

# For each round: how many alternatives a sighting tries, how many neighbours on either side for each, and how unlike
# two whole pictures may be. Portraits are more often indoors, so their shape alone could give a label away.
ROUNDS = ((6, 1, 0.1), (12, 3, 0.1), (24, 8, 0.25))
# Among so few there is no such habit to learn, and no choice of twins.
FEW = 24
MOST_WAITING = 64  # of one claim
# Of two close-ups, the larger has at most this many times the area, or its size could give the value away.
MOST_UNEQUAL = 4

Line = list[Sighting]  # those of one claim, by rank
Lines = dict[tuple[Claim, bool], Line]  # those of one frame, by their claim and whether it holds
Shown = tuple[Sighting, Cut | None]  # a sighting, and which of its views
_RANK = attrgetter("rank")


class Twins:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._waiting: defaultdict[Hashable, Lines] = defaultdict(dict)
        self._called_false: set[tuple[SceneGraph, Claim]] = set()

    def quartets(self, sightings: list[Sighting]) -> list[Quartet]:
        """All that these make with each other, and with those that wait."""
        quartets = []
        frames: defaultdict[Hashable, list[Sighting]] = defaultdict(list)
        for sighting in sorted(sightings, key=attrgetter("lot")):
            if quartet := _in_mirror(sighting):
                quartets.append(quartet)
            else:
                frames[_frame(sighting)].append(sighting)
        for frame, new in frames.items():
            lines = self._waiting[frame]
            for sighting in new:
                lines.setdefault((sighting.claim, sighting.instance.holds), []).append(sighting)
            if len(lines) > 1 and not _is_outside_the_slice(lines):
                quartets += self._paired(new, lines)
            for line in lines.values():
                line[:] = sorted((each for each in line if not each.used), key=_RANK)[-MOST_WAITING:]
        return quartets

    def _paired(self, new: list[Sighting], lines: Lines) -> Iterator[Quartet]:
        alternatives = cache(lambda claim: self._alternatives(claim, lines))
        is_few = sum(map(len, lines.values())) <= FEW
        for number, (breadth, reach, unlike) in enumerate(ROUNDS):
            most_unlike = inf if is_few and number == len(ROUNDS) - 1 else unlike
            for line in lines.values():
                line[:] = sorted((each for each in line if not each.used and each.can_be_stated), key=_RANK)
            offers = []
            tried: set[int] = set()
            filled = {claim for (claim, holds), line in lines.items() if holds and line}
            starting = {claim for claim in filled if any(each.starts for each in lines[claim, True])}
            for a in (each for each in new if not each.used and each.instance.holds and each.can_be_stated):
                others = [each for each in alternatives(a.claim) if each[1] in (filled if a.starts else starting)]
                # The hardest twins go first, before easier ones have taken their images.
                others = [each for each in others if number or each[0] == others[0][0]]
                if len(others) > breadth:
                    others = sorted(others, key=lambda each: (each[0], a.lot * each[2] % (1 << 61)))[:breadth]
                near = (
                    (distance, b) for distance, other, _ in others for b in _neighbours(a, lines[other, True], reach)
                )
                for distance, b in near:
                    if (lot := a.lot ^ b.lot) not in tried:
                        tried.add(lot)
                        if shown := _as_twins(a, b, most_unlike):
                            offers.append(((distance, *_ease(*shown), lot), *shown))
            yield from self._accepted(offers)
        for sighting in new:
            if not sighting.used and (opposed := lines.get((sighting.claim, not sighting.instance.holds))):
                halves = (_half(sighting, twin) for twin in _neighbours(sighting, opposed, MOST_WAITING))
                if quartet := next(filter(None, halves), None):
                    yield quartet

    def _alternatives(self, claim: Claim, lines: Lines) -> list[tuple[int, Claim, int]]:
        """The nearest first, each with its distance and a random number."""
        others = [(claim.distance(other, self._lexicon), other) for other, holds in lines if holds and other != claim]
        found = [(distance, other, drawn(other.phrases())) for distance, other in others if distance is not None]
        return sorted(found, key=lambda each: (each[0], each[2]))

    def _accepted(self, offers: list[tuple[tuple, Shown, Shown]]) -> Iterator[Quartet]:
        """The best first, as long as both sightings are free."""
        for _, first, second in sorted(offers, key=itemgetter(0)):
            a, b = first[0], second[0]
            # A claim that names no one thing could be called false of one image in several quartets.
            called_false = set() if a.claim.referents else {(a.whole.scene, b.claim), (b.whole.scene, a.claim)}
            if not (a.used or b.used) and self._called_false.isdisjoint(called_false):
                self._called_false |= called_false
                yield _taken(sorted((first, second), key=lambda each: each[0].claim.phrases()))


def _is_outside_the_slice(lines: Lines) -> bool:
    """Then none of the others need be judged."""
    every = [each for line in lines.values() for each in line]
    return not all(each.starts for each in every) and not any(each.starts and each.can_be_stated for each in every)


def _as_twins(a: Sighting, b: Sighting, most_unlike: float) -> tuple[Shown, Shown] | None:
    """In the first matching views, if there are any, in which each has the other's claim false."""
    cuts = VIEWS if _unlikeness(a.whole, b.whole) <= most_unlike else CLOSE_UPS
    for first, second in _matching(a, b, cuts):
        if a.refutes(first, b.claim) and b.refutes(second, a.claim):
            return (a, first), (b, second)
    return None


def _frame(sighting: Sighting) -> Hashable:
    """A quartet can be scored whole or not at all, and one made of people's answers is reported apart."""
    scene = sighting.whole.scene
    return sighting.claim.frame, scene.image.path is None, scene.trust.asked


def _neighbours(sighting: Sighting, line: Line, reach: int) -> Iterator[Sighting]:
    place = bisect_left(line, sighting.rank, key=_RANK)
    image = sighting.whole.scene.image
    for twin in line[max(0, place - reach) : place + reach]:
        if not twin.used and (sighting.starts or twin.starts) and not image.is_copy_of(twin.whole.scene.image):
            yield twin


def _matching(a: Sighting, b: Sighting, cuts: Sequence[Cut | None]) -> Iterator[tuple[Cut | None, Cut | None]]:
    """For views of one shape and about one size: the widest of both, and after those, the larger one cut down."""
    unequal = []
    for cut in cuts:
        if (first := a.view(cut)) and (second := b.view(cut)):
            if cut and _unlikeness(first, second) > log(MOST_UNEQUAL):
                unequal.append((cut, first.area, second.area))
            else:
                yield cut, cut
    for cut, *areas in unequal:
        smaller = cut._replace(largest=MOST_UNEQUAL * min(areas))
        own, other = (smaller, cut) if areas[0] > areas[1] else (cut, smaller)
        if a.view(own) and b.view(other):
            yield own, other


def _unlikeness(a: SceneView | None, b: SceneView | None) -> float:
    """Of two views' sizes and shapes: 0 if they are equal or unknown."""
    if not (a and b and a.bounds and b.bounds):
        return 0
    return abs(log(a.bounds.w / b.bounds.w)) + abs(log(a.bounds.h / b.bounds.h))


def _ease(first: Shown, second: Shown) -> tuple[int, bool, int, float]:
    """Lower is better: the false value is on another thing, and nothing but the subject tells the two views apart."""
    (a, cut), (b, other_cut) = first, second
    distractors = 0
    for (own, its), other in ((first, b), (second, a)):
        view = own.view(its)
        distractors += bool(view and other.claim.is_elsewhere(view, own.verdict(its, own.claim).entities))
    is_mixed = a.whole.scene.image.dataset != b.whole.scene.image.dataset
    place = VIEWS.index(cut) if cut == other_cut else len(VIEWS)
    return -distractors, is_mixed, place, round(_unlikeness(a.view(cut), b.view(other_cut)), 1)


def _taken(shown: list[Shown]) -> Quartet:
    claims = list(dict.fromkeys(each.claim for each, _ in shown))
    judged = []
    for each, cut in shown:
        each.used = True
        view = each.view(cut)
        assert view
        judged.append((view, [each.verdict(cut, claim) for claim in claims]))
    return quartet_of(claims, judged)


def _half(a: Sighting, b: Sighting) -> Quartet | None:
    """One claim on two images: one that bears it out, and one where a person denied it or that is empty."""
    if not (cuts := next(_matching(a, b, VIEWS), None)):
        return None
    return _taken(sorted(zip((a, b), cuts, strict=True), key=lambda each: not each[0].instance.holds))


def _in_mirror(sighting: Sighting) -> Quartet | None:
    claim = sighting.claim
    other = claim.reflection(sighting.whole) if sighting.starts and sighting.instance.holds else None
    if other is None:
        return None
    for cut in VIEWS:
        if (view := sighting.view(cut)) and sighting.refutes(cut, other):
            mirror = view.mirrored()
            verdicts = claim.judge(mirror), other.judge(mirror)
            if (verdicts[0].holds, verdicts[1].holds) == (False, True) and other.is_fair_against(claim, mirror):
                sighting.used = True
                plain = [sighting.verdict(cut, claim), sighting.verdict(cut, other)]
                return quartet_of((claim, other), [(view, plain), (mirror, verdicts)])
    return None
