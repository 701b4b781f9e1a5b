"""Turns a question and its answer into a phrase: "What color is the bus? Red." states (bus, is, red).

A question is understood only if all of it fits one of the forms in questions.toml. `parse_question` matches it, and
`ParsedQuestion.reading` then interprets each person's reply.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal, NamedTuple

from sceneprobe.language.answers import plain_answer, values_in, words_of
from sceneprobe.language.categories import GLOBAL_CATEGORIES
from sceneprobe.language.inflection import parse_number, singular_candidates
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.storage import shipped_toml

LONGEST_QUESTION = 20  # words
LONGEST_NOUN = 3  # words
MOST_COUNTED = 100  # An answer with a larger count states no phrase.

_DATA = shipped_toml(__package__, "questions.toml")
# A noun after one of these words is refused. The lexicon would drop the word, and the phrase would lose its meaning.
_DETERMINERS = frozenset(words_of("a an the his her its their this that these those some any of 's human"))
_BEINGS = ("person", "animal")
_VERDICTS = {"yes": True, "no": False}


class Mention(NamedTuple):
    """A thing that a question or an answer refers to. In "the man's shirt", the man is the `owner`."""

    noun: str
    plural: bool = False
    owner: "Mention | None" = None


class AnswerPhrase(NamedTuple):
    """The phrase that an answer states or, if `holds` is False, denies.

    With no subject it is about the whole image, which "is" a kitchen, "contains" a dog or "counts" an `amount` of dogs.
    """

    subject: Mention | None
    predicate: str
    object: str | Mention
    holds: bool = True
    amount: int | None = None


@dataclass(frozen=True)
class QuestionKind:
    """One `[[questions]]` table of questions.toml, which explains the fields."""

    asks: Literal["count", "presence", "relation", "value"]
    forms: Sequence[str]
    categories: Sequence[str] = ()
    whole: bool = False
    yes_only: bool = False


@dataclass(frozen=True)
class ParsedQuestion:
    """A question that fits a form, with the words that fill the form's slots."""

    kind: QuestionKind
    thing: Mention | None = None
    noun: Mention | None = None
    verb: str = ""
    value: str = ""  # what a yes-or-no question asks about
    choices: Sequence[str] = ()  # the two values in "open or closed?"
    deniable: bool = True  # a "no" denies exactly the phrase that a "yes" states

    def reading(self, reply: str, lexicon: Lexicon) -> AnswerPhrase | None:
        """The phrase that one person's reply states. None if it states none, or says more than fits in one phrase."""
        answer = plain_answer(reply)
        if self.kind.asks == "count":
            return self._count(answer, lexicon)
        if self.value or self.noun:
            holds = _VERDICTS.get(answer)
            if holds is None or not (holds or self.deniable):
                return None
            return self._phrase(self.value or self.noun, lexicon, holds)
        if self.kind.asks == "relation":
            return self._phrase(_mention(answer, lexicon), lexicon)
        value = _only_value(answer, self.kind.categories, self.thing, lexicon)
        return self._phrase(value, lexicon) if value in self.choices or not self.choices else None

    def _count(self, answer: str, lexicon: Lexicon) -> AnswerPhrase | None:
        assert self.noun
        words = [word for word in answer.split() if word not in ("there", "are", "is", "only")]
        if len(words) > 1 and lexicon.parse_noun(" ".join(words[1:]))[::2] == (self.noun.noun, ()):
            words = words[:1]  # "two dogs"
        amount = 0 if words == ["none"] else parse_number(" ".join(words))
        if amount == 0:
            return AnswerPhrase(None, "contains", self.noun.noun, holds=False)
        return (
            AnswerPhrase(None, "counts", self.noun.noun, amount=amount) if amount and amount <= MOST_COUNTED else None
        )

    def _phrase(self, said: str | Mention | None, lexicon: Lexicon, holds: bool = True) -> AnswerPhrase | None:
        if isinstance(said, Mention):
            if self.thing is None:
                return AnswerPhrase(None, "contains", said.noun, holds)
            same = lexicon.could_be_same(said.noun, self.thing.noun)
            return None if same else AnswerPhrase(self.thing, self.verb, said, holds)
        if not said:
            return None
        subject = self.thing or self.noun
        if subject and not _suits(said, subject, lexicon):
            return None
        return AnswerPhrase(None if self.kind.whole else subject, "is", said, holds)


def parse_question(question: str, lexicon: Lexicon) -> ParsedQuestion | None:
    """Matches the question against the forms. None if it fits none."""
    words = words_of(question)
    if len(words) > LONGEST_QUESTION:
        return None
    text = _fillers().sub("", "".join(f"{word} " for word in words))
    matches = ((kind, pattern.fullmatch(text)) for kind, pattern in _patterns())
    return next(filter(None, (_filled(kind, match, lexicon) for kind, match in matches if match)), None)


def _filled(kind: QuestionKind, match: re.Match[str], lexicon: Lexicon) -> ParsedQuestion | None:
    """Interprets the slots of a matched form. None unless each holds words of the right kind."""
    slots = {name: text.strip() for name, text in match.groupdict().items() if text}
    words = match.string.split()
    thing, noun = _thing(slots, words, lexicon), _mention(slots.get("noun", ""), lexicon)
    if ("thing" in slots and not thing) or ("noun" in slots and not (noun and _agrees(noun, kind, words, lexicon))):
        return None
    written = [slots[name] for name in ("value", "first", "second") if name in slots]
    values = [_value(text, kind.categories, lexicon) for text in written]
    if not all(values) or _is_compound(slots, lexicon):
        return None
    return ParsedQuestion(
        kind,
        thing,
        noun,
        verb=lexicon.parse_predicate(slots["verb"])[0] if "verb" in slots else "",
        value=values[0] if len(values) == 1 else "",
        choices=values if len(values) == 2 else (),
        deniable=not kind.yes_only and slots.get("value") not in _DATA["narrower"],
    )


def _mention(text: str, lexicon: Lexicon) -> Mention | None:
    """The thing that the text names, if it is only a known noun for a definite kind of thing."""
    name, plural, values = lexicon.parse_noun(text)
    noun = lexicon.noun(name)
    if values or not noun.known or noun.names_nothing_definite or not _DETERMINERS.isdisjoint(text.split()):
        return None
    if name in _DATA["not_things"]:
        return None
    # Refuse collectives and numbers: two teams are not two people, and "two dogs" asks about more than "dogs".
    is_collective = any(lexicon.parse_noun(form)[1] for form in singular_candidates(text))
    front, _, rest = text.partition(" ")
    is_counted = bool(rest) and (lexicon.parse_noun(f"{front} dogs") == ("dog", True, ()))
    return None if is_collective or is_counted else Mention(name, plural)


def _thing(slots: dict[str, str], words: list[str], lexicon: Lexicon) -> Mention | None:
    """The thing in the slot {thing}, with its owner. None if it is unknown or its grammatical number does not fit."""
    thing = _mention(slots.get("thing", ""), lexicon)
    if thing is None or (thing.plural and {"are", "do", "have", "of"}.isdisjoint(words)):  # "is the crowd happy"
        return None
    if "owner" not in slots:
        return thing
    owner = _mention(slots["owner"], lexicon)
    is_owned = lexicon.noun(thing.noun).kind in ("clothing", "body part", "part")
    return thing._replace(owner=owner) if owner and not owner.plural and is_owned else None


def _agrees(noun: Mention, kind: QuestionKind, words: list[str], lexicon: Lexicon) -> bool:
    """True if the noun has the grammatical number that the question needs.

    If it does not, the word is probably meant in another sense, as in "a glasses" or "any chicken".
    """
    number = lexicon.noun(noun.noun).number
    if kind.asks == "count":
        return number == "count" and (noun.plural or lexicon.noun(noun.noun).plural == noun.noun)
    if "a" in words or "an" in words:
        return number == "count" and not noun.plural
    return noun.plural or number != "count"


def _is_compound(slots: dict[str, str], lexicon: Lexicon) -> bool:
    """True if a thing and a value are really one noun: "Is this toilet paper?" is not about a toilet's material."""
    pairs = ((slots.get("thing"), slots.get("value")), (slots.get("value"), slots.get("noun")))
    parsed = (lexicon.parse_noun(" ".join(filter(None, pair))) for pair in pairs if all(pair))
    return any(lexicon.noun(name).known and not values for name, _, values in parsed)


def _value(text: str, categories: Sequence[str], lexicon: Lexicon) -> str:
    """The canonical value that the text is, if it is of one of these categories, and otherwise ""."""
    if words_of(text)[0] in ("a", "an", "very", "in") and "room" not in categories:
        return ""  # "very dirty" is more than dirty, and a man "in red" is not red
    # "Clear" alone describes glass, so a question on the weather also tries "clear weather".
    spellings = (text, f"{text} weather") if "weather" in categories else (text,)
    values = (lexicon.value(lexicon.parse_value(spelling)) for spelling in spellings)
    return next((each.name for each in values if each.known and each.category in categories), "")


def _only_value(answer: str, categories: Sequence[str], thing: Mention | None, lexicon: Lexicon) -> str:
    """The value in an answer, or "" if the answer says anything more."""
    own = {*thing.noun.split(), *lexicon.noun(thing.noun).plural.split()} if thing and " " in answer else set()
    rest = " ".join(word for word in answer.split() if word not in own and word not in _DATA["padding"])
    value = _value(rest, categories, lexicon) if rest else ""
    # `_value` ignores some words, so check that the whole answer names no other value.
    found = values_in(answer, categories, thing.noun if thing else None, lexicon)
    return value if found in ([], [value]) else ""


def _suits(name: str, thing: Mention, lexicon: Lexicon) -> bool:
    """True if the value can be stated of this thing as a fact. A person has no color, and "beautiful" is an opinion."""
    value, kind = lexicon.value(name), lexicon.noun(thing.noun).kind
    if value.category in GLOBAL_CATEGORIES or value.category == "sentiment":
        return kind in _BEINGS and not value.subjective
    if value.category in ("color", "material", "shape") and kind == "person":
        return False
    return not value.subjective


@cache
def _fillers() -> re.Pattern[str]:
    return re.compile(r"\b(?:" + "|".join(_expression(form, {}) for form in _DATA["fillers"]) + ")")


@cache
def _patterns() -> list[tuple[QuestionKind, re.Pattern[str]]]:
    kinds = [QuestionKind(**fields) for fields in _DATA["questions"]]
    found = ((kind, expression) for kind in kinds for form in kind.forms for expression in _expressions(form))
    return [(kind, re.compile(expression)) for kind, expression in found]


def _expressions(form: str) -> Iterator[str]:
    """Compiles a form to regular expressions.

    There is one for each length of the noun, since only the lexicon can tell where the noun ends and a value starts.
    """
    slots = {
        "it": _expression(_DATA["whole_image"], {}),
        "value": r"(?P<value>(?:(?!or )\S+ ){1,3})",
        "choice": r"(?P<first>(?:\S+ ){1,2})or (?:an? )?(?P<second>(?:\S+ ){1,2})",
        "verb": f"(?P<verb>{'|'.join(_DATA['verbs'])}) ",
    }
    varies = "{thing}" in form or "{value} {noun}" in form
    for length in map(str, range(LONGEST_NOUN, 0, -1)) if varies else [f"1,{LONGEST_NOUN}"]:
        words = rf"(?:\S+ ){{{length}}}"
        thing = rf"(?:the|this|that|these|those) (?:(?P<owner>(?:\S+ ){{1,2}})'s )?(?P<thing>{words})"
        noun = rf"(?:\S+ ){{1,{LONGEST_NOUN}}}?" if "{value}" not in form else words
        yield _expression(form, slots | {"thing": thing, "noun": f"(?P<noun>{noun})"})


def _expression(form: str, slots: dict[str, str]) -> str:
    """Translates a form to a regular expression, for a text in which every word is followed by a space."""
    marks = {"(": "(?:", ")": ")", "[": "(?:", "]": ")?", "|": "|"}
    tokens = re.findall(r"[()\[\]|]|\{\w+\}|[\w']+", form)
    return "".join(slots[token[1:-1]] if token[0] == "{" else marks.get(token, f"{token} ") for token in tokens)
