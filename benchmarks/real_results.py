"""The runs behind docs/results.md: three models on three exams of photographs, and on two of rendered scenes.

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
PUBLIC = ("visual-genome", "visual-genome-more", "gqa", "gqa-dense", "coco", "vqa/annotations.json")
RENDERED = ["chains", "rendered"]
IMAGES_OUTSIDE = "MATCH (i:Image) WHERE i.path IS NOT NULL AND NOT i.dataset IN {} RETURN i"
PHOTOGRAPHS = IMAGES_OUTSIDE.format(RENDERED)
# Each exam's kind, size and images.
EXAMS = {
    "capabilities": ("capabilities", 1400, PHOTOGRAPHS),
    "complexity": ("complexity", 1200, PHOTOGRAPHS),
    "clean": ("clean", 400, PHOTOGRAPHS),
    "chains": ("chains", 192, "MATCH (i:Image {dataset: 'chains'}) RETURN i"),
    "rendered-hops": ("complexity", 4000, "MATCH (i:Image {dataset: 'rendered'}) RETURN i"),
}
MODELS = {
    "SigLIP": "google/siglip-base-patch16-224",
    "SmolVLM": "HuggingFaceTB/SmolVLM-256M-Instruct",
    "BLIP-VQA": "Salesforce/blip-vqa-base",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("workspace", type=Workspace)
    workspace = parser.parse_args().workspace

    def sceneprobe(*arguments: object) -> None:
        command = [sys.executable, "-m", "sceneprobe", "--workspace", workspace.folder, *arguments]
        subprocess.run(list(map(str, command)), check=True)

    if missing := sorted(EXAMS.keys() - set(exam_names(workspace))):
        sceneprobe("render", workspace.folder / "chains", "--chains", "--count", 120)
        sceneprobe("render", workspace.folder / "rendered", "--count", 400)
        sceneprobe("import", *(DATA / name for name in PUBLIC), *(workspace.folder / name for name in RENDERED))
        sceneprobe("import", DATA / "chess", DATA / "aquarium", "--exhaustive")
    for name in missing:
        kind, size, images = EXAMS[name]
        sceneprobe("build", name, "--kind", kind, "--size", size, "--slice", images)
    for name, model in MODELS.items():
        sceneprobe("score", *EXAMS, "--model", model, "--name", name, "--no-tiling")
    sceneprobe("report", *EXAMS, "--markdown")


if __name__ == "__main__":
    main()
