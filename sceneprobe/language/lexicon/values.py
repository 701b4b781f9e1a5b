"""Parses values into their canonical names, and knows their categories and which of them exclude each other.

A *group* is a set of values that are alternatives, such as the colors. A value is *declared* if exclusive-values.txt
lists it, as it does for a data set's custom attributes.
"""

import re

from sceneprobe.language.inflection import ing_candidates
from sceneprobe.language.lexicon.lists import (
    Lists,
    both_ways,
    heading_of,
    headings_of,
    reachable,
    split_heading,
    word_sets,
)
from sceneprobe.language.words import Form, Value, normalise

# The rank of a value in English adjective order, by its group or else by its category.
_ORDER = {
    "sentiment": 0, "size": 1, "height": 1, "length": 1, "width": 1, "attribute": 2, "age": 3, "shape": 4, "color": 5,
    "pattern": 6, "material": 7, "activity": 8,
}  # fmt: skip
_DESCRIBING = ("color", "shape", "material")
# Words that are dropped from a value: "is red in color" is red.
_FILLERS = frozenset(
    {"is", "are", "a", "an", "the", "very", "made", "of", "in", "color", "colour", "colored", "coloured"}
)


class Values:
    def __init__(self, lists: Lists) -> None:
        self._listed = {name: split_heading(heading) for name, heading in heading_of(lists["values"]).items()}
        self._aliases = heading_of(lists["value-aliases"])
        self._traits = word_sets(lists, "value-traits")
        self._adjectives = {name: words[0] for name, words in lists["adjectives"].items() if words}
        self._implied = headings_of(lists["implied-values"])
        self._confusable = both_ways(lists["confusable-values"])
        self._declared: dict[str, list[str]] = {}  # starts empty, since filling it calls `parse`, which reads it
        declared = {group: [self.parse(name) for name in names] for group, names in lists["exclusive-values"].items()}
        self._declared = headings_of(declared)
        self._members = declared

    def parse(self, raw: str) -> str:
        """The canonical value. An unknown one is only normalised."""
        text = normalise(raw).strip(" .,") or normalise(raw)
        words = re.findall(r"[^\s()-]+", text)
        bare = [word for word in words if word not in _FILLERS]
        spelt_alike = [self._aliases.get(word, word) for word in bare]
        for spelling in (text, " ".join(words), "-".join(words), " ".join(bare), " ".join(spelt_alike), "".join(words)):
            if spelling in self._aliases or spelling in self._listed or spelling in self._declared:
                return self._aliases.get(spelling, spelling)
        actions = (name for name in ing_candidates(text) if self._listed.get(name, ("",))[0] == "activity")
        return next(actions, text) if text.endswith("s") else text

    def splits(self, word: str) -> bool:
        """True if the word, in front of a noun, may be read as a value."""
        return word not in self._traits["never split"] and self.parse(word) in self._listed

    def value(self, name: str) -> Value:
        declared = min(self._declared.get(name, ()), default=None)
        category, group = self._listed.get(name) or (_guessed_category(name, declared), None)
        adjective = self._adjective(name, category)
        form: Form = "prepositive" if adjective else "postpositive"
        if category == "activity":
            form = "special-dynamic" if adjective else "dynamic"
        return Value(
            name=name,
            category=category,
            group=group or self._group_of_rivals(declared) or declared,
            form=form,
            adjective=adjective,
            order=_ORDER.get(group or category, _ORDER.get(category, 0)),
            subjective=name in self._traits["subjective"],
            declared=declared is not None,
            known=name in self._listed or declared is not None,
        )

    def _group_of_rivals(self, declared: str | None) -> str | None:
        """The lexicon's group for the values of the custom attribute `declared`, if any of them is in one.

        If a data set sets "fresh" against "rotten", "fresh" joins the group that the lexicon has for "rotten".
        """
        return next(filter(None, map(self._group, self._members.get(declared or "", ()))), None)

    def _adjective(self, name: str, category: str) -> str | None:
        is_phrase = name.startswith(("not ", "no ", "wearing ")) or (category == "activity" and " " in name)
        if is_phrase or name in self._traits["no adjective"]:
            return None
        return self._adjectives.get(name, name)

    def implied(self, name: str) -> str | None:
        return next(iter(self._implied.get(name, ())), None)

    def excludes(self, a: str, b: str) -> bool:
        """True if nobody would call a thing `b` if it is `a`.

        A value inherits from the one that it implies. Navy implies blue, so it excludes red and may be confused with
        purple.
        """
        pairs = [(x, y) for x in reachable([a], self._implied) for y in reachable([b], self._implied)]
        if a == b or (b, b) in pairs or (a, a) in pairs or (a, b) in self._confusable:
            return False
        verdicts: dict[str, bool] = {}
        for x, y in pairs:
            if (group := self._group(x)) and group == self._group(y):
                verdicts[group] = verdicts.get(group, True) and x != y and (x, y) not in self._confusable
        # The lexicon's own groups decide first. One data set must not make red and orange exclusive in all the others.
        if verdicts:
            return any(verdicts.values())
        return not set(self._declared.get(a, ())).isdisjoint(self._declared.get(b, ()))

    def _group(self, name: str) -> str | None:
        return self._listed[name][1] if name in self._listed else None


def _guessed_category(name: str, declared_group: str | None) -> str:
    if declared_group:
        return declared_group if declared_group in _DESCRIBING else "attribute"
    first = name.partition(" ")[0]
    return "activity" if first.endswith("ing") and first != "wearing" and len(first) > 5 else "attribute"
