"""The graph's side of the `segment` command: it lists the boxes that need a mask, and stores the masks and detections.

`Dataset.segmented` is a checksum of all masks and detections that models have added to a data set. It is part of the
graph's fingerprint. It is a sum of one hash for each row, so it does not depend on how many runs added the rows, and a
run can update it from just the rows that it changes.
"""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl
import xxhash

from sceneprobe.graphdb.datasets import ID_RANGE, Dataset, Load
from sceneprobe.graphdb.graph import Graph
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.scenes.mask_colors import can_use_colors
from sceneprobe.scenes.tables import ANNOTATED, IMAGE_FINDINGS, MASK_COLUMNS, SALTS, SLOTS, salt_ranges

# A box is too small for a mask if its shorter side is below THINNEST, or the square root of its area is below SMALLEST.
# These are shares of the square root of the image's area. In a photograph of 500 x 375, they are 9 and 17 pixels.
THINNEST, SMALLEST = 0.02, 0.04
ENTITIES_AT_ONCE = 200_000
COUNTED_IMAGES = 3000

# The two tables that `store_segments` takes. `key` is an entity's or an image's key, and `digest` is the hash of the
# image file that the models were given.
FOUND_MASKS = pl.Schema({"key": pl.String, "digest": pl.String} | MASK_COLUMNS)
FOUND_IN_IMAGES = pl.Schema({"key": pl.String, "digest": pl.String, "salt": pl.Int64} | IMAGE_FINDINGS)

# A part of a data set, as the parameters of the queries in cypher/segment/: the data set's range of ids (`first`,
# `last`) and a range of salts (`low`, `high`). A salt is a hash of an image's name.
Scope = dict[str, int]


def scopes_of(dataset: Dataset) -> Iterator[Scope]:
    """Split the data set into parts that are small enough to read at once."""
    for low, high in salt_ranges(1 + dataset.entity_count // ENTITIES_AT_ONCE):
        yield _scope(dataset, low, high)


def read_boxes(graph: Graph, scope: Scope, lexicon: Lexicon) -> pl.DataFrame:
    """The imported boxes in this scope whose image has a file, each with its image's columns.

    The column `wants_mask` is true if the box is of a single thing, has no annotated mask, is large enough, and exams
    could use its colors.
    """
    boxes = graph.read("segment/boxes", **scope).join(graph.read("segment/images", **scope), on="image")
    side = (pl.col("width") * pl.col("height")).sqrt()
    is_large = (pl.min_horizontal("w", "h") >= THINNEST * side) & (
        (pl.col("w") * pl.col("h")).sqrt() >= SMALLEST * side
    )
    has_use = can_use_colors(boxes, graph.read("segment/colored", **scope)["id"], lexicon)
    return boxes.with_columns(
        wants_mask=has_use & is_large & ~pl.col("plural") & pl.col("mask_source").ne_missing(ANNOTATED)
    )


def boxes_to_segment(graph: Graph, datasets: list[Dataset] | None = None) -> int:
    """How many boxes `segment` would outline in the `datasets`, or in the whole graph if that is None.

    For a data set of more than `COUNTED_IMAGES` images this is an estimate from about that many, so that it is quick.
    """
    total, lexicon = 0, graph.lexicon()
    for dataset in graph.datasets() if datasets is None else datasets:
        if dataset.images is not None and dataset.entity_count:
            share = min(1, COUNTED_IMAGES / dataset.image_count)
            boxes = read_boxes(graph, _scope(dataset, 0, round(share * SALTS)), lexicon)
            total += round(len(boxes.filter("wants_mask", pl.col("mask_source").is_null())) / share)
    return total


def store_segments(graph: Graph, name: str, masks: pl.DataFrame, images: pl.DataFrame) -> None:
    """Add masks, and images' colors and detections, to the data set `name`, in one commit.

    The models run for a long time without a lock on the graph, so an import may have changed it meanwhile. Rows are
    therefore matched by key and by the file's digest, and those that no longer match are dropped. Each mask's image
    must be in `images`.
    """
    dataset = next((each for each in graph.datasets() if each.name == name), None)
    if dataset is None or images.is_empty():
        return
    low, high = images.select(low=pl.col("salt").min(), high=pl.col("salt").max() + 1).row(0)
    scope = _scope(dataset, low, high)
    stored = graph.read("segment/images", **scope)
    boxes = graph.read("segment/boxes", **scope).filter(pl.col("mask_source").ne_missing(ANNOTATED))
    masks = masks.join(boxes.join(stored, on="image")["key", "digest", "id"], on=["key", "digest"])
    old = stored.select("digest", id="image", key="image_key", old_detections="detections")
    images = images.join(old, on=["key", "digest"]).with_columns(pl.coalesce("detections", "old_detections"))
    old_masks = graph.read("segment/masks", **scope).join(masks, on="key", how="semi")
    replaced = _checksum(old_masks, images.with_columns(detections="old_detections"))
    checksum = int(dataset.segmented or "0", 16) - replaced + _checksum(masks, images)
    graph.edit(
        [
            ("segment/set_masks", {"rows": masks.select("id", *MASK_COLUMNS).to_dicts()}),
            ("segment/set_images", {"rows": images.select("id", *IMAGE_FINDINGS).to_dicts()}),
            ("segment/set_checksum", {"name": name, "checksum": _as_text(checksum)}),
        ]
    )


def with_segments_of(previous: Dataset | None, load: Load, graph: Graph) -> Load:
    """Carry the results of `segment` over from the `previous` import of a data set to the new one, `load`.

    A mask is kept where the image file and the box are the same. The tables of `load` are rewritten in place.
    """
    if previous is None or not previous.segmented:
        return load
    photograph, box = ["digest", "width", "height"], ["x", "y", "w", "h"]
    old_images = pl.concat(graph.read("segment/images", **scope) for scope in scopes_of(previous))
    old_masks = pl.concat(graph.read("segment/masks", **scope) for scope in scopes_of(previous))
    old_masks = old_masks.join(old_images.select("image", *photograph), on="image").sort("key")

    images, entities = load.scan("images").collect(), load.scan("entities").collect()
    bare = entities.filter(pl.col("mask").is_null(), ~pl.col("plural"))
    bare = bare.select("id", "key", *box, image=pl.col("id") - pl.col("id") % SLOTS)
    masks = bare.join(images.select(*photograph, image="id"), on="image").join(
        old_masks.select(*photograph, *box, *MASK_COLUMNS).unique(photograph + box, keep="first"), on=photograph + box
    )
    old_findings = old_images.group_by(photograph).agg(
        colors=pl.col("image_colors").drop_nulls().first(), detections=pl.col("detections").drop_nulls().first()
    )
    found = images.join(old_findings, on=photograph, suffix="_old")
    images = images.update(found.select("id", pl.coalesce("colors", "colors_old"), detections="detections_old"), "id")
    images.sort("salt", "id").write_parquet(load.path("images"), compression="snappy")
    entities = entities.update(masks.select("id", *MASK_COLUMNS), "id")
    entities.sort("salt", "id").write_parquet(load.path("entities"), compression="snappy")
    return Load(replace(load.dataset, segmented=_as_text(_checksum(masks, images))), load.folder)


def _scope(dataset: Dataset, low: int, high: int) -> Scope:
    return {"first": dataset.first_id, "last": dataset.first_id + ID_RANGE - 1, "low": low, "high": high}


def _checksum(masks: pl.DataFrame, images: pl.DataFrame) -> int:
    tables = masks.select("key", *MASK_COLUMNS), images.select("key", "detections").drop_nulls()
    return sum(xxhash.xxh3_64_intdigest(repr(row).encode()) for table in tables for row in table.iter_rows())


def _as_text(checksum: int) -> str:
    return f"{checksum % (1 << 64):016x}" if checksum % (1 << 64) else ""
