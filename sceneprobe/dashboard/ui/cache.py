"""Caches results between clicks, for all users of the dashboard.

A *stamp* is a value that changes whenever the data behind it does: the paths, sizes and modification times of files, or
the graph's fingerprint. A cache key includes the stamps of what its result was computed from.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from threading import Lock
from typing import Any, TypeVar

import polars as pl
import streamlit as st

from sceneprobe.analysis.figures.items import stamp_of
from sceneprobe.analysis.figures.results import Results
from sceneprobe.analysis.findings.inventory import inventory
from sceneprobe.dashboard.ui import panel
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.exam import Exam
from sceneprobe.graphdb import open_graph
from sceneprobe.workspace import Workspace

Value = TypeVar("Value")
_READING = Lock()


def workspace_stamp() -> tuple:
    return _stamps("exams/*.parquet", "runs/*/*.parquet", "rounds/*.parquet", "decisions.jsonl", "graph.lbug")


def exam_stamp(name: str) -> tuple:
    """The stamp of an exam and of the journal, since rejections remove rows from it."""
    return _stamps(f"exams/{name}.parquet", "decisions.jsonl")


def results_stamp(name: str) -> tuple:
    return exam_stamp(name), _stamps(f"runs/{name}/*.parquet")


def graph_stamp() -> str:
    """The fingerprint leaves out undecided proposals, so the stamps of the rounds that made them are added."""
    with open_graph(Workspace()) as graph:
        return f"{graph.fingerprint()} {_stamps('rounds/*.parquet')}"


def listing() -> pl.DataFrame:
    """The workspace's exams and their runs, one row for each run."""
    return cached(("listing", _stamps("exams/*.parquet", "runs/*/*.parquet")), lambda: inventory(Workspace()))


def exams_by_use() -> list[str]:
    """The exams' names, in the order in which the sidebar offers them."""
    return _in_order_of_use(listing())


def _in_order_of_use(runs: pl.DataFrame) -> list[str]:
    """Exams with scores come first, and among those the capabilities exams. Damaged ones come last."""
    order = pl.col("kind").is_null(), pl.col("probe").fill_null(True), pl.col("kind") != "capabilities", "exam"
    return runs.sort(*order)["exam"].unique(maintain_order=True).to_list()


def results_of(name: str) -> Results:
    """All runs' results on an exam, without the rejected rows."""
    results = _results(name)
    return results.where(cached(("standing", exam_stamp(name)), results.items.kept))


def readable_results(name: str) -> Results | None:
    """Like `results_of`, but for an exam that the page can do without: if it is damaged, warn and return None."""
    try:
        return results_of(name)
    except SceneprobeError as error:
        panel.add_warning(str(error))
        return None


def preload() -> None:
    """Read the exam that the first page will show, so that it opens quickly."""
    with suppress(SceneprobeError, OSError):  # The page will say what is wrong.
        for name in _in_order_of_use(inventory(Workspace()))[:1]:
            _results(name)


def cached(key: tuple, work: Callable[[], Value]) -> Value:
    """Return the cached result for `key`, or compute it with `work`.

    `key` must cover everything that `work` depends on. The result is shared, so the caller must not modify it.
    """
    return _cached(repr(key), work)


def _results(name: str) -> Results:
    with _READING:
        return _read(name, _stamps(f"exams/{name}.parquet", f"runs/{name}/*.parquet"))


@lru_cache(maxsize=6)
def _read(name: str, stamp: tuple) -> Results:
    results = Results(Exam(name, Workspace()), lenient=True)
    # All rows are kept here. `results_of` removes the rejected ones, so a new decision doesn't mean reading the scores
    # again.
    results.chosen = results.chosen | True
    return results


@st.cache_resource(max_entries=128, show_spinner=False)
def _cached(key: str, _work: Callable[[], Any]) -> Any:
    return _work()


def _stamps(*patterns: str) -> tuple:
    folder = Workspace().folder
    return tuple((str(path), stamp_of(path)) for pattern in patterns for path in sorted(folder.glob(pattern)))
