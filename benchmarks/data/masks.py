"""Measures masks: what they cost an import, how good `segment`'s models are, and whether their colors are right.

    python -m benchmarks.data.masks importing|models
    python -m benchmarks.data.masks colors WORKSPACE

`importing` imports copies of ../shared/data/coco with and without its masks. `models` compares the segmenter and the
detector as `segment` runs them, and at their full size in float32, with COCO's annotations. `colors` compares the color
findings in a workspace's graph with the annotated colors. Times are CPU seconds.
"""

import json
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from unittest.mock import patch

import click
import numpy as np

from benchmarks import DATA
from sceneprobe import Workspace, import_scenes, query
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.scenes.colors import COLOR_WORDS
from sceneprobe.scenes.geometry import Box, coincide
from sceneprobe.scenes.image_files.pixels import load_image
from sceneprobe.scenes.masks import mask_pixels

COPIES, PHOTOGRAPHS = 40, 25
THINGS = """MATCH (d:Dataset)-[:CONTAINS]->(i:Image)-[:DEPICTS]->(e:Entity) WHERE NOT e.plural
            RETURN d.images + '/' + i.path AS file, i.width AS width, i.height AS height, e.name AS name, e.x AS x,
                   e.y AS y, e.w AS w, e.h AS h, e.mask AS mask, e.colors IS NOT NULL AS has_colors ORDER BY e.key"""
COLORED = """MATCH (i:Image)-[:DEPICTS]->(e:Entity)-[r:ATTRIBUTE]->(c:Concept)
             WHERE e.colors IS NOT NULL AND r.category = 'color'
             RETURN c.name, e.colors, i.colors, 1.0 * e.mask_area / (i.width * i.height)"""


@click.group(help=__doc__)
def main():
    pass


def timed(work, *arguments, **options):
    start = time.process_time()
    return work(*arguments, **options), time.process_time() - start


@main.command()
def importing():
    coco = json.loads(next((DATA / "coco").rglob("*.json")).read_text())
    files = {path.name: path for path in (DATA / "coco").rglob("*.jpg")}
    images = [
        image | {"id": f"{copy}-{image['id']}", "file_name": f"{copy}-{image['file_name']}"}
        for copy in range(COPIES)
        for image in coco["images"]
    ]
    marks = [
        mark | {"image_id": f"{copy}-{mark['image_id']}"} for copy in range(COPIES) for mark in coco["annotations"]
    ]
    print(f"{len(images):,} images, {len(marks):,} marks")
    with tempfile.TemporaryDirectory() as name:
        (photographs := Path(name, "photographs")).mkdir()
        for image in images:
            (photographs / image["file_name"]).write_bytes(files[image["file_name"].partition("-")[2]].read_bytes())
        boxes = [{field: value for field, value in mark.items() if field != "segmentation"} for mark in marks]
        # The first case only loads the modules.
        cases = [(boxes[:1], None), (boxes, None), (marks, None), (boxes, photographs), (marks, photographs)]
        for number, (annotations, folder) in enumerate(cases):
            (path := Path(name, str(number), "set", "instances.json")).parent.mkdir(parents=True)
            path.write_text(json.dumps(coco | {"images": images, "annotations": annotations}))
            _, seconds = timed(import_scenes, path, images=folder, workspace=Workspace(path.parent / "w", "embedded"))
            title = ("masks" if annotations is marks else "boxes") + (" and photographs" if folder else "")
            if number:
                print(f"{title:<24}{seconds:6.1f} s", flush=True)


@main.command()
def models():
    from sceneprobe.models import segmenter
    from sceneprobe.models.detection import Detector
    from sceneprobe.models.families.checkpoint import find_checkpoint
    from sceneprobe.segmentation.run import DETECTOR, SEGMENTER

    with tempfile.TemporaryDirectory() as folder:
        import_scenes(DATA / "coco", workspace=(workspace := Workspace(folder, "embedded")))
        things = query(THINGS, workspace=workspace)
    things["large"] = things["w"] * things["h"] >= 0.04**2 * things["width"] * things["height"]
    things["outlined"] = things["large"] & things["has_colors"]
    scenes = [(load_image(file), own) for file, own in things.groupby("file") if own["outlined"].any()][:PHOTOGRAPHS]
    first = None
    for side, bfloat16 in ((1024, False), (segmenter.SAM2_SIDE, True)):
        with patch.multiple(segmenter, SAM2_SIDE=side, has_bfloat16=lambda _, answer=bfloat16: answer):
            (made, drawn), seconds = timed(outlines, segmenter.Segmenter(find_checkpoint(SEGMENTER)), scenes)
        first = first or made
        print(
            f"SAM at {side}, bfloat16 {bfloat16}: {seconds / len(scenes):.2f} s a photograph; IoU of {len(made)} masks "
            f"with COCO's {mean_iou(made, drawn):.3f}, with the first setting's {mean_iou(made, first):.3f}"
        )
    for quick in (False, True):
        seen, seconds = timed(detected, Detector(DETECTOR, quick=quick), scenes)
        recall = ", ".join(f"{sum(found)} of {len(found)} {size} things" for size, found in sorted(seen.items()))
        print(f"DETR, quick {quick}: {seconds / len(scenes):.2f} s a photograph; finds {recall}")


def outlines(model, scenes):
    """The pixels of the model's masks, and those of the annotated ones."""
    made, drawn = [], []
    for picture, things in scenes:
        rows = list(things[things["outlined"]].itertuples())
        boxes = [(row.x / row.width, row.y / row.height, row.w / row.width, row.h / row.height) for row in rows]
        for row, (mask, _) in zip(rows, model.outline([picture], [boxes])[0], strict=True):
            drawn.append(np.asarray(mask_pixels(row.mask, picture.size)) > 0)
            made.append(np.asarray(mask_pixels(mask, picture.size)) > 0 if mask else np.zeros_like(drawn[-1]))
    return made, drawn


def mean_iou(masks, others):
    return np.mean(
        [(one & other).sum() / max(1, (one | other).sum()) for one, other in zip(masks, others, strict=True)]
    )


def detected(model, scenes):
    """For the large and for the small annotated things, whether a detection of its noun has an IoU of 0.5 with each."""
    seen, lexicon = defaultdict(list), Lexicon()
    for picture, things in scenes:
        found = model.detect(picture, 0.5, tuple(map(int, things[["width", "height"]].iloc[0])))
        for row in things.itertuples():
            boxes = (Box(*box) for name, box, _ in found if lexicon.parse_noun(name)[0] == row.name)
            is_found = any(coincide(box, Box(row.x, row.y, row.w, row.h), 0.5) for box in boxes)
            seen["large" if row.large else "small"].append(is_found)
    return seen


@main.command()
@click.argument("folder", metavar="WORKSPACE")
def colors(folder):
    workspace, lexicon, rows = Workspace(folder), Lexicon(), []
    for said, in_mask, in_picture, area in query(COLORED, workspace=workspace).itertuples(index=False):
        if (word := said if said in COLOR_WORDS else lexicon.implied_value(said)) in COLOR_WORDS:
            shares = json.loads(in_mask)
            rows.append((max(shares, key=shares.get) == word, json.loads(in_picture)[word] >= area / 10))
    first, possible = np.sum(rows, axis=0)
    print(f"Of {len(rows)} annotated colors, {first} have the mask's largest share.")
    print(f"For {possible}, the picture's share of that color is at least a tenth of the mask's area.")
    pictures = query("MATCH (i:Image) WHERE i.colors IS NOT NULL RETURN i.colors AS colors", workspace=workspace)
    shares = [json.loads(text) for text in pictures["colors"]]
    rare = ", ".join(f"{word} {np.mean([each[word] < 0.002 for each in shares]):.0%}" for word in COLOR_WORDS)
    print(f"Of {len(shares):,} pictures, those with under 0.2% of a color: {rare}")


if __name__ == "__main__":
    main()
