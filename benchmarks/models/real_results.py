"""The runs behind docs/results.md: three models on four exams of photographs, and on chains in rendered scenes.

    python -m benchmarks.models.real_results WORKSPACE [MODEL ...]

It builds the exams from ../shared/data if WORKSPACE lacks them, resumes if it was stopped, and prints the report.
Segmenting takes about 20 minutes, unless WORKSPACE has the `cache/segment/` of an earlier run.
"""

import argparse
import subprocess
import sys

from benchmarks import DATA
from sceneprobe.exams.exam import exam_names
from sceneprobe.workspace import Workspace

PUBLIC = ("visual-genome", "gqa", "gqa-dense", "coco", "coco-more", "vqa/annotations.json")
PHOTOGRAPHS = "MATCH (i:Image) WHERE i.path IS NOT NULL AND i.dataset <> 'chains' RETURN i"
# Each exam's images, and its other options.
EXAMS = {
    "capabilities": (PHOTOGRAPHS, "--size", 1200),
    "natural-colors": (PHOTOGRAPHS, "--size", 200, "--categories", "color,possession", "--no-edits"),
    "complexity": (PHOTOGRAPHS, "--size", 600, "--hops", "1,4,5"),
    "clean": (PHOTOGRAPHS, "--size", 160, "--kind", "clean"),
    "chains": ("MATCH (i:Image {dataset: 'chains'}) RETURN i", "--size", 144, "--kind", "chains", "--no-edits"),
}
MODELS = {
    "SigLIP": "google/siglip-base-patch16-224",
    "SmolVLM": "HuggingFaceTB/SmolVLM-256M-Instruct",
    "BLIP-VQA": "Salesforce/blip-vqa-base",
}


def run_command(workspace: Workspace, *words: object) -> None:
    command = [sys.executable, "-m", "sceneprobe", "--workspace", workspace.folder, *words]
    subprocess.run(list(map(str, command)), check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("workspace", type=Workspace)
    parser.add_argument("models", nargs="*", default=list(MODELS), metavar="MODEL", help=", ".join(MODELS))
    arguments = parser.parse_args()
    workspace = arguments.workspace

    if missing := sorted(EXAMS.keys() - set(exam_names(workspace))):
        run_command(workspace, "render", workspace.folder / "chains", "--chains", "--count", 60)
        run_command(workspace, "import", *(DATA / name for name in PUBLIC), workspace.folder / "chains")
        run_command(workspace, "segment", "visual-genome")
    for name in missing:
        run_command(workspace, "build", name, "--slice", *EXAMS[name])
    for name in arguments.models:
        run_command(workspace, "score", *EXAMS, "--model", MODELS[name], "--name", name, "--no-tiling")
    run_command(workspace, "report", *EXAMS, "--markdown")


if __name__ == "__main__":
    main()
