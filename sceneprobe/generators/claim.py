"""What a statement says, before it is put into words."""

from typing import NamedTuple

from sceneprobe.generators.framing import OPPOSITE_FRAMING, SIDES
from sceneprobe.language.lexicon import Lexicon

OTHER_SIDE = {"left": "right", "right": "left"}


class Claim(NamedTuple):
    """One phrase, said of nouns rather than entities, so that it can be put to any image.

    Global      ("room", "", "is", "", "kitchen"), ("presence", "dog", "is", "", "present"),
                ("counting", "dog", "at least", "", "4")
    Attribute   ("color", "dog", "is", "", "black")
    Relation    ("spatial", "dog", "to the left of", "cat", "")
    Framing     ("spatial", "dog", "in", "", "left half"), ("compare", "dog", "spans", "", "more than half the width")
    Possession  ("possession", "man", "wearing", "hat", "red")

    `side` singles out one of two namesakes as the subject. If the object has that name too, it is the other one.
    """

    category: str
    subject: str
    predicate: str
    object: str = ""
    value: str = ""
    side: str = ""

    @property
    def nouns(self) -> tuple[str, ...]:
        return (self.subject, self.object) if self.object else (self.subject,) if self.subject else ()

    @property
    def object_side(self) -> str:
        return OTHER_SIDE[self.side] if self.side and self.object == self.subject else ""

    def triplet(self) -> tuple[str, str, str]:
        subject = f"{self.subject} on the {self.side}" if self.side else self.subject or self.category
        target = f"{self.object} on the {self.object_side}" if self.object_side else self.object
        predicate = f"count {self.predicate}" if self.category == "counting" else self.predicate
        return subject, predicate, f"{self.value} {target}".strip()


def reflected(claim: Claim, lexicon: Lexicon) -> Claim | None:
    """For a claim that a mirror makes false, the one that it makes true."""
    if claim.value in SIDES:
        return claim._replace(value=OPPOSITE_FRAMING[claim.value])
    if claim.object and not claim.value:
        predicate = lexicon.predicate(claim.predicate)
        # In a mirror "the dog on the left" and "the dog on the right" change places.
        between_namesakes = (
            claim.object_side
            and predicate.kind != "action"
            and predicate.geometry in ("above", "below", "larger", "smaller")
        )
        if predicate.opposite and (predicate.geometry in ("left", "right") or between_namesakes):
            return claim._replace(predicate=predicate.opposite)
    return None
