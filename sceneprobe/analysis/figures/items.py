"""An exam's rows as arrays: what is paired with what, and which photos they rest on."""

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

# Not the seed of `build --split`, or a test split would fall into one fold.
RANDOM_KEY_SEED = 0x10F
FOLDS = 5
# Answers that a model may have been trained on. Visual7W's are part of Visual Genome's, which often go with VQA's.
_TRAINED_ON = r"(?i)\bvqa|visual ?7w|^conversations$"
_FROM_VQA = ((pl.col("origin") == "answered") & pl.col("source").str.contains(_TRAINED_ON)).alias("vqa")


class Items:
    """Every row of the file, in order. `kept` is false for those whose label a person has rejected."""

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
        # The other row of each row's pair, or -1. In a full quartet, that is the other sentence on the same view.
        self.partner = partners(rows["pair"], self.label)
        self.is_class_question = rows["class_name"].to_numpy()
        self.fallback = self.whole_groups(rows["fallback"].fill_null(False).to_numpy())
        from_vqa = self.whole_groups(rows["vqa"].fill_null(False).to_numpy())
        # Where there are no other statements, there is nothing to set these apart from.
        self.all_from_vqa = bool(from_vqa.any() and (from_vqa | self.fallback).all())
        self.from_vqa = from_vqa & (not self.all_from_vqa)
        self._labels: dict[str, RowLabels] = {}

    def __len__(self) -> int:
        return len(self.label)

    def select(self, *columns: str | pl.Expr) -> pl.DataFrame:
        rows = collected(self.exam, self.exam.scan().select(columns))
        self.check_unchanged()
        return rows

    def check_unchanged(self) -> None:
        """Columns are read when they are first needed, and those of a rebuilt exam would belong to other rows."""
        if stamp_of(self.exam.path) != self._stamp:
            raise SceneprobeError(f'The exam "{self.exam.name}" was rebuilt while it was being read. Try again.')

    def kept(self) -> np.ndarray:
        return ~self._groups.is_in(list(rejected_groups(self.exam))).to_numpy()

    def whole_groups(self, marked: np.ndarray) -> np.ndarray:
        """Also marks the rest of every marked row's quartet, so that leaving them out keeps the exam balanced."""
        if not marked.any():
            return marked
        groups = np.zeros(len(self), bool)
        groups[self.group[marked]] = True
        return groups[self.group]

    @cached_property
    def across_views(self) -> np.ndarray:
        """For each row, the row that says the same of the quartet's other view, and so has the opposite label.

        Outside a full quartet this is the row's partner. A half quartet's pair is one sentence on two views already,
        and a pair with a resampled negative has no other view.
        """
        places = np.arange(len(self))
        first = np.full(len(self), len(self))
        np.minimum.at(first, self.group, places)
        in_first_pair = np.minimum(places, self.partner) == first[self.group]
        # The sentence that is true in a quartet's first pair is false in its second.
        same_sentence = _opposites(2 * self.group + (in_first_pair ^ self.label), self.label)
        found = self.in_full_quartet & (same_sentence >= 0) & (self.partner >= 0)
        if self.exam.manifest["kind"] == "external":  # A file may call any four rows a group.
            text = self.select(pl.col("text").hash()).to_series().to_numpy()
            found &= text == text[same_sentence]
        return np.where(self.whole_groups(~found), self.partner, same_sentence)

    def labels(self, dimension: str) -> RowLabels:
        """Each row's slice. A sentence is in one slice on both its views, so a liking for its words cancels out."""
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
        own = labels_of(self.select(DIMENSIONS[dimension]).to_series(), dimension)
        other = self.across_views
        keeps_own = (self.label != (dimension in OF_THE_FALSE)) | (other < 0)
        if dimension in OF_THE_SENTENCE:
            keeps_own |= (other == self.partner) & ~own.rows_of(NONE)
        codes = np.where(keeps_own, own.codes, own.codes[other])
        if dimension == "size":
            # Both sentences about one noun are hard if that thing is small in either view. Sizes rise with their codes.
            noun = self.labels("concept").codes
            one_noun = (self.partner >= 0) & (noun == noun[self.partner])
            codes = np.where(one_noun, np.minimum(codes, codes[self.partner]), codes)
        return own._replace(codes=codes)

    def rows_with(self, labels: dict[str, str]) -> np.ndarray:
        """The rows that have all these labels, by dimension. A hypernym need not be the broadest."""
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
        """For each of the labels of "concept", all that it is a kind of, nearest first. "Animal" is an animal too."""
        lexicon = Lexicon([read_extension(self.exam.workspace.folder / "lexicon")])
        lines = {noun: lexicon.hypernyms(noun) for noun in self.labels("concept").names}
        kinds = set().union(*lines.values())
        return [(noun, *line) if noun in kinds else line for noun, line in lines.items()]

    @cached_property
    def asked_classes(self) -> RowLabels:
        """The class that each class question asks about, and NONE for every other row."""
        return (
            self.labels("class") if self.is_class_question.any() else RowLabels(np.zeros(len(self), np.uint8), [NONE])
        )

    @cached_property
    def random_key(self) -> np.ndarray:
        """A number in [0, 1) for each photo, drawn from its name, so that it is the same in every exam."""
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
        """Each row's place in `quartet_keys`."""
        return numbered(self._quartets)

    @cached_property
    def quartet_keys(self) -> np.ndarray:
        """A number for each quartet that matches across exams."""
        return self._quartets.unique(maintain_order=True).hash().to_numpy()

    def proposed_by(self, model: str) -> np.ndarray:
        return self.whole_groups((self._proposers == model).fill_null(False).to_numpy())

    @cached_property
    def _proposers(self) -> pl.Series:
        return self.select("proposer")["proposer"]

    @cached_property
    def folds(self) -> list[list[np.ndarray]]:
        """The sets of rows that each get a yes/no threshold: a category at a hop count, or an asked class."""
        category, hops, classes = self.labels("category"), self.labels("hops"), self.asked_classes
        cell = category.codes.astype(np.int64) * len(hops.names) + hops.codes
        return [self.in_folds(rows) for rows in rows_by(cell * len(classes.names) + classes.codes)]

    def in_folds(self, rows: np.ndarray) -> list[np.ndarray]:
        """The rows, divided into folds that share no photo."""
        return [rows[part] for part in rows_by((self.random_key[self.photo[rows]] * FOLDS).astype(np.int8))]


def stamp_of(path: Path) -> tuple[int, ...]:
    """What changes whenever the file does. Empty for a file that is not there."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return ()
    return status.st_ino, status.st_mtime_ns, status.st_size


def partners(pairs: pl.Series, label: np.ndarray) -> np.ndarray:
    """The other row of each row's pair, or -1 unless that pair is just one true and one false statement."""
    return np.where(pairs.is_null().to_numpy(), -1, _opposites(numbered(pairs), label))


def _opposites(pair: np.ndarray, label: np.ndarray) -> np.ndarray:
    """For each row, the other row with its number in `pair`; or -1, unless just one true and one false row have it."""
    place = 2 * pair + label
    counts = np.bincount(place, minlength=2 * (pair.max(initial=0) + 1)).reshape(-1, 2)
    row_at = np.zeros(counts.size, np.int64)
    row_at[place] = np.arange(len(pair))
    return np.where((counts[pair, 0] == 1) & (counts[pair, 1] == 1), row_at[place ^ 1], -1)
