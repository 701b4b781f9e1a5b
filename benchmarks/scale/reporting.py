"""Times reports, the dashboard and exports on 10 runs of 100,000 statements, and of a million.

python -m benchmarks.scale.reporting [report] [dashboard] [export]
"""

import shutil
import sys
import time
from contextlib import chdir
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from benchmarks import CACHE
from benchmarks.scale import pages
from benchmarks.scale.watching import cost_of_command
from sceneprobe.exams.exam import Exam
from sceneprobe.language.categories import CATEGORIES
from sceneprobe.workspace import Workspace
from testbed.browser import Dashboard, chromium
from testbed.simulated import margins_of, quartet_rows, store_exam, store_run

SIZES, STATEMENTS_A_PHOTO, NOUNS, RUNS = (100_000, 1_000_000), 20, 1500, 10
COMMANDS = (
    "list",
    "report exam",
    "report exam --html report.html",
    "report exam --classes",
    "report other --trend",
    "compare exam model0 model9",
    "compare other checkpoint-9 --best",
    "audit exam",
)


def prepared(statements):
    """One exam under two names. On the second, the runs are the checkpoints of a training."""
    workspace = Workspace(CACHE / f"reporting-{statements}", "embedded")
    if (workspace.folder / "runs" / "other" / f"checkpoint-{RUNS - 1}.parquet").exists():
        return workspace
    nouns = [f"noun{number}" for number in range(NOUNS)]
    rows = quartet_rows(statements // 4, statements // STATEMENTS_A_PHOTO, CATEGORIES, nouns=nouns)
    # Real ids are hashes, which neither compress nor sort as counters do.
    rows = rows.with_columns(
        pl.col("id", "group", "pair", "quartet").hash().cast(pl.String).str.slice(-16).str.pad_start(16, "0")
    )
    # A class is a noun with its value, and real exams have some thousands.
    value = pl.format("value{}", 2 * (pl.col("number") % 2) + pl.col("row_in_quartet") % 2)
    rows = rows.with_columns(phrases=pl.concat_arr("concept", pl.lit("is"), value).reshape((-1, 1, 3)))
    exam = store_exam(rows, workspace)
    shutil.copy(exam.path, exam.path.with_stem("other"))
    for number in range(RUNS):
        margins = margins_of(rows, np.where(rows["side"] < 15, 0.3, 0.5 + number / 10), number, 0.3, 0.3)
        store_run(exam, rows, margins, f"model{number}")
        store_run(Exam("other", workspace), rows, margins, f"checkpoint-{number}", step=number)
    return workspace


def time_command(workspace, *arguments):
    cost = cost_of_command("--workspace", workspace.folder, *arguments)
    print(f"{' '.join(arguments[:4])}: {cost.seconds:.1f} s, {cost.gigabytes:.1f} GB", flush=True)


def time_report(workspace):
    with TemporaryDirectory() as folder, chdir(folder):
        for command in COMMANDS:
            time_command(workspace, *command.split())


def time_export(workspace):
    with TemporaryDirectory() as folder, chdir(folder):
        time_command(workspace, "export", "exam", "exam.jsonl")


def time_dashboard(workspace):
    def measure(*step):
        pages.measure(dashboard, *step)

    def opening(path):
        return lambda: page.goto(f"{dashboard.address}/{path}")

    def following(name):
        return page.get_by_role("link", name=name, exact=True).first.click

    with chromium() as browser:
        start = time.perf_counter()
        with Dashboard(workspace, browser) as dashboard:
            page = dashboard.page
            print(f"from the command to its address: {time.perf_counter() - start:.2f} s")
            print("Pages, each for the first time and to its end (target 2)")
            measure("  overview", opening(""), "Limits")
            measure("  all metrics", following("All metrics"), "calibrated")
            measure("  classes", following("Classes"), "taken for")
            measure("  audit", following("Audit"), "Make-up")
            measure("  weak spots", following("Weak spots"), "size small")
            measure("  failures", following("size small"), "witness: ")
            measure("  likely wrong labels", dashboard.option("Show", "likely wrong labels").click, "disputes")
            measure("  overview, loaded again", opening(""), "Limits")
            measure("  overview of a training", dashboard.option("Exam", "other").click, "score other")
            print("Filters (target 1)")
            measure("  split by size", dashboard.option("Split by", "size").click, "medium")
            measure("  another metric", dashboard.option("Metric", "auc").click, "Auc by size")
            dashboard.choose("Also filter by", "size", "Auc by size")
            dashboard.settle()
            measure("  large things, half of the exam", dashboard.option("Size", "large").click, "size: large")
            measure("  one category", dashboard.option("Category", "color").click, "category: color")
        with Dashboard(workspace, browser) as dashboard:
            page = dashboard.page
            measure("After a new start, a link to all metrics", opening("?tab=all+metrics"), "calibrated")
            measure("  and those of another exam", dashboard.option("Exam", "other").click, "checkpoint-9")
            dashboard.choose("Also filter by", "size", "checkpoint-9")
            dashboard.settle()
            measure("  filtered to half of it", dashboard.option("Size", "large").click, "size: large")


if __name__ == "__main__":
    parts = {"report": time_report, "export": time_export, "dashboard": time_dashboard}
    for size in SIZES:
        print(f"{size:,} statements")
        for part in sys.argv[1:] or parts:
            parts[part](prepared(size))
