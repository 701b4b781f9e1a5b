"""Natural twins: two photographs that answer one question differently, each of which makes the other's claim false.

A *sighting* is a claim that one image bears out, and an image's *rank* is its place in the exam's random order. A
sighting is compared only with its neighbours in that order. So twins are photographs that a small exam shows anyway,
and a change to one image reaches few others. Images come in batches (*pages*), and sightings that find no twin wait for
the next page.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import cache
from math import inf, log
from operator import attrgetter, itemgetter
from typing import NamedTuple

from sceneprobe.generators.claims.claim import Claim
from sceneprobe.generators.pairing.quartet import Quartet, quartet_of
from sceneprobe.generators.pairing.sighting import CLOSE_UPS, CROPS, CropShape, Sighting
from sceneprobe.generators.reliability.scene_view import SceneView
from sceneprobe.generators.scene_graph import SceneGraph
from sceneprobe.generators.stable_random import stable_random
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.scenes.image_files.copies import is_copy


class PairingRound(NamedTuple):
    """How widely one pass of pairing searches. Each pass searches more widely, for the sightings that are left."""

    alternatives: int  # the number of other answers that each sighting tries
    neighbours: int  # the number of sightings that it tries on either side of its rank, for each of those answers
    # The largest `_size_difference` between two whole pictures. A shape can hint at the answer: portraits are more
    # often indoors.
    size_difference: float
    nearest_only: bool = False  # tries only the nearest answers, so that the hardest twins get their images first


ROUNDS = (PairingRound(6, 1, 0.1, nearest_only=True), PairingRound(12, 3, 0.1), PairingRound(24, 8, 0.25))
# With so few sightings of a question, their pictures' shapes can teach nothing, and the last round takes any two.
FEW_SIGHTINGS = 24
MOST_WAITING = 64  # the most unpaired sightings of one claim that are kept for the next page
# How many times its twin's area a close-up may have. With more, a crop's size could give the answer away: platelets are
# small and white cells large. Crowd-sourced things must fill much of their views, which leaves less choice.
MOST_UNEQUAL, MOST_UNEQUAL_IN_CROWD_DATA = 1.35, 4

# The sightings of one question, by their claim and whether it holds. Each list is in the order of ranks.
SightingsByAnswer = dict[tuple[Claim, bool], list[Sighting]]
Shown = tuple[Sighting, CropShape | None]  # a sighting, and which of its views
_RANK = attrgetter("rank")


class NaturalTwins:
    """Pairs the sightings of one kind of claim, a page of images at a time."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._waiting: defaultdict[Hashable, SightingsByAnswer] = defaultdict(dict)
        self._called_false: set[tuple[SceneGraph, Claim]] = set()

    def quartets(self, sightings: list[Sighting]) -> list[Quartet]:
        """The quartets that these sightings make with each other, and with unpaired ones from earlier pages."""
        by_question: defaultdict[Hashable, list[Sighting]] = defaultdict(list)
        for sighting in sorted(sightings, key=attrgetter("random_key")):
            by_question[_pool_of(sighting)].append(sighting)
        quartets = []
        for question, new in by_question.items():
            answers = self._waiting[question]
            for sighting in new:
                answers.setdefault((sighting.claim, sighting.instance.holds), []).append(sighting)
            if len(answers) > 1 and not _is_outside_the_slice(answers):
                quartets += [*self._whole_quartets(new, answers), *_half_quartets(new, answers)]
            for same in answers.values():
                same[:] = sorted((each for each in same if not each.is_paired), key=_RANK)[-MOST_WAITING:]
        return quartets

    def _whole_quartets(self, new: list[Sighting], answers: SightingsByAnswer) -> Iterator[Quartet]:
        """Yields the quartets of two claims. Each pass lists the twins within reach, and takes the hardest first."""
        alternatives = cache(lambda claim: self._alternatives(claim, answers))
        is_few = sum(map(len, answers.values())) <= FEW_SIGHTINGS
        for round in ROUNDS:
            size_difference = inf if is_few and round is ROUNDS[-1] else round.size_difference
            for same in answers.values():
                same[:] = sorted((each for each in same if not each.is_paired and each.can_be_stated), key=_RANK)
            available = {claim for (claim, holds), same in answers.items() if holds and same}
            in_slice = {claim for claim in available if any(each.in_slice for each in answers[claim, True])}
            possible, tried = [], set()
            for a in (each for each in new if not each.is_paired and each.instance.holds and each.can_be_stated):
                others = [
                    each for each in alternatives(a.claim) if each.claim in (available if a.in_slice else in_slice)
                ]
                for other in _within_reach(a, others, round):
                    for b in _neighbours(a, answers[other.claim, True], round.neighbours):
                        if (key := a.random_key ^ b.random_key) not in tried:
                            tried.add(key)
                            if shown := _as_twins(a, b, size_difference):
                                possible.append(((other.distance, *_ease(*shown), key), *shown))
            for _, first, second in sorted(possible, key=itemgetter(0)):
                if self._are_free(first[0], second[0]):
                    yield _quartet(sorted((first, second), key=lambda each: each[0].claim.phrases()))

    def _alternatives(self, claim: Claim, answers: SightingsByAnswer) -> list["Alternative"]:
        """The other answers that could be this claim's twin, the nearest first."""
        others = (other for other, holds in answers if holds and other != claim)
        distances = ((claim.distance(other, self._lexicon), other) for other in others)
        found = [
            Alternative(each, stable_random(other.phrases()), other) for each, other in distances if each is not None
        ]
        return sorted(found, key=itemgetter(0, 1))

    def _are_free(self, a: Sighting, b: Sighting) -> bool:
        """Whether the sightings are unpaired, and would repeat no statement. If so, notes their false statements."""
        # A claim that names no one thing, such as "there is a dog", could be called false of one image many times.
        called_false = set() if a.claim.referents else {(a.whole.scene, b.claim), (b.whole.scene, a.claim)}
        if a.is_paired or b.is_paired or not self._called_false.isdisjoint(called_false):
            return False
        self._called_false |= called_false
        return True


class Alternative(NamedTuple):
    """Another answer to a claim's question, with its `Claim.distance`."""

    distance: int
    random_key: int
    claim: Claim


def _within_reach(sighting: Sighting, others: list[Alternative], round: PairingRound) -> list[Alternative]:
    """The alternatives that a sighting tries in this pass: the nearest, with ties broken at random."""
    if round.nearest_only:
        others = [each for each in others if each.distance == others[0].distance]
    if len(others) > round.alternatives:
        others = sorted(others, key=lambda each: (each.distance, sighting.random_key * each.random_key % (1 << 61)))
    return others[: round.alternatives]


def _pool_of(sighting: Sighting) -> Hashable:
    """The key of the pool within which a sighting may find its twin: its question, and the sort of its photograph.

    Twins both have image files or neither has, since a quartet is scored whole or not at all. Both come from people's
    answers or neither does, since reports set those apart. And both are repainted or neither is, so that the traces of
    paint say nothing about the label.
    """
    scene = sighting.whole.scene
    return sighting.claim.question, scene.image.path is None, scene.trust.asked, bool(sighting.whole.paint)


def _is_outside_the_slice(answers: SightingsByAnswer) -> bool:
    """True if no sighting of this question that can be stated is in the user's slice, so that it can be skipped."""
    every = [each for same in answers.values() for each in same]
    return not all(each.in_slice for each in every) and not any(each.in_slice and each.can_be_stated for each in every)


def _neighbours(sighting: Sighting, others: list[Sighting], reach: int) -> Iterator[Sighting]:
    """The unpaired `others` that are at most `reach` places from the sighting in the order of ranks.

    Copies of its own photograph, and frames of its own video, are left out.
    """
    place = bisect_left(others, sighting.rank, key=_RANK)
    image = sighting.whole.scene.image
    for twin in others[max(0, place - reach) : place + reach]:
        if not twin.is_paired and (sighting.in_slice or twin.in_slice):
            other = twin.whole.scene.image
            if not is_copy(image, other) and (image.dataset, image.photo) != (other.dataset, other.photo):
                yield twin


def _as_twins(a: Sighting, b: Sighting, size_difference: float) -> tuple[Shown, Shown] | None:
    """The two sightings in the first matching views in which each makes the other's claim false, or None."""
    crops = CROPS if _size_difference(a.whole, b.whole) <= size_difference else CLOSE_UPS
    for first, second in _matching_views(a, b, crops):
        if a.refutes(first, b.claim) and b.refutes(second, a.claim):
            return (a, first), (b, second)
    return None


def _matching_views(
    a: Sighting, b: Sighting, crops: Sequence[CropShape | None]
) -> Iterator[tuple[CropShape | None, CropShape | None]]:
    """The pairs of crops that give the two sightings views of one shape and of about one size.

    Where one close-up is larger, it is cut down to the size of the other.
    """
    is_crowd_data = a.whole.scene.trust.crowd and b.whole.scene.trust.crowd
    for most_unequal in (MOST_UNEQUAL, MOST_UNEQUAL_IN_CROWD_DATA)[: 1 + is_crowd_data]:
        for crop in crops:
            own = other = crop
            first, second = a.view(crop), b.view(crop)
            if crop and first and second and first.area != second.area:
                # The least allowance only makes up for the rounding of a window's sides.
                allowance = 1.05 if most_unequal == MOST_UNEQUAL else most_unequal
                if max(first.area, second.area) > (largest := allowance * min(first.area, second.area)):
                    smaller = crop._replace(largest=largest)
                    own, other = (smaller, crop) if first.area > second.area else (crop, smaller)
                    first, second = a.view(own), b.view(other)
            is_alike = first and second and bool(first.visible_paint) == bool(second.visible_paint)
            if is_alike and (not crop or _size_difference(first, second) <= log(most_unequal)):
                yield own, other


def _size_difference(a: SceneView | None, b: SceneView | None) -> float:
    """How much two views differ in width and height, on a log scale. 0 if they are equal or of unknown size."""
    if not (a and b and a.bounds and b.bounds):
        return 0
    return abs(log(a.bounds.w / b.bounds.w)) + abs(log(a.bounds.h / b.bounds.h))


def _ease(first: Shown, second: Shown) -> tuple[int, bool, int, float]:
    """A sort key that puts the hardest twins first: those with distractors, whose views differ in little else."""
    (a, crop), (b, other_crop) = first, second
    distractors = 0
    for (own, its), other in ((first, b), (second, a)):
        view = own.view(its)
        distractors += bool(view and other.claim.is_elsewhere(view, own.verdict(its, own.claim).entities))
    mixes_datasets = a.whole.scene.image.dataset != b.whole.scene.image.dataset
    return -distractors, mixes_datasets, bool(crop), round(_size_difference(a.view(crop), b.view(other_crop)), 1)


def _half_quartets(new: list[Sighting], answers: SightingsByAnswer) -> Iterator[Quartet]:
    """Pairs a true sighting with one of the same claim that is false, by a denial or because its image is empty."""
    for sighting in new:
        opposed = answers.get((sighting.claim, not sighting.instance.holds), [])
        for twin in _neighbours(sighting, opposed, MOST_WAITING):
            if not sighting.is_paired and (crops := next(_matching_views(sighting, twin, CROPS), None)):
                shown = zip((sighting, twin), crops, strict=True)
                yield _quartet(sorted(shown, key=lambda each: not each[0].instance.holds))


def _quartet(shown: list[Shown]) -> Quartet:
    """The quartet of two sightings, both of which are marked as paired."""
    claims = list(dict.fromkeys(each.claim for each, _ in shown))
    judged = []
    for each, crop in shown:
        each.is_paired = True
        view = each.view(crop)
        assert view
        judged.append((view, [each.verdict(crop, claim) for claim in claims]))
    return quartet_of(claims, judged)
