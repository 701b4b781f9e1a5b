"""Classifies a phrase with the four labels of Xie and Liu (2024): category, form, level and combination.

Exams are divided by category. The other labels let users slice a graph or a report.
"""

from typing import Literal, NamedTuple

from sceneprobe.language.categories import GLOBAL_CATEGORIES
from sceneprobe.language.inflection import parse_number
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.language.words import Form, normalise

# Subjects that stand for the whole image, as in (weather, is, sunny).
_WHOLE_IMAGE = frozenset({"it", "this", "scene", "image", "location", "place", "setting", "season", "weather"})
# Subjects that may also be things in the image. They stand for all of it only with a value such as "kitchen".
_WHOLE_IMAGE_OR_THING = frozenset({"picture", "photo", "room", "day"})
# Predicates that give a count, as in (duck, count, 3).
COUNTING = frozenset({"accumulate", "accumulates", "count", "counts", "number", "amount to"})


class Labels(NamedTuple):
    category: str  # one of the 16 capabilities
    spatial: bool  # whether the phrase says where its subject is, as "under" and "sitting on" do
    form: Form  # how the phrase is worded in a sentence; see `words.Form`
    level: Literal["local", "global"]  # whether the phrase is about things in the image, or about the whole image
    combination: str  # the kinds of its two ends, such as "H-O", from H (human), O (object) and A (attribute)


class GlobalPhrase(NamedTuple):
    """A phrase about the whole image: it "is" a kitchen, "contains" a dog, or "counts" an `amount` of dogs."""

    predicate: Literal["is", "contains", "counts"]
    object: str  # a canonical value for "is", else a canonical noun
    amount: int | None = None


def label_relation(lexicon: Lexicon, subject: str, predicate: str, object: str) -> Labels:
    """The labels of a relation between two things. All three words must be canonical."""
    relation = lexicon.predicate(predicate)
    letters = _letter(lexicon, subject), _letter(lexicon, object)
    combination = "-".join(sorted(letters))
    if relation.kind == "action":
        return Labels(_action_category(letters[0]), relation.spatial, "dynamic", "local", combination)
    category = "attribute" if relation.kind == "other" else relation.kind
    return Labels(category, relation.spatial, "postpositive", "local", combination)


def label_attribute(lexicon: Lexicon, subject: str, value: str) -> Labels:
    """The labels of a thing's value. Both words must be canonical."""
    found, letter = lexicon.value(value), _letter(lexicon, subject)
    category = found.category
    if category == "activity":
        category = _action_category(letter)
    elif category in GLOBAL_CATEGORIES or (category == "sentiment" and letter != "H"):
        category = "attribute"  # a snowy hill is not weather, and only people have a sentiment
    return Labels(category, False, found.form, "local", f"{letter}-A")


def label_global(lexicon: Lexicon, predicate: str, object: str) -> Labels | None:
    """The labels of a phrase about the whole image. None if it "is" something that no whole image can be."""
    if predicate == "is":
        category = lexicon.value(object).category
        return Labels(category, False, "prepositive", "global", "O-A") if category in GLOBAL_CATEGORIES else None
    combination = f"{_letter(lexicon, object)}-A"
    if predicate == "counts":
        return Labels("counting", False, "prepositive", "global", combination)
    return Labels("presence", False, "postpositive", "global", combination)


def may_be_whole_image(subject: str) -> bool:
    return normalise(subject).removeprefix("the ") in _WHOLE_IMAGE | _WHOLE_IMAGE_OR_THING


def global_reading(lexicon: Lexicon, subject: str, predicate: str, object: str) -> GlobalPhrase | None:
    """What a triplet, as a person wrote it, says about the whole image. None if it is about things in the image."""
    relation, value = lexicon.parse_predicate(predicate)[0], lexicon.parse_value(object)
    noun, amount = lexicon.parse_noun(subject)[0], parse_number(normalise(object))
    if amount is not None and normalise(predicate) in COUNTING:
        return GlobalPhrase("counts", noun, amount)
    if relation == "is" and value in ("present", "visible"):
        return GlobalPhrase("contains", noun)
    topic = normalise(subject).removeprefix("the ")
    if relation in ("is", "in", "at") and may_be_whole_image(subject):
        if label_global(lexicon, "is", qualified := lexicon.parse_value(f"{object} {topic}")):
            return GlobalPhrase("is", qualified)  # "clear" is weather only when the subject says so
        if label_global(lexicon, "is", value) or (topic in _WHOLE_IMAGE and relation == "is"):
            return GlobalPhrase("is", value)
    elif relation in ("has", "containing", "showing") and topic in ("scene", "image", "picture", "photo"):
        return GlobalPhrase("contains", lexicon.parse_noun(object)[0])
    return None


def label_triplet(lexicon: Lexicon, subject: str, predicate: str, object: str) -> Labels | None:
    """The labels of a triplet as a person wrote it, such as ("kids", "are", "happy")."""
    if whole := global_reading(lexicon, subject, predicate, object):
        return label_global(lexicon, whole.predicate, whole.object)
    relation, swapped = lexicon.parse_predicate(predicate)
    noun = lexicon.parse_noun(subject)[0]
    if relation == "is" or (
        relation == "made of" and lexicon.value(lexicon.parse_value(object)).category == "material"
    ):
        return label_attribute(lexicon, noun, lexicon.parse_value(object))
    other = lexicon.parse_noun(object)[0]
    return label_relation(lexicon, other, relation, noun) if swapped else label_relation(lexicon, noun, relation, other)


def _letter(lexicon: Lexicon, noun: str) -> str:
    return "H" if lexicon.noun(noun).kind == "person" else "O"


def _action_category(letter: str) -> str:
    return "activity" if letter == "H" else "movement"
