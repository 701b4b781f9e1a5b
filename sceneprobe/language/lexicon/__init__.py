"""The lexicon: what Sceneprobe knows about words, from the shipped lists and from users' and data sets' extensions.

A *value* is what a thing or an image can be, such as red, wooden, sitting or rainy. A *canonical* name is the one
spelling that the graph uses for a word and all its aliases.
"""

import hashlib
import json
from collections.abc import Sequence
from functools import cache, cached_property, lru_cache

from sceneprobe.language.lexicon.lists import Extension, merged_lists, read_extension, value_groups_extension, word_sets
from sceneprobe.language.lexicon.nouns import Nouns
from sceneprobe.language.lexicon.predicates import Predicates
from sceneprobe.language.lexicon.taxonomy import Taxonomy
from sceneprobe.language.lexicon.values import Values

__all__ = ["Lexicon", "read_extension", "shipped_lexicon", "value_groups_extension"]


class Lexicon:
    """Looks up words. The `parse_` functions take them as people wrote them, and all others take canonical names.

    parse_noun(raw)        the singular noun, whether it was plural, and the values split off its front
    parse_value(raw)       the canonical value
    parse_predicate(raw)   the canonical predicate, and whether subject and object must be swapped
    noun(name), value(name), predicate(name)   the word's record, as `words` defines it
    spelling(text)         the text with the lexicon's spacing, if it is an alias
    hypernyms(name)        the everyday nouns that it is a kind of, nearest first
    could_mean(name)       every known noun that an annotator might have used for the same thing
    is_listed(name)        whether the noun is in the lexicon's own lists, and not only in WordNet
    nearest_sibling(name)  the highest `nearness` between this noun and another class of its data set
    splits(word)           whether the word, in front of a noun, may be read as a value
    excludes(a, b)         whether nobody would call a thing `b` if it is `a`
    implied_value(name)    the broader value that it implies: blue, for navy
    """

    def __init__(self, extensions: Sequence[Extension] = ()) -> None:
        self.extensions = tuple(extensions)
        self._lists = merged_lists(self.extensions)
        taxonomy = Taxonomy(self._lists)
        values = Values(self._lists)
        nouns = Nouns(self._lists, taxonomy, values)
        predicates = Predicates(self._lists)
        # The caches are bounded, since the caption parser looks up every run of words.
        cached = lru_cache(maxsize=1 << 18)
        self.caption_words = word_sets(self._lists, "caption-words")
        self.parse_noun = cached(nouns.parse)
        self.spelling = nouns.spelling
        self.noun = cached(nouns.noun)
        self.hypernyms = cached(taxonomy.hypernyms)
        self.could_mean = cached(taxonomy.could_mean)
        self.is_listed = taxonomy.listed.__contains__
        self.nearest_sibling = cached(self._nearest_sibling)
        self.splits = values.splits
        self.parse_value = cached(values.parse)
        self.value = cached(values.value)
        self.excludes = cached(values.excludes)
        self.implied_value = cached(values.implied)
        self.parse_predicate = cached(predicates.parse)
        self.predicate = cached(predicates.predicate)

    def could_be_same(self, a: str, b: str) -> bool:
        """True if the two nouns might name the same thing. Unlike `could_mean`, this works if either is unknown."""
        return b in self.could_mean(a) or a in self.could_mean(b)

    def are_kin(self, a: str, b: str) -> bool:
        """True if the two nouns are the same, or one is a kind of the other or ends with it: "race car" and "car"."""
        short, long = sorted((a, b), key=len)
        return f" {long}".endswith(f" {short}") or a in self.hypernyms(b) or b in self.hypernyms(a)

    def are_sibling_classes(self, a: str, b: str) -> bool:
        """True if a user's data set has the two nouns as different classes, and neither is a kind of the other.

        That holds even for nouns that other annotators confuse, such as car and van.
        """
        return any(a in nouns and b in nouns for nouns in self._class_nouns_by_dataset) and not self.are_kin(a, b)

    def nearness(self, a: str, b: str) -> int:
        """How similar two nouns are, as the number of hypernyms that they share."""
        return len(set(self.hypernyms(a)).intersection(self.hypernyms(b)))

    def _nearest_sibling(self, name: str) -> int:
        others = (other for nouns in self._class_nouns_by_dataset if name in nouns for other in nouns)
        return max((self.nearness(name, other) for other in others if not self.are_kin(name, other)), default=0)

    @cached_property
    def class_nouns(self) -> dict[str, str]:
        """The noun of each of the users' own classes, by the class's normalised name."""
        return {name: noun for each in self.extensions for name, noun in each.get("classes", {}).items()}

    @cached_property
    def _class_nouns_by_dataset(self) -> list[set[str]]:
        return [set(each["classes"].values()) for each in self.extensions if each.get("classes")]

    @cached_property
    def fingerprint(self) -> str:
        """A hash that changes with any word of the lists or of a class list, but not with comments or line breaks."""
        class_lists = [each["class_list"] for each in self.extensions if "class_list" in each]
        content = "".join(json.dumps(each, sort_keys=True) for each in (self._lists, *class_lists))
        return hashlib.sha256(content.encode()).hexdigest()[:16]


@cache
def shipped_lexicon() -> Lexicon:
    """The lexicon with no extensions, which is built once."""
    return Lexicon()
