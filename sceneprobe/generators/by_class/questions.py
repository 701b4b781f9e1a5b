"""The order of the questions about classes. The classes take turns, so any size of exam asks about them all."""

import json
from collections.abc import Collection, Iterator
from itertools import islice

import numpy as np
import polars as pl
from more_itertools import roundrobin

from sceneprobe.exams.statement import Statement
from sceneprobe.generators.by_class.close_ups import close_up_pairs
from sceneprobe.generators.by_class.frames import frame_pairs
from sceneprobe.generators.by_class.marks import Marks
from sceneprobe.generators.by_class.rows import ClassPair, ClassView, rows_of
from sceneprobe.generators.scene_reader import SceneReader
from sceneprobe.graphdb import Graph
from sceneprobe.language.categories import CATEGORIES
from sceneprobe.language.classes.class_list import ClassList, StoredClass, stored_class_list

WHOLE_PER_CLOSE_UP = 2
# When a completely marked class has used up its pairs of whole frames, close-ups go on up to this many pairs of them.
ENOUGH_CLOSE_UPS = 100
# The images' graphs are read for a batch of pairs at a time. Batches grow from the first size to the second.
FIRST_PAIRS_READ, MOST_PAIRS_READ = 64, 1024


def class_lists(graph: Graph) -> dict[str, ClassList]:
    """The class list of each data set that has classes of its own, by the data set's name."""
    found = {each.name: stored_class_list(json.loads(each.extension)) for each in graph.datasets()}
    return {name: listed for name, listed in sorted(found.items()) if listed}


def class_questions(
    reader: SceneReader,
    seed: int,
    allowed: pl.Series | None = None,
    *,
    starting: pl.Series | None = None,
    categories: Collection[str] = CATEGORIES,
    rejected: Collection[str] = (),
    whole_frames: bool = True,
) -> Iterator[list[Statement]]:
    """The rows of each half quartet, the true one first.

    `allowed` are the ids of the images that may be shown, and `starting` those of which a statement may be true. None
    means all. A pair is left out if it rests on one of the `rejected` keys, and no other pair changes for that.
    """
    sources = []
    for dataset, listed in class_lists(reader.graph).items():
        # Two classes that the user gave one meaning are one question.
        asked = {each.sentence: each for each in listed.classes if each.sentence and each.category in categories}
        if asked:
            marks = Marks(reader, dataset, listed, seed, allowed)
            starts = np.ones(len(marks), bool) if starting is None else np.isin(marks.images, starting.to_numpy())
            sources += [_pairs(marks, each, starts, whole_frames) for each in asked.values()]
    pairs, count = roundrobin(*sources), FIRST_PAIRS_READ
    while batch := list(islice(pairs, count)):
        count = min(4 * count, MOST_PAIRS_READ)
        reader.read(sorted({image for pair in batch for image in pair.images}))
        for pair in batch:
            rows = rows_of(pair, reader.read(pair.images))
            if not any(key in rejected for row in rows for key in (row.claim, *row.entity_keys, *row.phrase_keys)):
                yield rows


def _pairs(marks: Marks, asked: StoredClass, starting: np.ndarray, whole_frames: bool) -> Iterator[ClassPair]:
    """The pairs for one class: two of whole frames for each one of close-ups, and then further close-ups."""
    whole = frame_pairs(marks, asked, starting) if whole_frames else iter(())
    close_ups = (
        ClassPair(marks, asked, *(ClassView(int(marks.frame_of[each.mark]), each) for each in pair))
        for pair in (() if marks.whole_images else close_up_pairs(marks, asked, starting))
    )
    count = 0
    for count, (true, false) in enumerate(whole, 1):
        yield ClassPair(marks, asked, ClassView(true), ClassView(false))
        if count % WHOLE_PER_CLOSE_UP == 0:
            yield from islice(close_ups, 1)
    has_frames = count and asked.complete
    yield from islice(close_ups, max(0, ENOUGH_CLOSE_UPS - count // WHOLE_PER_CLOSE_UP) if has_frames else None)
