"""Measures the review desk, with a script that reviews detections in a browser as a person would.

    python -m benchmarks.discovery.desk presses WORKSPACE
    python -m benchmarks.discovery.desk speed WORKSPACE --beside large/sceneGraphs.json

If WORKSPACE does not exist, it is made from the first 50 of COCO's validation photographs and DETR's detections on
them. Each run works on a copy of it.

`presses` counts the key presses that it takes to correct the detections to COCO's own boxes, and builds an exam. It
then answers "Is this indoors or outdoors?" for each photograph, and builds again.

`speed` accepts three photographs a second, and times how soon the next one is shown. It also times the desk's count of
statements.
"""

import argparse
import json
import shutil
import statistics
import time
from collections import Counter, defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from sceneprobe import Exam, Workspace, import_scenes, stats
from sceneprobe.discovery import loop
from sceneprobe.discovery.review.desk.worker import BackgroundWorker
from sceneprobe.graphdb import retry_while_busy
from sceneprobe.graphdb.edits import sync_decisions
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.scenes.geometry import Box, coincide
from testbed.browser import Dashboard, Reviewer, chromium

COCO = Path("../shared/data/coco")
PHOTOGRAPHS, MOST_DRAWN, SECONDS_A_KEY = 50, 2, 1 / 3
# Model-labelled, in the order of the photographs' names: 1 is indoors, 2 is outdoors, and - can't be told.
PLACES = "111-1-1-11" "-21122-12-" "22-2212222" "2212-22121" "22-22221--"  # fmt: skip
# JavaScript that measures the time from each key press until the next item's picture is drawn.
STOPWATCH = """(item) => {
  window.waits = [];
  new MutationObserver(async () => {
    if (!item.dataset.key || !window.pressed) return;
    const pressed = window.pressed;
    await item.querySelector("image").decode();
    requestAnimationFrame(() => setTimeout(() => window.waits.push(performance.now() - pressed)));
  }).observe(item, { attributeFilter: ["data-key"] });
}"""


def photographs():
    return sorted((COCO / "val2017").iterdir())[:PHOTOGRAPHS]


def detect(workspace):
    (photos := workspace.folder / "photos").mkdir(parents=True)
    for path in photographs():
        shutil.copy(path, photos)
    import_scenes(photos, dataset="photos", workspace=workspace)
    loop.detect(PHOTOGRAPHS, workspace=workspace)


def true_boxes():
    coco, lexicon = json.loads((COCO / "annotations" / "instances_val2017.json").read_bytes()), Lexicon()
    names = {each["id"]: lexicon.parse_noun(each["name"])[0] for each in coco["categories"]}
    boxes = defaultdict(list)
    for each in coco["annotations"]:
        boxes[f"photos/{each['image_id']:012}"].append((names[each["category_id"]], each["bbox"], each["iscrowd"]))
    return boxes


def correct(reviewer, truth):
    """Correct one card: remove the boxes that COCO lacks, and draw those that were missed.

    A noun with more than `MOST_DRAWN` missed boxes, or with tiny ones, is left open instead.
    """
    card, missed, selected = reviewer.page.evaluate("desk.card"), list(truth), -1
    for place, mark in enumerate(card["marks"]):
        same = (each for each in missed if each[0] == mark["name"] and coincide(Box(*each[1]), Box(*mark["box"]), 0.5))
        if found := next(same, None):
            missed.remove(found)
        else:
            reviewer.press(*([str(place + 1)] if place < 9 else ["ArrowRight"] * (place - selected)), "Delete")
            selected = place
    for kind in card["kinds"]:
        things = [(box, crowd) for name, box, crowd in missed if name == kind]
        if len(things) > MOST_DRAWN or any(crowd or min(box[2:]) < 16 for box, crowd in things):
            reviewer.page.locator(".complete, .absent").get_by_text(kind, exact=True).click()
            reviewer.presses += 1
            continue
        for box, _ in things:
            reviewer.drag(box)
            reviewer.presses += 1
            reviewer.enter(kind)


def presses(reviewer, workspace):
    truth, counts = true_boxes(), []
    for _ in range(PHOTOGRAPHS):
        before = reviewer.presses
        correct(reviewer, truth[reviewer.key.partition("|")[0]])
        reviewer.deal_with("Enter")
        counts.append(reviewer.presses - before)
    reviewer.button("Build the exam").click()
    reviewer.sees('Built "reviewed-1"')
    print(f"{sum(counts)} presses, clicks and drags; median {statistics.median(counts)}; one for {counts.count(1)}")
    report(Exam("reviewed-1", workspace))

    places = dict(zip((f"scene photos/{path.stem}" for path in photographs()), PLACES, strict=True))
    asked = len(retry_while_busy(lambda: loop.gaps(PHOTOGRAPHS, "scene", workspace=workspace)))
    reviewer.open("tab=questions&topic=scene")
    for _ in range(asked):
        reviewer.deal_with(places[reviewer.key].replace("-", "Escape"))
    reviewer.button("Build the exam").click()
    reviewer.sees('Built "reviewed-2"')
    print(f"{asked} more presses, for indoors or outdoors")
    report(Exam("reviewed-2", workspace))


def report(exam):
    rows = pl.DataFrame(exam.table())
    framed = (pl.col("category") == "spatial") & (pl.col("entity_keys").list.len() < 2)
    others = Counter(rows.filter(~framed)["category"])
    print(f"{len(rows)} statements, {others.total()} of them not against the frame: {dict(others.most_common())}")


def speed(reviewer, workspace):
    assert reviewer.key
    reviewer.item.evaluate(STOPWATCH)
    for _ in range(PHOTOGRAPHS - 1):
        started = time.monotonic()
        reviewer.page.evaluate("window.pressed = performance.now()")
        reviewer.deal_with("Enter")
        assert reviewer.key
        time.sleep(max(0.1, started + SECONDS_A_KEY - time.monotonic()))
    reviewer.settle()
    waits = sorted(reviewer.page.evaluate("window.waits"))
    print(
        f"{stats(workspace=workspace)['images']:,} images. Milliseconds from a key to the next item, of {len(waits)}:"
    )
    print(f"median {statistics.median(waits):.0f}, slowest {', '.join(f'{each:.0f}' for each in waits[-3:])}")
    retry_while_busy(lambda: sync_decisions(workspace))
    worker, started = BackgroundWorker(workspace), time.perf_counter()
    retry_while_busy(worker.count)
    print(f"The running count, {sum(worker.statements.values())} statements: {time.perf_counter() - started:.1f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=["presses", "speed"])
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--beside", type=Path, help="annotations to import into the same graph")
    given = parser.parse_args()
    if not given.workspace.exists():
        detect(Workspace(given.workspace, "embedded"))
    with TemporaryDirectory() as folder:
        workspace = Workspace(shutil.copytree(given.workspace, Path(folder, "copy")), "embedded")
        if given.beside:
            import_scenes(given.beside, workspace=workspace)
        with chromium() as browser, Dashboard(workspace, browser) as dashboard, Reviewer(dashboard, "coco") as reviewer:
            {"presses": presses, "speed": speed}[given.measure](reviewer, workspace)


if __name__ == "__main__":
    main()
