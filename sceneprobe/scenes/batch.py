"""Converts a few thousand scenes into data frames, so that they can be cleaned with vectorised operations."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl
from msgspec.structs import astuple

from sceneprobe.scenes.scene import Scene
from sceneprobe.scenes.tables import SLOTS

NO_BOX = (None, None, None, None)
_I, _S = pl.Int64, pl.String
# The columns of `Batch.assertions`: the image's id, and then the fields of an `Assertion`.
ASSERTIONS = pl.Schema(
    {"image": _I}
    | dict.fromkeys(("subject", "predicate", "concept", "object"), _S)
    | {"amount": _I, "confidence": pl.Float64}
    | dict.fromkeys(("origin", "source", "question"), _S)
)


@dataclass
class Batch:
    """Scenes as one data frame for each kind of record. In each, the column `image` holds the image's id.

    Before cleaning, `entity`, `subject` and `object` hold the ids that the annotation files gave the entities. Cleaning
    replaces them with the numbers that the graph will use.
    """

    images: pl.DataFrame  # image, name, path, width, height
    labels: pl.DataFrame  # image, value
    entities: pl.DataFrame  # image, entity, name, group, origin, noun, source, mask, x, y, w, h
    attributes: pl.DataFrame  # image, subject, value, origin
    relations: pl.DataFrame  # image, subject, predicate, object, origin
    assertions: pl.DataFrame = field(default_factory=lambda: ASSERTIONS.to_frame().cast({"subject": _I, "object": _I}))


def batch_of(scenes: Sequence[Scene], first: int) -> Batch:
    """Converts scenes to a batch. The images' ids follow those of the `first` scenes in earlier batches."""
    ids = pl.Series("image", range(first * SLOTS, (first + len(scenes)) * SLOTS, SLOTS), _I)
    entities = [entity for scene in scenes for entity in scene.entities]
    phrases = [phrase for scene in scenes for phrase in scene.phrases]
    boxes = [entity.box or NO_BOX for entity in entities]
    image_frame = _frame(
        image=ids,
        name=[scene.name for scene in scenes],
        path=[scene.path for scene in scenes],
        width=pl.Series([scene.width or None for scene in scenes], dtype=_I),
        height=pl.Series([scene.height or None for scene in scenes], dtype=_I),
    )
    entity_frame = _frame(
        image=_repeated(ids, [len(scene.entities) for scene in scenes]),
        entity=[entity.id for entity in entities],
        name=[entity.name for entity in entities],
        group=pl.Series([entity.group for entity in entities], dtype=pl.Boolean),
        origin=[entity.origin for entity in entities],
        noun=[entity.noun for entity in entities],
        source=[entity.source for entity in entities],
        mask=[entity.mask for entity in entities],
        **{side: pl.Series([box[n] for box in boxes], dtype=pl.Float64) for n, side in enumerate("xywh")},
    )
    value_counts = [len(entity.attributes) for entity in entities]
    return Batch(
        images=image_frame,
        labels=_frame(
            image=_repeated(ids, [len(scene.labels) for scene in scenes]),
            value=[label for scene in scenes for label in scene.labels],
        ),
        entities=entity_frame,
        attributes=_frame(
            image=_repeated(entity_frame["image"], value_counts),
            subject=_repeated(entity_frame["entity"], value_counts),
            value=[value for entity in entities for value in entity.attributes],
            origin=_repeated(entity_frame["origin"], value_counts),
        ),
        relations=_frame(
            image=_repeated(ids, [len(scene.phrases) for scene in scenes]),
            subject=[phrase.subject for phrase in phrases],
            predicate=[phrase.predicate for phrase in phrases],
            object=[phrase.object for phrase in phrases],
            origin=[phrase.origin for phrase in phrases],
        ),
        assertions=pl.DataFrame(
            [(id, *astuple(each)) for id, scene in zip(ids, scenes, strict=True) for each in scene.assertions],
            ASSERTIONS,
            orient="row",
        ),
    )


def looked_up(frame: pl.DataFrame, by: list[str], look_up: Callable[..., Sequence[Any]], **types: Any) -> pl.DataFrame:
    """Adds columns to `frame` that a Python function computes from the columns `by`.

    `look_up` is called once for each distinct combination of values, and returns one value for each new column. `types`
    gives the names and types of the new columns.
    """
    distinct = frame.select(by).unique()
    found = pl.DataFrame([tuple(look_up(*row)) for row in distinct.iter_rows()], schema=types, orient="row")
    return frame.join(distinct.hstack(found), on=by, how="left", nulls_equal=True, maintain_order="left")


def _frame(**columns: pl.Series | list[Any]) -> pl.DataFrame:
    """A data frame of these columns. A plain list becomes a column of strings."""
    return pl.DataFrame(
        {name: pl.Series(values, dtype=_S) if isinstance(values, list) else values for name, values in columns.items()}
    )


def _repeated(values: pl.Series, counts: list[int]) -> pl.Series:
    """Repeats each of the values as often as `counts` says."""
    return values.gather(pl.Series(range(len(counts)), dtype=_I).to_numpy().repeat(counts))
