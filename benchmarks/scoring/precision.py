"""How far mixed precision and bfloat16 move a whole exam's figures from those of float32, against their intervals.

    python -m benchmarks.scoring.precision WORKSPACE

It builds the exam from ../shared/data if WORKSPACE lacks it, and resumes if it was stopped.
"""

import argparse
import time

import numpy as np

import sceneprobe
from benchmarks import DATA
from sceneprobe.exams.exam import exam_names
from sceneprobe.exams.runs.run import Run

LIMIT = 0.2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("workspace", type=sceneprobe.Workspace)
    parser.add_argument("--model", default="HuggingFaceTB/SmolVLM-256M-Instruct")
    parser.add_argument("--size", type=int, default=1000)
    arguments = parser.parse_args()
    workspace = arguments.workspace
    if "exam" not in exam_names(workspace):
        sceneprobe.import_scenes([DATA / "visual-genome", DATA / "gqa"], workspace=workspace)
        sceneprobe.build("exam", size=arguments.size, workspace=workspace)
    figures = {}
    for precision in "float32", "mixed", "bfloat16":
        start = time.process_time()
        sceneprobe.score(
            "exam", arguments.model, name=precision, precision=precision, replace=True, workspace=workspace
        )
        print(f"{precision}: {time.process_time() - start:.0f} s of CPU")
        report = sceneprobe.report("exam", runs=precision, workspace=workspace)
        figures[precision] = report.query("metric != 'neither'").set_index(["by", "slice", "metric"])
    exact, margins = figures.pop("float32"), _margins("float32", workspace)
    for precision, rounded in figures.items():
        moved = ((rounded["value"] - exact["value"]).abs() / (exact["high"] - exact["low"])).dropna()
        theirs = _margins(precision, workspace)
        flips = np.count_nonzero(np.sign(np.diff(theirs)) != np.sign(np.diff(margins)))
        print(f"\n{precision}: margins move by {np.abs(theirs - margins).mean():.2f}, and {flips} pairs change order.")
        print(f"{(moved > LIMIT).sum()} of {len(moved)} figures move by more than {LIMIT} of their interval. The most:")
        print(f"{moved.nlargest(3).round(2).to_string()}\nOf the overall figures: {moved['overall'].max():.2f}")


def _margins(run: str, workspace: sceneprobe.Workspace) -> np.ndarray:
    """A row for each pair."""
    exam = sceneprobe.Exam("exam", workspace)
    return Run(run, exam).scores()["margin"].to_numpy()[exam.frame()["pair"].argsort(kind="stable")].reshape(-1, 2)


if __name__ == "__main__":
    main()
