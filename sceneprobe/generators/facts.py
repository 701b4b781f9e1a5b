"""One image's graph, in the shape that deciding a claim needs."""

import zlib
from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

import msgspec

from sceneprobe.language.lexicon import Lexicon
from sceneprobe.language.words import Noun
from sceneprobe.scenes.geometry import Box, is_left_of
from sceneprobe.scenes.tables import phrase_key

SIGNATURE_BITS = 1024
SIDEWAYS = frozenset({"to the left of", "to the right of"})


class Image(NamedTuple):
    id: int
    salt: int
    key: str
    dataset: str
    name: str
    digest: str | None
    path: str | None
    width: int | None
    height: int | None


class Thing(msgspec.Struct, gc=False, eq=False):
    id: int
    key: str
    noun: Noun
    plural: bool
    box: Box | None
    share: float | None  # of the picture
    rejected: bool  # never spoken of, but it may still be what a noun means
    values: dict[str, "Fact"]


class Fact(msgspec.Struct, gc=False, eq=False):
    """A stored attribute or global phrase. Its subject is the key of an entity, or of the image."""

    id: int
    subject: str
    predicate: str
    object: str
    category: str
    origin: str
    source: str | None

    @property
    def key(self) -> str:
        return phrase_key(self.subject, self.predicate, self.object)


class Link(msgspec.Struct, gc=False, eq=False):
    """A stored relation."""

    id: int
    subject: Thing
    predicate: str
    object: Thing
    category: str
    origin: str
    source: str | None

    @property
    def key(self) -> str:
        return phrase_key(self.subject.key, self.predicate, self.object.key)

    @property
    def triplet(self) -> tuple[str, str, str]:
        return self.subject.noun.name, self.predicate, self.object.noun.name


class Facts:
    def __init__(self, image: Image, lexicon: Lexicon, complete: frozenset[str], vocabulary: frozenset[str]) -> None:
        self.image = image
        self.lexicon = lexicon
        self.complete = complete  # the nouns of which every instance is marked
        self.vocabulary = vocabulary  # the nouns that its data set marks at all
        self.named: dict[str, list[Thing]] = {}
        self.of_kind: defaultdict[str, list[Thing]] = defaultdict(list)
        self.links: list[Link] = []
        self.globals: dict[tuple[str, str], Fact] = {}  # by predicate and concept
        self.denied: set[str] = set()  # the keys of phrases that a person said are false
        self.unlikely: set[tuple[str, str, str]] = set()  # triplets that are probably an annotator's slip
        self.surveyed = False  # its entities came from an annotator, and not only from proposals confirmed one by one
        self._meant: dict[str, list[Thing]] = {}

    def add(self, thing: Thing) -> None:
        self.named.setdefault(thing.noun.name, []).append(thing)
        self.of_kind[thing.noun.kind].append(thing)

    def could_be_meant(self, noun: str, side: str = "") -> list[Thing]:
        """Every entity that a reader might take "the `noun`" for."""
        if noun not in self._meant:
            known = self.lexicon.could_mean(noun)
            names = [name for name in self.named if name in known]
            names += (name for name in self._unknown if name not in known and noun in self.lexicon.could_mean(name))
            self._meant[noun] = [thing for name in names for thing in self.named[name]]
        things = self._meant[noun]
        if side and (pair := self.side_by_side(noun)):
            return [pair[side]]
        return things

    def side_by_side(self, noun: str) -> dict[str, Thing]:
        """The left and the right one, if there are just two and they stand clear of each other."""
        things = self.named.get(noun, ())
        if len(things) == 2 == len(self.could_be_meant(noun)) and not any(thing.plural for thing in things):
            for left, right in (things, things[::-1]):
                if left.box and right.box and is_left_of(left.box, right.box):
                    return {"left": left, "right": right}
        return {}

    def is_spoken_of(self, thing: Thing) -> bool:
        return bool(thing.values) or thing in self._in_relations

    @cached_property
    def _in_relations(self) -> set[Thing]:
        return {link.subject for link in self.told} | {link.object for link in self.told}

    @cached_property
    def _unknown(self) -> list[str]:
        """The lexicon's lists of what a noun could mean can't hold these."""
        return [name for name, things in self.named.items() if not things[0].noun.known]

    @cached_property
    def hinted(self) -> frozenset[str]:
        """The nouns that may be in the picture unmarked: a saddle's horse, a bus stop's bus."""
        hints: set[str] = set()
        for name, things in self.named.items():
            hints.update(things[0].noun.wholes, name.split())
        return frozenset(hints)

    @cached_property
    def told(self) -> list[Link]:
        """The relations that say more than where two boxes lie."""
        return [link for link in self.links if link.origin != "derived" and link.predicate not in SIDEWAYS]

    @cached_property
    def described(self) -> set[str]:
        """The nouns of which something is said, or which are marked more than once. Empty where nothing is said."""
        names = {thing.noun.name for link in self.links for thing in (link.subject, link.object)}
        names.update(name for name, things in self.named.items() if any(thing.values for thing in things))
        return names and names | {name for name, things in self.named.items() if len(things) > 1}

    @cached_property
    def signature(self) -> int:
        """A bit for each noun and annotated phrase. Images that share more bits are more alike."""
        words = [f"{name} {value}" for name, things in self.named.items() for value in ("", *things[0].values)]
        words += [f"{link.subject.noun.name} {link.predicate} {link.object.noun.name}" for link in self.told]
        signature = 0
        for word in words:
            signature |= 1 << zlib.crc32(word.encode()) % SIGNATURE_BITS
        return signature

    def is_same_photo(self, other: "Facts") -> bool:
        a, b = self.image, other.image
        if a.digest is not None and a.digest == b.digest:
            return True
        return a.name == b.name and (None in (a.width, b.width) or (a.width, a.height) == (b.width, b.height))
