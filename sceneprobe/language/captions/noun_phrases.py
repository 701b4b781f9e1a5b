"""Groups a caption's words into *chunks*: noun phrases, runs of adjectives, and the single words between them."""

import re
from dataclasses import dataclass, field

from sceneprobe.language.captions.roles import Role, Word
from sceneprobe.language.lexicon import Lexicon

WordTriplet = tuple[str, str, str]

# Matches a string of `Role` letters. The three cases are a noun phrase ("the black and white train car"), adjectives by
# themselves ("red and white"), and any other word.
_CHUNK = re.compile(r"(?P<mention>D?(?:A+C{1,2}(?=A)){0,9}[AN]{0,9}N)|(?P<description>A(?:C{0,2}A)*)|.")


@dataclass
class NounPhrase:
    """One mention of a thing. `kind` is that of its noun in the lexicon, such as "person"."""

    name: str
    kind: str
    triplets: list[WordTriplet] = field(default_factory=list)  # what the phrase itself states: its values and its owner
    owners: list["NounPhrase"] = field(default_factory=list)  # "the hat of the rider of the horse": rider, horse


@dataclass
class Adjectives:
    """Values that stand apart from their noun, as after "is"."""

    values: list[str]


Chunk = NounPhrase | Adjectives | Word


def chunks(lexicon: Lexicon, words: list[Word]) -> list[Chunk]:
    found: list[Chunk] = []
    for match in _CHUNK.finditer("".join(word.role for word in words)):
        span = words[match.start() : match.end()]
        if match["mention"]:
            _add_mention(lexicon, found, _mention(lexicon, span))
        elif match["description"]:
            found.append(Adjectives([word.text for word in span if word.role == Role.ADJECTIVE]))
        elif span[0].role not in (Role.DETERMINER, Role.IGNORED):
            found.append(span[0])
    return found


def _mention(lexicon: Lexicon, span: list[Word]) -> NounPhrase:
    *front, head = span
    kind = lexicon.noun(lexicon.parse_noun(head.text)[0]).kind
    adjectives = [word.text for word in front if word.role == Role.ADJECTIVE]
    compound = " ".join([*[word.text for word in front if word.role == Role.NOUN][-1:], head.text])
    return NounPhrase(compound, kind, [(compound, "is", value) for value in adjectives])


def _add_mention(lexicon: Lexicon, found: list[Chunk], new: NounPhrase) -> None:
    """Appends a noun phrase, and joins it to the one before it if "'s" or "of" links them.

    So "the boy's hands", "the hands of the boy" and "a slice of pizza" each become one chunk.
    """
    match found[-2:]:
        case [NounPhrase() as owner, Word(role=Role.POSSESSIVE)]:
            new.triplets += [*owner.triplets, (owner.name, "has", new.name)]
            found[-2:] = [new]
        case [NounPhrase() as first, Word(text="of")]:
            found[-2:] = [_joined_by_of(lexicon, first, new)]
        case _:
            found.append(new)


def _joined_by_of(lexicon: Lexicon, first: NounPhrase, second: NounPhrase) -> NounPhrase:
    """The chunk for "A of B".

    A portion ("a slice of pizza") is B itself. A vessel ("a plate of food") has B. Otherwise B has A ("the leg of a
    table").
    """
    last = first.owners[-1] if first.owners else first
    names = {last.name, lexicon.parse_noun(last.name)[0]}
    if last is first and names & lexicon.caption_words["portion"]:
        return second
    owner, owned = (last, second) if names & lexicon.caption_words["vessel"] else (second, last)
    first.triplets += [*second.triplets, (owner.name, "has", owned.name)]
    first.owners.append(second)
    return first
