"""Parses captions and region descriptions into (subject, predicate, object) triplets, by rules.

`roles` tags each word, `noun_phrases` groups the words into mentions of things, and `clauses` links the mentions.
"""

from collections.abc import Iterable, Iterator
from functools import cache
from importlib.util import find_spec
from typing import Any

from sceneprobe.errors import SceneprobeError, require_extra
from sceneprobe.language.captions.clauses import triplets
from sceneprobe.language.captions.noun_phrases import WordTriplet, chunks
from sceneprobe.language.captions.roles import tagged_words
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.language.words import normalise

MODEL = "en_core_web_sm"
LONGEST_CAPTION = 10_000  # characters


def parse_captions(texts: Iterable[str], lexicon: Lexicon | None = None) -> Iterator[list[WordTriplet]]:
    """Yields the triplets of each text, in the text's own words. An attribute has the form (noun, "is", value)."""
    lexicon = lexicon or Lexicon()
    documents = _tagger().pipe(map(_checked, texts), batch_size=256)
    return (triplets(lexicon, chunks(lexicon, tagged_words(lexicon, document))) for document in documents)


def _checked(text: str) -> str:
    if len(text) > LONGEST_CAPTION:
        raise SceneprobeError(f"A caption is longer than {LONGEST_CAPTION:,} characters: {text[:40]!r}...")
    return normalise(text)


@cache
def _tagger() -> Any:
    """spaCy's pipeline, reduced to tokenising and tagging."""
    require_extra("captions", "spacy")
    if find_spec(MODEL) is None:
        raise SceneprobeError(f"spaCy's English model is not installed. Run: python -m spacy download {MODEL}")
    import spacy

    # The dependency parser is slower than all the rest, and unreliable on fragments.
    tagger = spacy.load(MODEL, exclude=["parser", "senter", "ner", "lemmatizer", "attribute_ruler"])
    # Keep "t-shirt" and "long-sleeved" whole.
    infixes = [pattern for pattern in tagger.Defaults.infixes if "-|" not in pattern]
    tagger.tokenizer.infix_finditer = spacy.util.compile_infix_regex(infixes).finditer
    return tagger
