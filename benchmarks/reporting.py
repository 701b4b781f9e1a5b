"""Times reports, the dashboard and exports on 10 runs of a million statements.

python -m benchmarks.reporting [report] [dashboard] [export]
"""

import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from sceneprobe.language.categories import CATEGORIES
from sceneprobe.workspace import Workspace
from tests.analysis.simulated import margins_of, quartet_rows, store_exam, store_run

WORKSPACE = Workspace(Path(__file__).resolve().parents[1] / ".cache" / "bench" / "reporting", "embedded")
STATEMENTS, PHOTOS, NOUNS, RUNS = 1_000_000, 50_000, 1500, 10


def prepare():
    if (WORKSPACE.folder / "runs" / "exam" / f"model{RUNS - 1}.parquet").exists():
        return
    rows = quartet_rows(STATEMENTS // 4, PHOTOS, CATEGORIES, nouns=[f"noun{number}" for number in range(NOUNS)])
    # Real ids are hashes, which neither compress nor sort as counters do.
    rows = rows.with_columns(
        pl.col("id", "group", "pair", "quartet").hash().cast(pl.String).str.slice(-16).str.pad_start(16, "0")
    )
    exam = store_exam(rows, WORKSPACE)
    for number in range(RUNS):
        skill = np.where(rows["side"] < 15, 0.3, 0.5 + number / 10)
        store_run(exam, rows, margins_of(rows, skill, number, 0.3, 0.3), f"model{number}")


def seconds(*arguments):
    start = time.perf_counter()
    command = [sys.executable, "-m", "sceneprobe", "--workspace", WORKSPACE.folder, *arguments]
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


def time_report():
    print(f"report: {seconds('report', 'exam'):.1f} s (target 10)")
    print(f"compare: {seconds('compare', 'exam', 'model0', 'model9'):.1f} s")
    print(f"audit: {seconds('audit', 'exam'):.1f} s")


def time_export():
    with TemporaryDirectory() as folder:
        print(f"export: {seconds('export', 'exam', Path(folder, 'exam.jsonl')):.1f} s")


def time_dashboard():
    from tests.dashboard.driving import Dashboard, chromium

    def measure(name, act, then):
        start = time.perf_counter()
        act()
        # Playwright's own waits look less and less often, up to a second apart.
        while not dashboard.text(then).is_visible():
            time.sleep(0.03)
        shown = time.perf_counter()
        dashboard.settle()
        print(f"{name}: charts in {shown - start:.1f} s, whole page in {time.perf_counter() - start:.1f} s")

    with chromium() as browser, Dashboard(WORKSPACE, browser) as dashboard:
        page = dashboard.page
        measure("Results, at once after the start", lambda: page.goto(dashboard.address), "Click a cell")
        measure("Results, loaded again (target 2)", lambda: page.goto(dashboard.address), "Click a cell")
        measure("split by size (target 1)", dashboard.option("Split by", "size").click, "medium")
        measure("filter to a category (target 1)", dashboard.option("Category", "color").click, "exam: 6")
        measure("Failures, from a cell (target 2)", page.get_by_label("model3, small").click, "witness")


if __name__ == "__main__":
    prepare()
    parts = {"report": time_report, "export": time_export, "dashboard": time_dashboard}
    for part in sys.argv[1:] or parts:
        parts[part]()
    print(f"peak memory of a command: {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20:.1f} GB")
