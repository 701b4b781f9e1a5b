"""What `tune` gains on photographs that it never saw, and what it costs elsewhere.

    python -m benchmarks.models.fixing FOLDER PART [--model NAME] [--size N] [--epochs N]

PART is one of:

classes   A weak class of ../shared/data/aquarium, tested on the data set's test split. The class is the one with the
          lowest AUC on whole frames, among those with at least 40 pairs in the test.
colors    Color binding. One test has swapped colors, in two paintings of two fifths of the photographs that allow a
          swap. The other has all statements on natural colors in the remaining photographs.
others    Every adapter of --model so far, on the public photographs' exam without the two categories on color.
quartets  The number of different quartets on color that `training-data` gets from COCO's 259 photographs.

FOLDER keeps the workspace and the adapters, and a second call goes on from there. A test is built once, before any
training that is tested on it. Of Visual Genome, only the photographs that are likely to allow a swap are segmented.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

import polars as pl

import sceneprobe
from benchmarks import DATA
from sceneprobe.analysis.build_commands import draft_exam
from sceneprobe.exams.exam import exam_names, write_exam
from sceneprobe.exams.roles import record_export
from sceneprobe.exams.statement import SCHEMA, short_hash
from sceneprobe.language.categories import CATEGORIES
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.models.tuning import TuningSettings

SMOLVLM = "HuggingFaceTB/SmolVLM-256M-Instruct"
VISUAL_GENOME = ("visual-genome", "visual-genome-more")
OTHER_PUBLIC = ("visual-genome-dense-photos", "gqa", "coco", "coco-more", "vqa/annotations.json")
LEAST_SWAPPED_AREA, MOST_UNEQUAL_AREAS = 5000, 2.5  # of two boxes: in pixels, and the larger over the smaller
ON_COLOR = ["color", "possession"]
OTHER_STATEMENTS = 1040
FEWEST_PAIRS = 40
MODEL_OPTIONS = {"tiling": False, "cache_gb": 12}  # The default cache would not hold the views of all parts.


def images_where(condition: str) -> str:
    return f"MATCH (i:Image) WHERE i.path IS NOT NULL AND {condition} RETURN i"


def swaps(workspace: sceneprobe.Workspace, seed: int) -> tuple[pl.DataFrame, dict]:
    """All rows on swapped colors that one seed gives, and the manifest of their build."""
    with draft_exam("swaps", workspace, categories=ON_COLOR, seed=seed) as draft:
        return draft.scan().filter(pl.col("edit") == "swap").collect(), draft.manifest


def build_test(name: str, without: Iterable[str], workspace: sceneprobe.Workspace, **options) -> None:
    """A test of the public photographs, but for the images with the keys `without`."""
    (listed := workspace.folder / f"not-in-{name}.txt").write_text("\n".join(without))
    exam = sceneprobe.build(name, slice=images_where("true"), exclude_images=listed, workspace=workspace, **options)
    record_export(exam, "test")


def may_allow_swap(scene: dict, lexicon: Lexicon) -> bool:
    """Whether a scene in GQA's layout has two large things of like size that come in any color."""
    things = [each for each in scene["objects"].values() if lexicon.noun(lexicon.parse_noun(each["name"])[0]).any_color]
    areas = sorted(area for each in things if (area := each["w"] * each["h"]) >= LEAST_SWAPPED_AREA)
    return any(larger <= MOST_UNEQUAL_AREAS * smaller for smaller, larger in pairwise(areas))


def import_visual_genome(name: str, workspace: sceneprobe.Workspace) -> None:
    """Imports it as two data sets, and segments the one whose photographs may allow a swap."""
    scenes, lexicon = json.loads((DATA / name / "sceneGraphs.json").read_text()), Lexicon()
    for dataset, wanted in (f"{name}-swaps", True), (name, False):
        part = {key: scene for key, scene in scenes.items() if may_allow_swap(scene, lexicon) == wanted}
        (file := workspace.folder.parent / f"{dataset}.json").write_text(json.dumps(part))
        sceneprobe.import_scenes(file, images=DATA / name / "images", dataset=dataset, workspace=workspace)
    sceneprobe.segment(f"{name}-swaps", workspace=workspace)


def public_workspace(folder: Path) -> sceneprobe.Workspace:
    """Has the tests `natural` and `others`. They leave all swaps, and half of the other photographs, to training."""
    workspace = sceneprobe.Workspace(folder / "workspace", "embedded")
    if "others" not in exam_names(workspace):
        sceneprobe.import_scenes([DATA / name for name in OTHER_PUBLIC], workspace=workspace)
        for name in VISUAL_GENOME:
            import_visual_genome(name, workspace)
        swappable = set(swaps(workspace, 0)[0]["image"])
        build_test("natural", swappable, workspace, categories=ON_COLOR, edits=False)
        keys = sceneprobe.query(f"{images_where('true')}.key AS key", workspace=workspace)["key"]
        half = {key for key in keys if int(short_hash(key), 16) % 2}
        categories = [each for each in CATEGORIES if each not in ON_COLOR]
        build_test("others", swappable | half, workspace, categories=categories, size=OTHER_STATEMENTS)
    return workspace


class Experiment:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.folder, self.model = arguments.folder, arguments.model
        self.size, self.epochs = arguments.size, arguments.epochs
        self.base = Path(self.model).name.lower()  # the name of the base model's runs
        self.workspace = public_workspace(self.folder)

    def classes(self) -> None:
        if "aquarium" not in exam_names(self.workspace):
            sceneprobe.import_scenes(DATA / "aquarium", exhaustive=True, workspace=self.workspace)
            frames = images_where("i.dataset = 'aquarium'")
            sceneprobe.build("aquarium", categories="presence", slice=frames, split="test", workspace=self.workspace)
        (run,) = self._score(["aquarium"], self.model, self.base)
        pairs = run.exam.frame().query("label")["class_name"].value_counts()
        table = self._show_classes(self.base)
        weakest = table[table["class"].map(pairs) >= FEWEST_PAIRS].sort_values("auc")["class"].iloc[0]
        adapter = self._tune("aquarium", f"class={weakest}")
        self._score(["aquarium"], adapter, adapter.name)
        self._compare("aquarium", adapter.name, "class", "paired_accuracy", "auc", "accuracy")
        self._show_classes(adapter.name)

    def colors(self) -> None:
        if "swaps" not in exam_names(self.workspace):
            (first, manifest), (second, _) = (swaps(self.workspace, seed) for seed in (0, 1))
            second = second.filter(~pl.col("id").is_in(first["id"].to_list()).any().over("group"))
            rows = pl.concat([first, second])
            rows = rows.filter(pl.Series([int(short_hash(photo), 16) % 5 < 2 for photo in rows["photo"]]))
            record_export(write_exam("swaps", [rows.to_arrow().cast(SCHEMA)], manifest, self.workspace), "test")
        tests = ["swaps", "natural"]
        self._score(tests, self.model, self.base)
        adapter = self._tune("swaps", "edit=swap")
        self._score(tests, adapter, adapter.name)
        for test in tests:
            self._compare(test, adapter.name, "dataset", "paired_accuracy")

    def others(self) -> None:
        self._score(["others"], self.model, self.base)
        for config in sorted(self.folder.glob(f"{self.base}-*/adapter_config.json")):
            self._score(["others"], config.parent, config.parent.name)
            self._compare("others", config.parent.name, "category", "paired_accuracy")

    def _score(self, exams: list[str], model: str | Path, name: str) -> list:
        return sceneprobe.score(exams, model, name=name, **MODEL_OPTIONS, workspace=self.workspace)

    def _tune(self, test: str, weak_spot: str) -> Path:
        exam = f"{weak_spot.partition('=')[2]}-{self.size}"
        if exam not in exam_names(self.workspace):
            sceneprobe.build_training(exam, test, on=weak_spot, size=self.size, workspace=self.workspace)
        out, start = self.folder / f"{self.base}-{exam}", time.process_time()
        tuned = sceneprobe.tune(exam, self.model, out, epochs=self.epochs, **MODEL_OPTIONS, workspace=self.workspace)
        print(*tuned.sentences(), sep="\n")
        encoding = tuned.encoding_seconds / tuned.seconds
        print(f"{time.process_time() - start:.0f} CPU seconds, {encoding:.0%} of them for encoding views", flush=True)
        return tuned.adapter

    def _compare(self, exam: str, run: str, by: str, *metrics: str) -> None:
        for metric in metrics:
            changes = sceneprobe.compare(exam, self.base, run, by, metric=metric, workspace=self.workspace)
            print(f"\n{exam}, {run}, {metric}\n{changes.round(3).to_string(index=False)}", flush=True)

    def _show_classes(self, run: str):
        table = sceneprobe.classes("aquarium", runs=run, workspace=self.workspace)
        columns = ["run", "class", "auc", "true_statements", "misses", "false_alarms", "close_up_auc"]
        print(table[columns].round(2).to_string(index=False), flush=True)
        return table


def count_quartets() -> None:
    with tempfile.TemporaryDirectory() as folder:
        workspace = sceneprobe.Workspace(folder, "embedded")
        sceneprobe.import_scenes([DATA / "coco", DATA / "coco-more"], workspace=workspace)
        sceneprobe.build("test", categories="color", split="test", workspace=workspace)
        options = {"on": "category=color", "size": 100_000, "others": 0, "workspace": workspace}
        rows = sceneprobe.build_training("training", "test", **options).frame()
        print(rows.groupby("edit")[["group", "photo"]].nunique().rename(columns={"group": "quartets"}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=lambda text: Path(text).resolve())
    parser.add_argument("part", choices=["classes", "colors", "others", "quartets"])
    parser.add_argument("--model", default=SMOLVLM)
    parser.add_argument("--size", type=int, default=4000, help="of a training exam")
    parser.add_argument("--epochs", type=int, default=TuningSettings.epochs)
    arguments = parser.parse_args()
    if arguments.part == "quartets":
        count_quartets()
    else:
        getattr(Experiment(arguments), arguments.part)()


if __name__ == "__main__":
    main()
