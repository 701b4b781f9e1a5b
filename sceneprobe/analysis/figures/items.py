"""`Items`: an exam's rows as NumPy arrays, saying which rows are paired and which photographs they show.

A quartet has the sentences A and B on the views 1 and 2. A is true of view 1, and B of view 2. So the row "A on 1" has
two opposites: its `partner` "B on 1", and `across_views` "A on 2".

A *group* is the rows of one quartet at one sentence length, or of a *half quartet*: one sentence on two views.
"""

from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl
import xxhash

from sceneprobe.analysis.figures.dimensions import DIMENSIONS, NONE, OF_THE_FALSE, OF_THE_SENTENCE, RowLabels, labels_of
from sceneprobe.analysis.figures.intervals import group_photos_of, numbered, rows_by
from sceneprobe.analysis.figures.rows import collected
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.decisions import rejected_groups
from sceneprobe.exams.exam import Exam
from sceneprobe.language.lexicon import Lexicon, read_extension

# This must differ from the seed of `build --split`, or all photographs of a test split would fall into one fold.
RANDOM_KEY_SEED = 0x10F
FOLDS = 5  # the number of folds over which calibrated accuracy cross-validates its threshold
# Matches the sources of answered questions that many models were trained on. Visual7W is included because its questions
# are part of Visual Genome, which is often trained on together with VQA.
_TRAINED_ON = r"(?i)\bvqa|visual ?7w|^conversations$"
_FROM_VQA = ((pl.col("origin") == "answered") & pl.col("source").str.contains(_TRAINED_ON)).alias("vqa")


class Items:
    """The rows of an exam, as arrays with one entry for each row of the file, rejected rows included.

    `group` and `photo` number each row's group and photograph. Two masks select the groups that are reported apart:
    `fallback` those that an absent noun decides, and `from_vqa` those that rest on answers which models were often
    trained on. Further columns are read from the file when they are first needed.
    """

    def __init__(self, exam: Exam) -> None:
        self.exam = exam
        self._stamp = stamp_of(exam.path)
        derived = pl.coalesce("photo", "image"), _FROM_VQA, pl.col("class_name").is_not_null()
        rows = self.select("id", "group", "pair", "label", "fallback", *derived)
        self.ids = rows["id"]
        self.label = rows["label"].to_numpy()
        self._groups = rows["group"].fill_null(self.ids)
        self._photos = rows["photo"]
        self.group = numbered(self._groups)
        self.photo = numbered(self._photos)
        self.group_photos = group_photos_of(self.group, self.photo)
        # The index of the other row of each row's pair, or -1. In a full quartet, that is the other sentence on the
        # same view.
        self.partner = partners(rows["pair"], self.label)
        self.is_class_question = rows["class_name"].to_numpy()
        self.fallback = self.whole_groups(rows["fallback"].fill_null(False).to_numpy())
        from_vqa = self.whole_groups(rows["vqa"].fill_null(False).to_numpy())
        # If the whole exam comes from VQA, reporting it apart would leave nothing, so it is counted as usual.
        self.all_from_vqa = bool(from_vqa.any() and (from_vqa | self.fallback).all())
        self.from_vqa = from_vqa & (not self.all_from_vqa)
        self._labels: dict[str, RowLabels] = {}

    def __len__(self) -> int:
        return len(self.label)

    def select(self, *columns: str | pl.Expr) -> pl.DataFrame:
        """Reads columns, or expressions over them, for all rows of the exam's file."""
        rows = collected(self.exam, self.exam.scan().select(columns))
        self.check_unchanged()
        return rows

    def check_unchanged(self) -> None:
        """Raises an error if the exam was rebuilt since it was opened, as columns read now would be of other rows."""
        if stamp_of(self.exam.path) != self._stamp:
            raise SceneprobeError(f'The exam "{self.exam.name}" was rebuilt while it was being read. Try again.')

    def kept(self) -> np.ndarray:
        """For each row, whether it still counts: false if a person has rejected a label in its group."""
        return ~self._groups.is_in(list(rejected_groups(self.exam))).to_numpy()

    def whole_groups(self, marked: np.ndarray) -> np.ndarray:
        """Extends the mask `marked` to every row of each group that has a marked row.

        Rows are left out in whole groups, which keeps the exam balanced.
        """
        if not marked.any():
            return marked
        groups = np.zeros(len(self), bool)
        groups[self.group[marked]] = True
        return groups[self.group]

    @cached_property
    def across_views(self) -> np.ndarray:
        """For each row, the index of the row with the same sentence on the quartet's other view, which has the opposite
        label.

        Outside a full quartet this is the row's `partner`. The pair of a half quartet is already one sentence on two
        views, and a pair from `build --negatives resampled` has no other view.
        """
        places = np.arange(len(self))
        first = np.full(len(self), len(self))
        np.minimum.at(first, self.group, places)
        in_first_pair = np.minimum(places, self.partner) == first[self.group]
        # The sentence that is true in a quartet's first pair is false in its second.
        same_sentence = _opposites(2 * self.group + (in_first_pair ^ self.label), self.label)
        found = self.in_full_quartet & (same_sentence >= 0) & (self.partner >= 0)
        # In someone else's file, a group of four rows need not be a quartet.
        if self.exam.manifest["kind"] == "external":
            text = self.select(pl.col("text").hash()).to_series().to_numpy()
            found &= text == text[same_sentence]
        return np.where(self.whole_groups(~found), self.partner, same_sentence)

    def labels(self, dimension: str) -> RowLabels:
        """Each row's label in a dimension, such as its size.

        A sentence gets the same label on both of its views, so that a model's preference for its words cancels out in
        each slice.
        """
        if dimension not in DIMENSIONS:
            raise SceneprobeError(f'Results can\'t be split by "{dimension}". Choose from: {", ".join(DIMENSIONS)}.')
        if dimension not in self._labels:
            self._labels[dimension] = (
                self._broadest_kinds() if dimension == "hypernym" else self._read_labels(dimension)
            )
        return self._labels[dimension]

    def _broadest_kinds(self) -> RowLabels:
        of_nouns = pl.Series([line[-1] if line else None for line in self.hypernyms], dtype=pl.String)
        broadest = labels_of(of_nouns, "hypernym")
        return broadest._replace(codes=broadest.codes[self.labels("concept").codes])

    def _read_labels(self, dimension: str) -> RowLabels:
        """Evaluates a dimension on every row, and then gives both rows of each sentence the same label."""
        own = labels_of(self.select(DIMENSIONS[dimension]).to_series(), dimension)
        other = self.across_views
        keeps_own = (self.label != (dimension in OF_THE_FALSE)) | (other < 0)
        if dimension in OF_THE_SENTENCE:
            keeps_own |= (other == self.partner) & ~own.rows_of(NONE)
        codes = np.where(keeps_own, own.codes, own.codes[other])
        if dimension == "size":
            # If both sentences are about one noun, they are hard when that thing is small in either view. So both get
            # the smaller size, which has the lower code.
            noun = self.labels("concept").codes
            one_noun = (self.partner >= 0) & (noun == noun[self.partner])
            codes = np.where(one_noun, np.minimum(codes, codes[self.partner]), codes)
        return own._replace(codes=codes)

    def rows_with(self, labels: dict[str, str]) -> np.ndarray:
        """Marks the rows that have all these labels, given by dimension. "hypernym" matches at any level, such as
        "fish".
        """
        rows = np.ones(len(self), bool)
        for dimension, label in labels.items():
            if dimension == "hypernym":
                rows &= np.array([label in (line or [NONE]) for line in self.hypernyms], bool)[
                    self.labels("concept").codes
                ]
            else:
                rows &= self.labels(dimension).rows_of(str(label))
        return rows

    @cached_property
    def hypernyms(self) -> list[tuple[str, ...]]:
        """For each label of the dimension "concept", its hypernyms from the nearest to the broadest.

        A noun that is itself some other noun's hypernym, such as "animal", is listed first among its own.
        """
        lexicon = Lexicon([read_extension(self.exam.workspace.folder / "lexicon")])
        lines = {noun: lexicon.hypernyms(noun) for noun in self.labels("concept").names}
        kinds = set().union(*lines.values())
        return [(noun, *line) if noun in kinds else line for noun, line in lines.items()]

    @cached_property
    def asked_classes(self) -> RowLabels:
        """The user's class that each row asks about, or NONE for a row that is no question about such a class."""
        return (
            self.labels("class") if self.is_class_question.any() else RowLabels(np.zeros(len(self), np.uint8), [NONE])
        )

    @cached_property
    def random_key(self) -> np.ndarray:
        """A random number in [0, 1) for each photograph. It is a hash of the name, so it is the same in every exam."""
        names = self._photos.unique(maintain_order=True)
        return (
            np.array([xxhash.xxh3_64_intdigest(name.encode(), seed=RANDOM_KEY_SEED) for name in names], np.uint64)
            / 2.0**64
        )

    @cached_property
    def in_full_quartet(self) -> np.ndarray:
        return np.bincount(self.group)[self.group] == 4

    @cached_property
    def _quartets(self) -> pl.Series:
        return self.select("quartet")["quartet"].fill_null(self._groups)

    @cached_property
    def quartet(self) -> np.ndarray:
        """The number of each row's quartet, which is its index in `quartet_keys`."""
        return numbered(self._quartets)

    @cached_property
    def quartet_keys(self) -> np.ndarray:
        """A hash for each quartet, by which the same quartet can be found in another exam."""
        return self._quartets.unique(maintain_order=True).hash().to_numpy()

    def proposed_by(self, model: str) -> np.ndarray:
        """Marks the groups with a label that this model proposed, before a person confirmed it."""
        return self.whole_groups((self._proposers == model).fill_null(False).to_numpy())

    @cached_property
    def _proposers(self) -> pl.Series:
        return self.select("proposer")["proposer"]

    @cached_property
    def folds(self) -> list[list[np.ndarray]]:
        """The folds for calibrated accuracy. Each category at each hop count, and each of the user's classes, has its
        own list.
        """
        category, hops, classes = self.labels("category"), self.labels("hops"), self.asked_classes
        cell = category.codes.astype(np.int64) * len(hops.names) + hops.codes
        return [self.in_folds(rows) for rows in rows_by(cell * len(classes.names) + classes.codes)]

    def in_folds(self, rows: np.ndarray) -> list[np.ndarray]:
        """Divides the rows into at most FOLDS arrays that share no photograph."""
        return [rows[part] for part in rows_by((self.random_key[self.photo[rows]] * FOLDS).astype(np.int8))]


def stamp_of(path: Path) -> tuple[int, ...]:
    """A value that changes whenever the file does. It is empty if the file does not exist."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return ()
    return status.st_ino, status.st_mtime_ns, status.st_size


def partners(pairs: pl.Series, label: np.ndarray) -> np.ndarray:
    """The index of the other row of each row's pair, or -1 unless that pair is exactly one true and one false row."""
    return np.where(pairs.is_null().to_numpy(), -1, _opposites(numbered(pairs), label))


def _opposites(pair: np.ndarray, label: np.ndarray) -> np.ndarray:
    """For each row, the other row with its number in `pair`; or -1, unless just one true and one false row have it."""
    place = 2 * pair + label
    counts = np.bincount(place, minlength=2 * (pair.max(initial=0) + 1)).reshape(-1, 2)
    row_at = np.zeros(counts.size, np.int64)
    row_at[place] = np.arange(len(pair))
    return np.where((counts[pair, 0] == 1) & (counts[pair, 1] == 1), row_at[place ^ 1], -1)
