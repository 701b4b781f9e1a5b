"""Parses nouns into their canonical names, and looks up their plurals and traits.

A *trait* is a heading of noun-traits.txt, such as "salient" or "mass", and `words.Noun` explains most of them. A noun's
*lineage* is the noun itself and all the nouns that it is a kind of.
"""

from typing import Literal, cast, get_args

from sceneprobe.language.inflection import guessed_singular, regular_plural, singular_candidates
from sceneprobe.language.lexicon.lists import Lists, heading_of, headings_of, word_sets
from sceneprobe.language.lexicon.taxonomy import Taxonomy
from sceneprobe.language.lexicon.values import Values
from sceneprobe.language.words import Noun, NounKind, normalise, unspaced

_KINDS = frozenset(get_args(NounKind))
_MOST_WORDS = 10  # A longer text is not a name, and is left as it is.
_ARTICLES = frozenset({"a", "an", "the", "his", "her", "its", "their", "this", "that", "these", "those", "some"})


class Nouns:
    def __init__(self, lists: Lists, taxonomy: Taxonomy, values: Values) -> None:
        self._taxonomy = taxonomy
        self._values = values
        self._traits = word_sets(lists, "noun-traits")
        self._aliases = heading_of(lists["noun-aliases"])
        self._plurals = {name: forms[0] for name, forms in lists["plurals"].items() if forms}
        self._by_spelling = {unspaced(name): (name, False) for name in sorted(taxonomy.listed)}
        for form, name in heading_of(lists["plurals"]).items():
            self._by_spelling[unspaced(form)] = self._aliases.get(name, name), form != name
        self._by_spelling |= {unspaced(alias): (name, False) for alias, name in self._aliases.items()}
        self._alias_spellings = {unspaced(alias): alias for alias in self._aliases}
        self._wholes = headings_of(lists["parts"])
        self._places = heading_of(lists["places"])

    def parse(self, raw: str) -> tuple[str, bool, tuple[str, ...]]:
        """Returns the canonical noun, whether it was plural, and the values in front of it.

        Words are taken off the front until a known noun is left: "the two red cars" gives ("car", True, ("red",)).
        """
        words = normalise(raw).strip(" .,").split() or normalise(raw).split()
        values: list[str] = []
        several = False
        while (found := self._look_up(" ".join(words))) is None and 1 < len(words) <= _MOST_WORDS:
            if (words[0] in _ARTICLES and len(words[1]) > 1) or self._is_owner(words):
                words = words[1:]
            elif length := self._quantity_length(words):
                words, several = words[length:], True
            elif length := self._value_length(words):
                values.append(self._values.parse(" ".join(words[:length])))
                words = words[length:]
            else:
                break
        name, plural = found or self._guess(words)
        return name, plural or (several and self._number(name) == "count"), tuple(dict.fromkeys(values))

    def spelling(self, text: str) -> str:
        """The alias that equals the text apart from its spacing, as the lexicon spells it, or else the text."""
        return self._alias_spellings.get(unspaced(text), text)

    def _look_up(self, text: str) -> tuple[str, bool] | None:
        """The known noun that the text is, and whether it is plural. None if there is none.

        The lexicon's own lists come before WordNet, and match however the text is spaced: "cellphone", "sail boat".
        """
        closed = unspaced(text)
        for form in (closed, *singular_candidates(closed)):
            if found := self._by_spelling.get(form):
                name, plural = found
                return name, (plural or form != closed) and name not in self._traits["pair"]
        spaced = text.replace("-", " ")
        # A "red coat" is not WordNet's redcoat.
        spellings = [spaced] if self._values.splits(spaced.partition(" ")[0]) else [spaced, closed]
        for spelling in spellings:
            for form in (spelling, *singular_candidates(spelling)):
                if form in self._taxonomy.names:
                    return form, form != spelling
        return None

    def _guess(self, words: list[str]) -> tuple[str, bool]:
        """The singular of an unknown name, and whether it was plural. The name is otherwise kept as it is."""
        if not words or "of" in words:
            return " ".join(words), False
        *front, last = words
        head, plural = self._look_up(last) or (guessed_singular(last), guessed_singular(last) != last)
        if plural:
            head = next((form for form in singular_candidates(last) if self._aliases.get(form) == head), head)
        return " ".join([*front, head if plural else last]), plural

    def _is_owner(self, words: list[str]) -> bool:
        """True if the first word only says whose the thing is: a "man's hand" or a "human hand" is a hand."""
        return words[0].endswith(("'s", "s'", "human")) and self._look_up(" ".join(words[1:])) is not None

    def _quantity_length(self, words: list[str]) -> int:
        """The number of words at the front that only say that there are several.

        That is 1 in "three cats", and 0 in "three hole punch".
        """
        name, plural = self._guess(words[-1:])
        lengths = (2, 1) if plural or self._plural(name) == name else (2,)
        return next((n for n in lengths if len(words) > n and " ".join(words[:n]) in self._traits["quantity"]), 0)

    def _value_length(self, words: list[str]) -> int:
        """The number of words at the front that are a value of the thing, which may be 0."""
        return next((n for n in (2, 1) if len(words) > n and self._describes(" ".join(words[:n]), words[n:])), 0)

    def _describes(self, front: str, rest: list[str]) -> bool:
        """True if `front` says how the thing looks, and not what it is: in "wood table", but not in "wood screw"."""
        value = self._values.value(self._values.parse(front))
        if not value.known or not self._values.splits(front) or {"of", "and"} & set(rest) or rest[0] == "in":
            return False
        # In "rolled-in scale", the value "rolled" would lose a word of the name.
        if front.replace("-", " ").endswith(" in"):
            return False
        head = self._look_up(rest[-1])
        # An unfamiliar thing keeps its whole name, which may be a term: "open circuit", "white blood cell".
        is_familiar = head is not None and head[0] in self._taxonomy.listed
        if not is_familiar and (len(rest) > 1 or value.category == "attribute") and not self._value_length(rest):
            return False
        kind = self._kind(head[0]) if head else None
        if value.category == "activity":
            return kind in ("person", "animal") or (kind == "vehicle" and not front.endswith("ing"))
        if front in self._taxonomy.listed:
            if value.category == "color":
                return kind not in (None, "food")
            return value.category == "material" and self._is_solid(rest)
        if value.category == "material":
            return front != value.name or self._is_solid(rest)  # "wooden" is never part of a name
        if value.category == "attribute" and len(rest) > 1:
            return self._look_up(" ".join(rest)) is not None or self._value_length(rest) > 0  # not "dry erase marker"
        return value.category not in ("scene", "room", "season")

    def _is_solid(self, words: list[str]) -> bool:
        """True if a material in front of this noun says what it is made of, as in "brick wall" but not "paper clip"."""
        found = self._look_up(" ".join(words))
        return found is not None and self._taxonomy.is_a(found[0], self._traits["made of"])

    def noun(self, name: str) -> Noun:
        """The noun's record.

        Most traits are inherited from hypernyms, and an unknown compound has those of its last word.
        """
        base = self._taxonomy.base(name)
        if base not in self._taxonomy.listed and self._kind(base) == "person":
            base = name  # WordNet's makers and cutters are people, but an ice maker is not
        lineage = self._taxonomy.lineage(base)
        return Noun(
            name=name,
            plural=self._plural(name),
            number=self._number(name),
            kind=self._kind(base),
            salient=name in self._traits["salient"],
            scattered=not self._traits["scattered"].isdisjoint(lineage),
            scenery=not self._traits["scenery"].isdisjoint(lineage),
            motley=not self._traits["motley"].isdisjoint(lineage),
            any_color=name not in self._traits["kept out"] and self._comes_in_any_color(name, lineage),
            tiny=not self._traits["tiny"].isdisjoint(lineage),
            vague=self._is_vague(name) or name in self._traits["kept out"],
            kept_out=name in self._traits["kept out"],
            wholes=frozenset(whole for word in lineage for whole in self._wholes.get(word, ())),
            place=self._places.get(name),
            known=name in self._taxonomy.names,
        )

    def _comes_in_any_color(self, name: str, lineage: list[str]) -> bool:
        """True if the thing may be repainted.

        The nearest noun of its lineage that is listed as "any color" or "own color" decides: a taxi has its own color,
        although it is a car. An unknown compound goes by its last word, unless another word may tie it to a color, as
        in "reflective vest".
        """
        any_color, own_color = self._traits["any color"], self._traits["own color"]
        if name in any_color or name in own_color:
            return name not in own_color
        if name not in self._taxonomy.listed:
            if name in self._taxonomy.names:
                return False  # WordNet's rarer kinds are often of one color: a hearse, a cassock
            words = name.lower().replace("-", " ").split()
            is_color = (self._values.value(self._values.parse(word)).category == "color" for word in words)
            if any(is_color) or not self._traits["fixes color"].isdisjoint(words) or self._is_vague(name):
                return False
            if self._taxonomy.base(name) not in self._taxonomy.listed or {"of", "and"} & set(words):
                return False
        return next((word not in own_color for word in lineage if word in any_color or word in own_color), False)

    def _is_vague(self, name: str) -> bool:
        if name in self._taxonomy.names:
            return name in self._traits["vague"] or name in self._traits["heading only"]
        # Some annotators wrote whole sentences, or just a color, where the name belongs.
        is_sentence = not self._traits["not in names"].isdisjoint(name.split())
        return is_sentence or self._values.value(self._values.parse(name)).category == "color"

    def _kind(self, name: str) -> NounKind:
        return cast(NounKind, next((word for word in self._taxonomy.lineage(name) if word in _KINDS), "object"))

    def _number(self, name: str) -> Literal["count", "mass", "pair"]:
        """How the noun is counted: "count" (a dog), "mass" (grass), or "pair" (always plural, as pants are)."""
        word = name if name in self._taxonomy.listed else name.partition(" of ")[0].rpartition(" ")[2]
        if word in self._traits["pair"] or (name not in self._taxonomy.listed and guessed_singular(word) != word):
            return "pair"
        return "mass" if word in self._traits["mass"] else "count"

    def _plural(self, name: str) -> str:
        if name in self._plurals:
            return self._plurals[name]
        if self._number(name) != "count":
            return name
        phrase, of, complement = name.partition(" of ")
        front, space, last = phrase.rpartition(" ")
        if last.endswith("man") and last not in self._plurals and self._kind(name) == "person":
            return f"{front}{space}{last[:-3]}men{of}{complement}"
        return f"{front}{space}{self._plurals.get(last) or regular_plural(last)}{of}{complement}"
