"""Wrong labels on rendered scenes, by a checker that reads the statements' English and shares no code with Sceneprobe.

python -m benchmarks.exams.rendered_labels [STATEMENTS] [SEED]
"""

import sys
import tempfile
from pathlib import Path

from testbed.rendered_checker import wrong_rows
from testbed.rendered_exams import rendered_exams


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
