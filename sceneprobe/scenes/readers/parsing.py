"""Adding to scenes what their captions say."""

from collections.abc import Iterable, Iterator

from sceneprobe.language.captions import LONGEST_CAPTION, parse_captions
from sceneprobe.language.inflection import parse_number
from sceneprobe.scenes.readers.assembly import check_size
from sceneprobe.scenes.readers.merging import merge_into
from sceneprobe.scenes.readers.pictures import Picture
from sceneprobe.scenes.readers.triplets import Mention, Triplet, scene_of, shipped_lexicon
from sceneprobe.scenes.scene import Scene, Source

BATCH = 1000  # captions; spaCy is several times slower on one image's few
Captioned = tuple[Picture, Scene, list[str]]


def with_captions(scenes: Iterable[Captioned], source: Source) -> Iterator[Scene]:
    waiting: list[Captioned] = []
    texts: list[str] = []
    for picture, scene, captions in scenes:
        if not captions:
            yield scene
            continue
        usable = [caption for caption in dict.fromkeys(captions) if len(caption) <= LONGEST_CAPTION]
        if too_long := sum(len(caption) > LONGEST_CAPTION for caption in captions):
            source.notes[f"skipped captions of more than {LONGEST_CAPTION:,} characters"] += too_long
        waiting.append((picture, scene, usable))
        texts += usable
        if len(texts) >= BATCH:
            yield from _parsed(waiting, texts, source)
            waiting, texts = [], []
    if waiting:
        yield from _parsed(waiting, texts, source)


def _parsed(waiting: list[Captioned], texts: list[str], source: Source) -> Iterator[Scene]:
    readings = parse_captions(texts, shipped_lexicon())
    for picture, scene, captions in waiting:
        own = [frozenset(next(readings)) for _ in captions]
        if silent := own.count(frozenset()):
            source.notes["skipped captions in which no phrase was found"] += silent
        merge_into(scene, _scene_of(sorted(map(sorted, set(own)))))
        check_size(scene, picture)
        yield scene


def _scene_of(readings: list[list[tuple[str, str, str]]]) -> Scene:
    # Nothing says that one caption's man is another's, and joining them would state things that nobody wrote.
    triplets = [
        Triplet(Mention(subject, f"caption {number}"), predicate, Mention(object, f"caption {number}"))
        for number, reading in enumerate(readings, 1)
        for subject, predicate, object in reading
        if parse_number(object) is None  # a caption counts what it speaks of, not all that there is
    ]
    scene = scene_of(triplets, (None, None), relative=False)
    for entity in scene.entities:
        entity.origin = "parsed"
    for phrase in scene.phrases:
        phrase.origin = "parsed"
    return scene
