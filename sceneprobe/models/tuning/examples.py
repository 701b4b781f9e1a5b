"""Reads an exam's quartets as training examples, and adds anchors to each.

An anchor is a statement without a label. It is asked about an example's views, and the loss keeps its margin at the
base model's. Anchors cost little, since the views are encoded anyway.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from random import Random
from typing import NamedTuple

from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.decisions import rejected_groups
from sceneprobe.exams.exam import Exam
from sceneprobe.exams.file_view import FileView
from sceneprobe.models.notes import note
from sceneprobe.models.options import RunOptions
from sceneprobe.models.run.plan import FileViewFinder, plan
from sceneprobe.models.scorer import Query
from sceneprobe.storage import shipped_toml

ANCHORS = shipped_toml("sceneprobe.models.tuning", "anchors.toml")
# The number of anchors from anchors.toml on each view. As many again are about its data set's untaught classes.
ANCHORS_PER_VIEW = 2


class ModelInput(NamedTuple):
    """One statement about one view."""

    file_view: FileView
    query: Query


class Row(NamedTuple):
    """A row of the exam."""

    input: ModelInput
    label: bool
    photo: str  # the photograph's name, which all of its views and copies share


class Example(NamedTuple):
    """A quartet, or a half quartet: one sentence on two views, true of one and false of the other.

    Its rows always go into one batch. They share their sentences and views but have opposite labels, so the gradient
    of anything that they have in common cancels out.
    """

    rows: tuple[Row, ...]
    is_taught: bool  # if False, the rows are held at the base model's margins, and only checks read their labels
    anchors: tuple[Query, ...] = ()

    @property
    def file_views(self) -> list[FileView]:
        return list(dict.fromkeys(row.input.file_view for row in self.rows))

    @property
    def photos(self) -> set[str]:
        return {row.photo for row in self.rows}

    def labelled(self) -> list[ModelInput]:
        return [row.input for row in self.rows]

    def held(self) -> list[ModelInput]:
        """The inputs whose margins are to stay those of the base model."""
        own = [] if self.is_taught else self.labelled()
        return own + [ModelInput(file_view, anchor) for file_view in self.file_views for anchor in self.anchors]

    def comparisons(self) -> list[tuple[Row, Row]]:
        """Each true row with each false one. In a quartet, the two share either their view or their sentence."""
        return list(product((row for row in self.rows if row.label), (row for row in self.rows if not row.label)))

    def pairs(self) -> list[tuple[Row, Row]]:
        """The comparisons that paired accuracy counts: those within one view, or the only one of a half quartet."""
        every = self.comparisons()
        return [(true, false) for true, false in every if true.input.file_view == false.input.file_view] or every


def examples_of(exam: Exam, seed: int) -> list[Example]:
    """One example for each usable quartet. `seed` draws the anchors.

    All are taught (learned from their labels), except those that `training-data` listed as held in the exam's manifest.
    """
    groups, training = _usable_groups(exam), exam.manifest.get("training", {})
    held = set(training.get("held", ()))
    general = _general_anchors([row for group, rows in groups.items() if group not in held for row in rows])
    of_classes = {
        dataset: [Query(text, context=context) for text, context in statements]
        for dataset, statements in training.get("untaught_classes", {}).items()
    }
    random = Random(seed)

    def anchors(dataset: str) -> tuple[Query, ...]:
        pools = general, of_classes.get(dataset, [])
        return tuple(each for pool in pools for each in random.sample(pool, min(ANCHORS_PER_VIEW, len(pool))))

    return [
        Example(tuple(map(_row, rows)), group not in held, anchors(rows[0]["dataset"]))
        for group, rows in groups.items()
    ]


def _usable_groups(exam: Exam) -> dict[str, list[dict]]:
    """The exam's rows by quartet, without quartets that rest on a rejected label or a missing or changed image file."""
    planned = plan(exam, RunOptions(), FileViewFinder())
    columns = exam.table(["label", "photo", "image", "dataset", "category", "class_name", "concept"]).to_pylist()
    groups: dict[str, list[dict]] = defaultdict(list)
    for row, more in zip(planned.iter_rows(named=True), columns, strict=True):
        groups[row["group"] or row["id"]].append(row | more)
    for group in rejected_groups(exam):
        groups.pop(group, None)
    problems = {group: row["problem"] for group, rows in groups.items() for row in rows if row["problem"]}
    if problems and len(problems) == len(groups):
        raise SceneprobeError(f'No quartet of "{exam.name}" has its images. {min(problems.values())}')
    if problems:
        note(f"Left out {len(problems):,} quartets for their images, such as {min(problems.values())}")
    return {group: rows for group, rows in groups.items() if group not in problems}


def _row(row: dict) -> Row:
    model_input = ModelInput(row["file_view"], Query(row["text"], context=row["context"]))
    return Row(model_input, row["label"], row["photo"] or row["image"])


def _general_anchors(taught: Sequence[dict]) -> list[Query]:
    """The statements of anchors.toml, without those whose answers teaching these rows is meant to change."""
    categories = {row["category"] for row in taught if not row["class_name"]}
    nouns = {row["concept"] for row in taught if row["class_name"]}
    texts = {row["text"] for row in taught}
    return [
        Query(text)
        for category, listed in ANCHORS.items()
        for text in listed
        if category not in categories and text not in texts and nouns.isdisjoint(re.findall(r"\w+", text))
    ]
