"""What shots do for SmolVLM, in each arrangement and over several draws.

    python -m benchmarks.models.shots WORKSPACE

WORKSPACE is that of `benchmarks.models.real_results`.
"""

import sys

import sceneprobe
from benchmarks.models.real_results import MODELS
from sceneprobe.analysis.display.tables import with_interval

# Reports set VQA's rows apart.
PHOTOGRAPHS = "MATCH (i:Image) WHERE i.path IS NOT NULL AND NOT i.dataset IN ['chains', 'vqa-annotations'] RETURN i"
# Those whose photographs give 80 statements.
CATEGORIES = ("scene", "counting", "presence", "compare", "color", "spatial", "activity")
SIZE, SHOTS, DRAWS = 80 * len(CATEGORIES), 4, 3


def main(folder):
    workspace = sceneprobe.Workspace(folder)
    sceneprobe.build("shots", size=SIZE, categories=CATEGORIES, slice=PHOTOGRAPHS, workspace=workspace)

    def score(name, **asking):
        sceneprobe.score("shots", MODELS["SmolVLM"], name=name, tiling=False, workspace=workspace, **asking)

    def compare(first, second):
        row = sceneprobe.compare("shots", first, second, workspace=workspace).iloc[0]
        change = with_interval(row.difference, row.low, row.high, "+")
        print(f"{first} {row.before:.1%}, {second} {row.after:.1%}: {change}", flush=True)

    score("no-shots")
    for seed in range(DRAWS):
        for source in ("text", "other"):
            score(f"{source}-{seed}", shots=SHOTS, shots_from=source, seed=seed)
            compare("no-shots", f"{source}-{seed}")
        compare(f"other-{seed}", f"text-{seed}")


if __name__ == "__main__":
    main(*sys.argv[1:])
