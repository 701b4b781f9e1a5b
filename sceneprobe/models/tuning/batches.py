"""Splits examples into a training and a validation set, and the training set into batches.

`Example.is_taught` tells *taught* examples, which are learned from their labels, from *held* ones, which are not.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from random import Random

from sceneprobe.exams.file_view import FileView
from sceneprobe.models.tuning.examples import Example, Row

# The validation set takes about this share of the taught statements, or this number if that is less. It takes held
# statements by the same rule.
VALIDATION_SHARE, MOST_FOR_VALIDATION = 0.15, 600
VIEWS_PER_STEP = 8


def split_for_validation(examples: Sequence[Example], seed: int) -> tuple[list[Example], list[Example]]:
    """The training examples and the validation examples. No photograph is in both."""
    by_photo: dict[str, list[Example]] = defaultdict(list)
    for example in examples:
        for photo in example.photos:
            by_photo[photo].append(example)
    validation: set[str] = set()
    for is_taught in True, False:
        own = [example for example in examples if example.is_taught == is_taught]
        wanted = min(VALIDATION_SHARE * sum(len(example.rows) for example in own), MOST_FOR_VALIDATION)
        count = sum(row.photo in validation for example in own for row in example.rows)
        for example in Random(seed).sample(own, len(own)):
            if count >= wanted:
                break
            for photo in example.photos - validation:
                validation.add(photo)
                alike = (each for each in by_photo[photo] if each.is_taught == is_taught)
                count += sum(row.photo == photo for each in alike for row in each.rows)
    return _on_photos(examples, by_photo.keys() - validation), _on_photos(examples, validation)


def _on_photos(examples: Sequence[Example], photos: set[str]) -> list[Example]:
    """The examples whose views are all of these photographs.

    An example of two photographs may have only one of them here. That lone view is joined to another lone view with
    the same sentences and the opposite labels, if there is one, so that few statements are lost.
    """
    whole = []
    waiting: dict[tuple, list[tuple[Row, ...]]] = defaultdict(list)  # lone views, by their sentences and labels
    for example in examples:
        rows = tuple(row for row in example.rows if row.photo in photos)
        if len(rows) == len(example.rows):
            whole.append(example)
        elif rows:
            opposite = example.is_taught, frozenset((row.input.query, not row.label) for row in rows)
            if waiting[opposite]:
                whole.append(example._replace(rows=waiting[opposite].pop() + rows))
            else:
                waiting[example.is_taught, frozenset((row.input.query, row.label) for row in rows)].append(rows)
    return whole


def batches(examples: Sequence[Example], random: Random) -> list[list[Example]]:
    """One epoch's batches, shuffled. Examples on the same views stay together, since they share the image's tokens."""
    by_views: dict[frozenset[FileView], list[Example]] = defaultdict(list)
    for example in examples:
        by_views[frozenset(example.file_views)].append(example)
    bundles = list(by_views.values())
    random.shuffle(bundles)
    return list(in_parts([example for bundle in bundles for example in bundle], VIEWS_PER_STEP))


def in_parts(examples: Sequence[Example], most_views: int) -> Iterator[list[Example]]:
    """Cuts the sequence into parts that show at most `most_views` views. One example is never cut."""
    part: list[Example] = []
    shown: set[FileView] = set()
    for example in examples:
        if part and len(shown.union(example.file_views)) > most_views:
            yield part
            part, shown = [], set()
        part.append(example)
        shown.update(example.file_views)
    if part:
        yield part
