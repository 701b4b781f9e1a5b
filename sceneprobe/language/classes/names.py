"""Guesses what the class names of a detection data set mean: `white-bishop` is a bishop that is white.

The guesses become the draft of the class file, where the user can correct them. A name that gives no good English is
kept out of exams, with the reason. The word lists are in class_words.toml.
"""

import re
from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from sceneprobe.language.classes.meaning import CLASS_WORDS, NOT_WEARING, WEARING, ClassMeaning, Meanings
from sceneprobe.language.inflection import guessed_singular, indefinite, regular_plural, singular_candidates
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.language.words import normalise, unspaced, visible

LONGEST_NAME = 4  # words
CODE, NOT_ENGLISH = "it is a code", "it is not English"  # two of the reasons to keep a class out

_GLOSS = re.compile(r"\s*[(\[](.*?)[)\]]")  # an explanation in brackets: `mouse_(computer_equipment)`
# A number in front of the name: `0-plate`, `n02084071-dog`.
_NUMBERING = re.compile(r"^(?:\d{1,3}|n\d{8})\s*[-_.:) ]+(?=[^\W\d]{3})")
_PARTICLE = "-(?:in|out|up|on|off|over|through)"
_WORD = re.compile(
    rf"[^\W_]+(?:(?<=ed){_PARTICLE}(?=[-_ ])|{_PARTICLE}(?=[_ ]))"  # a rolled-in scale keeps its hyphen
    r"|(?:(?<![^\W_])[EeUuVvXx]-(?=[A-Za-z]{3}))?[^\W_]+(?:'s)?"  # and so does an e-scooter
)
_CAMEL_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})")
_ADJECTIVE_ENDING = re.compile(r"([^e]ed|ing|[ai]ble|ous|ful|less|rect)$")
_SIDES = frozenset({"left", "right", "up", "down", "front", "back", "rear", "side", "top", "bottom"})
_JOINING = frozenset({"in", "on", "of", "out", "up", "with"})
_LINKS = frozenset({"and", "or", "no", "non", "not", "without", "do", "for", "off"})


def guess_meanings(names: Sequence[str], lexicon: Lexicon, are_own: bool = True) -> Meanings:
    """Guesses the meaning of each class.

    Each name is read together with the others: beside `NO-Hardhat`, a `Hardhat` is a person who wears one. If the
    classes `are_own`, the user named them, and they keep the user's words. Otherwise they get the lexicon's canonical
    nouns.
    """
    reader = NameParser(names, lexicon, are_own)
    meanings = _told_apart({name: reader.meaning(name) for name in names})
    by_noun: dict[str, list[str]] = {}
    for name, meaning in meanings.items():
        if meaning.use:
            by_noun.setdefault(meaning.noun, []).append(name)

    def ruled_out(meaning: ClassMeaning) -> tuple[str, ...]:
        siblings = [name for name in by_noun[meaning.noun] if _are_alternatives(meaning, meanings[name])]
        return (
            *siblings,
            *(name for noun in CLASS_WORDS["contrasted"].get(meaning.noun, ()) for name in by_noun.get(noun, ())),
        )

    return {name: replace(each, rules_out=ruled_out(each)) if each.use else each for name, each in meanings.items()}


def _are_alternatives(one: ClassMeaning, other: ClassMeaning) -> bool:
    """True if two classes of one noun differ in exactly one value, as `white-bishop` and `black-bishop` do."""
    ours, theirs = set(one.values), set(other.values)
    return len(ours - theirs) == len(theirs - ours) == 1 and one.worn == other.worn


def _told_apart(meanings: Meanings) -> Meanings:
    """Keeps out the classes that differ only in a gloss (words in brackets) or a number: `5 peso` and `10 peso`."""
    counts = Counter((each.noun, each.values) for each in meanings.values())
    shortened = (name for name in meanings if _GLOSS.search(name) or _NUMBERING.search(name))
    shared = (name for name in shortened if counts[meanings[name].noun, meanings[name].values] > 1)
    return meanings | {name: _unused(name, "only its gloss or its number tells it from another") for name in shared}


def _unused(name: str, reason: str) -> ClassMeaning:
    """The meaning of a class that is kept out of exams."""
    return ClassMeaning(normalise(name) or name, use=False, guessed=reason)


def name_words(name: str) -> list[str]:
    """Splits a class name into words, at punctuation and capitals, and drops its numbering and its gloss."""
    text = visible(name)
    bare = _GLOSS.sub("", text)
    words = _WORD.findall(_CAMEL_HUMP.sub(" ", _NUMBERING.sub("", bare)))
    while len(words) > 1 and words[-1] in CLASS_WORDS["fillers"]:
        words.pop()
    return words


def _is_same_word(written: str, noun: str) -> bool:
    """True if the two differ only in spaces, hyphens and a plural ending."""
    return unspaced(noun) in map(unspaced, (written, *singular_candidates(written)))


class NameParser:
    """Parses one class name at a time, with the data set's other names as evidence. Start at `meaning`."""

    def __init__(self, names: Sequence[str], lexicon: Lexicon, are_own: bool) -> None:
        self._lexicon = lexicon
        self._are_own = are_own
        self._written = {name: name_words(name) for name in names}
        self._words = {name: self._unglued([word.lower() for word in words]) for name, words in self._written.items()}
        # How many names start with each run of words, and how many end with it.
        self._starts = Counter(tuple(words[:n]) for words in self._words.values() for n in range(1, len(words)))
        self._ends = Counter(tuple(words[n:]) for words in self._words.values() for n in range(1, len(words)))
        # If a third of the names are short and have digits, as playing cards do, other short names are codes too.
        self._are_codes = sum(any(map(str.isdigit, name)) and len(name) <= 4 for name in names) >= len(names) / 3
        # The garments that some class says are missing. A class that only names such a garment means its wearer.
        said = [found for words in self._words.values() if (found := self._wearing(words))]
        self._sometimes_missing = {garment for _, garment, wears in said if not wears}
        # If the classes have both `helmet` and `head`, they mean people with and without a helmet.
        nouns = [self._lexicon.parse_noun(" ".join(words))[0] for words in self._words.values()]
        self._headgear = next((noun for noun in nouns if noun in CLASS_WORDS["headgear"]), None)
        if self._headgear in self._sometimes_missing or set(nouns).isdisjoint(CLASS_WORDS["bare_heads"]):
            self._headgear = None

    def meaning(self, name: str) -> ClassMeaning:
        """Tries the name as a person who wears something, and then as values and a noun."""
        words = self._words[name]
        noun = self._lexicon.parse_noun(" ".join(words))[0]
        if found := self._wearing(words):
            return self._wearer(name, *found)
        if noun in self._sometimes_missing or noun == self._headgear:
            return self._wearer(name, "person", noun, True)
        if self._headgear and noun in CLASS_WORDS["bare_heads"]:
            return replace(self._wearer(name, "person", self._headgear, False), guessed="taken for a bare head")
        if reason := self._why_unusable(words):
            return _unused(name, reason)
        rest, values = self._without_values(words)
        if not _SIDES.isdisjoint(values):
            return _unused(name, "it says which way or which side")
        if not self._known(rest) and (reason := self._why_no_noun(rest)):
            return _unused(name, reason)
        return replace(self._noun(rest, self._written[name]), values=tuple(dict.fromkeys(values)))

    def _known(self, words: Sequence[str]) -> str | None:
        """The canonical noun, if the words as a whole are a known noun."""
        text = " ".join(words)
        name, _, values = self._lexicon.parse_noun(text)
        if text in CLASS_WORDS["compounds"] or text.removesuffix("s") in CLASS_WORDS["compounds"]:
            return text.removesuffix("s")
        return name if self._lexicon.noun(name).known and not values else None

    def _value(self, words: Sequence[str]) -> str | None:
        """The canonical value, if the words are a value that a thing can have."""
        text = " ".join(words)
        value = self._lexicon.value(self._lexicon.parse_value(text))
        is_state = value.category not in ("scene", "room", "season", "weather")
        return value.name if (value.known and is_state) or text in CLASS_WORDS["states"] else None

    def _unglued(self, words: list[str]) -> list[str]:
        """Splits a name that is two words without a space, such as `nohelmet` or `freshapples`."""
        if len(words) != 1 or self._known(words) or self._value(words):
            return words
        for cut in range(len(words[0]) - 3, 1, -1):
            front, back = words[0][:cut], words[0][cut:]
            is_prefix = front in (*CLASS_WORDS["negations"], *CLASS_WORDS["affirmations"]) and self._garment([back])
            if is_prefix or (cut > 2 and self._value([front]) and self._known([back])):
                return [front, back]
        return words

    def _garment(self, words: Sequence[str]) -> str | None:
        """The canonical noun, if the words name something that is worn."""
        name, _, values = self._lexicon.parse_noun(" ".join(words))
        is_worn = self._lexicon.noun(name).kind == "clothing" or name in CLASS_WORDS["worn"]
        return name if is_worn and not values else None

    def _wearing(self, words: list[str]) -> tuple[str, str, bool] | None:
        """Parses `worker_without_vest`, `NO-Hardhat` or `helmet_off` into (wearer, garment, whether it is worn)."""
        if len(words) > 1 and words[-1] in ("on", "off", "missing") and (garment := self._garment(words[:-1])):
            return "person", garment, words[-1] == "on"
        for start in range(min(2, len(words))):
            wearer = self._lexicon.noun(self._lexicon.parse_noun(words[0])[0] if start else "person")
            if wearer.kind != "person" and wearer.name not in ("face", "head", "hand"):
                continue
            for end in (start + 2, start + 1):
                link = " ".join(words[start:end])
                wears = link in CLASS_WORDS["affirmations"]
                if (wears or link in CLASS_WORDS["negations"]) and (garment := self._garment(words[end:])):
                    return wearer.name if wearer.kind == "person" else "person", garment, wears
        return None

    def _wearer(self, name: str, wearer: str, garment: str, wears: bool) -> ClassMeaning:
        """The meaning of a class of people who do or don't wear the garment."""
        if garment in CLASS_WORDS["any_garment"]:
            return _unused(name, "it does not say what is worn")
        noun = self._lexicon.noun(garment)
        words = noun.plural if self._comes_in_pairs(garment) or noun.number != "count" else indefinite(garment)
        words = garment if garment in CLASS_WORDS["mass"] else words
        return ClassMeaning(wearer, values=((WEARING if wears else NOT_WEARING) + words,))

    def _comes_in_pairs(self, noun: str) -> bool:
        return any(name in CLASS_WORDS["in_pairs"] for name in (noun, *self._lexicon.hypernyms(noun)))

    def _why_unusable(self, words: list[str]) -> str | None:
        """The reason why the name as a whole can't be put into a sentence, if there is one."""
        text = " ".join(words)
        if any(letter.isalpha() and letter > "\u024f" for letter in text):
            return NOT_ENGLISH
        if not any(len(word) > 1 and word.replace("-", "").isalpha() for word in words) or words[-1][-1].isdigit():
            return CODE
        if self._are_codes and len(text) <= 3 and not self._known(words):
            return CODE
        if words[0] in CLASS_WORDS["placeholders"] or (
            words[-1] in CLASS_WORDS["placeholders"] and not self._known(words)
        ):
            return "it names no kind of thing"
        if self._known(words):
            return None
        is_sentence = self._lexicon.noun(text).vague and not self._value(words)
        if is_sentence or len(words) > LONGEST_NAME or not _LINKS.isdisjoint(words):
            return "it is no noun"
        return None

    def _without_values(self, words: list[str]) -> tuple[list[str], list[str]]:
        """Splits the words into those of the noun, and the values that stand before or after them."""
        if len(words) == 1 or self._known(words):
            return words, []
        # Values of two words are tried first, except after a known noun: `traffic-light-yellow` is not light yellow.
        for length in (1, 2) if self._known(words[:-1]) else (2, 1):
            front, back = words[:length], words[-length:]
            if len(words) <= length:
                continue
            # A word such as "toy" is part of the noun, unless another class has a different value in its place.
            splits = self._lexicon.splits(" ".join(front)) or " ".join(front) in CLASS_WORDS["states"]
            value = self._value_as_written(front)
            is_split = value and (splits or self._has_alternative(front, words[length:]))
            if value and is_split and not self._names_a_kind(front, words[length:]):
                rest, values = self._without_values(words[length:])
                return rest, [value, *values]
            # In "zebra crossing" and "spurious copper" the last word is the noun, unless another class starts the same
            # way.
            is_gerund = back[-1].endswith("ing") and back[-1] not in CLASS_WORDS["states"]
            may_be_head = self._known(back) or is_gerund or self._is_material(back)
            is_head = may_be_head and not self._is_plain_value(back) and self._starts[tuple(words[:-length])] < 2
            is_head = is_head or (self._is_material(back) and not self._known(words[:-length]))
            if (value := self._value_as_written(back)) and not is_head and self._describes(value, back):
                rest, values = self._without_values(words[:-length])
                return rest, [*values, value]
        return words, []

    def _value_as_written(self, words: list[str]) -> str | None:
        """The value, unless the lexicon would replace the user's word: a giant panda must not become a huge panda."""
        if (name := self._value(words)) is None:
            return None
        value = self._lexicon.value(name)
        is_kept = unspaced(" ".join(words)) in (unspaced(name), unspaced(value.adjective or ""))
        return name if is_kept or value.category == "color" else None

    def _names_a_kind(self, front: list[str], rest: list[str]) -> bool:
        """True if a word that could be a value is part of the noun, as in red panda, brown spot and cold sore.

        That is assumed for wild animals and for regions. It is also assumed for unfamiliar or uncountable things,
        unless another class ends with the same noun.
        """
        lexicon = self._lexicon
        noun = lexicon.noun(lexicon.parse_noun(" ".join(rest))[0])
        if rest[0] in _JOINING:
            return True
        if " ".join(front) in CLASS_WORDS["states"] or not self._are_own:
            return False
        is_wild = noun.kind == "animal" and noun.name not in CLASS_WORDS["domestic"]
        if noun.name.rpartition(" ")[2] in CLASS_WORDS["regions"] or (is_wild and not self._is_material(front)):
            return True
        is_familiar = lexicon.is_listed(noun.name) or any(
            noun.name in each for each in CLASS_WORDS["families"].values()
        )
        is_familiar &= noun.number != "mass"
        return not is_familiar and self._ends[tuple(rest)] < 2 and rest not in self._words.values()

    def _has_alternative(self, front: list[str], rest: list[str]) -> bool:
        """True if another class has the same noun, `rest`, after a different value."""
        others = (words[: -len(rest)] for words in self._words.values() if words[-len(rest) :] == rest)
        return not self._known(front) and any(other != front and self._value(other) for other in others)

    def _is_plain_value(self, words: list[str]) -> bool:
        """True for a color other than "orange", which also names a thing."""
        return self._lexicon.value(self._value(words) or "").category == "color" and words != ["orange"]

    def _describes(self, value: str, words: list[str]) -> bool:
        """True if the last words of a name are a value. In `car-front` and `table-top` they name a part instead."""
        return self._lexicon.splits(" ".join(words)) or not self._known(words) or value in ("on", "off")

    def _why_no_noun(self, words: list[str]) -> str | None:
        """The reason why words that the lexicon does not know can't be a noun, if there is one."""
        head = words[-1]
        is_listed = head in (*CLASS_WORDS["mass"], *CLASS_WORDS["acronyms"])
        if is_listed or self._is_material(words) or self._is_material([head]) or self._known([head]):
            return None
        first = self._known(words[:1]) if len(words) > 1 else None
        if head.endswith("ing") and first and self._lexicon.noun(first).kind != "person":
            return None  # a zebra crossing
        if self._value(words) or self._value([head]) or _ADJECTIVE_ENDING.search(head):
            return "it says how a thing is, and not which thing"
        return CODE if any(map(str.isdigit, head)) else None

    def _noun(self, words: list[str], written: list[str]) -> ClassMeaning:
        """The meaning of the words that are left without the values: noun, plural, and any doubt about them.

        `written` has the name's words in their original letter case, from which acronyms are recognised.
        """
        lexicon, text = self._lexicon, " ".join(words)
        if not self._known(words) and len(words) > 1:
            if (kind := self._known(words[1:])) and self._known(words[:1]) in lexicon.hypernyms(kind):
                return ClassMeaning(kind)  # dog-beagle
            if turned := self._known([*words[1:], words[0]]):
                return ClassMeaning(turned, guessed="its words were turned round")  # sign_stop
        name, plural, values = lexicon.parse_noun(text)
        if words[-1] in CLASS_WORDS["mass"]:
            name, plural = text, False  # "caries" is no plural
        elif values or text in CLASS_WORDS["compounds"]:
            name, plural = self._known(words) or text, False
        doubt = ""
        if self._are_own and not _is_same_word(text, name) and not plural:
            # The lexicon has it as an alias of `name`, which may be another sense (a short is not shorts). Keep the
            # user's word.
            doubt = f'the lexicon has only "{name}"' if lexicon.noun(name).number == "pair" else ""
            name = lexicon.spelling(text)
        elif (
            self._are_own and not _is_same_word(text, name) and text.endswith("s") and text != lexicon.noun(name).plural
        ):
            name = lexicon.spelling(" ".join([*words[:-1], guessed_singular(words[-1])]))
        is_collective = text != lexicon.noun(name).plural and not singular_candidates(text)
        several = plural and (is_collective or self._comes_in_pairs(name))
        doubt = "each box is taken to hold one" if plural and not several else doubt or self._doubt(words, name)
        capitals = {word.lower() for word in written if word.isupper() and 1 < len(word) <= 4 and word.isalpha()}
        capitals = {word for word in capitals if not self._known([word])} | set(CLASS_WORDS["acronyms"])
        name = " ".join(word.upper() if word in capitals else word for word in name.split())
        own_plural = name + "s" if name[-1].isupper() and regular_plural(name) != name + "s" else None
        return ClassMeaning(name, "" if self._is_mass(name) else own_plural, several=several, guessed=doubt)

    def _doubt(self, words: list[str], noun: str) -> str:
        """Why the user should check this noun, or "" if it is safe."""
        if self._known(words):
            is_respelt = any(word[:3] in noun for word in words)
            return "" if is_respelt else f'the lexicon takes "{" ".join(words)}" for "{noun}"'
        if unknown := [
            word for word in noun.split() if not (self._known([word]) or self._value([word]) or word == "of")
        ]:
            return f'"{unknown[0]}" is not in the lexicon'
        may_be_kind = self._starts[(words[0],)] > 1 and not self._value(words[:1])
        return "its last word is taken for the thing" if len(words) > 2 or may_be_kind else ""

    def _is_material(self, words: Sequence[str]) -> bool:
        return self._lexicon.value(self._value(words) or "").category == "material"

    def _is_mass(self, noun: str) -> bool:
        """True if the noun is uncountable."""
        head = noun.partition(" of ")[0].rpartition(" ")[2].lower()
        # A glass is counted, except among other materials, as in sorting waste.
        if head in CLASS_WORDS["counted_materials"]:
            return noun == head and sum(map(self._is_material, self._words.values())) > 2
        return head in CLASS_WORDS["mass"] or self._is_material([head])
