"""Reads the names and values that a person types.

A word that the lexicon lacks may be a typing error. So unless `sure` is true, these functions raise `UnexpectedWord`
for it, and the caller asks the person whether they meant it.
"""

import re
from collections.abc import Iterable
from difflib import get_close_matches

from sceneprobe.discovery.topics import Topic
from sceneprobe.errors import SceneprobeError
from sceneprobe.graphdb.image_graph import StoredEntity
from sceneprobe.language.answers import is_doubtful, plain_answer, values_in, words_of
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.language.lexicon.lists import merged_lists, split_heading

LONGEST_NAME = 100

_JOINT = re.compile(r"[,;&+/]|\band\b", re.IGNORECASE)
# Words that people put around a value, as in "it is mostly red".
_PADDING = frozenset(words_of("it its 's is are they this he she of in with made color colored very mostly weather"))


class UnexpectedWord(SceneprobeError):
    """The lexicon lacks `word`, so nothing was stored. The person can pick one of the `suggestions`, or insist."""

    def __init__(self, message: str, word: str, expected: Iterable[str]) -> None:
        super().__init__(message)
        self.word = word
        self.suggestions = get_close_matches(word, sorted(set(expected)), n=3, cutoff=0.7)


def checked_words(text: str) -> str:
    """Return `text` if it can be a name or a value. "|" is refused because it separates the parts of a phrase's key."""
    if not any(map(str.isalnum, text)) or len(text) > LONGEST_NAME or not text.isprintable() or "|" in text:
        raise SceneprobeError(
            f'{text[:LONGEST_NAME]!r} is no name or value: use up to {LONGEST_NAME} letters, and no "|".'
        )
    return text


def persons_values(
    reply: str, topic: Topic, entity: StoredEntity | None, lexicon: Lexicon, sure: bool = True
) -> list[str]:
    """The values in a person's answer, such as ["red", "white"] for "red and white". A doubtful answer has none."""
    if is_doubtful(checked_words(reply.strip())):
        return []
    parts = filter(None, map(plain_answer, _JOINT.split(reply)))
    if topic.predicate:
        return list(dict.fromkeys(typed_noun(part, lexicon, sure)[0] for part in parts))
    values = (value for part in parts for value in _values(part, topic, entity and entity.name, lexicon, sure))
    return list(dict.fromkeys(values))


def _values(part: str, topic: Topic, noun: str | None, lexicon: Lexicon, sure: bool) -> list[str]:
    """The values in one part of an answer. Words that are neither known nor padding are taken as one new value."""
    found = values_in(part, topic.categories, noun, lexicon)
    if found and lexicon.parse_value(part) in found:
        return found
    words = [word for word in part.split() if word not in _PADDING and word not in (noun or "").split()]
    rest = " ".join(word for word in words if not (found and _is_known(word, lexicon)))
    return found + ([typed_value(rest, topic.categories, lexicon, sure)] if rest else [])


def _is_known(word: str, lexicon: Lexicon) -> bool:
    return lexicon.value(lexicon.parse_value(word)).known or lexicon.noun(lexicon.parse_noun(word)[0]).known


def typed_value(text: str, categories: Iterable[str], lexicon: Lexicon, sure: bool) -> str:
    """The canonical form of a typed value, which is expected to be in one of the `categories`."""
    value, categories = lexicon.value(lexicon.parse_value(checked_words(text))), list(categories)
    if sure or (value.known and value.category in categories):
        return value.name
    lists = merged_lists(lexicon.extensions)["values"]
    expected = (word for heading, words in lists.items() if split_heading(heading)[0] in categories for word in words)
    problem = f"is listed under {value.category}, not" if value.known else "is no known word for"
    raise UnexpectedWord(f'"{text}" {problem} {categories[0]}.', text, expected)


def typed_noun(text: str, lexicon: Lexicon, sure: bool) -> tuple[str, bool]:
    """The canonical singular form of a typed noun, and whether it was typed in the plural."""
    name, plural, _ = lexicon.parse_noun(checked_words(text))
    if sure or lexicon.noun(name).known:
        return name, plural
    expected = (word for kind, words in merged_lists(lexicon.extensions)["nouns"].items() for word in (kind, *words))
    raise UnexpectedWord(f'"{text}" is no known name of a thing.', text, expected)
