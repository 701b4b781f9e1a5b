"""Lists the work of `segment`: for each photograph, the boxes to outline and whether to run the detector."""

from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import polars as pl

from sceneprobe.graphdb.datasets import Dataset
from sceneprobe.graphdb.graph import Graph
from sceneprobe.graphdb.image_graph import read_rows
from sceneprobe.graphdb.segments import read_boxes, scopes_of
from sceneprobe.scenes.geometry import Box


class ImageTask(NamedTuple):
    key: str
    salt: int  # a hash of the image's name, which gives its place in the graph's fixed random order
    digest: str  # the hash of the file's content that the import recorded
    file: Path
    size: tuple[int, int]  # the width and height that its boxes refer to
    boxes: dict[str, Box]  # the boxes to outline, by their entities' keys
    wants_detections: bool


def image_tasks(
    graph: Graph, dataset: Dataset, detector_classes: Collection[str], replace: bool
) -> Iterator[ImageTask]:
    """Yields a task for each image that has work to do, in order of salt. With `replace`, earlier work is done again.

    A photograph wants detections if it has a box of a noun that the detector knows, and that is not completely marked.
    """
    lexicon, folder = graph.lexicon(), graph.workspace.folder / (dataset.images or "")
    known = {lexicon.parse_noun(name)[0] for name in detector_classes}
    is_known = cache(lambda name: not known.isdisjoint(lexicon.could_mean(name)))
    complete = set(graph.read("graph/complete_nouns", dataset=dataset.name)["object"])
    for scope in scopes_of(dataset):
        boxes = read_boxes(graph, scope, lexicon)
        open_nouns = [name for name in boxes["name"].unique() if name not in complete and is_known(name)]
        declared = read_rows(graph, "declared", boxes.select("salt", id="image").unique())
        declared = declared.select(image="subject", name="object", is_declared=True)
        boxes = boxes.join(declared, on=["image", "name"], how="left").with_columns(
            outline=pl.col("wants_mask") & (pl.col("mask_source").is_null() | replace),
            detect=pl.col("name").is_in(open_nouns)
            & pl.col("is_declared").is_null()
            & (pl.col("detections").is_null() | replace),
        )
        tasks = (
            boxes.filter(pl.col("outline") | pl.col("detect"))
            .sort("salt", "key")
            .group_by("image_key", "salt", "digest", "path", "width", "height", maintain_order=True)
            .agg(pl.col("key").filter("outline"), pl.concat_list(*"xywh").filter("outline"), pl.col("detect").any())
        )
        for key, salt, digest, path, width, height, keys, own_boxes, detect in tasks.iter_rows():
            by_key = dict(zip(keys, map(Box._make, own_boxes), strict=True))
            yield ImageTask(key, salt, digest, folder / path, (width, height), by_key, detect)
