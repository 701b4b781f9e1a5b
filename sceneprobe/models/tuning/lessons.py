"""An exam's groups as training examples: those on photographs that are set aside, and the batches of the rest."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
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
ANCHORS_A_VIEW = 2
ASIDE_SHARE, MOST_ASIDE = 0.15, 600  # of the taught statements: their share, and their number
VIEWS_A_STEP = 8


class Asked(NamedTuple):
    """One statement about one view."""

    file_view: FileView
    query: Query


class Row(NamedTuple):
    asked: Asked
    label: bool
    photo: str  # the same for all views and copies of one photograph


class Lesson(NamedTuple):
    """A quartet or a half quartet. It is never split between batches, so that all that its rows share cancels out."""

    rows: tuple[Row, ...]
    is_taught: bool  # if not, its margins are held to the base model's, and its labels only show whether it suffers
    anchors: tuple[Query, ...] = ()  # further statements about each of its views, which are held too

    @property
    def file_views(self) -> list[FileView]:
        return list(dict.fromkeys(row.asked.file_view for row in self.rows))

    @property
    def photos(self) -> set[str]:
        return {row.photo for row in self.rows}

    def held(self) -> list[Asked]:
        """The statements whose margins are to stay those of the base model."""
        own = [] if self.is_taught else [row.asked for row in self.rows]
        return own + [Asked(file_view, anchor) for file_view in self.file_views for anchor in self.anchors]

    def comparisons(self) -> list[tuple[Row, Row]]:
        """Each true row with each false one. In a quartet, the two share either their view or their sentence."""
        return list(product((row for row in self.rows if row.label), (row for row in self.rows if not row.label)))

    def pairs(self) -> list[tuple[Row, Row]]:
        """The comparisons that paired accuracy counts: those on one view, if there are any."""
        every = self.comparisons()
        return [(true, false) for true, false in every if true.asked.file_view == false.asked.file_view] or every


def lessons_of(exam: Exam, seed: int) -> list[Lesson]:
    """Without the groups that rest on a rejected label, or on an image file that is missing or has changed."""
    planned = plan(exam, RunOptions(), FileViewFinder())
    columns = exam.table(["label", "photo", "image", "category", "class_name", "concept"]).to_pylist()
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
    held = set(exam.manifest.get("training", {}).get("held", ()))
    anchors = _anchors([row for group, rows in groups.items() if group not in held for row in rows])
    random = Random(seed)
    return [
        Lesson(
            tuple(map(_row, rows)),
            group not in held,
            tuple(random.sample(anchors, min(ANCHORS_A_VIEW, len(anchors)))),
        )
        for group, rows in groups.items()
        if group not in problems
    ]


def _row(row: dict) -> Row:
    asked = Asked(row["file_view"], Query(row["text"], context=row["context"]))
    return Row(asked, row["label"], row["photo"] or row["image"])


def _anchors(taught: Sequence[dict]) -> list[Query]:
    """The shipped statements that teaching these rows is not meant to change."""
    categories = {row["category"] for row in taught if not row["class_name"]}
    nouns = {row["concept"] for row in taught if row["class_name"]}
    texts = {row["text"] for row in taught}
    return [
        Query(text)
        for category, listed in ANCHORS.items()
        for text in listed
        if category not in categories and text not in texts and nouns.isdisjoint(re.findall(r"\w+", text))
    ]


def set_aside(lessons: Sequence[Lesson], seed: int) -> tuple[list[Lesson], list[Lesson]]:
    """The lessons to train on, and those to check on. No photograph is in both.

    A lesson with one view on each side is parted, and each view joins another that was parted from the same sentences.
    """
    by_photo: dict[str, list[Lesson]] = defaultdict(list)
    for lesson in lessons:
        for photo in lesson.photos:
            by_photo[photo].append(lesson)
    aside: set[str] = set()
    for is_taught in True, False:
        own = [lesson for lesson in lessons if lesson.is_taught == is_taught]
        wanted = min(ASIDE_SHARE * sum(len(lesson.rows) for lesson in own), MOST_ASIDE)
        count = sum(row.photo in aside for lesson in own for row in lesson.rows)
        for lesson in Random(seed).sample(own, len(own)):
            if count >= wanted:
                break
            for photo in lesson.photos - aside:
                aside.add(photo)
                alike = (each for each in by_photo[photo] if each.is_taught == is_taught)
                count += sum(row.photo == photo for each in alike for row in each.rows)
    return _on_photos(lessons, by_photo.keys() - aside), _on_photos(lessons, aside)


def _on_photos(lessons: Sequence[Lesson], photos: set[str]) -> list[Lesson]:
    whole = []
    waiting: dict[tuple, list[tuple[Row, ...]]] = defaultdict(list)  # parted views, by their sentences and labels
    for lesson in lessons:
        rows = tuple(row for row in lesson.rows if row.photo in photos)
        if len(rows) == len(lesson.rows):
            whole.append(lesson)
        elif rows:
            opposite = lesson.is_taught, frozenset((row.asked.query, not row.label) for row in rows)
            if waiting[opposite]:
                whole.append(lesson._replace(rows=waiting[opposite].pop() + rows))
            else:
                waiting[lesson.is_taught, frozenset((row.asked.query, row.label) for row in rows)].append(rows)
    return whole


def batches(lessons: Sequence[Lesson], random: Random) -> list[list[Lesson]]:
    """One epoch in a random order. Lessons on the same views go together, since each view's prefix is the main cost."""
    by_views: dict[frozenset[FileView], list[Lesson]] = defaultdict(list)
    for lesson in lessons:
        by_views[frozenset(lesson.file_views)].append(lesson)
    bundles = list(by_views.values())
    random.shuffle(bundles)
    return list(in_parts([lesson for bundle in bundles for lesson in bundle], VIEWS_A_STEP))


def in_parts(lessons: Sequence[Lesson], most_views: int) -> Iterator[list[Lesson]]:
    """Runs of lessons that show at most so many views, or else are one lesson."""
    part: list[Lesson] = []
    shown: set[FileView] = set()
    for lesson in lessons:
        if part and len(shown.union(lesson.file_views)) > most_views:
            yield part
            part, shown = [], set()
        part.append(lesson)
        shown.update(lesson.file_views)
    if part:
        yield part
