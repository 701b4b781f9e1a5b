"""One data set's frames and marks as arrays, and which marks are of which class.

A frame is an image, and a mark is an entity. Each is identified by its position in these arrays. Frames stand in the
random order that the seed gives them, and marks in the order of their frames. A class's *siblings* are the classes that
it rules out, and its *overlaps* are those whose marks may be of it too (see `StoredClass`).
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

import numpy as np
import polars as pl
import xxhash

from sceneprobe.generators.scene_reader import SceneReader
from sceneprobe.language.classes.class_list import ClassList, StoredClass
from sceneprobe.language.classes.meaning import INFERRED_PERSON
from sceneprobe.scenes.image_files.identity import original_name
from sceneprobe.scenes.tables import SALTS, SLOTS

MOST_LISTED = 2000  # If more images are allowed, it is quicker to read the whole data set than to list them.


class Marks:
    """The frames and marks of one data set, read once from the graph.

    `listed` has its classes, and `allowed` the ids of the images that may be shown, or None for all. The arrays
    `images`, `salts`, `sizes`, `photos` and `totals` (the number of marks) have an item for each frame. `ids`,
    `frame_of` and `boxes` have one for each mark.
    """

    def __init__(
        self, reader: SceneReader, dataset: str, listed: ClassList, seed: int, allowed: pl.Series | None
    ) -> None:
        self.dataset, self.classes, self.lexicon = dataset, listed.classes, reader.lexicon
        self.whole_images = listed.whole_images
        few = allowed.to_list() if allowed is not None and len(allowed) <= MOST_LISTED else None

        def read(query: str, **more: object) -> pl.DataFrame:
            where = {"dataset": dataset, "all": int(few is None), "images": few or [-1]}
            return reader.graph.read(f"exams/classes/{query}", **where, **more).cast({"id": pl.Int64})

        frames = read("frames").with_columns(pl.col("salt", "width", "height").cast(pl.Int64))
        if allowed is not None:
            frames = frames.filter(pl.col("id").is_in(allowed.implode()))
        self._shuffle = xxhash.xxh3_64_intdigest(str(seed).encode()) % SALTS
        frames = frames.sort(pl.col("salt") ^ self._shuffle, "name")
        self.images, self.salts = frames["id"].to_numpy(), frames["salt"].to_numpy()
        self.sizes = frames.select("width", "height").fill_null(0).to_numpy()
        self.photos = pl.Series(list(map(original_name, frames["name"])), dtype=pl.String).rank("dense").to_numpy()
        places = frames.select(image="id").with_row_index("frame")

        marks = read("marks").with_columns(pl.col("noun").cast(pl.String), pl.col("x", "y", "w", "h").cast(pl.Int64))
        marks = marks.with_columns(image=pl.col("id") - pl.col("id") % SLOTS).join(places, on="image")
        if values := sorted({value for each in self.classes for value in each.values}):
            said = read("values", values=values).cast({"value": pl.String}).sort("value")
            said = said.group_by("id").agg(values=pl.col("value").str.join("|"))
            marks = marks.join(said, on="id", how="left").with_columns(pl.col("values").fill_null(""))
        else:
            marks = marks.with_columns(values=pl.lit(""))
        marks = marks.sort("frame", "id").with_row_index("mark")
        self.ids, self.frame_of = marks["id"].to_numpy(), marks["frame"].to_numpy().astype(np.int64)
        self.boxes = marks.select("x", "y", "w", "h").fill_null(0).to_numpy()  # all zero for a mark without a box
        self.totals = np.bincount(self.frame_of, minlength=len(frames))
        self._firsts = np.concatenate([[0], np.cumsum(self.totals)])
        self._sort_into_classes(marks)
        declared = read("declared").cast({"noun": pl.String}).join(places, left_on="id", right_on="image")
        self._declared = {noun: rows["frame"].to_numpy() for (noun,), rows in declared.group_by("noun")}

    def _sort_into_classes(self, marks: pl.DataFrame) -> None:
        """Gives each mark its most specific classes: a white bishop is a `white-bishop`, and not also a `bishop`."""
        by_noun = defaultdict(list)
        for each in self.classes:
            for noun in each.nouns:
                by_noun[noun].append(each)
        self._members: dict[str, list[np.ndarray]] = defaultdict(list)
        self._unclassed: dict[str, list[np.ndarray]] = defaultdict(list)  # by noun, such as marks that people added
        self._kind_of = np.zeros(len(marks), np.int32)
        self._classes_of_kind: list[tuple[str, ...]] = []
        for noun, values, numbers in marks.group_by("noun", "values").agg("mark").sort("noun", "values").iter_rows():
            fitting = [each for each in by_noun[noun] if set(each.values) <= set(values.split("|"))]
            names = [a.name for a in fitting if not any(set(a.values) < set(b.values) for b in fitting)]
            found = np.array(numbers)
            for name in names:
                self._members[name].append(found)
            if not names or noun == INFERRED_PERSON:
                self._unclassed[noun].append(found)
            self._kind_of[found] = len(self._classes_of_kind)
            self._classes_of_kind.append(tuple(names))

    def __len__(self) -> int:
        """The number of frames."""
        return len(self.images)

    def of(self, names: Iterable[str]) -> np.ndarray:
        """The marks of these classes, in order."""
        return _joined(part for name in names for part in self._members.get(name, ()))

    def possibly_of(self, asked: StoredClass) -> np.ndarray:
        """The marks that are of the class or might be. A view that shows one can't be said to lack the class."""
        nouns = [noun for noun in self._unclassed if self.lexicon.could_be_same(noun, asked.nouns[0])]
        if is_worn(asked):
            nouns = []  # its noun is "person", but the sentence is not about every person
        unclassed = (part for noun in nouns for part in self._unclassed[noun])
        return _joined([self.of([asked.name, *asked.overlaps]), *unclassed])

    def counts(self, marks: np.ndarray) -> np.ndarray:
        """How many of these marks each frame has."""
        return np.bincount(self.frame_of[marks], minlength=len(self))

    def in_frame(self, frame: int) -> np.ndarray:
        return np.arange(self._firsts[frame], self._firsts[frame + 1])

    def classes_of(self, mark: int) -> tuple[str, ...]:
        return self._classes_of_kind[self._kind_of[mark]]

    def completely_marked(self, asked: StoredClass) -> np.ndarray:
        """For each frame, whether every instance of the class in it is marked."""
        frames = np.full(len(self), asked.complete)
        frames[self._declared.get(asked.nouns[0], [])] = True
        return frames

    def nearest_classes(self, asked: StoredClass) -> list[str]:
        """The classes that a model is likeliest to take for this one: its siblings, and its nearest in the lexicon."""
        others = [each for each in self.classes if each.sentence and each.name not in (asked.name, *asked.overlaps)]
        if is_worn(asked) or asked.category != "presence":
            return list(asked.siblings)
        nearness = [self.lexicon.nearness(asked.concept, each.concept) * (not is_worn(each)) for each in others]
        nearest = max(nearness, default=0) or None
        return [*asked.siblings, *(each.name for each, near in zip(others, nearness, strict=True) if near == nearest)]

    @cached_property
    def of_people(self) -> np.ndarray:
        """The marks that show a person, or may: those of classes that are kept out of exams could be anything."""
        kind = self.lexicon.noun
        return self.of(each.name for each in self.classes if not each.sentence or kind(each.concept).kind == "person")

    @cached_property
    def settings(self) -> np.ndarray:
        """For each frame, one bit for each class that it has. Beyond 64, classes share bits."""
        bits = np.zeros(len(self), np.uint64)
        for each in self.classes:
            bits[self.frame_of[self.of([each.name])]] |= self.bit(each)
        return bits

    def bit(self, of_class: StoredClass) -> np.uint64:
        return np.uint64(1 << self._numbers[of_class.name] % 64)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {each.name: number for number, each in enumerate(self.classes)}

    def random_keys(self, marks: np.ndarray) -> np.ndarray:
        """A number for each mark that depends only on the seed, its image's name and its place in the image."""
        return ((self.salts[self.frame_of[marks]] ^ self._shuffle) + 1) * (self.ids[marks] % SLOTS + 1) % 1_000_003


def is_worn(of_class: StoredClass) -> bool:
    """Whether the class says what a person does or does not wear, so that its boxes hold only a part of that person."""
    return INFERRED_PERSON in of_class.nouns


def _joined(parts: Iterable[np.ndarray]) -> np.ndarray:
    return np.unique(np.concatenate([np.empty(0, np.int64), *parts]))
