"""A sighting: a claim that one image bears out, with the views of that image in which it may be stated."""

from collections.abc import Callable
from functools import cached_property
from itertools import islice
from math import inf
from typing import NamedTuple

from sceneprobe.generators.claims.claim import UNSAID, Claim, Instance, Verdict
from sceneprobe.generators.reliability.scene_view import SceneView
from sceneprobe.generators.reliability.windows import SHAPES, Windows
from sceneprobe.generators.stable_random import stable_random


class CropShape(NamedTuple):
    """A request for the widest close-up that has this shape and at most this area.

    Where a crop is expected, None stands for the whole picture.
    """

    shape: float  # width over height
    largest: float = inf  # in pixels


CLOSE_UPS = tuple(map(CropShape, SHAPES))
CROPS = (None, *CLOSE_UPS)  # in the order of preference
MOST_PLACES = 9  # the most close-ups of one shape that are tried, to find one with enough context for a long statement
CANDIDATE = "it waits for a person to confirm it"
LITTLE_CONTEXT = "its images have too little context"

# Whether a view holds enough true phrases for a long statement, none of which gives away these alternative claims.
# With None for the view: whether any view of the image could.
ContextTest = Callable[[SceneView | None, tuple[Claim, ...]], bool]


class Sighting:
    """One claim on one image. It finds the crops in which the claim is clear, and judges other claims in them.

    Views and verdicts are worked out when they are first asked for, since most sightings never find a twin.
    """

    def __init__(
        self, instance: Instance, whole: SceneView, rank: int, seed: int, in_slice: bool, with_candidates: bool = False
    ) -> None:
        self.instance = instance
        self.claim = instance.claim
        self.whole = whole  # the uncropped view that the claim was found in
        self.rank = rank  # its image's place in the exam's random order
        self.in_slice = in_slice  # the user's slice asks for it, or there is no slice
        self.with_candidates = with_candidates  # it may rest on a phrase that waits for a person to confirm it
        self.is_paired = False
        self.doubt = ""  # why the last view that was tried would not do
        self._seed = seed
        self._has_context: ContextTest | None = None
        self._views: dict[CropShape | None, SceneView | None] = {}
        self._verdicts: dict[tuple[CropShape | None, Claim], Verdict] = {}

    @cached_property
    def random_key(self) -> int:
        """A number for putting sightings in a random order. It depends only on this sighting and the seed."""
        phrase = self.instance.phrase
        return stable_random(self._seed, phrase.key if phrase else self.whole.scene.image.key, self.claim.phrases())

    def require(self, has_context: ContextTest) -> None:
        """Accepts from now on only the views that hold enough context for a long statement."""
        self._has_context = has_context
        self._views, self._verdicts = {}, {}
        self.__dict__.pop("can_be_stated", None)

    def view(self, crop: CropShape | None) -> SceneView | None:
        """The view with this crop in which the claim may be stated, if there is one."""
        if crop not in self._views:
            self._views[crop] = None
            if self._has_context and not self._has_context(None, ()):
                self.doubt = LITTLE_CONTEXT
                return None
            for view in [self.whole] if crop is None else islice(self._windows.of_shape(*crop), MOST_PLACES):
                verdict = self._verdicts[crop, self.claim] = self.claim.judge(view)
                if not (doubt := self._why_not_stated(view, verdict)):
                    self._views[crop] = view
                    break
                self.doubt = doubt
                if doubt != LITTLE_CONTEXT:  # Only that depends on where the window lies.
                    break
        return self._views[crop]

    def _why_not_stated(self, view: SceneView, verdict: Verdict) -> str:
        if verdict.holds is not self.instance.holds:
            return verdict.reason or UNSAID
        if self.instance.phrase and verdict.phrases[:1] != (self.instance.phrase,):
            return "another phrase says the same"
        if verdict.candidate and not self.with_candidates:
            return CANDIDATE
        return LITTLE_CONTEXT if self._has_context and not self._has_context(view, ()) else ""

    @cached_property
    def can_be_stated(self) -> bool:
        """Whether the claim is clear in any view of the image."""
        return bool(self.view(None) or (self._windows and any(map(self.view, CLOSE_UPS))))

    @cached_property
    def _windows(self) -> Windows:
        return self.claim.windows(self.whole, self.instance.entities)

    def verdict(self, crop: CropShape | None, claim: Claim) -> Verdict:
        """The verdict of any claim in this sighting's view with this crop. That view must exist."""
        if (crop, claim) not in self._verdicts:
            view = self.view(crop)
            assert view
            self._verdicts[crop, claim] = claim.judge(view)
        return self._verdicts[crop, claim]

    def refutes(self, crop: CropShape | None, other: Claim) -> bool:
        """Whether the sighting has a view with this crop in which `other` is false, and nothing gives that away."""
        view = self.view(crop)
        return bool(view and self.verdict(crop, other).holds is False and self.is_fair_against(other, view))

    def is_fair_against(self, other: Claim, view: SceneView) -> bool:
        """Whether neither the view nor the context that it offers gives away which of the two claims is true."""
        return self.claim.is_fair_against(other, view) and (not self._has_context or self._has_context(view, (other,)))
