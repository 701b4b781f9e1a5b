"""A focus and its twin in their views, before any context or wording."""

from collections.abc import Sequence
from typing import NamedTuple

import xxhash

from sceneprobe.generators.claims.claim import Claim, Verdict
from sceneprobe.generators.reliability.scene_view import SceneView
from sceneprobe.generators.scene_graph import REPAINTED, SceneEntity, SceneGraph, ScenePhrase


class QuartetSide(NamedTuple):
    """One view, with the verdict and the key of each of the quartet's claims there."""

    picture: SceneView
    verdicts: tuple[Verdict, ...]
    keys: tuple[str, ...]

    @property
    def main(self) -> int:
        """The place of the claim that is true here. A side of a half quartet may have only a false one."""
        return 0 if self.verdicts[0].holds else len(self.verdicts) - 1

    @property
    def entities(self) -> tuple[SceneEntity, ...]:
        return self.verdicts[self.main].entities


class Quartet(NamedTuple):
    """Two claims on two views. A half quartet has one claim, and a pair with a resampled negative has one view."""

    claims: tuple[Claim, ...]
    sides: tuple[QuartetSide, ...]
    number: int  # for the choices that must be the same in every exam that grows from this quartet

    @property
    def key(self) -> str:
        return f"{self.number:016x}"

    @property
    def is_candidate(self) -> bool:
        return any(verdict.candidate for side in self.sides for verdict in side.verdicts)

    @property
    def scenes(self) -> set[SceneGraph]:
        """One if the twin was made from the same photograph, and otherwise two."""
        return {side.picture.scene for side in self.sides}

    @property
    def deciding_phrases(self) -> list[ScenePhrase]:
        return [phrase for side in self.sides for phrase in side.verdicts[side.main].phrases[:1]]

    @property
    def edit(self) -> str | None:
        """ "swap" if the views are repainted in the same colors on other things, and "repaint" for any other paint."""
        first, last = self.sides[0].picture.visible_paint, self.sides[-1].picture.visible_paint
        is_swap = first.keys() == last.keys() and first != last and sorted(first.values()) == sorted(last.values())
        rests_on_paint = any(phrase.origin == REPAINTED for phrase in self.sides[0].verdicts[0].phrases)
        return "swap" if is_swap and rests_on_paint else "repaint" if first or last else None

    def tightest(self, shape: float) -> "Quartet | None":
        """The same things and verdicts in the smallest views of one shape."""
        sides: list[QuartetSide] = []
        for side in self.sides:
            claim = self.claims[side.main]
            if sides and len(self.scenes) == 1:
                view: SceneView | None = side.picture.through(sides[0].picture.window)
            else:
                windows = claim.windows(side.picture.through(None), side.entities, tightest=True)
                view = next(windows.of_shape(shape, tightest=True), None)
            if view is None:
                return None
            tight = side._replace(picture=view, verdicts=tuple(each.judge(view) for each in self.claims))
            same_verdicts = all(a.holds is b.holds for a, b in zip(tight.verdicts, side.verdicts, strict=True))
            if not same_verdicts or (claim.referents and tight.entities != side.entities):
                return None
            sides.append(tight)
        is_edited_alike = len({bool(side.picture.visible_paint) for side in sides}) == 1
        return self._replace(sides=tuple(sides)) if is_edited_alike else None


def quartet_of(claims: Sequence[Claim], judged: Sequence[tuple[SceneView, Sequence[Verdict]]]) -> Quartet:
    sides: list[QuartetSide] = []
    for picture, verdicts in judged:
        keys = [claim.key(picture, verdict.entities) for claim, verdict in zip(claims, verdicts, strict=True)]
        # In a mirror each claim about places stands for the other, said of the image as it is.
        things = judged[0][1][0].entities
        is_about_paint = any(phrase.origin == REPAINTED for phrase in verdicts[0].phrases)
        is_swapped = picture.mirror and not is_about_paint and verdicts[0].entities in (things, things[::-1])
        sides.append(QuartetSide(picture, tuple(verdicts), sides[0].keys[::-1] if is_swapped else tuple(keys)))
    parts = [key for side in sides for key in side.keys] + [str(claim.phrases()) for claim in claims]
    return Quartet(tuple(claims), tuple(sides), drawn(*parts))


def doubt_of(phrase: ScenePhrase | None) -> int:
    """Sorts the phrases that an exam takes first. Where not all who answered agreed, a reader is more often in doubt
    too. What is derived from boxes comes last, since there is no end of it."""
    if phrase is None or phrase.origin == "derived":
        return 2
    return int(phrase.origin == "answered" and phrase.confidence not in (None, 0, 1))


def drawn(*parts: object) -> int:
    """A random number that depends on these alone, so that a change elsewhere in the graph changes nothing here."""
    return xxhash.xxh3_64_intdigest("\n".join(map(str, parts)).encode())
