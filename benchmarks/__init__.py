"""Measurements of Sceneprobe. Run one as `python -m benchmarks.FOLDER.NAME`; docs/measurements.md has the results."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT.parent / "shared" / "data"  # the public data sets
CACHE = ROOT / ".cache" / "bench"  # large inputs that several benchmarks use
