"""Gives an imported large graph made-up masks and findings, as if `segment` had run on it.

    python -m benchmarks.scale.large_findings WORKSPACE [GRAPH]

The graph has no photographs, so these are drawn at random, at about the rates that `segment` gives on Visual Genome. A
mask is the ellipse in its box, for the same boxes that `segment` would outline.
"""

import json
import random
import sys
from dataclasses import replace

import polars as pl

from sceneprobe.graphdb import open_graph
from sceneprobe.graphdb.datasets import Load
from sceneprobe.graphdb.dump import dump_all
from sceneprobe.graphdb.scratch import scratch_folder
from sceneprobe.graphdb.segments import SMALLEST
from sceneprobe.scenes.colors import COLOR_WORDS
from sceneprobe.scenes.formats.shapes import ellipse_shape
from sceneprobe.scenes.mask_colors import can_use_colors
from sceneprobe.scenes.tables import IMAGE_FINDINGS, MASK_COLUMNS, SLOTS
from sceneprobe.workspace import Workspace

# In the order of COLOR_WORDS: how often each is a mask's main color, and how often a picture has next to none of it.
MAIN_COLOR = (26, 18, 16, 16, 6, 1, 2, 3, 10, 1, 1)
ABSENT = (0.01, 0.01, 0.01, 0.05, 0.2, 0.3, 0.25, 0.15, 0.2, 0.5, 0.4)
DETECTED = ("person", "animal", "vehicle", "furniture")  # kinds of nouns
UNMARKED = 0.25  # the chance that the detector sees a second thing beside a boxed one


def add_findings(workspace):
    rng = random.Random(0)
    with open_graph(workspace, write=True) as graph, scratch_folder() as folder:
        datasets, lexicon = graph.datasets(), graph.lexicon()
        loads = [with_findings(load, lexicon, rng) for load in dump_all(graph, datasets, folder)]
        graph.change(datasets, loads)


def with_findings(load, lexicon, rng):
    images, entities = load.scan("images").collect(), load.scan("entities").collect()
    said = (
        load.scan("attributes").filter(category="color").select(id="subject", color="object").unique("id", keep="first")
    )
    boxes = (
        entities.drop_nulls("x")
        .with_columns(image=pl.col("id") - pl.col("id") % SLOTS)
        .join(images.select("width", "height", image="id"), on="image", maintain_order="left")
        .join(said.collect(), on="id", how="left", maintain_order="left")
    )
    outlined = boxes.filter(
        can_use_colors(boxes, boxes.drop_nulls("color")["id"], lexicon),
        ~pl.col("plural"),
        pl.col("w") * pl.col("h") >= SMALLEST**2 * pl.col("width") * pl.col("height"),
    )
    rows = [mask_row(rng, *row) for row in outlined.select("id", *"xywh", "width", "height", "color").iter_rows()]
    masks = pl.DataFrame(rows, {"id": pl.Int64} | MASK_COLUMNS, orient="row")
    entities.update(masks, "id").write_parquet(load.path("entities"))

    seen = {image: [] for image in images["id"]}
    for image, name, x, y, w, h, width in boxes.select("image", "name", *"xywh", "width").iter_rows():
        if (kind := lexicon.noun(name).kind) in DETECTED:
            places = [x, rng.randint(0, width - w)] if rng.random() < UNMARKED else [x]
            noun = "person" if kind == "person" else name
            seen[image] += [[noun, left, y, w, h, round(rng.uniform(0.5, 1), 3)] for left in places]
    rows = [(image, picture_colors(rng), json.dumps(detections)) for image, detections in seen.items()]
    found = pl.DataFrame(rows, {"id": pl.Int64} | IMAGE_FINDINGS, orient="row")
    images.update(found, "id").write_parquet(load.path("images"))
    return Load(replace(load.dataset, segmented="1"), load.folder)


def mask_row(rng, id, x, y, w, h, width, height, said):
    main = said if said in COLOR_WORDS else rng.choices(COLOR_WORDS, MAIN_COLOR)[0]
    shares, share = dict.fromkeys(COLOR_WORDS, 0.0), round(rng.uniform(0.4, 1), 3)
    shares[main] += share
    shares[rng.choice(COLOR_WORDS[:4])] += round(1 - share, 3)
    mask = ellipse_shape(x + w / 2, y + h / 2, w / 2, h / 2)((width, height))
    quality, skin = round(rng.triangular(0.65, 1, 0.95), 3), round(rng.random() ** 8, 3)
    return id, mask, "made up", quality, round(0.785 * w * h), json.dumps(shares), skin


def picture_colors(rng):
    shares = (0.0 if rng.random() < absent else round(rng.uniform(0.002, 0.3), 4) for absent in ABSENT)
    return json.dumps(dict(zip(COLOR_WORDS, shares, strict=True)))


if __name__ == "__main__":
    add_findings(Workspace(*sys.argv[1:]))
