"""The whole loop on a real model: probe it, build training data, tune it with LoRA through TRL, and test the result.

    python -m benchmarks.fixing FOLDER [--budget 1000 --examples 320 --test-size 240]

The model is probed on rendered scenes, and tuned on those and on some photographs. It is tested on scenes of another
seed, and on other photographs. The photographs are from ../shared/data. The defaults suit a CPU. It resumes.
If the probe confirms no weak spot, the model is tuned on its likeliest suspect.
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path

import sceneprobe
from sceneprobe.analysis.figures.items import Items
from sceneprobe.analysis.weakness.queries import fresh_options, selectable
from sceneprobe.exams.exam import exam_names
from sceneprobe.exams.run import run_names

DATA = Path(__file__).parents[2] / "shared" / "data"
MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
METRICS = ("paired_accuracy", "accuracy", "yes_rate")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--scenes", type=int, default=600)
    parser.add_argument("--budget", type=int, default=1000)
    parser.add_argument("--examples", type=int, default=320)
    parser.add_argument("--test-size", type=int, default=240)
    arguments = parser.parse_args()
    folder = arguments.folder.resolve()
    seen, unseen, photographs = (
        sceneprobe.Workspace(folder / name, "embedded") for name in ("seen", "unseen", "photographs")
    )

    if "test" not in exam_names(seen):
        sceneprobe.import_scenes(sceneprobe.render(folder / "scenes", arguments.scenes, seed=0), workspace=seen)
        sceneprobe.build("test", split="test", workspace=seen)
    probed = sceneprobe.probe("test", MODEL, arguments.budget, tiling=False, workspace=seen)
    print(
        probed.weak_spots[["slice", "value", "low", "high", "expected", "statements"]].round(3).to_string(), flush=True
    )
    weakest = probed.run.manifest["suspect"] or probed.weak_spots["conditions"][0]
    if not (folder / "data").exists():
        sceneprobe.import_scenes(DATA / "visual-genome", workspace=seen)
        training = sceneprobe.build_training(
            "training", "test", probed.run.name, size=arguments.examples, unconfirmed=True, workspace=seen
        )
        print(training.manifest["training"], training.frame()["dataset"].value_counts().to_dict(), flush=True)
        sceneprobe.export("training", folder / "data", "trl", workspace=seen)
    if not (tuned := folder / "tuned").exists():
        subprocess.run([sys.executable, folder / "data" / "tune.py", MODEL, folder / "tuning"], check=True)
        (folder / "tuning").rename(tuned)
    adapter = max(tuned.glob("checkpoint-*"), key=lambda checkpoint: int(checkpoint.name.rpartition("-")[2]))

    if "test" not in exam_names(unseen):
        sceneprobe.import_scenes(
            sceneprobe.render(folder / "other-scenes", arguments.scenes // 5, seed=1), workspace=unseen
        )
        conditions, categories = selectable(weakest, Items(probed.run.exam))
        options = fresh_options(conditions, probed.run.exam, categories)
        chosen = {option: options[option] for option in ("categories", "slice") if option in options}
        sceneprobe.build("weakest", size=arguments.test_size // 2, workspace=unseen, **chosen)
        sceneprobe.build("test", size=arguments.test_size, workspace=unseen)
    if "test" not in exam_names(photographs):
        sceneprobe.import_scenes(DATA / "visual-genome-more", workspace=photographs)
        sceneprobe.build("test", size=arguments.test_size, workspace=photographs)
    for workspace in unseen, photographs:
        exams = exam_names(workspace)
        for name, model in ("base", MODEL), ("tuned", adapter):
            if name not in run_names(sceneprobe.Exam("test", workspace)):
                start = time.process_time()
                sceneprobe.score(exams, model, name=name, tiling=False, workspace=workspace)
                print(f"Scored {name} on {workspace.folder.name} in {time.process_time() - start:.0f} s of CPU.")
        for exam in exams:
            for metric in METRICS:
                changes = sceneprobe.compare(exam, "base", "tuned", metric=metric, workspace=workspace)
                shown = changes.drop(columns=["exam", "by", "metric"], errors="ignore").round(3).to_string(index=False)
                print(f"\n{workspace.folder.name}, {exam}, {metric}\n{shown}", flush=True)


if __name__ == "__main__":
    main()
