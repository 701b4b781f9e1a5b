"""Made twins: two views of one photograph that differ by a mirror, by paint, or by both.

The views are chosen first, and every category is then asked what they differ on. Encoding a view is most of the cost
of scoring, so one pair that tests color, possession and position costs a third of three pairs that test one each.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from sceneprobe.generators.claims.claim import Claim, Instance
from sceneprobe.generators.pairing.quartet import Quartet, doubt_of, quartet_of
from sceneprobe.generators.pairing.schemes import Scheme
from sceneprobe.generators.pairing.sighting import CROPS, Sighting
from sceneprobe.generators.reliability.scene_view import NO_PAINT, SceneView
from sceneprobe.scenes.geometry import Box

MOST_OF_A_TOPIC = 2  # quartets on one pair of views. More would hardly narrow an interval.
MOST_WINDOWS = 4  # that are tried for one scheme

KindInCategory = tuple[type[Claim], str]


class Difference(NamedTuple):
    """A claim of a scheme's first view, and the other answer that its second view gives to the same question."""

    sighting: Sighting
    other: Claim

    @property
    def topic(self) -> Hashable:
        """What the difference tests: its category, with weak kinds of claim and chains of each length counted apart.

        A photograph gets one pair of views for each topic.
        """
        claim = self.sighting.claim
        return claim.category, claim.most_of_category, len(claim.phrases())


def differences(
    plain: SceneView, scheme: Scheme, kinds: Sequence[KindInCategory], sight: Callable[[Instance, SceneView], Sighting]
) -> list[Difference]:
    """The claims that the scheme's two views answer differently, with the most reliable phrases first.

    They are only proposals, since no claim has been judged yet. `sight` makes a `Sighting` of an instance in a view.
    """
    first, second = scheme.views(plain)
    found = []
    for kind, category in kinds:
        own = [instance for instance in kind.instances(first, category) if instance.holds]
        answers: defaultdict[Hashable, list[Instance]] = defaultdict(list)
        for instance in kind.instances(second, category) if own else ():
            answers[instance.claim.question].append(instance)
        for instance in own:
            theirs = [each for each in answers[instance.claim.question] if each.holds]
            # Of two red cups, the twin of one is what became of that cup.
            theirs = [each for each in theirs if set(each.entities) == set(instance.entities)] or theirs
            if theirs and all(each.claim != instance.claim for each in theirs):
                found.append(Difference(sight(instance, first), theirs[0].claim))
    found = [each for each in found if each.sighting.in_slice]
    return sorted(found, key=lambda each: (doubt_of(each.sighting.instance.phrase), each.sighting.random_key))


class MadeTwins:
    """Chooses the pairs of made views for one photograph. `quartets` has a list for each pair that was chosen."""

    def __init__(self, plain: SceneView, keep_shared_paint: bool = False) -> None:
        self.quartets: list[list[Quartet]] = []
        self._plain = plain
        self._keep_shared_paint = keep_shared_paint  # though no claim needs it, since long statements may describe it
        self._covered: set[Hashable] = set()  # the topics that have a pair of views

    def still_open(self, kinds: Sequence[KindInCategory]) -> list[KindInCategory]:
        """Those of the `kinds` whose one-phrase statements have no pair of views yet on this photograph."""
        return [(kind, name) for kind, name in kinds if (name, kind.most_of_category, 1) not in self._covered]

    def add(self, scheme: Scheme, found: list[Difference]) -> None:
        """Adds pairs of its views until no crop covers a new topic. Each takes the crop that covers most."""
        while open_ones := [each for each in found if each.topic not in self._covered]:
            asked = [self._asked(open_ones, scheme, window) for window in _windows(open_ones)]
            best = max(asked, key=lambda quartets: len({each.topic for each in quartets}), default=None)
            if not best:
                return
            self._covered.update(each.topic for each in best)
            self.quartets.append(self._with_fewest_edits(best, scheme))

    def _asked(self, found: list[Difference], scheme: Scheme, window: Box | None) -> dict[Difference, Quartet]:
        """The quartets that the scheme's views give in this window, about different things within a topic."""
        views = scheme.views(self._plain.through(window))
        quartets = {}
        counts: Counter[Hashable] = Counter()
        subjects = set()
        for each in found:
            subject = each.topic, frozenset(each.sighting.instance.entities)
            if counts[each.topic] < MOST_OF_A_TOPIC and subject not in subjects and (made := _quartet(each, *views)):
                quartets[each] = made
                counts[each.topic] += 1
                subjects.add(subject)
        return quartets

    def _with_fewest_edits(self, asked: dict[Difference, Quartet], scheme: Scheme) -> list[Quartet]:
        """The same quartets without the mirror or the paint that none of them needs."""
        cropped = self._plain.through(next(iter(asked.values())).sides[0].view.window)
        quartets = list(asked.values())
        simplifications: list[dict] = [{"mirror": False}, {"first": NO_PAINT, "second": NO_PAINT}]
        for change in simplifications + [{"shared": NO_PAINT}] * (not self._keep_shared_paint):
            if (simpler := scheme._replace(**change)) != scheme:
                again = [_quartet(each, *simpler.views(cropped)) for each in asked]
                if all(again):
                    scheme, quartets = simpler, list(filter(None, again))
        return quartets


def _windows(found: list[Difference]) -> list[Box | None]:
    """A few crops that are worth trying, from the widest: those in which some claim of each topic is clear."""

    def of_topic(topic: Hashable) -> Iterator[Box | None]:
        for each in found:
            if each.topic == topic and each.sighting.can_be_stated:
                crop = next((crop for crop in CROPS if each.sighting.refutes(crop, each.other)), False)
                if crop is not False and (view := each.sighting.view(crop)):  # type: ignore[arg-type]
                    yield view.window

    topics = dict.fromkeys(each.topic for each in found)
    windows = dict.fromkeys(window for topic in topics for window in islice(of_topic(topic), 2))
    return sorted(windows, key=lambda window: -window.w * window.h if window else float("-inf"))[:MOST_WINDOWS]


def _quartet(difference: Difference, first: SceneView, second: SceneView) -> Quartet | None:
    """The quartet, if the claim is true of the first view alone and the other claim of the second alone."""
    sighting, other = difference
    claim, phrase = sighting.claim, sighting.instance.phrase
    own = claim.judge(first)
    if own.holds is not True or own.candidate or (phrase and own.phrases[:1] != (phrase,)):
        return None
    verdicts = [own, other.judge(first)], [claim.judge(second), other.judge(second)]
    if [each.holds for side in verdicts for each in side] != [True, False, False, True]:
        return None
    if not (sighting.is_fair_against(other, first) and other.is_fair_against(claim, second)):
        return None
    sighting.is_paired = True
    return quartet_of((claim, other), list(zip((first, second), verdicts, strict=True)))
