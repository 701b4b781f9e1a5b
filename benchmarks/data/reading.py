"""Times the readers against the standard library's parser on the same file, and times the rendering of scenes.

    python -m benchmarks.data.reading [IMAGES]
    python -m benchmarks.data.reading table [ROWS]
    python -m benchmarks.data.reading detection [BOXES]

The GQA file has IMAGES images. The other files hold the graphs of a tenth as many.
"""

import csv
import json
import random
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks import CACHE
from benchmarks.scale.large_graph import large_file
from sceneprobe.language.lexicon.lists import shipped_lists
from sceneprobe.language.triplets import is_plain_name
from sceneprobe.scenes.rendering import render
from sceneprobe.scenes.sources import open_sources
from sceneprobe.storage import replacing


def as_visual_genome(scenes, file):
    def record(scene):
        ends = {
            e.id: {"object_id": int(e.id), "names": [e.name], **dict(zip("xywh", map(int, e.box), strict=True))}
            for e in scene.entities
        }
        relationships = [
            {"predicate": p.predicate, "subject": ends[p.subject], "object": ends[p.object]} for p in scene.phrases
        ]
        return {"image_id": int(scene.name), "relationships": relationships}

    file.write(json.dumps(list(map(record, scenes))))


def as_coco(scenes, file):
    names = {name: id for id, name in enumerate({e.name for scene in scenes for e in scene.entities})}
    images = [
        {"id": n, "file_name": f"{s.name}.jpg", "width": s.width, "height": s.height} for n, s in enumerate(scenes)
    ]
    annotations = [
        {"image_id": number, "category_id": names[e.name], "bbox": e.box, "segmentation": [[*e.box] * 12]}
        for number, scene in enumerate(scenes)
        for e in scene.entities
    ]
    categories = [{"id": id, "name": name} for name, id in names.items()]
    file.write(json.dumps({"images": images, "annotations": annotations, "categories": categories}))


def as_table(scenes, file):
    table = csv.writer(file)
    table.writerow(["image", "subject", "subject_box", "predicate", "object", "object_box"])
    for scene in scenes:
        ends = {e.id: (e.name, " ".join(map(str, e.box))) for e in scene.entities if any(map(str.isalpha, e.name))}
        table.writerows(
            (scene.name, *ends[p.subject], p.predicate, *ends[p.object])
            for p in scene.phrases[::4]
            if p.subject in ends and p.object in ends
        )


def converted(images):
    paths = {CACHE / f"formats-{images}" / name: write for name, write in WRITERS.items()}
    if not all(path.exists() for path in paths):
        scenes = list(open_sources(large_file(images))[0].scenes)
        for path, write in paths.items():
            with replacing(path) as draft, draft.open("w", newline="") as file:
                write(scenes, file)
    return list(paths)


WRITERS = {"visual-genome.json": as_visual_genome, "coco.json": as_coco, "table.csv": as_table}


def yolo_folder(boxes):
    """Writes a YOLO data set with ten boxes for each image, and no image files."""
    folder, draw = CACHE / f"yolo-{boxes}", random.Random(0)
    if not (folder / "data.yaml").exists():
        (folder / "labels").mkdir(parents=True, exist_ok=True)
        for image in range(boxes // 10):
            rows = (
                f"{draw.randrange(7)} {draw.uniform(0.1, 0.9):f} {draw.uniform(0.1, 0.9):f} 0.1 0.2" for _ in range(10)
            )
            (folder / "labels" / f"{image}.txt").write_text("\n".join(rows))
        (folder / "data.yaml").write_text("names: [red-car, blue-car, bus, truck, person, dog, traffic-light-red]")
    return folder


def imported(path):
    from sceneprobe import Workspace, import_scenes

    with tempfile.TemporaryDirectory() as folder:
        import_scenes(path, exhaustive=True, workspace=Workspace(folder, "embedded"))


def detection(boxes=1_000_000):
    for count in (boxes // 10, boxes):
        seconds, peak = alone(measured, imported, yolo_folder(count))
        print(f"import of {count:,} YOLO boxes: {seconds:.1f} s, {peak} MB")


def typed_table(rows, rows_per_image, delimiter):
    """Writes a table with no boxes, from 3,000 nouns. Two rows in five give a value, and one in fifty is a denial."""
    path, draw = CACHE / f"typed-{rows}-{rows_per_image}-{ord(delimiter)}.csv", random.Random(0)
    nouns, values, predicates = (
        sorted({word for words in shipped_lists()[name].values() for word in words if is_plain_name(word)})
        for name in ("wordnet", "values", "predicates")
    )
    nouns = draw.sample(nouns, 3000)

    def said(number):
        if number % 50 == 0:
            return "gryphon", "is", "absent"
        end = ("is", draw.choice(values)) if draw.random() < 0.4 else (draw.choice(predicates), draw.choice(nouns))
        return draw.choice(nouns), *end

    with replacing(path) as draft, draft.open("w", newline="") as file:
        table = csv.writer(file, delimiter=delimiter)
        table.writerow(["image", "subject", "predicate", "object"])
        table.writerows((f"IMG_{number // rows_per_image}.jpg", *said(number)) for number in range(rows))
    return path


def table(rows=300_000):
    tables = {"boxes, 30 rows an image": (alone(converted, rows // 30)[-1], ",")}
    for rows_per_image, delimiter in (30, ","), (10, ";"), (5, "\t"), (2, ","):
        tables[f"words, {rows_per_image} rows an image"] = typed_table(rows, rows_per_image, delimiter), delimiter
    for name, (path, delimiter) in tables.items():
        plain, ours = (
            min(alone(measured, *job)[0] for _ in range(3)) for job in ((parse, path, delimiter), (read, path))
        )
        print(f"{name}: csv.DictReader {plain:.2f} s, Sceneprobe {ours:.2f} s, ratio {ours / plain:.1f}", flush=True)


def parse(path, delimiter=","):
    with path.open(newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter)) if path.suffix == ".csv" else json.load(file)


def read(path):
    return sum(1 for source in open_sources(path) for _ in source.scenes)


def measured(function, *arguments):
    start = time.perf_counter()
    kept = function(*arguments)  # noqa: F841 (freeing it is no part of the cost)
    return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10


def alone(function, *arguments):
    """Runs the function in a process of its own, so that the peak memory is only its own."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main(images=100_000):
    for path in (alone(large_file, images), *alone(converted, images // 10)):
        (plain, plain_peak), (ours, peak) = alone(measured, parse, path), alone(measured, read, path)
        print(
            f"{path.name:<20}{path.stat().st_size >> 20:>5} MB  parsed in {plain:5.1f} s, {plain_peak:>5} MB;"
            f"  read in {ours:5.1f} s, {peak:>5} MB;  ratio {ours / plain:.2f}"
        )
    with tempfile.TemporaryDirectory() as folder:
        for count, pixels in ((images, False), (images // 500, True)):
            seconds, peak = alone(measured, render, Path(folder), count, 0, pixels)
            print(
                f"render {count:,} {'with' if pixels else 'without'} pixels: {count / seconds:,.0f} a second, {peak} MB"
            )


if __name__ == "__main__":
    parts = {"table": table, "detection": detection}
    job = parts[sys.argv.pop(1)] if sys.argv[1:] and sys.argv[1] in parts else main
    job(*map(int, sys.argv[1:]))
