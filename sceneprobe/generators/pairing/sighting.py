"""A claim that one image bears out, with the views in which it may be stated."""

from collections.abc import Callable
from functools import cached_property
from itertools import islice
from math import inf
from typing import NamedTuple

from sceneprobe.generators.claims.claim import UNSAID, Claim, Instance, Verdict
from sceneprobe.generators.pairing.quartet import drawn
from sceneprobe.generators.reliability.scene_view import SceneView
from sceneprobe.generators.reliability.windows import SHAPES, Windows


class Cut(NamedTuple):
    """What is asked of a close-up. In its place, None asks for the whole picture."""

    shape: float
    largest: float = inf  # in pixels


CLOSE_UPS = tuple(map(Cut, SHAPES))
VIEWS = (None, *CLOSE_UPS)
MOST_PLACES = 9  # for a window of one shape, in search of context
CANDIDATE = "it waits for a person to confirm it"
LITTLE_CONTEXT = "its images have too little context"

# Whether a view holds enough context that gives away none of these alternatives. With no view, whether any could.
ContextTest = Callable[[SceneView | None, tuple[Claim, ...]], bool]


class Sighting:
    """Views are worked out only when a twin asks for them."""

    def __init__(
        self, instance: Instance, whole: SceneView, rank: int, seed: int, starts: bool, with_candidates: bool = False
    ) -> None:
        self.instance = instance
        self.claim = instance.claim
        self.whole = whole
        self.rank = rank  # of its image
        self.starts = starts  # it is in the exam's slice, if there is one
        self.lot = drawn(seed, instance.phrase.key if instance.phrase else whole.scene.image.key, self.claim.phrases())
        self.with_candidates = with_candidates
        self.used = False
        self._has_context: ContextTest | None = None
        self.doubt = ""  # why the last view failed
        self._views: dict[Cut | None, SceneView | None] = {}
        self._judged: dict[tuple[Cut | None, Claim], Verdict] = {}

    def require(self, has_context: ContextTest) -> None:
        """From now on, only views that pass the test will do."""
        self._has_context = has_context
        self._views, self._judged = {}, {}
        self.__dict__.pop("can_be_stated", None)

    def view(self, cut: Cut | None) -> SceneView | None:
        """The widest view so cut, in which the judge agrees with the phrase, and for its sake."""
        if cut not in self._views:
            self._views[cut] = None
            if self._has_context and not self._has_context(None, ()):
                self.doubt = LITTLE_CONTEXT
                return None
            for view in [self.whole] if cut is None else islice(self._windows.of_shape(*cut), MOST_PLACES):
                verdict = self._judged[cut, self.claim] = self.claim.judge(view)
                if verdict.holds is not self.instance.holds:
                    self.doubt = verdict.reason or UNSAID
                elif self.instance.phrase and verdict.phrases[:1] != (self.instance.phrase,):
                    self.doubt = "another phrase says the same"
                elif verdict.candidate and not self.with_candidates:
                    self.doubt = CANDIDATE
                elif self._has_context and not self._has_context(view, ()):
                    self.doubt = LITTLE_CONTEXT
                    continue
                else:
                    self._views[cut] = view
                break
        return self._views[cut]

    @cached_property
    def can_be_stated(self) -> bool:
        return bool(self.view(None) or (self._windows and any(map(self.view, CLOSE_UPS))))

    @cached_property
    def _windows(self) -> Windows:
        return self.claim.windows(self.whole, self.instance.entities)

    def verdict(self, cut: Cut | None, claim: Claim) -> Verdict:
        """In the view so cut, which it must have."""
        if (cut, claim) not in self._judged:
            view = self.view(cut)
            assert view
            self._judged[cut, claim] = claim.judge(view)
        return self._judged[cut, claim]

    def refutes(self, cut: Cut | None, other: Claim) -> bool:
        view = self.view(cut)
        if not view or self.verdict(cut, other).holds is not False or not self.claim.is_fair_against(other, view):
            return False
        return not self._has_context or self._has_context(view, (other,))
