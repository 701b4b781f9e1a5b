"""The benchmarks take too long to run here, but a renamed function must not break one unnoticed."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.slow
def test_every_benchmark_can_be_imported():
    files = [path for path in (ROOT / "benchmarks").glob("*/*.py") if path.stem != "lmms_eval_timed"]  # needs lmms-eval
    assert len(files) > 30
    program = "\n".join(f"import benchmarks.{path.parent.name}.{path.stem}" for path in files)
    finished = subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
