"""What `tune` gains on photographs that it never saw, and what it costs elsewhere.

    python -m benchmarks.models.fixing FOLDER classes|colors|others [--model NAME] [--size N] [--epochs N] [--limit N]

classes  The weakest class of ../shared/data/safety, by its AUC on the first half of the photographs. It is too rare
         for one split, so each half is the test of a training on the other half, and the two tests are pooled.
colors   Color binding. The tests are all swapped colors of Visual Genome's photographs, and GQA's natural colors.
others   The trainings so far, on about --limit statements of the public photographs' exam, without color.

FOLDER keeps the workspaces and the adapters, and a second call goes on from there. If FOLDER/workspace has no
visual-genome yet, it is imported and segmented, which takes a CPU over 20 minutes.
"""

import argparse
import shutil
import time
from pathlib import Path

import numpy as np
import polars as pl

import sceneprobe
from benchmarks import DATA
from sceneprobe.exams.exam import exam_names, write_exam
from sceneprobe.exams.statement import SCHEMA, short_hash
from sceneprobe.language.categories import CATEGORIES
from testbed.simulated import store_run

SMOLVLM = "HuggingFaceTB/SmolVLM-256M-Instruct"
UNSEGMENTED = ("visual-genome-more", "gqa", "coco", "coco-more")
OTHERS = 1200  # statements


def images_of(dataset: str) -> str:
    return f"MATCH (i:Image) WHERE i.dataset = '{dataset}' RETURN i"


def public_workspace(folder: Path) -> sceneprobe.Workspace:
    """With its tests, which are fixed before any training."""
    workspace = sceneprobe.Workspace(folder / "workspace", "embedded")
    if "others" not in exam_names(workspace):
        if not (workspace.folder / "graph.lbug").exists():
            sceneprobe.import_scenes(DATA / "visual-genome", workspace=workspace)
            sceneprobe.segment("visual-genome", workspace=workspace)
        sceneprobe.import_scenes([DATA / name for name in UNSEGMENTED], workspace=workspace)
        sceneprobe.build("natural", categories="color", slice=images_of("gqa"), size=120, workspace=workspace)
        painted = sceneprobe.build("swaps", categories="color", slice=images_of("visual-genome"), workspace=workspace)
        swaps = painted.scan().filter(pl.col("edit") == "swap").collect()
        write_exam("swaps", [swaps.to_arrow().cast(SCHEMA)], painted.manifest, workspace)
        categories = [each for each in CATEGORIES if each != "color"]
        sceneprobe.build("others", split="test", categories=categories, size=OTHERS, workspace=workspace)
    return workspace


def scored(exams: list[str], model: str | Path, name: str, workspace: sceneprobe.Workspace, **more) -> list:
    return sceneprobe.score(exams, model, name=name, tiling=False, workspace=workspace, **more)


def tuned(exam: str, out: Path, arguments: argparse.Namespace, workspace: sceneprobe.Workspace) -> Path:
    start = time.process_time()
    result = sceneprobe.tune(exam, arguments.model, out, epochs=arguments.epochs, tiling=False, workspace=workspace)
    print(*result.sentences(), sep="\n")
    encoding = result.encoding_seconds / result.seconds
    print(f"{time.process_time() - start:.0f} CPU seconds, {encoding:.0%} of the time for encoding views", flush=True)
    return result.adapter


def show(exam: str, base: str, run: str, workspace: sceneprobe.Workspace, by: str, *metrics: str) -> None:
    for metric in metrics:
        changes = sceneprobe.compare(exam, base, run, by, metric=metric, workspace=workspace)
        shown = changes.drop(columns=["exam", "by", "metric"], errors="ignore").round(3).to_string(index=False)
        print(f"\n{exam}, {run}, {metric}\n{shown}", flush=True)


def fold_workspace(folder: Path, public: sceneprobe.Workspace, fold: int) -> sceneprobe.Workspace:
    """A workspace of its own, since the other fold's test would keep this one's training from its photographs."""
    workspace = sceneprobe.Workspace(folder / f"fold-{fold}", "embedded")
    if "test" not in exam_names(workspace):
        (workspace.folder / "exams").mkdir(parents=True, exist_ok=True)
        for part in "graph.lbug", "exams/others.parquet":
            shutil.copy(public.folder / part, workspace.folder / part)
        (public.folder / "cache").mkdir(exist_ok=True)
        (workspace.folder / "cache").symlink_to(public.folder / "cache")
        sceneprobe.import_scenes(DATA / "safety", exhaustive=True, workspace=workspace)
        keys = sceneprobe.query(f"{images_of('safety')}.key AS key", workspace=workspace)["key"]
        elsewhere = [key for key in keys if int(short_hash(key), 16) % 2 != fold]
        (listed := workspace.folder / "other-fold.txt").write_text("\n".join(elsewhere))
        sceneprobe.build(
            "test", categories="presence", slice=images_of("safety"), exclude_images=listed, workspace=workspace
        )
    return workspace


def pool(runs: list, name: str, workspace: sceneprobe.Workspace) -> None:
    """Stores the folds' runs as one, of an exam of both folds' tests."""
    rows = pl.concat(run.exam.scan().collect() for run in runs)
    exam = write_exam("safety", [rows.to_arrow().cast(SCHEMA)], runs[0].exam.manifest, workspace)
    margins = {row["id"]: row["margin"] for run in runs for row in run.scores().to_pylist()}
    store_run(exam, rows, np.array([margins[each] for each in rows["id"]]), name)


def fix_a_class(arguments: argparse.Namespace, public: sceneprobe.Workspace, label: str) -> None:
    """Prints the figures of the first fold, and then those of both."""
    pooled, run = sceneprobe.Workspace(arguments.folder / "pooled", "embedded"), f"{label}-class"
    before, after, weakest = [], [], None
    for number in 0, 1:
        fold = fold_workspace(arguments.folder, public, number)
        before += scored(["test"], arguments.model, label, fold)
        weakest = weakest or sceneprobe.classes("test", runs=label, workspace=fold).sort_values("auc")["class"].iloc[0]
        print(f"Fold {number}, for {weakest}", flush=True)
        if "training" not in exam_names(fold):
            sceneprobe.build_training("training", "test", on=f"class={weakest}", size=arguments.size, workspace=fold)
        after += scored(["test"], tuned("training", arguments.folder / f"{run}-{number}", arguments, fold), run, fold)
        pool(before, label, pooled)
        pool(after, run, pooled)
        show("safety", label, run, pooled, "class", "paired_accuracy", "auc", "accuracy")
        columns = ["run", "class", "auc", "true_statements", "misses", "false_alarms", "close_up_auc"]
        print(sceneprobe.classes("safety", workspace=pooled)[columns].round(2).to_string(index=False), flush=True)


def fix_colors(arguments: argparse.Namespace, public: sceneprobe.Workspace, label: str) -> None:
    tests, training, run = ["swaps", "natural"], f"colors-{arguments.size}", f"{label}-colors-{arguments.size}"
    scored(tests, arguments.model, label, public)
    if training not in exam_names(public):
        sceneprobe.build_training(training, "swaps", on="category=color", size=arguments.size, workspace=public)
    scored(tests, tuned(training, arguments.folder / run, arguments, public), run, public)
    for test in tests:
        show(test, label, run, public, "category", "paired_accuracy")


def check_others(arguments: argparse.Namespace, public: sceneprobe.Workspace, label: str) -> None:
    scored(["others"], arguments.model, label, public, limit=arguments.limit)
    # Of the two folds' adapters, the first stands for both.
    for adapter in sorted([*arguments.folder.glob(f"{label}-class-0"), *arguments.folder.glob(f"{label}-colors-*")]):
        scored(["others"], adapter, adapter.name, public, limit=arguments.limit)
        show("others", label, adapter.name, public, "category", "paired_accuracy")


def main() -> None:
    parts = {"classes": fix_a_class, "colors": fix_colors, "others": check_others}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=lambda text: Path(text).resolve())
    parser.add_argument("part", choices=parts)
    parser.add_argument("--model", default=SMOLVLM)
    parser.add_argument("--size", type=int, default=4000, help="of a training exam")
    parser.add_argument("--epochs", type=int, default=4)
    parser.add_argument("--limit", type=int, default=OTHERS)
    arguments = parser.parse_args()
    parts[arguments.part](arguments, public_workspace(arguments.folder), Path(arguments.model).name.lower())


if __name__ == "__main__":
    main()
