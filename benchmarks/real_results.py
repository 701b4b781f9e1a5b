"""The runs behind docs/results.md: three real models on three exams of real photographs, and SmolVLM with shots.

    python -m benchmarks.real_results WORKSPACE

It builds the exams from ../shared/data if WORKSPACE lacks them, resumes if it was stopped, and prints the report.
"""

import argparse
import subprocess
import sys
from pathlib import Path

from sceneprobe.exams.exam import exam_names
from sceneprobe.workspace import Workspace

DATA = Path(__file__).parents[2] / "shared" / "data"
SIZES = {"capabilities": 1600, "complexity": 2400, "clean": 320}
SMOLVLM = "HuggingFaceTB/SmolVLM-256M-Instruct"
MODELS = {"SmolVLM": SMOLVLM, "SigLIP": "google/siglip-base-patch16-224", "BLIP-VQA": "Salesforce/blip-vqa-base"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("workspace", type=Workspace)
    workspace = parser.parse_args().workspace

    def sceneprobe(*arguments: object) -> None:
        command = [sys.executable, "-m", "sceneprobe", "--workspace", workspace.folder, *arguments]
        subprocess.run(list(map(str, command)), check=True)

    if missing := sorted(SIZES.keys() - set(exam_names(workspace))):
        sceneprobe("import", DATA / "visual-genome", DATA / "gqa")
    for kind in missing:
        sceneprobe("build", kind, "--kind", kind, "--size", SIZES[kind])
    for name, model in MODELS.items():
        sceneprobe("score", *SIZES, "--model", model, "--name", name, "--no-tiling")
    for shots in 2, 4:
        sceneprobe(
            "score",
            "capabilities",
            "--model",
            SMOLVLM,
            "--name",
            f"SmolVLM-{shots}shot",
            "--shots",
            shots,
            "--no-tiling",
        )
    sceneprobe("score", "capabilities", "--model", SMOLVLM, "--name", "SmolVLM-blind", "--blind", "--no-tiling")
    sceneprobe("report", *SIZES, "--markdown")


if __name__ == "__main__":
    main()
