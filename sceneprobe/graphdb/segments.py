"""The graph's side of `segment`: which boxes want a mask, and storing what the models found.

A data set's `segmented` is a checksum of its models' masks and detections. It is a sum over rows, so it does not depend
on how many runs it took to add them, and each run can update it from the rows that it changes.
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

# A box is large enough to be seen if its shorter side, and the side of a square of its area, have these shares of the
# side of a square of the image's area. In a photograph of 500 x 375, they are 9 and 17 pixels.
THINNEST, SMALLEST = 0.02, 0.04
ENTITIES_AT_ONCE = 200_000
COUNTED_IMAGES = 3000

# What `store_segments` takes. `key` is an entity's or an image's, and `digest` that of the file that the models saw.
FOUND_MASKS = pl.Schema({"key": pl.String, "digest": pl.String} | MASK_COLUMNS)
FOUND_IN_IMAGES = pl.Schema({"key": pl.String, "digest": pl.String, "salt": pl.Int64} | IMAGE_FINDINGS)

Scope = dict[str, int]  # the parameters of the queries in cypher/segment/: a data set's ids, and a range of salts


def scopes_of(dataset: Dataset) -> Iterator[Scope]:
    """The data set in parts that are small enough to read at once."""
    for low, high in salt_ranges(1 + dataset.entity_count // ENTITIES_AT_ONCE):
        yield _scope(dataset, low, high)


def read_boxes(graph: Graph, scope: Scope, lexicon: Lexicon) -> pl.DataFrame:
    """The imported boxes on photographs whose files were found, each with its image's columns.

    `wants_mask` is true of single things without an annotated mask, whose colors matter and that are large enough.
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
    """How many boxes of the `datasets`, or of all, `segment` would outline.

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
    """At one commit, add findings to the data set `name`. `images` has a row for the image of each of the `masks`.

    The models run for long without a lock on the graph. So findings are matched by key and file, and those whose image
    or box an import has changed meanwhile are left out.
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
    """A new import of a data set, with what `segment` found for the same files and boxes in the `previous` one."""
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
