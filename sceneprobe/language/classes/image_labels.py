"""Guesses what the labels of whole images mean: a thing in the image, or its weather, room, material or mood."""

from collections import Counter
from collections.abc import Sequence

from sceneprobe.language.classes.meaning import CLASS_WORDS, ClassMeaning, Meanings
from sceneprobe.language.classes.names import CODE, NOT_ENGLISH, guess_meanings, name_words
from sceneprobe.language.inflection import indefinite
from sceneprobe.language.lexicon import Lexicon

_LABELS = CLASS_WORDS["labels"]
_VALUE_OF = {spelling: value for value, spellings in _LABELS["spellings"].items() for spelling in spellings}


def guess_label_meanings(names: Sequence[str], lexicon: Lexicon) -> Meanings:
    """Guesses the meaning of each label.

    If most labels are of one category, such as weather, all are taken to be of it. Otherwise they are read as names of
    things.
    """
    values = {name: _value(name, lexicon) for name in names}
    categories = Counter(_category(value, lexicon) for value in values.values())
    category = next((each for each, count in categories.items() if each and count > len(names) / 2), None)
    if category is None:
        return {name: _of_a_thing(name, guess) for name, guess in guess_meanings(names, lexicon).items()}
    known = {name: value for name, value in values.items() if _category(value, lexicon) == category}
    meanings = {}
    for name, value in values.items():
        if name not in known:
            doubt = f"it is no known {category}, so it is not asked until rules_out says which classes it excludes"
            meanings[name] = ClassMeaning("", category=category, sentence=_by_label(name), guessed=doubt)
            continue
        meanings[name] = ClassMeaning(
            "",
            rules_out=tuple(other for other in known if _exclude_each_other(value, known[other], lexicon)),
            category=category,
            sentence=_LABELS["sentences"][category].format(value=value, a_value=indefinite(value)),
            guessed="" if value[:3] in name.lower() else f'taken for "{value}"',
        )
    return meanings


def _value(name: str, lexicon: Lexicon) -> str:
    text = " ".join(name_words(name)).lower()
    return _VALUE_OF.get(text) or lexicon.parse_value(text)


def _category(value: str, lexicon: Lexicon) -> str | None:
    category = "sentiment" if value in _LABELS["expressions"] else lexicon.value(value).category
    return category if category in _LABELS["sentences"] else None


def _exclude_each_other(one: str, other: str, lexicon: Lexicon) -> bool:
    return lexicon.excludes(one, other) or (one != other and {one, other} <= set(_LABELS["expressions"]))


def _of_a_thing(name: str, guess: ClassMeaning) -> ClassMeaning:
    """The guess for a label of a thing.

    A label such as `healthy` or `no_tumor` is no noun, so its sentence quotes it.
    """
    if guess.use or guess.guessed in (CODE, NOT_ENGLISH):
        return guess
    return ClassMeaning("", sentence=_by_label(name), guessed="it is no noun, so it is quoted")


def _by_label(name: str) -> str:
    return f'The right label for this picture is "{" ".join(name.replace("_", " ").split())}".'
