"""The things that a question or an answer names."""

from collections.abc import Sequence

from sceneprobe.language.lexicon import Lexicon
from sceneprobe.models.imvqg.answers import words_of

# Words of questions that can be nouns elsewhere, or that the lexicon would strip from the front of one.
_NOT_THINGS = frozenset(
    words_of("a an the this that these those his her its their many can does or and picture photo image shot good well")
)


def things_named(text: str, lexicon: Lexicon) -> list[str]:
    return [noun for noun, _ in noun_spans(words_of(text), lexicon)]


def noun_spans(words: Sequence[str], lexicon: Lexicon) -> list[tuple[str, slice]]:
    """The things that the words name, each with its place. "Tennis racket" is one thing."""
    spans, start = [], 0
    while start < len(words):
        for span in (slice(start, start + 2), slice(start, start + 1)):
            if noun := _thing(" ".join(words[span]), lexicon):
                spans.append((noun, span))
                break
        start = span.stop
    return spans


def _thing(text: str, lexicon: Lexicon) -> str | None:
    name, _, values = lexicon.parse_noun(text)
    noun = lexicon.noun(name)
    other_use = not _NOT_THINGS.isdisjoint([name, *text.split()]) or lexicon.value(text).known
    if values or other_use or lexicon.predicate(text).known:
        return None
    return name if noun.known and not noun.vague and noun.kind != "abstract" else None
