"""`Quartet`: two claims and two views, each claim true of one view, before any context or wording is added."""

from collections.abc import Sequence
from typing import NamedTuple

from sceneprobe.generators.claims.claim import Claim, Verdict
from sceneprobe.generators.reliability.scene_view import SceneView
from sceneprobe.generators.scene_graph import REPAINTED, SceneEntity, SceneGraph, ScenePhrase
from sceneprobe.generators.stable_random import stable_random


class QuartetSide(NamedTuple):
    """One view of a quartet. It has a verdict and a `Claim.key` for each of the quartet's claims, in their order."""

    view: SceneView
    verdicts: tuple[Verdict, ...]
    keys: tuple[str, ...]

    @property
    def main(self) -> int:
        """The index of the claim that is true in this view, or of the only claim if that one is false."""
        return 0 if self.verdicts[0].holds else len(self.verdicts) - 1

    @property
    def entities(self) -> tuple[SceneEntity, ...]:
        return self.verdicts[self.main].entities


class Quartet(NamedTuple):
    """Two claims on two views. A half quartet has one claim, and a pair with a resampled negative has one view."""

    claims: tuple[Claim, ...]
    sides: tuple[QuartetSide, ...]
    number: int  # a hash of its claims and things. It identifies the quartet, and seeds the choice of its wording.

    @property
    def key(self) -> str:
        return f"{self.number:016x}"

    @property
    def is_candidate(self) -> bool:
        """Whether the quartet rests on a phrase that a person must confirm first."""
        return any(verdict.candidate for side in self.sides for verdict in side.verdicts)

    @property
    def scenes(self) -> set[SceneGraph]:
        """The quartet's photographs: one if the twin was made, and two if it is natural."""
        return {side.view.scene for side in self.sides}

    @property
    def deciding_phrases(self) -> list[ScenePhrase]:
        return [phrase for side in self.sides for phrase in side.verdicts[side.main].phrases[:1]]

    @property
    def edit(self) -> str | None:
        """The rows' `edit`: "swap" if things trade the colors that decide, "repaint" for any other paint, or None."""
        first, last = self.sides[0].view.visible_paint, self.sides[-1].view.visible_paint
        is_swap = first.keys() == last.keys() and first != last and sorted(first.values()) == sorted(last.values())
        rests_on_paint = any(phrase.origin == REPAINTED for phrase in self.sides[0].verdicts[0].phrases)
        return "swap" if is_swap and rests_on_paint else "repaint" if first or last else None

    def tightest(self, shape: float) -> "Quartet | None":
        """The same quartet in its smallest views of one shape, or None if a verdict or a meaning would change."""
        sides: list[QuartetSide] = []
        for side in self.sides:
            claim = self.claims[side.main]
            if sides and len(self.scenes) == 1:
                view: SceneView | None = side.view.through(sides[0].view.window)
            else:
                windows = claim.windows(side.view.through(None), side.entities, tightest=True)
                view = next(windows.of_shape(shape, tightest=True), None)
            if view is None:
                return None
            tight = side._replace(view=view, verdicts=tuple(each.judge(view) for each in self.claims))
            same_verdicts = all(a.holds is b.holds for a, b in zip(tight.verdicts, side.verdicts, strict=True))
            if not same_verdicts or (claim.referents and tight.entities != side.entities):
                return None
            sides.append(tight)
        is_edited_alike = len({bool(side.view.visible_paint) for side in sides}) == 1
        return self._replace(sides=tuple(sides)) if is_edited_alike else None


def quartet_of(claims: Sequence[Claim], judged: Sequence[tuple[SceneView, Sequence[Verdict]]]) -> Quartet:
    """Makes a quartet of the claims. `judged` has each view with the verdict of every claim there."""
    sides: list[QuartetSide] = []
    for view, verdicts in judged:
        keys = [claim.key(view, verdict.entities) for claim, verdict in zip(claims, verdicts, strict=True)]
        # "A is left of B" in the mirror is "A is right of B" in the photograph. So the mirrored side takes the first
        # side's keys in reverse, and one rejection covers both.
        things = judged[0][1][0].entities
        is_about_paint = any(phrase.origin == REPAINTED for phrase in verdicts[0].phrases)
        is_swapped = view.mirror and not is_about_paint and verdicts[0].entities in (things, things[::-1])
        sides.append(QuartetSide(view, tuple(verdicts), sides[0].keys[::-1] if is_swapped else tuple(keys)))
    parts = [key for side in sides for key in side.keys] + [str(claim.phrases()) for claim in claims]
    return Quartet(tuple(claims), tuple(sides), stable_random(*parts))


def doubt_of(phrase: ScenePhrase | None) -> int:
    """A sort key that puts first the phrases that an exam should take first.

    Answers on which people disagreed come later, since a reader is more often in doubt about those too. Phrases that
    were derived from boxes come last, since there are so many of them.
    """
    if phrase is None or phrase.origin == "derived":
        return 2
    return int(phrase.origin == "answered" and phrase.confidence not in (None, 0, 1))
