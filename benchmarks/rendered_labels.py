"""Wrong labels on rendered scenes, by a checker that reads the statements' English and shares no code with Sceneprobe.

python -m benchmarks.rendered_labels [STATEMENTS] [SEED]
"""

import json
import sys
import tempfile
from pathlib import Path

from sceneprobe.analysis.exports import export
from sceneprobe.generators.building import build
from sceneprobe.graphdb.importing import import_scenes
from sceneprobe.scenes.rendering import render
from sceneprobe.workspace import Workspace
from tests.rendered_checker import read_rows, wrong_rows

EXAMS = {
    "capabilities": {"kind": "capabilities"},
    "clean": {"kind": "clean"},
    **{
        context: {"kind": "complexity", "hops": "1-8", "context": context} for context in ("shared", "own", "scattered")
    },
}
STATEMENTS_A_SCENE = 5  # few enough that every exam reaches its size


def rendered_exams(folder, statements, seed=0):
    """The scenes' graphs, and each exam's exported rows."""
    size = -(-statements // len(EXAMS))
    workspace = Workspace(folder / "workspace", "embedded")
    graphs = render(folder / "scenes", size // STATEMENTS_A_SCENE, seed, pixels=False)
    import_scenes(graphs, workspace=workspace)
    for name, options in EXAMS.items():
        build(name, size=size, seed=seed, workspace=workspace, **options)
        export(name, folder / f"{name}.jsonl", workspace=workspace)
    return json.loads(graphs.read_text()), {name: read_rows(folder / f"{name}.jsonl") for name in EXAMS}


def main(statements=100_000, seed=0):
    with tempfile.TemporaryDirectory() as folder:
        graphs, exams = rendered_exams(Path(folder), statements, seed)
    wrong = []
    print(f"{'exam':<14}{'statements':>12}{'cropped':>10}{'mirrored':>10}{'wrong':>8}")
    for name, rows in exams.items():
        found = wrong_rows(rows, graphs)
        cropped, mirrored = (sum(bool((row["view"] or {}).get(key)) for row in rows) for key in ("crop", "mirror"))
        print(f"{name:<14}{len(rows):>12,}{cropped:>10,}{mirrored:>10,}{len(found):>8,}", flush=True)
        wrong += found[:10]
    print(*wrong, sep="\n")
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
