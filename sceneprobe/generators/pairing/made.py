"""Made twins: two views of one photograph that differ by a mirror, by paint, or by both.

A `Scheme` says which edits give the two views. The views are chosen first. `differences` then lists the claims, of all
categories, on which they differ, and `MadeTwins` chooses the crops in which those claims make quartets. This order
saves time, since encoding a view is most of the cost of scoring: one pair of views that tests color, possession and
position costs a third as much as three pairs that test one each.

In this module, `plain` is the photograph's unedited view, and a *window* is the rectangle of a crop, or None for the
whole picture.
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

# The most quartets of one `Difference.topic` on one pair of views. Answers on the same photograph are correlated, so
# more would hardly narrow an interval.
MOST_OF_A_TOPIC = 2
MOST_WINDOWS = 4  # The most crops that are compared in choosing one pair of views.

KindInCategory = tuple[type[Claim], str]  # a subclass of `Claim`, and one of the categories that it can test


class Difference(NamedTuple):
    """A claim on which a scheme's two views differ.

    `sighting` has the first view's claim, such as "the cup is red". `other` is the second view's answer to the same
    question, such as "the cup is blue".
    """

    sighting: Sighting
    other: Claim

    @property
    def topic(self) -> Hashable:
        """What the difference tests. A photograph gets one pair of views for each topic.

        A topic is usually a category. But a kind of claim that tests its category poorly, and so may fill only a share
        of it (`most_of_category`), has a separate topic. So have the claims of each number of phrases, as in chains.
        """
        claim = self.sighting.claim
        return claim.category, claim.most_of_category, len(claim.phrases())


def differences(
    plain: SceneView, scheme: Scheme, kinds: Sequence[KindInCategory], sight: Callable[[Instance, SceneView], Sighting]
) -> list[Difference]:
    """The claims that the scheme's two views answer differently, with the most reliable phrases first.

    They come from the annotations alone. No claim has been judged yet, so some will give no quartet. Those outside the
    user's slice are left out. `sight` makes a `Sighting` of an instance in a view.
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
            # Prefer an answer about the same entities. If there are two red cups and one is repainted, that cup's claim
            # must be compared with its own new color, and not with the other cup's.
            theirs = [each for each in theirs if set(each.entities) == set(instance.entities)] or theirs
            if theirs and all(each.claim != instance.claim for each in theirs):
                found.append(Difference(sight(instance, first), theirs[0].claim))
    found = [each for each in found if each.sighting.in_slice]
    return sorted(found, key=lambda each: (doubt_of(each.sighting.instance.phrase), each.sighting.random_key))


class MadeTwins:
    """Chooses the pairs of made views for one photograph. `quartets` has a list for each pair that was chosen.

    *Shared paint* is the same in both views, and lets a claim name a thing: "the purple chair". It is removed if no
    claim needs it. `keep_shared_paint` prevents that, since the other phrases of a long statement may describe it.
    """

    def __init__(self, plain: SceneView, keep_shared_paint: bool = False) -> None:
        self.quartets: list[list[Quartet]] = []
        self._plain = plain
        self._keep_shared_paint = keep_shared_paint
        self._covered: set[Hashable] = set()  # the topics that have a pair of views

    def still_open(self, kinds: Sequence[KindInCategory]) -> list[KindInCategory]:
        """Those of the `kinds` whose one-phrase statements have no pair of views yet on this photograph."""
        return [(kind, name) for kind, name in kinds if (name, kind.most_of_category, 1) not in self._covered]

    def add(self, scheme: Scheme, found: list[Difference]) -> None:
        """Adds pairs of the scheme's views, for the topics of `found` that have no pair yet.

        Each pair takes the crop that gives quartets on the most such topics. This repeats until no crop gives any.
        """
        while open_ones := [each for each in found if each.topic not in self._covered]:
            asked = [self._quartets_in(open_ones, scheme, window) for window in _windows(open_ones)]
            best = max(asked, key=lambda quartets: len({each.topic for each in quartets}), default=None)
            if not best:
                return
            self._covered.update(each.topic for each in best)
            self.quartets.append(self._with_fewest_edits(best, scheme))

    def _quartets_in(self, found: list[Difference], scheme: Scheme, window: Box | None) -> dict[Difference, Quartet]:
        """The quartets that the scheme's views give in this window. No two of one topic are about the same things."""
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
    """The windows that are worth trying, the largest first.

    Each topic suggests up to two. In a suggested window, one of the topic's claims is clearly true of the first view,
    and its `other` claim is false.
    """

    def of_topic(topic: Hashable) -> Iterator[Box | None]:
        for each in found:
            if each.topic == topic and each.sighting.can_be_stated:
                # None is the whole picture, so False stands for no crop at all.
                crop = next((crop for crop in CROPS if each.sighting.refutes(crop, each.other)), False)
                if crop is not False and (view := each.sighting.view(crop)):  # type: ignore[arg-type]
                    yield view.window

    topics = dict.fromkeys(each.topic for each in found)
    windows = dict.fromkeys(window for topic in topics for window in islice(of_topic(topic), 2))
    return sorted(windows, key=lambda window: -window.w * window.h if window else float("-inf"))[:MOST_WINDOWS]


def _quartet(difference: Difference, first: SceneView, second: SceneView) -> Quartet | None:
    """The quartet, if the claim is true of the first view alone and the other claim of the second alone.

    There is none if the claim waits for a person to confirm it, if its verdict rests on another phrase than the one
    that suggested it, or if a view gives the answer away. Otherwise the sighting is marked as paired.
    """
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
