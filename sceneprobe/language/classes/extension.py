"""Makes the lexicon extension for a data set's classes, so that every kind of statement can use their words."""

from collections import defaultdict
from itertools import combinations

from sceneprobe.language.classes.class_list import overlapping_classes
from sceneprobe.language.classes.meaning import CLASS_WORDS, INFERRED_PERSON, ClassMeaning, Meanings, unused_noun
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.language.lexicon.lists import FORMAT_VERSION, Extension
from sceneprobe.language.words import normalise

MOST_COMPARED = 200  # With more nouns than this, none are checked for confusion, since that compares every two.

_Lists = dict[str, dict[str, list[str]]]  # words, by the lexicon's file and heading


def classes_extension(meanings: Meanings, lexicon: Lexicon, are_own: bool = True) -> Extension:
    """An extension with only the entries that the lexicon lacks for these classes, since all data sets share it.

    `are_own` is True if the user chose the classes, and so tells them apart reliably. The extension then also maps each
    class to its noun, under "classes".
    """
    lists: _Lists = defaultdict(lambda: defaultdict(list))
    used = {name: meaning for name, meaning in meanings.items() if meaning.use and meaning.noun}
    nouns = list(dict.fromkeys(meaning.noun for meaning in used.values()))
    for name in sorted(name for name, meaning in meanings.items() if not meaning.is_thing):
        lists["noun-traits"]["kept out"].append(unused_noun(name))
    for meaning in used.values():
        if meaning.worn:
            lists["noun-traits"]["kept out"].append(INFERRED_PERSON)
            lists["nouns"]["person"].append(INFERRED_PERSON)
        if meaning.plural == "" and lexicon.noun(meaning.noun).number != "mass":
            lists["noun-traits"]["mass"].append(meaning.noun)
        elif meaning.plural:
            lists["plurals"][meaning.noun] = [meaning.plural]
            if lexicon.noun(meaning.noun).number != "count":
                lists["noun-traits"]["mass"].append(f"-{meaning.noun}")
    for family, members in CLASS_WORDS["families"].items():
        if len(found := [noun for noun in nouns if noun in members]) > len(members) / 2:
            lists["nouns"][family] = found
            lists["noun-traits"]["vague"].append(family)
    pairs = {
        tuple(sorted((name, other))) for name, meaning in used.items() for other in meaning.rules_out if other in used
    }
    _rule_out([(used[one], used[other]) for one, other in sorted(pairs)], lists, lexicon)
    kinds = _list_kinds(meanings, lists, lexicon) if are_own else set()
    for one, other in combinations(nouns if len(nouns) <= MOST_COMPARED else (), 2):
        is_own = not (lexicon.is_listed(one) and lexicon.is_listed(other))
        if is_own and lexicon.could_be_same(one, other) and not lexicon.are_kin(one, other):
            if {(one, other), (other, one)} & kinds:
                continue
            lists["distinct-nouns"][one].append(other)
    plain = {
        file: {heading: list(dict.fromkeys(words)) for heading, words in each.items()} for file, each in lists.items()
    }
    classes = {normalise(name): meaning.noun for name, meaning in used.items()} if are_own else {}
    return {"version": FORMAT_VERSION, "lists": plain, "classes": classes} if plain or classes else {}


def _list_kinds(meanings: Meanings, lists: _Lists, lexicon: Lexicon) -> set[tuple[str, str]]:
    """Lists an unknown noun such as "tomato mold leaf" as a kind of "tomato leaf".

    Returns the (broader, kind) pairs.
    """
    pairs = {
        (meanings[name].noun, meanings[other].noun)
        for name, others in overlapping_classes(meanings, lexicon).items()
        for other in others
        if meanings[name].is_thing and meanings[other].is_thing
    }
    kinds = {(broader, kind) for broader, kind in pairs if broader != kind and not lexicon.noun(kind).known}
    for broader, kind in sorted(kinds):
        lists["nouns"][broader].append(kind)
        # An unlisted noun is uncountable or plural if its last word is. Once it is listed, that must be stated.
        for noun in (broader, kind):
            if (number := lexicon.noun(noun).number) != "count" and not lexicon.is_listed(noun):
                lists["noun-traits"][number].append(noun)
    return kinds


def _set_beside(kind: str, broader: str, lists: _Lists, lexicon: Lexicon) -> None:
    """Makes a kind the sibling of its broader noun, where the classes set them against each other: "shark" and "fish".

    Both go under a new common heading, so that each is still the other's most similar noun.
    """
    heading = f"{broader} or the like"
    lists["nouns"][heading] += [broader, kind]
    lists["nouns"][next(iter(lexicon.hypernyms(broader)), "object")].append(heading)
    lists["noun-traits"]["vague"].append(heading)


def _already_exclusive(one: str, other: str, *, lexicon: Lexicon) -> bool:
    return lexicon.excludes(one, other) and not (lexicon.value(one).subjective or lexicon.value(other).subjective)


def _rule_out(pairs: list[tuple[ClassMeaning, ClassMeaning]], lists: _Lists, lexicon: Lexicon) -> None:
    """Adds the entries that make each pair of classes exclude each other, by their nouns or by their values."""
    exclusive: dict[str, set[str]] = defaultdict(set)
    for one, other in pairs:
        ours, theirs = set(one.values) - set(other.values), set(other.values) - set(one.values)
        if one.noun != other.noun:
            lists["distinct-nouns"][one.noun].append(other.noun)
            for kind, broader in ((one.noun, other.noun), (other.noun, one.noun)):
                if broader in lexicon.hypernyms(kind):
                    _set_beside(kind, broader, lists, lexicon)
        elif len(ours) == len(theirs) == 1 and not _already_exclusive(*ours, *theirs, lexicon=lexicon):
            for value in ours | theirs:
                exclusive[value] |= ours | theirs
    for value, others in sorted(exclusive.items()):
        # Values that all exclude each other make one group. Otherwise each pair is a group of its own.
        is_group = all(exclusive[other] == others for other in others)
        for group in [others] if is_group else [{value, other} for other in sorted(others - {value})]:
            lists["exclusive-values"][" or ".join(sorted(group))] = sorted(group)
