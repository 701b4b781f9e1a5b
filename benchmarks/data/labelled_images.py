"""Times an import of images with one label each, in every format, against YOLO images with one box each.

    python -m benchmarks.data.labelled_images [IMAGES]

The images are tiny, so the time is that of the reader. Each import runs in a process of its own, into a new graph.
"""

import io
import json
import random
import resource
import sys
import tempfile
import time
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

from benchmarks.data.reading import alone
from sceneprobe.graphdb.importing import import_scenes
from sceneprobe.workspace import Workspace

CLASSES = ["bird", "cat", "cow", "dog", "fox", "frog", "horse", "owl", "sheep", "wolf"]
LAYOUTS = ("yolo", "class-folders", "label-table", "parquet")


def write_layouts(folder, count):
    for name in (
        "yolo/images",
        "yolo/labels",
        "label-table/images",
        "parquet",
        *(f"class-folders/{c}" for c in CLASSES),
    ):
        (folder / name).mkdir(parents=True)
    rows = []
    for number in range(count):
        label, name, content = number % len(CLASSES), f"{number}.jpg", io.BytesIO()
        Image.frombytes("RGB", (16, 16), random.Random(number).randbytes(768)).save(content, "JPEG")
        original = folder / "yolo/images" / name
        original.write_bytes(content.getvalue())
        (folder / f"yolo/labels/{number}.txt").write_text(f"{label} 0.5 0.5 0.5 0.5\n")
        for place in (f"class-folders/{CLASSES[label]}", "label-table/images"):
            (folder / place / name).hardlink_to(original)
        rows.append({"image": {"bytes": content.getvalue(), "path": name}, "label": label})
    (folder / "yolo/classes.txt").write_text("\n".join(CLASSES))
    table = "".join(f"{row['image']['path']},{CLASSES[row['label']]}\n" for row in rows)
    (folder / "label-table/labels.csv").write_text("image,label\n" + table)
    features = {"huggingface": json.dumps({"info": {"features": {"label": {"_type": "ClassLabel", "names": CLASSES}}}})}
    labelled = pa.Table.from_pylist(rows).replace_schema_metadata(features)
    pq.write_table(labelled, folder / "parquet/train.parquet", row_group_size=100)


def imported(folder, layout):
    start = time.process_time()
    (result,) = import_scenes(folder / layout, workspace=Workspace(folder / f"workspace-{layout}", "embedded"))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    return result.dataset.image_count, time.process_time() - start, peak


def main(count=10_000):
    with tempfile.TemporaryDirectory() as folder:
        alone(write_layouts, Path(folder), count)
        yolo = None
        for layout in LAYOUTS:
            images, seconds, peak = alone(imported, Path(folder), layout)
            yolo = yolo or seconds
            print(f"{layout:<14}{images:>8,} images {seconds:6.1f} CPU s ({seconds / yolo:.2f} of YOLO's) {peak:>5} MB")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
