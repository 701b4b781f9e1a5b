"""Knows which nouns are kinds of which, and which nouns annotators might use for the same thing."""

from functools import cache, cached_property
from itertools import groupby

from sceneprobe.language.lexicon.lists import Entries, Lists, headings_of, reachable, word_sets

LONGEST_NAME = 4  # words


class Taxonomy:
    """`listed` holds the nouns in the lexicon's own lists, and `names` holds those and WordNet's."""

    def __init__(self, lists: Lists) -> None:
        self._lists = lists
        traits = word_sets(lists, "noun-traits")
        self._hidden = traits["heading only"]
        self._joining = traits["not in names"] | {"of"}
        self._broad = traits["vague"] | self._hidden
        own = headings_of(lists["nouns"])
        self.listed = frozenset(own).union(
            *(lists[file] for file in ("nouns", "noun-aliases", "plurals")),
            *(words for file in ("parts", "places") for words in lists[file].values()),
            *(words for trait, words in traits.items() if trait not in ("quantity", "not in names", "fixes color")),
        )
        self._parents = headings_of(lists["wordnet"]) | own
        self.names = self.listed.union(self._parents)
        self._family = cache(self._find_family)

    def lineage(self, name: str) -> list[str]:
        """The name itself, and then all the nouns that it is a kind of, nearest first."""
        return reachable([name], self._parents)

    def is_a(self, name: str, kinds: frozenset[str]) -> bool:
        return not kinds.isdisjoint(self.lineage(name))

    def hypernyms(self, name: str) -> tuple[str, ...]:
        """The everyday nouns that `name` is a kind of: those that are listed, and lack the trait "heading only"."""
        return tuple(word for word in self.lineage(name)[1:] if word in self.listed and word not in self._hidden)

    def base(self, name: str) -> str:
        """The known noun that stands in for an unknown compound: "hex bolt" is a bolt."""
        return name if name in self._parents else next(iter(self._heads(name)), name)

    def _heads(self, name: str) -> list[str]:
        """The longest known ending of a compound, or of each part of one such as "slice of pizza" or "bat (animal)"."""
        front, _, gloss = name.replace("-", " ").partition(" (")
        runs = groupby([*gloss.rstrip(")").split(), "of", *front.split()], self._joining.__contains__)
        heads = []
        for words in (list(run)[-LONGEST_NAME:] for joins, run in runs if not joins):
            endings = (" ".join(words[start:]) for start in range(len(words)))
            named = (self._canonical.get(ending, ending) for ending in endings)
            heads += [ending for ending in named if ending != name and ending in self.names][:1]
        return heads

    def could_mean(self, name: str) -> frozenset[str]:
        """Every known noun that an annotator might have used for a thing that this noun names.

        That includes its kinds, its hypernyms and the nouns that it is confused with. An exam never calls a noun absent
        from an image that has one of these.
        """
        if name not in self.names:
            return frozenset({name}).union(*map(self.could_mean, self._heads(name)))
        lineage = self.lineage(name)
        # Two kinds of an everyday noun may be one thing (a puppy may be a poodle). Kinds of a broad noun (animal) may
        # not.
        roots = [name, *(word for word in lineage[1:] if word not in self._broad)]
        confusable = {other for word in roots for other in self._confusable.get(word, ())}
        families = map(self._family, [*roots, *(confusable - self._broad)])
        ruled_out = [other for word in lineage for other in self._distinct.get(word, ())]
        near = frozenset(lineage).union(confusable, self._shortenings.get(name, ()), *families)
        return near.difference(*map(self._family, ruled_out)) | {name}

    def _find_family(self, name: str) -> frozenset[str]:
        """The noun and all its kinds."""
        return frozenset(reachable([name], self._children))

    @cached_property
    def _canonical(self) -> dict[str, str]:
        return {alias: name for name, aliases in self._lists["noun-aliases"].items() for alias in aliases}

    @cached_property
    def _children(self) -> Entries:
        return headings_of(self._parents)

    @cached_property
    def _confusable(self) -> Entries:
        """For each noun, those that it may be confused with.

        The nouns of a line in confusable-nouns.txt are confused with its heading, and also with each other unless the
        heading is broad, such as "pet".
        """
        links = {heading: list(words) for heading, words in self._lists["confusable-nouns"].items()}
        for heading, words in self._lists["confusable-nouns"].items():
            if heading not in self._broad:
                for word in words:
                    links.setdefault(word, []).extend(words)
        return _undirected(links)

    @cached_property
    def _distinct(self) -> Entries:
        return _undirected(self._lists["distinct-nouns"])

    @cached_property
    def _shortenings(self) -> Entries:
        """Links compounds and their last words, since annotators write "light" for a traffic light."""
        return _undirected({name: self._heads(name) for name in self.names if " " in name})


def _undirected(links: Entries) -> Entries:
    back = headings_of(links)
    return {word: links.get(word, []) + back.get(word, []) for word in links | back}
