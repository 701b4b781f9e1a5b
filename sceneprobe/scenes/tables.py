"""The tables that a data set becomes on its way into the graph, one Parquet file each.

An image's id is a multiple of SLOTS, counted from 0 within one import. Its entities and its phrases are each numbered
from that id up, in an order that depends on their content alone. So `id % SLOTS` is the same on every import, and
`id - id % SLOTS` is the image. Ids never leave the graph: exams and decisions hold keys.
"""

import re
from itertools import pairwise

import polars as pl
import xxhash

SLOTS = 1 << 16
FIRST_ADDED_SLOT = SLOTS // 2  # the upper half is kept for what people and models add after the import
SALTS = 1 << 31
HAS_MASK = "has mask"  # the predicate in a mask's key

# Of an imported phrase: see `imported_status`.
IS_DENIED = pl.col("confidence").fill_null(1) < 0.5

ANNOTATED = "annotated"  # the source of a mask that came with the annotations

MASK_COLUMNS: dict[str, type[pl.DataType]] = {
    "mask": pl.String,  # see masks.py. Null with a `mask_source` where a model found nothing in the box.
    "mask_source": pl.String,  # ANNOTATED, or the model's name
    "mask_quality": pl.Float64,  # the model's own estimate, from 0 to 1; 1 for an annotated mask
    "mask_area": pl.Int64,  # in pixels of the size that the boxes refer to
    "colors": pl.String,  # JSON: the share of the mask's pixels that each color word fits best
    "skin": pl.Float64,  # the share of the mask's pixels that have the color of skin
}
IMAGE_FINDINGS: dict[str, type[pl.DataType]] = {
    "colors": pl.String,  # JSON: the share of the picture's pixels that a person might call by each color word
    "detections": pl.String,  # JSON: [noun, x, y, w, h, score] for each thing that a detector saw; null if none looked
}

_BOX = dict.fromkeys(("x", "y", "w", "h"), pl.Int64)
_PROVENANCE = {
    "origin": pl.String,  # annotated, parsed, derived, answered (by a person) or proposed (by a model)
    "status": pl.String,  # accepted, pending (a proposal that nobody confirmed), rejected, or denied (known false)
    "source": pl.String,  # the model or person who gave it
    "confidence": pl.Float64,  # that it holds: a model's probability, or the share of people who say so
    "round": pl.Int64,
}
_PHRASE = {
    "id": pl.Int64,
    "predicate": pl.String,
    "category": pl.String,
    "spatial": pl.Boolean,
    "form": pl.String,
    "level": pl.String,
    "combination": pl.String,
    **_PROVENANCE,
    "question": pl.String,
}

SCHEMAS = {
    # Sorted by salt. `digest` tells copies of one file; `path` is relative to the data set's image folder.
    "images": pl.Schema(
        {"id": pl.Int64, "salt": pl.Int64}
        | dict.fromkeys(("key", "dataset", "name", "digest", "path"), pl.String)
        | {"width": pl.Int64, "height": pl.Int64}
        | IMAGE_FINDINGS
    ),
    # Sorted by their image's salt, which they repeat so that a range of images is a range of rows.
    "entities": pl.Schema(
        {"id": pl.Int64, "salt": pl.Int64, "key": pl.String, "name": pl.String, "plural": pl.Boolean}
        | _BOX
        | _PROVENANCE
        | MASK_COLUMNS
    ),
    # Entity to entity.
    "relations": pl.Schema({"subject": pl.Int64, "object": pl.Int64} | _PHRASE),
    # Entity to concept.
    "attributes": pl.Schema({"subject": pl.Int64, "object": pl.String} | _PHRASE),
    # Image to concept: "is" kitchen, "contains" dog, "counts" dog (`amount` of them).
    "globals": pl.Schema({"subject": pl.Int64, "object": pl.String} | _PHRASE | {"amount": pl.Int64}),
    # Every name that the other tables use, and every hypernym of one.
    "concepts": pl.Schema({"name": pl.String}),
    "hypernyms": pl.Schema({"subject": pl.String, "object": pl.String}),
    # The nouns of which the data set marks every instance.
    "complete": pl.Schema({"object": pl.String}),
}


def imported_status(confidence: float | None) -> str:
    """The status that an import gave a phrase, whatever has been decided about it since."""
    return "denied" if confidence is not None and confidence < 0.5 else "accepted"


def salt_of(image_name: str) -> int:
    """An image's place in the one random order that all data sets share. Copies under one name get the same."""
    return xxhash.xxh3_64_intdigest(image_name.encode()) % SALTS


def salt_ranges(count: int) -> list[tuple[int, int]]:
    """That order cut into `count` equal parts, each from its first salt to just past its last."""
    return list(pairwise(SALTS * number // count for number in range(count + 1)))


def image_key(dataset: str, image_name: str) -> str:
    return f"{dataset}/{image_name}"


def image_keys_in(key: str) -> list[str]:
    """Every beginning of an entity's, a phrase's or a claim's key that may be its image's: names can hold "/" too."""
    return [key[: mark.start()] for mark in re.finditer(r"[/|]|$", key)][1:]


def mask_key(entity_key: str, mask: str) -> str:
    """Names one mask of an entity, so that a person can reject it."""
    return phrase_key(entity_key, HAS_MASK, xxhash.xxh3_64_hexdigest(mask.encode()))


def is_mask_key(key: str) -> bool:
    return f"|{HAS_MASK}|" in key


def phrase_key(subject_key: str, predicate: str, object_key: str) -> str:
    """`subject_key` is an entity's or an image's key; `object_key` is an entity's key or a concept's name.

    An entity's key is its image's key, its name as it was written, and its box or its number among its namesakes:
    `gqa/2353884/dog@10,20,100,80` or `gqa/2353884/dog#1`.
    """
    return f"{subject_key}|{predicate}|{object_key}"
