"""A focus and its twin, before any context or wording."""

from typing import NamedTuple

from sceneprobe.exams.statement import short_hash
from sceneprobe.generators.claim import Claim
from sceneprobe.generators.facts import Facts
from sceneprobe.generators.truths import Truth


class Side(NamedTuple):
    """One image, with what is true of it and what is false. A side of a half quartet lacks one of the two."""

    facts: Facts
    truth: Truth | None
    false: Claim | None
    witness: str | None
    mirror: bool = False


class Quartet(NamedTuple):
    sides: tuple[Side, ...]
    claims: tuple[Claim, ...]  # the first is true of the first side
    key: str
    fallback: bool

    @property
    def size(self) -> int:
        return 4 if len(self.sides) == len(self.claims) == 2 else 2

    @property
    def number(self) -> int:
        """For the choices that must be the same in every exam that grows from this quartet."""
        return int(self.key, 16)


def quartet_of(sides: tuple[Side, ...], claims: tuple[Claim, ...], fallback: bool = False) -> Quartet:
    parts = [side.facts.image.key for side in sides] + ["|".join(claim) for claim in claims]
    return Quartet(sides, claims, short_hash("\n".join(parts)), fallback)
