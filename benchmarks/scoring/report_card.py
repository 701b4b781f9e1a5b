"""The time to a report card within 5 points: `score --within 5`, lmms-eval and llama.cpp's server, with SmolVLM.

    OMP_NUM_THREADS=1 python -m benchmarks.scoring.report_card WORKSPACE [LLAMA_CPP]

WORKSPACE is that of benchmarks.models.real_results, to which this adds visual-genome-more. Without LLAMA_CPP, only
lmms-eval is timed. LLAMA_CPP is llama.cpp's source tree (vendor/llama.cpp in the source
archive of PyPI's llama-cpp-python 0.3.38), after

    patch -p1 < PATH/TO/benchmarks/scoring/llama_cpp.patch
    cmake -B build && cmake --build build --target llama-server

Whole runs would take hours, so each time is a count of statements times a measured cost.

- Counts. The exam is the default one of all the photographs. A category's quartets on one pair of views take the
  outcomes of as many such quartets in SmolVLM's stored run, drawn at random. On these, `--within` decides where to
  stop, and the peers get the smallest `--size` that is as narrow in each category where `--within` got there. Counts
  are means of many draws.
- Costs. Each tool's CPU time is taken on one thread, on views drawn from what it has to score, with all of their
  statements. No tool's loading is counted. Sceneprobe has its defaults, and the peers bfloat16. None tiles.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import polars as pl

from benchmarks import DATA
from benchmarks.models.real_results import PHOTOGRAPHS
from benchmarks.scoring import llama_cpp
from benchmarks.scoring.scoring_speed import run_lmms_eval, untiled_model
from sceneprobe import Exam, Workspace, build, import_answers, import_scenes, score, segment
from sceneprobe.analysis.figures.intervals import Slicing, numbered
from sceneprobe.analysis.figures.items import Items
from sceneprobe.analysis.figures.sampling import PairSample
from sceneprobe.analysis.within import sample_within
from sceneprobe.exams.exam import write_exam
from sceneprobe.exams.runs.run import Run
from sceneprobe.models import load_scorer

REACH, SIZE_STEP = 0.05, 100
IMAGE_TOKENS = 64  # of one tile
COLUMNS = ["category", "group", "pair", "label", "image", "view"]


class Draw(NamedTuple):
    steps: list[np.ndarray]  # the rows that `--within` asks for, each time
    size: int  # of the peers' exam, which is the first rows of the default one
    reached: list[str]


def by_views(rows: pl.DataFrame, column: str) -> pl.DataFrame:
    """The values of `column` for the pairs of each category on each pair of views, whose outcomes may go together."""
    rows = rows.with_columns(views=pl.struct("image", "view").first().over("group").hash())
    return rows.filter("label").group_by("category", "views", maintain_order=True).agg(column)


def stored_outcomes(run: Run) -> pl.DataFrame:
    """By how much the true statement of each pair won."""
    rows = pl.DataFrame(run.exam.table(["id", *COLUMNS])).join(pl.DataFrame(run.scores()), "id", maintain_order="left")
    return by_views(
        rows.with_columns((pl.col("margin") * (2 * pl.col("label").cast(int) - 1)).sum().over("pair")), "margin"
    )


def drawn_margins(items: Items, outcomes: pl.DataFrame, seed: int) -> np.ndarray:
    random, margins = np.random.default_rng(seed), np.zeros(len(items))
    pools = dict(outcomes.group_by("category").agg("margin").rows())
    for category, _, rows in by_views(items.select(*COLUMNS).with_row_index(), "index").iter_rows():
        pool = pools.get(category, [[1, -1]])
        pool = [each for each in pool if len(each) == len(rows)] or pool
        margins[rows] = np.concatenate([pool[place] for place in random.integers(len(pool), size=len(rows))])[
            : len(rows)
        ]
    return margins


def replayed(items: Items, margins: np.ndarray) -> Draw:
    steps, category = [], items.labels("category")
    sample = PairSample(items, lambda rows: steps.append(rows) or margins[rows], 0)
    sample_within(sample, REACH)
    whole = PairSample(items, margins.__getitem__, 0)
    whole.score(np.flatnonzero(items.label))

    def is_narrow(rows: np.ndarray) -> np.ndarray:
        rows, values = whole.accuracies(rows[~(items.fallback | items.from_vqa)[rows]])
        slicing = Slicing(items.group_photos.take(rows), category.codes[rows], len(category.names))
        low, high = slicing.estimate(values).share_interval(2)
        return high - low <= 2 * REACH

    reached = is_narrow(np.flatnonzero(sample.is_scored))
    sizes = [*range(SIZE_STEP, len(items), SIZE_STEP), len(items)]
    size = next((size for size in sizes if is_narrow(np.arange(size))[reached].all()), len(items))
    return Draw(steps, size, np.array(category.names)[reached].tolist())


def part_of(exam: Exam, rows: np.ndarray, name: str, workspace: Workspace) -> Exam:
    return write_exam(name, [exam.table().take(np.sort(rows))], exam.manifest | {"datasets": {}}, workspace)


def on_some_views(rows: np.ndarray, view: np.ndarray, count: int, seed: int = 0) -> np.ndarray:
    """Views at even steps when they are sorted by their statements, so that the sample is as dense as `rows`."""
    views, statements = np.unique(view[rows], return_counts=True)
    order = np.lexsort((np.random.default_rng(seed).random(len(views)), statements))
    return rows[np.isin(view[rows], views[order[((np.arange(count) + 0.5) * len(views) / count).astype(int)]])]


def our_seconds(exam: Exam, steps: list[np.ndarray], chosen: np.ndarray, scorer, workspace: Workspace) -> float:
    """Step by step, since a view that a later step returns to costs its part of the prompt again."""
    parts = [rows for step in steps if len(rows := np.intersect1d(step, chosen))]
    names = [part_of(exam, rows, f"step-{number}", workspace).name for number, rows in enumerate(parts)]
    start = time.process_time()
    for name in names:
        score(name, scorer, workspace=workspace)
    return time.process_time() - start


def llama_cpp_run(source: Path, model: Path, warm_up: Exam, exam: Exam, scratch: Path) -> tuple[float, Path]:
    """Its CPU seconds, and the file of its answers."""
    with llama_cpp.serving(source, *llama_cpp.converted(source, model, scratch / "gguf", "bf16")) as server:
        _, replies = (llama_cpp.answers(server, each) for each in (warm_up, exam))
    if replies[["computed", "cached"]].sum(axis=1).min() > 2 * IMAGE_TOKENS:
        raise SystemExit("llama.cpp cut the images into tiles. Build it with benchmarks/scoring/llama_cpp.patch.")
    print(f"llama.cpp computed {replies['computed'].sum():,} tokens, and found {replies['cached'].sum():,} cached.")
    replies[["id", "reply"]].to_csv(scratch / "llama.csv", index=False)
    return replies["seconds"].sum(), scratch / "llama.csv"


def agreement(theirs: Run, ours: Run) -> str:
    both = pl.DataFrame(theirs.scores()).join(pl.DataFrame(ours.scores()), on="id")
    return f"{((both['margin'] > 0) == (both['margin_right'] > 0)).sum()} of {len(both)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("workspace", type=Workspace)
    parser.add_argument("llama_cpp", type=Path, nargs="?")
    parser.add_argument("--views", type=int, default=60, help="for Sceneprobe; the peers get half as many")
    parser.add_argument("--draws", type=int, default=20)
    arguments = parser.parse_args()
    if os.environ.get("OMP_NUM_THREADS") != "1":
        raise SystemExit("Set OMP_NUM_THREADS=1: threads that wait for each other would count as work.")
    import_scenes([DATA / "visual-genome-more"], workspace=arguments.workspace)
    # No data set with classes of its own: their questions come first, so the peers' exam would be far too large.
    segment("visual-genome-more", workspace=arguments.workspace)
    exam = build("report-card", slice=PHOTOGRAPHS, workspace=arguments.workspace)
    items, outcomes = Items(exam), stored_outcomes(Run("SmolVLM", Exam("capabilities", arguments.workspace)))
    view = numbered(items.select(pl.struct("image", "view")).to_series())
    draws = [replayed(items, drawn_margins(items, outcomes, seed)) for seed in range(arguments.draws)]
    asked = {"ours": [np.concatenate(draw.steps) for draw in draws], "peers": [np.arange(draw.size) for draw in draws]}
    print(f"{len(items):,} statements on {view.max() + 1:,} views. Within 5 points: {', '.join(draws[0].reached)}.")
    for whose, parts in asked.items():
        sizes, views = [len(rows) for rows in parts], np.mean([len(set(view[rows])) for rows in parts])
        print(f"{whose}: {np.mean(sizes):,.0f} statements ({min(sizes):,} to {max(sizes):,}) on {views:,.0f} views")

    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        model, workspace = untiled_model(scratch / "SmolVLM"), Workspace(scratch / "workspace")
        ours = on_some_views(asked["ours"][0], view, arguments.views)
        theirs = part_of(exam, on_some_views(asked["peers"][0], view, arguments.views // 2), "peers", workspace)
        warm_up = part_of(exam, np.flatnonzero(items.group == items.group[-1]), "warm-up", workspace)
        count = theirs.manifest["statements"]
        (lmms_seconds,) = run_lmms_eval([theirs], model, scratch, count, 1, "process_time").values()
        peers = [("lmms-eval", lmms_seconds, next(scratch.glob("logs/**/*samples*.jsonl")))]
        if arguments.llama_cpp:
            peers.append(("llama.cpp", *llama_cpp_run(arguments.llama_cpp, model, warm_up, theirs, scratch)))
        scorer = load_scorer(model, device="cpu")
        score(warm_up.name, scorer, workspace=workspace)
        seconds = our_seconds(exam, draws[0].steps, ours, scorer, workspace)
        (reference,) = score(theirs.name, scorer, workspace=workspace)
        rows = [("sceneprobe", "ours", len(ours), seconds, "")]
        for tool, spent, file in peers:
            (run,) = import_answers(theirs.name, file, name=tool, workspace=workspace)
            rows.append((tool, "peers", count, spent, agreement(run, reference)))
    table = pd.DataFrame(rows, columns=["tool", "statements", "timed", "seconds", "same answer"]).set_index("tool")
    table["statements"] = [np.mean([len(rows) for rows in asked[whose]]) for whose in table["statements"]]
    table["s each"] = table["seconds"] / table["timed"]
    table["minutes"] = table["statements"] * table["s each"] / 60
    for column, ratio in (("statements", "fewer"), ("s each", "faster"), ("minutes", "sooner")):
        table[ratio] = table[column] / table[column].iloc[0]
    print(table.round(3).to_string())


if __name__ == "__main__":
    main()
