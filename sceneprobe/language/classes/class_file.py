"""Reads and drafts the class file, `classes/<data set>.toml`, in which users correct what their class names mean.

A class's *draft* is the entry that an import writes for it, from the guessed meaning.
"""

import json
import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from sceneprobe.errors import SceneprobeError
from sceneprobe.language.categories import CATEGORIES
from sceneprobe.language.classes.meaning import ClassMeaning, Meanings
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.language.words import normalise, one_line, visible
from sceneprobe.storage import replacing

HEADING = """\
# What each class name means. Correct what is wrong, and import the data set again.
#
# noun         the thing, in the singular
# plural       its plural, or "" if it has none
# values       what the name says of it: "red", "cracked", "not wearing a helmet"
# rules_out    the classes that a thing of this class never belongs to
# description  what it looks like. Models are told this: "a dark particle rolled into the surface"
# sentence     what to ask in place of the sentence that the noun and values make
# complete     true if every instance is marked, false if not. It overrides --exhaustive.
# countable    false for a region or a texture, which is then not counted or compared
# several      true if a box holds several of them
# category     the category of its statements, if it is not "presence"
# use          false keeps the class out of exams
# guessed      why the draft may be wrong. Delete the line once you have checked it.
#
# A class that the draft keeps out is asked about once you give it a description or a sentence.
"""
CONTEXT = "context"
CONTEXT_DRAFT = f"""
# A line that models are told with every statement: "These are blood smears under a microscope."
{CONTEXT} = ""
"""
_ALWAYS_DRAFTED = ("noun", "rules_out", "description", "use")


def class_meanings(guesses: Meanings, path: Path, lexicon: Lexicon) -> Meanings:
    """The meaning of each class: its entry in the file at `path`, or the guess if it has none."""
    entries = _entries(path)
    spelling = {normalise(name): name for name in [*entries, *guesses]}
    written = {normalise(name): entry for name, entry in entries.items()}
    _check_spelling(list(guesses), list(entries), path)
    meanings = {}
    for name, guess in guesses.items():
        entry = entries.get(name, written.get(normalise(name)))
        meaning = guess if entry is None else _corrected(name, entry, guess, f"{path}, class {name!r}", lexicon)
        if unknown := [other for other in meaning.rules_out if normalise(other) not in spelling]:
            raise SceneprobeError(f"{path}, class {name!r}: rules_out names {unknown[0]!r}, which is no class.")
        meanings[name] = replace(meaning, rules_out=tuple(spelling[normalise(other)] for other in meaning.rules_out))
    return meanings


def context_line(path: Path) -> str:
    """The file's `context`: a sentence about the whole data set that models get with every statement."""
    line = _content(path).get(CONTEXT)
    return one_line(line) if isinstance(line, str) else ""


def _content(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {}
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise SceneprobeError(f"{path}: not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise SceneprobeError(f"{path}: {error}. Correct it, or delete the file for a new draft.") from None


def _check_spelling(names: list[str], entries: list[str], path: Path) -> None:
    """Refuses an entry that looks like a misspelling of a class that has no entry.

    Any other entry for an unknown class is allowed, since it may be left from an earlier import.
    """
    classes, written = set(map(normalise, names)), set(map(normalise, entries))
    without_entry = [name for name in names if normalise(name) not in written]
    for entry in (entry for entry in entries if normalise(entry) not in classes):
        if meant := get_close_matches(entry, without_entry, 1, 0.8):
            raise SceneprobeError(f"{path}: there is no class {entry!r}. Rename it to {meant[0]!r}, or remove it.")


def _entries(path: Path) -> dict[str, dict[str, Any]]:
    """The file's tables, by class name."""
    entries = {name: entry for name, entry in _content(path).items() if name != CONTEXT or not isinstance(entry, str)}
    for name, entry in entries.items():
        if not isinstance(entry, dict):
            raise SceneprobeError(f'{path}: "{name}" stands under no class, where only {CONTEXT} = "..." may.')
        if CONTEXT in entry:
            raise SceneprobeError(f"{path}, class {name!r}: move {CONTEXT} to the top of the file, above the classes.")
    return entries


def _corrected(name: str, entry: dict[str, Any], guess: ClassMeaning, place: str, lexicon: Lexicon) -> ClassMeaning:
    """The meaning that an entry gives its class.

    An entry with a `noun` replaces the guess, and one without only changes the keys that it has. Keys that merely
    repeat the defaults are reset, so that an unedited draft means the same as the guess.
    """
    try:
        meaning = msgspec.convert(entry if "noun" in entry else asdict(guess) | entry, ClassMeaning)
    except msgspec.ValidationError as error:
        raise SceneprobeError(f"{place}: {str(error).replace('$.', '')}.") from None
    if meaning.category not in CATEGORIES:
        raise SceneprobeError(f"{place}: no category {meaning.category!r}. Choose from: {', '.join(CATEGORIES)}.")
    noun = " ".join(word if word.isupper() else word.lower() for word in visible(meaning.noun).split())
    sentence, description = one_line(meaning.sentence), one_line(meaning.description)
    if "|" in noun or not (noun or sentence):
        raise SceneprobeError(f'{place}: write its noun, without any "|".')
    values = tuple(filter(None, map(lexicon.parse_value, meaning.values)))
    plural = meaning.plural and visible(meaning.plural).strip()
    if (noun, values) != (guess.noun, guess.values):
        meaning = replace(meaning, guessed="" if meaning.use else "the class file says use = false")
        # If the user changed the noun and left the drafted plural, that plural is of the old noun.
        plural = None if noun != guess.noun and plural == _plural(guess, lexicon) else plural
    elif not guess.use and (meaning.use or meaning.guessed) and (sentence or description):
        # The class was kept out because its name is no noun, but the user has now said what it stands for.
        sentence = sentence or f'The picture shows something of the class "{one_line(name)}".'
        noun, plural, meaning = "", None, replace(meaning, use=True, guessed="")
    meaning = replace(meaning, noun=noun, values=values, plural=None, sentence=sentence, description=description)
    if noun != guess.noun and meaning.is_thing and noun.islower():
        meaning = replace(meaning, noun=_as_listed(noun, lexicon))
    if meaning.countable == replace(meaning, countable=None, plural=plural).is_countable(lexicon):
        meaning = replace(meaning, countable=None)
    return meaning if plural == _plural(meaning, lexicon) else replace(meaning, plural=plural)


def _as_listed(noun: str, lexicon: Lexicon) -> str:
    """The noun with the lexicon's spacing: "hard hat" for "hardhat". It is never replaced by another word."""
    listed = lexicon.parse_noun(noun)[0]
    return listed if listed.replace(" ", "") == noun.replace(" ", "") else noun


def _plural(meaning: ClassMeaning, lexicon: Lexicon) -> str:
    """The plural as the file writes it, which is "" for an uncountable noun."""
    noun = lexicon.noun(meaning.noun)
    return meaning.plural if meaning.plural is not None else "" if noun.number == "mass" else noun.plural


def write_draft(meanings: Meanings, path: Path, lexicon: Lexicon) -> None:
    """Appends an entry for each class that the file lacks, and leaves the rest of the file as it is."""
    known = set(map(normalise, _content(path)))
    new = [_drafted(name, meaning, lexicon) for name, meaning in meanings.items() if normalise(name) not in known]
    if new:
        heading = HEADING if CONTEXT in map(normalise, meanings) else HEADING + CONTEXT_DRAFT
        with replacing(path) as draft:
            start = path.read_text(encoding="utf-8-sig").rstrip() + "\n" if path.exists() else heading
            draft.write_text("\n".join([start, *new]), encoding="utf-8")


def _drafted(name: str, meaning: ClassMeaning, lexicon: Lexicon) -> str:
    """The TOML entry for one class, with the keys that users most often edit and those that differ from the default."""
    fields, defaults = asdict(meaning), asdict(ClassMeaning(""))
    if meaning.noun:
        fields |= {"plural": _plural(meaning, lexicon)}
        del defaults["values"]
    if meaning.is_thing and not meaning.is_countable(lexicon):
        fields["countable"] = False
    shown = (key for key, value in fields.items() if key in _ALWAYS_DRAFTED or value != defaults.get(key))
    return f"[{_toml(name)}]\n" + "".join(f"{key} = {_toml(fields[key])}\n" for key in shown)


def _toml(value: object) -> str:
    """A value in TOML. JSON has the same syntax, except that TOML also wants the DEL character escaped."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
