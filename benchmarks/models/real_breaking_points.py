"""The breaking points in docs/results.md: four models on three ladders, made from the public photographs.

    python -m benchmarks.models.real_breaking_points WORKSPACE [MODEL ...]

It builds an exam for each ladder if WORKSPACE lacks it, resumes if it was stopped, and prints the breaking points.
The only masks are COCO's own, so `segment` is not needed.
"""

import argparse

from benchmarks import DATA
from benchmarks.models import real_results
from sceneprobe.exams.exam import exam_names
from sceneprobe.workspace import Workspace

PUBLIC = ("coco", "coco-more", "visual-genome", "visual-genome-more")
OPTIONS_BY_LADDER = {"size": ("--categories", "color"), "count": (), "which": ()}
MODELS = real_results.MODELS | {"SmolVLM-500M": "HuggingFaceTB/SmolVLM-500M-Instruct"}
WITHIN = 15  # points


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("workspace", type=Workspace)
    parser.add_argument("models", nargs="*", default=list(MODELS), metavar="MODEL", help=", ".join(MODELS))
    arguments = parser.parse_args()
    workspace, run = arguments.workspace, real_results.run_command

    if missing := sorted(OPTIONS_BY_LADDER.keys() - set(exam_names(workspace))):
        run(workspace, "import", *(DATA / name for name in PUBLIC))
    for ladder in missing:
        run(workspace, "build", ladder, "--kind", "hard", "--ladders", ladder, *OPTIONS_BY_LADDER[ladder])
    for name in arguments.models:
        options = "--model", MODELS[name], "--name", name, "--within", WITHIN, "--no-tiling"
        run(workspace, "score", *OPTIONS_BY_LADDER, *options)
    run(workspace, "report", *OPTIONS_BY_LADDER, "--breaking-points", "--markdown")


if __name__ == "__main__":
    main()
