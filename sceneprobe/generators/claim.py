"""What a statement says, before it is put into words."""

from typing import NamedTuple

OTHER_SIDE = {"left": "right", "right": "left"}


class Claim(NamedTuple):
    """One phrase, said of nouns rather than entities, so that it can be put to any image.

    Global      ("room", "", "is", "", "kitchen"), ("presence", "dog", "is", "", "present"),
                ("counting", "dog", "at least", "", "4")
    Attribute   ("color", "dog", "is", "", "black")
    Relation    ("spatial", "dog", "to the left of", "cat", "")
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
        return tuple(noun for noun in (self.subject, self.object) if noun)

    @property
    def object_side(self) -> str:
        return OTHER_SIDE[self.side] if self.side and self.object == self.subject else ""

    def triplet(self) -> tuple[str, str, str]:
        subject = f"{self.subject} on the {self.side}" if self.side else self.subject or self.category
        target = f"{self.object} on the {self.object_side}" if self.object_side else self.object
        predicate = f"count {self.predicate}" if self.category == "counting" else self.predicate
        return subject, predicate, f"{self.value} {target}".strip()
