"""`Item`, the base class of what the desk shows, and the data that passes between an item and the browser.

An item describes itself as a `Card`. The person's `DeskReply` comes back, and the item turns it into an `Outcome`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple

import msgspec
from PIL.Image import Image

from sceneprobe.exams.decisions import Decision
from sceneprobe.graphdb.image_graph import StoredEntity


class Mark(msgspec.Struct, frozen=True):
    """An entity as a named box on the card's picture. A box that the person drew has no key yet."""

    name: str
    box: tuple[int, int, int, int] | None = None
    key: str | None = None
    sure: bool = False  # the person insists on the name, although the lexicon lacks it

    @classmethod
    def of(cls, entity: StoredEntity) -> "Mark":
        return cls(entity.name, entity.box, entity.key)


class Choice(msgspec.Struct, frozen=True):
    """A button on a card."""

    key: str  # its keyboard shortcut. It is never a letter, so that typing a word can't choose anything by accident.
    label: str
    words: tuple[str, ...] = ()  # typing one of these, or the label, and pressing Enter also makes this choice


class Card(msgspec.Struct):
    """All that the person is shown beside the picture."""

    title: str
    choices: Sequence[Choice]
    notes: Sequence[str] = ()
    marks: Sequence[Mark] = ()
    size: tuple[int, int] | None = None  # the image size that the boxes refer to; None means the picture's own
    typing: str = ""  # the label of the text field
    # If set, the person can edit the boxes, and their reply declares these nouns completely marked or absent, except
    # for its `open_kinds`.
    kinds: Sequence[str] | None = None


class DeskReply(msgspec.Struct):
    """What the person did with a card."""

    choice: str = ""  # the label of the chosen button, or "" if they typed `text` instead
    text: str = ""
    sure: bool = False  # the person insists on a typed word that the lexicon lacks
    marks: list[Mark] | None = None  # the boxes after their edits, on a card that allows editing
    open_kinds: list[str] = []  # the nouns for which they don't say whether all are marked


class Outcome(NamedTuple):
    """The decisions that a reply amounts to."""

    decisions: list[Decision]
    summary: str  # the decisions in words, for the person to read


class Settled(NamedTuple):
    """What has been decided already, and so must not be shown again."""

    subjects: set[str]  # the keys of the items that were decided or skipped
    rejected: set[str]  # the keys of the rejected entities, phrases and claims


class Item(ABC):
    """One thing for a person to decide on."""

    key: str  # equal to `Decision.subject` of the decision that settles this item

    @property
    def bundle(self) -> str:
        """The name under which the item is reserved. Items with the same bundle go to the same person."""
        return self.key

    def is_open(self, settled: Settled) -> bool:
        """Whether it still needs a decision."""
        return self.key not in settled.subjects

    @abstractmethod
    def picture(self) -> Image: ...

    @abstractmethod
    def card(self) -> Card: ...

    @abstractmethod
    def outcome(self, reply: DeskReply, own_round: Callable[[int], int]) -> Outcome:
        """Turn the person's reply into decisions, without storing them. Raises an error for a reply that can't be used.

        An answer that needs a round number calls `own_round(least)`. That returns the number of this person's round,
        and on the first call reserves one that is at least `least`.
        """


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}."
