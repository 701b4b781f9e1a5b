"""Reads the lexicon's files, and merges extensions into them.

Every line of a file is `heading: word, word, ...`, and an indented line continues it. An *extension* holds additions
and corrections in the same structure. It comes from a workspace's `lexicon/` folder, or from a data set's classes and
attributes.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, get_args

from sceneprobe.errors import SceneprobeError
from sceneprobe.language.categories import CATEGORIES
from sceneprobe.language.words import Geometry, PredicateKind, normalise
from sceneprobe.storage import check_version

Entries = dict[str, list[str]]  # the words of one file, by heading
Lists = dict[str, Entries]  # by file name, without ".txt"
# {"version": FORMAT_VERSION, "lists": Lists, and maybe "classes" or "class_list"}, or {} for none
Extension = dict[str, Any]

FORMAT_VERSION = 1
DATA = Path(__file__).parents[1] / "data"
VALUE_CATEGORIES = tuple(
    name for name in CATEGORIES if name not in {"counting", "presence", "compare", "possession", "spatial", "movement"}
)
# The allowed headings of the files in which the code gives each heading a meaning. Any other is a typing mistake.
HEADINGS = {
    "caption-words": ("portion", "vessel", "ignored", "negation", "not a thing"),
    "noun-traits": (
        "salient",
        "scattered",
        "scenery",
        "motley",
        "any color",
        "own color",
        "fixes color",
        "tiny",
        "vague",
        "kept out",
        "mass",
        "pair",
        "heading only",
        "quantity",
        "made of",
        "not in names",
    ),
    "values": VALUE_CATEGORIES,
    "value-traits": ("subjective", "no adjective", "never split"),
    "wordnet-verbs": ("action",),
    "predicates": (*get_args(PredicateKind), "participle"),
    "predicate-traits": (
        *get_args(Geometry),
        "vague",
        "placing",
        "path",
        "after any verb",
        "needs several",
        "not passive",
        "filler",
    ),
}
# In these files a word stands under only one heading, so an extension that lists it under another moves it.
MOVING = {
    "nouns", "noun-aliases", "plurals", "places", "values", "value-aliases", "implied-values", "predicates",
    "predicate-aliases", "inverses",
}  # fmt: skip
_ALIASES = {"nouns": "noun-aliases", "values": "value-aliases", "predicates": "predicate-aliases"}
_REMOVAL = re.compile("- ?[a-z]")  # In an extension, "-dog" removes that word. "-5" is an ordinary word.


@cache
def shipped_lists() -> Lists:
    return {path.stem: read_entries(path) for path in sorted(DATA.glob("*.txt"))}


def read_extension(folder: Path) -> Extension:
    """Reads the user's files in `folder` as an extension, which can be stored as JSON."""
    lists = {}
    for path in sorted(Path(folder).glob("[!.]*[!~]")):
        if path.suffix != ".txt" or path.stem not in shipped_lists():
            names = ", ".join(f"{name}.txt" for name in shipped_lists())
            raise SceneprobeError(f"{path}: not a lexicon file. Move it away, or name it one of: {names}.")
        lists[path.stem] = read_entries(path)
    return {"version": FORMAT_VERSION, "lists": lists} if lists else {}


def value_groups_extension(groups: dict[str, list[str]]) -> Extension:
    """An extension for a data set's custom attributes, which says that the values of each exclude each other."""
    exclusive = {normalise(name): [normalise(value) for value in values] for name, values in groups.items()}
    return {"version": FORMAT_VERSION, "lists": {"exclusive-values": exclusive}} if groups else {}


def read_entries(path: Path) -> Entries:
    entries: Entries = {}
    words = None
    for number, line in _lines(path):
        where = f"{path}, line {number}"
        heading, colon, rest = line.rpartition(":")
        if colon:
            words = entries.setdefault(_checked_heading(normalise(heading), path.stem, where), [])
        elif words is None or not line[0].isspace():
            raise SceneprobeError(f'{where}: no colon. Write "heading: word, word", or indent to continue a line.')
        words.extend(filter(None, map(str.strip, normalise(rest).split(","))))
    return entries


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise SceneprobeError(f"{path}: not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise SceneprobeError(f"{path}: {error.strerror}.") from None
    for number, line in enumerate(text.splitlines(), 1):
        if content := line.partition("#")[0].rstrip():
            yield number, content


def _checked_heading(heading: str, file: str, where: str) -> str:
    if not heading or "," in heading or ":" in heading:
        raise SceneprobeError(f'{where}: write one heading and one colon, as in "heading: word, word".')
    allowed = HEADINGS.get(file)
    if allowed and (split_heading(heading)[0] if file == "values" else heading) not in allowed:
        raise SceneprobeError(f"{where}: unknown heading {heading!r}. Use one of: {', '.join(allowed)}.")
    return heading


def split_heading(heading: str) -> tuple[str, str | None]:
    """The category and the group in a heading of values.txt, such as "attribute / wetness"."""
    category, _, group = heading.partition("/")
    return category.strip(), group.strip() or None


def merged_lists(extensions: Sequence[Extension]) -> Lists:
    """The shipped lists, with the extensions applied in order."""
    lists = dict(shipped_lists())
    for extension in filter(None, extensions):
        check_version(extension["version"], FORMAT_VERSION, "The stored lexicon")
        for file, aliases in _ALIASES.items():
            # A word that an extension lists in its own right stops being an alias of another word.
            placed = heading_of(extension["lists"].get(file, {}))
            lists[aliases] = {name: [w for w in words if w not in placed] for name, words in lists[aliases].items()}
        for file, entries in extension["lists"].items():
            lists[file] = _amended(lists[file], entries, moving=file in MOVING)
    return lists


def _amended(old: Entries, new: Entries, moving: bool) -> Entries:
    """Applies an extension's entries to one file's.

    New words go first, since in some files the first word is special.
    """
    moved = {word for words in new.values() for word in words} if moving else set()
    entries = {}
    for heading in old | new:
        given = new.get(heading, [])
        removed = {word[1:].strip() for word in given if _REMOVAL.match(word)}
        kept = [word for word in old.get(heading, []) if word not in moved and word not in removed]
        entries[heading] = list(dict.fromkeys([word for word in given if not _REMOVAL.match(word)] + kept))
    return entries


def heading_of(entries: Entries) -> dict[str, str]:
    """Maps each word to its heading, or to the last one if it has several."""
    return {word: heading for heading, words in entries.items() for word in words}


def headings_of(entries: Entries) -> Entries:
    """Maps each word to all its headings."""
    headings: Entries = {}
    for heading, words in entries.items():
        for word in words:
            headings.setdefault(word, []).append(heading)
    return headings


def both_ways(entries: Entries) -> set[tuple[str, str]]:
    """Every (heading, word) pair, and every (word, heading) pair."""
    return {pair for one, others in entries.items() for other in others for pair in ((one, other), (other, one))}


def word_sets(lists: Lists, file: str) -> dict[str, frozenset[str]]:
    """The words of a file that has fixed headings, as a set for each heading."""
    return {heading: frozenset(lists[file].get(heading, ())) for heading in HEADINGS[file]}


def reachable(starts: Iterable[str], links: Entries) -> list[str]:
    """`starts` and all the words that their links lead to, nearest first. It copes with cycles in a user's files."""
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for word in found:
        for linked in links.get(word, ()):
            if linked not in seen:
                seen.add(linked)
                found.append(linked)
    return found
