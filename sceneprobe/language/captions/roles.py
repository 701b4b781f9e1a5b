"""Gives each word of a caption its role, such as noun or verb, from spaCy's tags corrected by the lexicon.

The correction is needed because captions are fragments. A tagger that was trained on sentences reads "man rides" as two
nouns and "bear" as a verb.
"""

from collections.abc import Iterable
from enum import StrEnum
from typing import Any, NamedTuple

from sceneprobe.language.lexicon import Lexicon

LONGEST_EXPRESSION = 5  # words, as in "on the other side of"


class Role(StrEnum):
    """A part of speech. Each is one letter, so that regular expressions can match the roles of a caption."""

    DETERMINER = "D"
    ADJECTIVE = "A"
    NOUN = "N"
    VERB = "V"
    PREPOSITION = "P"
    BE = "B"
    AND = "C"
    POSSESSIVE = "S"
    RELATIVE = "R"
    PRONOUN = "O"
    NEGATION = "X"
    STOP = "Z"
    IGNORED = "-"


class Word(NamedTuple):
    text: str
    role: Role


# The role for a Penn Treebank tag, or for the tag's first two letters.
_ROLES = {
    **dict.fromkeys(("DT", "CD", "PDT", "PRP$"), Role.DETERMINER),
    **dict.fromkeys(("NN", "FW", "XX"), Role.NOUN),
    **dict.fromkeys(("IN", "TO", "RP"), Role.PREPOSITION),
    **dict.fromkeys(("CC", ","), Role.AND),
    **dict.fromkeys(("WDT", "WP"), Role.RELATIVE),
    **dict.fromkeys((".", ":"), Role.STOP),
    "JJ": Role.ADJECTIVE,
    "VB": Role.VERB,
    "POS": Role.POSSESSIVE,
    "PRP": Role.PRONOUN,
}
_CONTENT = frozenset({Role.NOUN, Role.VERB, Role.ADJECTIVE})
_BE = frozenset({"is", "are", "was", "were", "be", "being", "been", "'re"})


def tagged_words(lexicon: Lexicon, tokens: Iterable[Any]) -> list[Word]:
    """The words of a spaCy document with their roles. Known expressions are joined, and ignored words dropped."""
    words = [Word(token.lower_, _role(lexicon, token.lower_, token.tag_)) for token in tokens]
    words = [word for word in _joined(lexicon, words) if word.role != Role.IGNORED]
    edge = Word("", Role.STOP)
    for i, word in enumerate(words):
        before, after = words[i - 1] if i else edge, words[i + 1] if i + 1 < len(words) else edge
        words[i] = Word(word.text, _role_in_context(lexicon, before, word, after))
    return words


def _role(lexicon: Lexicon, text: str, tag: str) -> Role:
    """A word's role from its tag and the lexicon, before its neighbors are considered."""
    for heading, role in (("negation", Role.NEGATION), ("ignored", Role.IGNORED)):
        if text in lexicon.caption_words[heading]:
            return role
    if text in _BE:
        return Role.BE
    role = _ROLES.get(tag) or _ROLES.get(tag[:2], Role.IGNORED)
    if role != Role.PREPOSITION and _is_preposition(lexicon, text):
        return Role.PREPOSITION
    unplaced = role in (Role.IGNORED, Role.PRONOUN) and text not in lexicon.caption_words["not a thing"]
    return Role.NOUN if unplaced and (_is_noun(lexicon, text) or _is_adjective(lexicon, text)) else role


def _joined(lexicon: Lexicon, words: list[Word]) -> list[Word]:
    """Joins each expression that the lexicon knows into one word: "in front of", "cutting board", "light blue"."""
    joined, start = [], 0
    while start < len(words):
        word, length = words[start], 1
        for n in range(min(LONGEST_EXPRESSION, len(words) - start), 1, -1):
            if role := _expression_role(lexicon, words[start : start + n]):
                word, length = Word(" ".join(part.text for part in words[start : start + n]), role), n
                break
        joined.append(word)
        start += length
    return joined


def _expression_role(lexicon: Lexicon, words: list[Word]) -> Role | None:
    """The role of these words as one expression, or None if they are not one."""
    text = " ".join(word.text for word in words)
    roles = {word.role for word in words}
    if roles <= _CONTENT:
        name, _, values = lexicon.parse_noun(text)
        if not values and lexicon.noun(name).known:
            return Role.NOUN
        return Role.ADJECTIVE if _is_adjective(lexicon, text) else None
    if words[-1].role != Role.PREPOSITION or words[0].role in (Role.DETERMINER, Role.NOUN):
        return None
    is_known = lexicon.predicate(lexicon.parse_predicate(text)[0]).known
    return Role.PREPOSITION if is_known and roles.isdisjoint({Role.BE, Role.VERB, Role.RELATIVE}) else None


def _role_in_context(lexicon: Lexicon, before: Word, word: Word, after: Word) -> Role:
    """Corrects a word's role by the words on either side of it."""
    if word.text in ("'s", "'"):
        return Role.POSSESSIVE if before.role == Role.NOUN else Role.IGNORED
    if word.text == "that" and before.role == Role.NOUN:
        return Role.RELATIVE
    if word.role not in _CONTENT:
        return word.role
    modifies = after.role in (Role.NOUN, Role.ADJECTIVE) or (after.role == Role.VERB and _is_head(lexicon, after.text))
    if _acts(lexicon, before, word, after):
        return Role.VERB
    if _is_adjective(lexicon, word.text) and _describes(lexicon, before, word, after, modifies):
        return Role.ADJECTIVE
    if word.role == Role.VERB and modifies and not _is_head(lexicon, word.text):
        return Role.ADJECTIVE
    if word.role == Role.VERB:
        return Role.NOUN if _is_noun(lexicon, word.text) or before.role == Role.DETERMINER else Role.VERB
    return Role.NOUN if _is_noun(lexicon, word.text) and not modifies else word.role


def _acts(lexicon: Lexicon, before: Word, word: Word, after: Word) -> bool:
    """True if the word is a verb here: in "man rides a horse", but not in "a train ride" or "red and painted walls"."""
    has_subject = before.role in (Role.NOUN, Role.BE, Role.RELATIVE, Role.PRONOUN)
    is_verb = _is_verb(lexicon, word.text)
    if word.role == Role.VERB and (has_subject or (before.role == Role.AND and not word.text.endswith("ed"))):
        return is_verb or not _is_head(lexicon, word.text)
    if not (has_subject and is_verb):
        return False
    if not _is_noun(lexicon, word.text) or after.role == Role.DETERMINER:
        return True
    alive = lexicon.noun(lexicon.parse_noun(before.text)[0]).kind in ("person", "animal")
    return alive and word.text.endswith(("s", "ing")) and after.role != Role.BE


def _describes(lexicon: Lexicon, before: Word, word: Word, after: Word, modifies: bool) -> bool:
    """True if a word that can be a value is one here: in "orange and white" or "a glass door", but not "an orange"."""
    if modifies:
        return True
    if after.role == Role.AND:
        return lexicon.value(word.text).category == "color" or not _is_noun(lexicon, word.text)
    return before.role != Role.DETERMINER and not _is_noun(lexicon, word.text)


def _is_noun(lexicon: Lexicon, text: str) -> bool:
    return lexicon.noun(lexicon.parse_noun(text)[0]).known


def _is_head(lexicon: Lexicon, text: str) -> bool:
    """True if the word can be the main noun of a phrase. A noun that looks like a participle can't."""
    return _is_noun(lexicon, text) and not text.endswith(("ing", "ed"))


def _is_adjective(lexicon: Lexicon, text: str) -> bool:
    value = lexicon.value(lexicon.parse_value(text))
    if _is_noun(lexicon, text):
        return value.category in ("color", "material", "shape") or value.group == "height"
    return value.known


def _is_verb(lexicon: Lexicon, text: str) -> bool:
    predicate = lexicon.predicate(lexicon.parse_predicate(text)[0])
    return predicate.known and " " not in text and predicate.name.endswith(("ing", "ed", "has"))


def _is_preposition(lexicon: Lexicon, text: str) -> bool:
    predicate = lexicon.predicate(lexicon.parse_predicate(text)[0])
    return predicate.kind == "spatial" and not (
        _is_verb(lexicon, text) or _is_noun(lexicon, text) or " of" in predicate.name
    )
