"""Everything that Sceneprobe knows about words: the shipped lists, and users' and data sets' extensions."""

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
    """The `parse_` look-ups take words as people wrote them; all others take the canonical names that those give.

    parse_noun(raw)       its singular name, whether it was plural, and the values split off its front
    spelling(text)        the text, spaced as the lexicon's alias of the same letters is, if it has one
    parse_value(raw)      its name
    parse_predicate(raw)  its name, and whether subject and object must be swapped
    noun, value, predicate(name)   the records of `words`
    hypernyms(name)       the everyday words that it is a kind of, nearest first
    could_mean(name)      every known name under which the same thing might have been marked
    is_listed(name)       whether the noun is in the lists, and not only in WordNet
    nearest_sibling(name) the greatest `nearness` of a detection class to another of its data set
    splits(word)          whether the word, in front of a noun, may be read as a value
    excludes(a, b)        whether nobody looking would call a thing that is `a` also `b`
    implied_value(name)   the broader value that it proves
    """

    def __init__(self, extensions: Sequence[Extension] = ()) -> None:
        self.extensions = tuple(extensions)
        self._lists = merged_lists(self.extensions)
        taxonomy = Taxonomy(self._lists)
        values = Values(self._lists)
        nouns = Nouns(self._lists, taxonomy, values)
        predicates = Predicates(self._lists)
        # Bounded, since caption parsing looks up every run of words.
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
        """`could_mean` for two names of which one may be unknown, and so in no other name's set."""
        return b in self.could_mean(a) or a in self.could_mean(b)

    def are_kin(self, a: str, b: str) -> bool:
        """Whether they are one noun, or one is a kind of the other."""
        short, long = sorted((a, b), key=len)
        return f" {long}".endswith(f" {short}") or a in self.hypernyms(b) or b in self.hypernyms(a)

    def are_sibling_classes(self, a: str, b: str) -> bool:
        """Whether one team labels them as different classes, even if others confuse them: a car and a van."""
        return any(a in nouns and b in nouns for nouns in self._nouns_of_teams) and not self.are_kin(a, b)

    def nearness(self, a: str, b: str) -> int:
        """How many hypernyms they share."""
        return len(set(self.hypernyms(a)).intersection(self.hypernyms(b)))

    def _nearest_sibling(self, name: str) -> int:
        others = (other for nouns in self._nouns_of_teams if name in nouns for other in nouns)
        return max((self.nearness(name, other) for other in others if not self.are_kin(name, other)), default=0)

    @cached_property
    def class_nouns(self) -> dict[str, str]:
        """The noun of each detection class, by its name."""
        return {name: noun for each in self.extensions for name, noun in each.get("classes", {}).items()}

    @cached_property
    def _nouns_of_teams(self) -> list[set[str]]:
        return [set(each["classes"].values()) for each in self.extensions if each.get("classes")]

    @cached_property
    def fingerprint(self) -> str:
        """Changes with any word of any list or of a class list, and not with comments or line breaks."""
        class_lists = [each["class_list"] for each in self.extensions if "class_list" in each]
        content = "".join(json.dumps(each, sort_keys=True) for each in (self._lists, *class_lists))
        return hashlib.sha256(content.encode()).hexdigest()[:16]


@cache
def shipped_lexicon() -> Lexicon:
    return Lexicon()
