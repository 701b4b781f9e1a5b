"""What every item on the desk has in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple

import msgspec
from PIL.Image import Image

from sceneprobe.exams.decisions import Decision
from sceneprobe.graphdb.image_graph import StoredEntity


class Mark(msgspec.Struct, frozen=True):
    """An entity as it is drawn. One that the person added has no key."""

    name: str
    box: tuple[int, int, int, int] | None = None
    key: str | None = None
    sure: bool = False  # the person insists on the name, although the lexicon lacks it

    @classmethod
    def of(cls, entity: StoredEntity) -> "Mark":
        return cls(entity.name, entity.box, entity.key)


class Choice(msgspec.Struct, frozen=True):
    key: str  # on the keyboard. It is never a letter, so that typing a word can't choose anything.
    label: str
    words: tuple[str, ...] = ()  # besides the label: typing one and pressing Enter makes this choice


class Card(msgspec.Struct):
    """All that the person is shown beside the picture."""

    title: str
    choices: Sequence[Choice]
    notes: Sequence[str] = ()
    marks: Sequence[Mark] = ()
    size: tuple[int, int] | None = None  # that the boxes refer to, if it is not the picture's
    typing: str = ""  # the label of the text field
    kinds: Sequence[str] | None = None  # where the marks can be edited: the nouns that the reply speaks for


class DeskReply(msgspec.Struct):
    choice: str = ""  # the label of one, or else `text` is the answer
    text: str = ""
    sure: bool = False  # of words that the lexicon lacks
    marks: list[Mark] | None = None  # as the person left them, if they could be edited
    open_kinds: list[str] = []  # those that the person does not vouch for


class Outcome(NamedTuple):
    decisions: list[Decision]
    summary: str  # of what is stored


class Settled(NamedTuple):
    """What is decided already."""

    subjects: set[str]
    rejected: set[str]


class Item(ABC):
    key: str  # the subject of the decision that settles it

    @property
    def bundle(self) -> str:
        """Items with the same bundle go to the same person."""
        return self.key

    def is_open(self, settled: Settled) -> bool:
        return self.key not in settled.subjects

    @abstractmethod
    def picture(self) -> Image: ...

    @abstractmethod
    def card(self) -> Card: ...

    @abstractmethod
    def outcome(self, reply: DeskReply, own_round: Callable[[int], int]) -> Outcome:
        """`own_round` gives the number of the person's round, which is at least its argument if it is new."""


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}."
