"""Parses the scenes' captions in batches, and adds the resulting entities and phrases to the scenes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

import polars as pl

from sceneprobe.language.captions import LONGEST_CAPTION, parse_captions
from sceneprobe.language.lexicon import shipped_lexicon
from sceneprobe.scenes.formats.text.triplets import ENDS, SIDES, drafts_of, with_meanings
from sceneprobe.scenes.scene import Scene, Source
from sceneprobe.scenes.sources.annotated_images import AnnotatedImage
from sceneprobe.scenes.sources.assembly import check_size, merge_into

BATCH = 1000  # captions that are parsed together, since spaCy is several times slower on a few at a time
Triplets = list[tuple[str, str, str]]  # the (subject, predicate, object) triplets of one caption
SceneWithCaptions = tuple[AnnotatedImage, Scene, Sequence[str]]


def with_captions(scenes: Iterable[SceneWithCaptions], source: Source) -> Iterator[Scene]:
    """Yields the scenes, each with the phrases of its captions. Those with no captions may be yielded earlier."""
    waiting: list[SceneWithCaptions] = []
    texts: list[str] = []
    for image, scene, captions in scenes:
        if not captions:
            yield scene
            continue
        usable = [caption for caption in dict.fromkeys(captions) if len(caption) <= LONGEST_CAPTION]
        if too_long := sum(len(caption) > LONGEST_CAPTION for caption in captions):
            source.notes[f"skipped captions of more than {LONGEST_CAPTION:,} characters"] += too_long
        waiting.append((image, scene, usable))
        texts += usable
        if len(texts) >= BATCH:
            yield from _parsed(waiting, texts, source)
            waiting, texts = [], []
    if waiting:
        yield from _parsed(waiting, texts, source)


def _parsed(waiting: list[SceneWithCaptions], texts: list[str], source: Source) -> Iterator[Scene]:
    parsed = parse_captions(texts, shipped_lexicon())
    rows = []
    for place, (_, _, captions) in enumerate(waiting):
        own = [frozenset(next(parsed)) for _ in captions]
        if silent := own.count(frozenset()):
            source.notes["skipped captions in which no phrase was found"] += silent
        rows += [(str(place), *row) for row in _numbered(sorted(map(sorted, set(own))))]
    columns = dict.fromkeys(("image", "subject", "predicate", "object", "subject_number", "object_number"), pl.String)
    no_boxes = [pl.lit(None, pl.Float64).alias(f"{end}_{side}") for end in ENDS for side in SIDES]
    triplets = with_meanings(pl.DataFrame(rows, columns, orient="row").with_columns(no_boxes))
    # Denials and counts are dropped, since a caption may describe only one region of its image.
    drafts = drafts_of(triplets.filter("holds", pl.col("kind") != "count"), source.notes)
    for place, (image, scene, _) in enumerate(waiting):
        if draft := drafts.get(str(place)):
            for entity in draft.entities:
                entity.origin = "parsed"
            for phrase in draft.phrases:
                phrase.origin = "parsed"
            merge_into(scene, draft)
        check_size(scene, image)
        yield scene


def _numbered(parsed: list[Triplets]) -> Iterator[tuple[str, ...]]:
    """Yields each triplet of an image's captions, with numbers that tell its subject and object from namesakes."""
    several = _nouns_of_several_things(parsed)

    def number(name: str, caption: int) -> str:
        # If there are several dogs, each caption gets its own. Joining them would state things that nobody wrote.
        return f"caption {caption}" if shipped_lexicon().parse_noun(name)[0] in several else ""

    for caption, triplets in enumerate(parsed, 1):
        for subject, predicate, object in triplets:
            yield subject, predicate, object, number(subject, caption), number(object, caption)


def _nouns_of_several_things(parsed: list[Triplets]) -> set[str]:
    """The nouns of which the image seems to have several.

    Its captions are taken to be about one dog, unless one says "dogs" or two give it values that exclude each other.
    """
    lexicon = shipped_lexicon()
    several: set[str] = set()
    looks: dict[str, dict[int, set[str]]] = defaultdict(lambda: defaultdict(set))
    for number, triplets in enumerate(parsed):
        for subject, predicate, object in triplets:
            several.update(noun for noun, plural, _ in map(lexicon.parse_noun, (subject, object)) if plural)
            value = lexicon.predicate(lexicon.parse_predicate(predicate)[0]).posture
            if value := lexicon.parse_value(object) if predicate == "is" else value:
                looks[lexicon.parse_noun(subject)[0]][number].add(value)
    for noun, said in looks.items():
        pairs = combinations(set(map(frozenset, said.values())), 2)
        if any(lexicon.excludes(a, b) for one, other in pairs for a in one - other for b in other - one):
            several.add(noun)
    return several
