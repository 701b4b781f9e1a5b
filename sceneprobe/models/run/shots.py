"""Chooses *shots*: answered example statements that a model is shown before the tested one.

Shots come from the exam itself, so care is taken that none gives away the tested statement's answer. A *candidate* here
is a row that may become a shot.
"""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain, islice
from types import SimpleNamespace
from typing import Any

import polars as pl

from sceneprobe.exams.file_view import FileView
from sceneprobe.exams.statement import short_hash
from sceneprobe.exams.views import UnreadableImage
from sceneprobe.models.scorer import Shot

COLUMNS = ["quartet", "label", "category", "hops", "photo", "concept", "phrases", "entity_keys", "phrase_keys"]
# Only this many candidates are searched for a shot with other words than the tested statement's.
MAX_CANDIDATES = 256


class ShotPool:
    """Picks `count` shots for each row, from rows of the same category. `source` is the option --shots-from.

    Candidates are tried in an order that depends only on the seed and their ids. So a category's statements mostly get
    the same shots, and a chat model computes those once for a whole batch.
    """

    def __init__(self, rows: pl.DataFrame, rejected: set[str], count: int, source: str, seed: int) -> None:
        self.count, self.same_image, self.seed = count, source == "same", seed
        self.unseen = source == "text"
        self._readable = cache(_readable)
        # Only each quartet's shortest sentences are used. They give away the least, and the quartet then gets the same
        # shots at every sentence length.
        plainest = rows.filter(pl.col("hops") == pl.col("hops").min().over("quartet"), pl.col("quartet").is_not_null())
        self._quartets: dict[str, list[Any]] = defaultdict(list)
        self._candidates: dict[tuple, list[Any]] = defaultdict(list)
        for row in sorted(_records(plainest), key=lambda row: short_hash(f"{seed} {row.id}")):
            self._quartets[row.quartet].append(row)
            if row.group not in rejected and row.problem is None:
                self._candidates[row.category, row.label, self._place(row)].append(row)

    def shots(self, rows: pl.DataFrame) -> list[tuple[Shot, ...]]:
        choose = cache(self._choose)
        return [
            choose(row.quartet, row.category, self._place(row))
            for row in _records(rows.select("quartet", "category", "image", "view"))
        ]

    def _place(self, row: Any) -> tuple | None:
        return (row.image, row.view) if self.same_image else None

    def _choose(self, quartet: str, category: str, place: tuple | None) -> tuple[Shot, ...]:
        """The shots for one quartet on one view. Half are true and half false, even if that means fewer than
        `count`.
        """
        tested = self._quartets[quartet]
        sides = (self._harmless(self._candidates[category, label, place], tested) for label in (True, False))
        pairs = zip(*(islice(side, self.count // 2) for side in sides), strict=False)
        rows = list(chain.from_iterable(pairs))
        # A fixed order of answers would itself be something to learn.
        random.Random(" ".join(row.id for row in rows)).shuffle(rows)
        is_shown = not (self.same_image or self.unseen)
        return tuple(
            Shot(row.file_view if is_shown else None, row.text, row.label, self.unseen, row.context) for row in rows
        )

    def _harmless(self, candidates: Sequence[Any], tested: list[Any]) -> Iterable[Any]:
        """The candidates that don't give away the answer to any `tested` row, in order of preference."""
        texts = {row.text for row in tested}
        if self.same_image:
            topics = set().union(*map(_topics, tested))
            return (row for row in candidates if topics.isdisjoint(_topics(row)))
        sources = set().union(*map(_sources, tested))
        # The tested sentence on another image gives nothing away, but it may bias the model, so such shots come last.
        ordered = chain(
            (row for row in islice(candidates, MAX_CANDIDATES) if row.text not in texts),
            (row for index, row in enumerate(candidates) if row.text in texts or index >= MAX_CANDIDATES),
        )
        return (row for row in ordered if sources.isdisjoint(_sources(row)) and self._readable(row.file_view))


def _records(rows: pl.DataFrame) -> Iterable[Any]:
    return (SimpleNamespace(**row) for row in rows.iter_rows(named=True))


def _topics(row: Any) -> set[str]:
    """What a row is about: its quartet, text, concept, subject and keys. A shot on the same image must share none.

    For example, "The dog is white: no" gives away much of "The dog is black".
    """
    subjects = [phrase[0] for phrase in row.phrases[:1]]
    return _known([row.quartet, row.text, row.concept, *subjects, *row.entity_keys, *row.phrase_keys])


def _sources(row: Any) -> set[str]:
    """Every identifier of the row's image. A shot must share none, so that no crop or copy counts as another image."""
    return _known([row.quartet, row.image, row.photo, row.file_view and row.file_view.digest])


def _known(values: Iterable[Any]) -> set[str]:
    return {value for value in values if isinstance(value, str)}


def _readable(file_view: FileView | None) -> bool:
    try:
        return file_view is None or file_view.load() is not None
    except UnreadableImage:
        return False
