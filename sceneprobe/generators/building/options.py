"""The options of `build`, and the checks on them."""

from dataclasses import dataclass

from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.ladders import OF_HARD_EXAMS
from sceneprobe.generators.claims.chain import LONGEST
from sceneprobe.language.categories import CATEGORIES
from sceneprobe.scenes.geometry import VISIBLE_SHARE

MAX_HOPS = 8
DEFAULT_SIZE = 20_000
DEFAULT_HOPS = {"complexity": "1-5", "chains": f"1-{LONGEST}"}
CHOICES = {
    "kind": ("capabilities", "complexity", "clean", "chains", "hard"),
    "context": ("own", "shared", "scattered"),
    "negatives": ("twins", "resampled"),
    "split": (None, "train", "test"),
}


@dataclass(frozen=True)
class BuildOptions:
    kind: str = "capabilities"
    size: int = DEFAULT_SIZE
    seed: int = 0
    hops: tuple[int, ...] = (1,)
    context: str = "own"
    negatives: str = "twins"
    split: str | None = None
    categories: tuple[str, ...] = CATEGORIES
    min_share: float = VISIBLE_SHARE
    edits: bool = True  # whether things may be repainted
    ladders: tuple[str, ...] = OF_HARD_EXAMS  # the ladders to build, if the exam is a hard one

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if getattr(self, name) not in choices:
                allowed = ", ".join(filter(None, choices))
                raise SceneprobeError(f"{name} is {getattr(self, name)!r}, and must be one of: {allowed}.")
        if unknown := [name for name in self.categories if name not in CATEGORIES]:
            raise SceneprobeError(f"No category {unknown[0]!r}. The categories are: {', '.join(CATEGORIES)}.")
        if not self.categories:
            raise SceneprobeError(f"No category is named. The categories are: {', '.join(CATEGORIES)}.")
        if self.size < 4:
            raise SceneprobeError(f"The size is {self.size}, and a quartet alone has 4 statements.")
        if not 0 <= self.min_share < 1:
            raise SceneprobeError(f"min-share is {self.min_share}, and must be a share of the picture, from 0 to 1.")
        if self.kind == "chains" and (max(self.hops) > LONGEST or self.negatives != "twins"):
            raise SceneprobeError(f"A chain has 1 to {LONGEST} hops, and twins for its negatives.")
        if self.kind not in DEFAULT_HOPS and self.hops != (1,):
            raise SceneprobeError(f"A {self.kind} exam states one phrase at a time. For more: --kind complexity.")
        if not self.ladders or not set(self.ladders) <= set(OF_HARD_EXAMS):
            raise SceneprobeError(
                f"The ladders are {', '.join(self.ladders) or 'none'}, and must be among: {', '.join(OF_HARD_EXAMS)}. "
                "For sentence length: --kind complexity."
            )
        if self.kind != "hard" and self.ladders != OF_HARD_EXAMS:
            raise SceneprobeError("Only a hard exam has ladders. Add --kind hard.")
        if self.kind == "hard" and self.negatives != "twins":
            raise SceneprobeError("A hard exam has twins for its negatives, since its labels must be certain.")
        if self.kind != "complexity" and self.context != "own":
            raise SceneprobeError(f"A {self.kind} exam has no context. For {self.context} context: --kind complexity.")

    @property
    def is_connected(self) -> bool:
        """Whether every statement of several hops is a connected subgraph."""
        return self.kind == "complexity" and self.context == "own" and max(self.hops) > 1


def parse_hops(hops: str | int) -> tuple[int, ...]:
    """The hop counts in a value of `--hops`, such as "3", "1-5" or "1,3,5"."""
    counts: set[int] = set()
    for part in str(hops).split(","):
        ends = [end.strip() for end in part.split("-")]
        if len(ends) > 2 or not all(end.isdecimal() and len(end) < 4 and 1 <= int(end) <= MAX_HOPS for end in ends):
            raise SceneprobeError(f'Hops are {str(hops)!r}. Give counts from 1 to {MAX_HOPS}, such as "3" or "1-5".')
        low, high = sorted((int(ends[0]), int(ends[-1])))
        counts.update(range(low, high + 1))
    return tuple(sorted(counts))
