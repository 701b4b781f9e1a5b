"""The list of a user's own classes as the graph stores it, with all that `build` needs to ask about each class."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable

import msgspec

from sceneprobe.language.classes.meaning import CLASS_WORDS, INFERRED_PERSON, ClassMeaning, Meanings, mark_noun
from sceneprobe.language.classes.names import name_words
from sceneprobe.language.inflection import guessed_singular
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.language.lexicon.lists import FORMAT_VERSION, Extension
from sceneprobe.language.words import normalise

_NEGATION = re.compile(r"(no|not|non|without)\b")


class StoredClass(msgspec.Struct, frozen=True, omit_defaults=True):
    """One class.

    An entity belongs to it if it has one of the `nouns` and all of the `values`, and no other class matches more
    values.
    """

    name: str  # as the annotations spell it
    nouns: tuple[str, ...]
    values: tuple[str, ...] = ()
    sentence: str = ""  # a sentence that is true of an image with the class; "" if the class is kept out of exams
    concept: str = ""  # the noun that the sentence is about
    category: str = "presence"
    description: str = ""  # a sentence that tells models what the class looks like, and starts with its term
    complete: bool = False  # every instance in the data set is marked
    siblings: tuple[str, ...] = ()  # the classes that it rules out, as `helmet` rules out `no_helmet`
    # The classes whose marks may be of this class too. It is never called absent where one of them is marked.
    overlaps: tuple[str, ...] = ()


class ClassList(msgspec.Struct, frozen=True, omit_defaults=True):
    classes: tuple[StoredClass, ...]
    context: str = ""  # a sentence about the data set, which models get with every statement
    whole_images: bool = False  # the classes label whole images, and have no boxes

    def as_extension(self) -> Extension:
        """Wraps the list as a lexicon extension with no words, since the graph stores each data set's extensions."""
        return {"version": FORMAT_VERSION, "lists": {}, "class_list": msgspec.to_builtins(self)}


def stored_class_list(extensions: Iterable[Extension]) -> ClassList | None:
    """The class list among a data set's extensions, or None if the data set has no classes of its own."""
    found = (msgspec.convert(each["class_list"], ClassList) for each in extensions if "class_list" in each)
    return next(found, None)


def class_list(
    meanings: Meanings, complete: Collection[str], context: str, whole_images: bool, lexicon: Lexicon
) -> ClassList:
    """Builds the list. `complete` holds the classes that are completely marked.

    `lexicon` must not have these classes' extension, which may hide that a shark is a kind of fish.
    """
    siblings: dict[str, set[str]] = defaultdict(set)
    for name, meaning in meanings.items():
        for other in meaning.rules_out:
            siblings[name].add(other)
            siblings[other].add(name)
    overlaps = overlapping_classes(meanings, lexicon)
    sentences = {name: meaning.statement(lexicon, whole_images) for name, meaning in meanings.items() if meaning.use}
    saying: dict[str, set[str]] = defaultdict(set)  # the classes, by their sentence
    for name, sentence in sentences.items():
        saying[sentence].add(name)
    classes = []
    for name, meaning in meanings.items():
        if not meaning.use:
            classes.append(StoredClass(name, (mark_noun(name, meaning),)))
            continue
        # A sky can be both cloudy and sunny, so such a label is false only where one that rules it out is given.
        unsure = overlaps[name] if meaning.category == "presence" else meanings.keys() - siblings[name]
        stored = StoredClass(
            name,
            nouns=(mark_noun(name, meaning), *[INFERRED_PERSON] * bool(meaning.worn)),
            values=meaning.values,
            sentence=sentences[name],
            concept=meaning.noun or normalise(name),
            category=meaning.category,
            description=_description(name, meaning),
            complete=name in complete,
            siblings=tuple(sorted(siblings[name] & meanings.keys() - saying[sentences[name]])),
            overlaps=tuple(sorted((unsure | saying[sentences[name]]) - {name})),
        )
        classes.append(stored)
    return ClassList(tuple(classes), as_sentence(context), whole_images)


def _description(name: str, meaning: ClassMeaning) -> str:
    """The description as a sentence that starts with its term: "Inclusion: a dark particle in the surface."

    The term is in the words that statements use for the class.
    """
    text = meaning.description
    term = " ".join([*meaning.values, *[meaning.noun] * meaning.is_thing]) or " ".join(name.replace("_", " ").split())
    if not text:
        return ""
    if not normalise(text).startswith((f"{normalise(term)}:", f"{normalise(name)}:")):
        text = f"{term}: {text}"
    return as_sentence(text[0].upper() + text[1:])


def as_sentence(text: str) -> str:
    return text if text.endswith((".", "!", "?")) or not text else f"{text}."


def overlapping_classes(meanings: Meanings, lexicon: Lexicon) -> dict[str, set[str]]:
    """For each class that exams use, the other classes whose marks may also be instances of it.

    Those are its synonyms and kinds in the lexicon (a sofa is a couch, and a puppy is a dog), and the classes that have
    all of its words (a tomato mold leaf is a tomato leaf, and `traffic-light-2` may be a traffic light). A class that
    rules it out is never among them.
    """
    having: dict[str, set[str]] = defaultdict(set)  # the classes, by each of their words
    kinds: dict[str, set[str]] = defaultdict(set)  # the classes, by their canonical noun and its hypernyms
    bare: dict[str, set[str]] = defaultdict(set)  # the classes without values, by their noun
    for name, meaning in meanings.items():
        if meaning.is_thing:
            canonical = lexicon.parse_noun(meaning.noun)[0]
            for noun in (canonical, *lexicon.hypernyms(canonical), *lexicon.hypernyms(meaning.noun)):
                kinds[noun].add(name)
            if not meaning.values:
                bare[meaning.noun].add(name)
        if meaning.is_thing or not ((meaning.use and meaning.worn) or _NEGATION.match(normalise(name))):
            for word in _words(name, meanings):
                having[word].add(name)
    unused = {name: _letters(name) for name, meaning in meanings.items() if not meaning.use}
    unjudged = {name for name, letters in unused.items() if letters.startswith(tuple(CLASS_WORDS["unjudged"]))}
    overlaps = {}
    for name, meaning in meanings.items():
        if not meaning.use:
            continue
        found = set(unjudged)
        if not meaning.worn and (words := _words(name, meanings)):
            found |= set.intersection(*(having[word] for word in words))
        if meaning.is_thing:
            related = kinds[meaning.noun] | kinds[lexicon.parse_noun(meaning.noun)[0]]
            found |= {other for other in related if set(meaning.values) <= set(meanings[other].values)}
        # A mark of plain `bishop` may be a white one, since all have a color. But plain `apple` is never a rotten one.
        if meaning.is_thing and any(lexicon.value(value).category == "color" for value in meaning.values):
            found |= bare[meaning.noun]
        if letters := _letters(re.sub("^an? ", "", meaning.worn or meaning.noun)):
            named = (other for other, text in unused.items() if letters in text)
            found |= {other for other in named if meaning.worn or not _NEGATION.match(normalise(other))}
        overlaps[name] = {other for other in found - {name} if name not in meanings[other].rules_out}
    return overlaps


def _words(name: str, meanings: Meanings) -> set[str]:
    """The singular words of a class, from its meaning if it has one and otherwise from its name."""
    meaning = meanings[name]
    words = " ".join([*meaning.values, meaning.noun]).split() if meaning.is_thing else name_words(name)
    return {guessed_singular(word.lower()) for word in words}


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", normalise(text))
