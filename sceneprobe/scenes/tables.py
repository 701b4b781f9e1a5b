"""The schemas of the tables that an import writes, and the ids and keys of their rows.

An *id* is a number that holds only inside the graph. An image's id is a multiple of `SLOTS`, counted from 0 within one
import. Its entities and its phrases are each numbered from that id up, in an order that depends only on their content.
So `id % SLOTS` is the same on every import, and `id - id % SLOTS` is the id of the image.

A *key* is a text that names the same image, entity or phrase in any graph. Exams and decisions hold keys, never ids.

An image's *salt* is a hash of its name. Sorting by salt puts all images into one fixed random order.
"""

import re
from itertools import pairwise

import polars as pl
import xxhash

SLOTS = 1 << 16  # the number of ids that are set aside for each image
FIRST_ADDED_SLOT = SLOTS // 2  # The upper half is kept for what people and models add after the import.
SALTS = 1 << 31  # Every salt is below this.
HAS_MASK = "has mask"  # the predicate in a mask's key

# Selects the imported phrases that are known to be false. `imported_status` does the same for one phrase.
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
# The columns of an image that hold what was measured in its pixels.
IMAGE_FINDINGS: dict[str, type[pl.DataType]] = {
    "colors": pl.String,  # JSON: the share of the image's pixels that a person might call by each color word
    "detections": pl.String,  # JSON: [noun, x, y, w, h, score] for each thing that a detector saw; null if none looked
}

_BOX = dict.fromkeys(("x", "y", "w", "h"), pl.Int64)
_PROVENANCE = {
    "origin": pl.String,  # annotated, parsed, derived, answered (by a person) or proposed (by a model)
    "status": pl.String,  # accepted, pending (a proposal that nobody confirmed), rejected, or denied (known false)
    "source": pl.String,  # the model or person who gave it
    "confidence": pl.Float64,  # a model's probability that it holds, or the share of people who say so
    "round": pl.Int64,  # the round of `discover` that added it, if any
}
# The columns from `category` to `combination` are explained in `language.labels`.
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
    # Sorted by salt. `digest` is a hash of the file, and `path` is relative to the data set's image folder.
    "images": pl.Schema(
        {"id": pl.Int64, "salt": pl.Int64}
        | dict.fromkeys(("key", "dataset", "name", "digest", "path"), pl.String)
        | {"width": pl.Int64, "height": pl.Int64}
        | IMAGE_FINDINGS
    ),
    # Entities are sorted by their image's salt, so that a range of images is a range of rows.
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
    """The image's place in the random order. It depends only on the name, so it is the same in every data set."""
    return xxhash.xxh3_64_intdigest(image_name.encode()) % SALTS


def salt_ranges(count: int) -> list[tuple[int, int]]:
    """Cuts the range of salts into `count` equal parts. Each is its first salt, and the one just past its last."""
    return list(pairwise(SALTS * number // count for number in range(count + 1)))


def image_key(dataset: str, image_name: str) -> str:
    return f"{dataset}/{image_name}"


def image_keys_in(key: str) -> list[str]:
    """The prefixes of an entity's, a phrase's or a claim's key that may be the key of its image.

    There can be several, since an image's name may itself contain "/".
    """
    return [key[: mark.start()] for mark in re.finditer(r"[/|]|$", key)][1:]


def mask_key(entity_key: str, mask: str) -> str:
    """The key of one particular mask of an entity, under which a person can reject it."""
    return phrase_key(entity_key, HAS_MASK, xxhash.xxh3_64_hexdigest(mask.encode()))


def is_mask_key(key: str) -> bool:
    return f"|{HAS_MASK}|" in key


def phrase_key(subject_key: str, predicate: str, object_key: str) -> str:
    """A phrase's key. `subject_key` is an entity's or an image's key, and `object_key` an entity's key or a concept.

    An entity's key has its image's key, its name as it was written, and then its box or else its number among the
    things of that name: `gqa/2353884/dog@10,20,100,80` or `gqa/2353884/dog#1`.
    """
    return f"{subject_key}|{predicate}|{object_key}"
