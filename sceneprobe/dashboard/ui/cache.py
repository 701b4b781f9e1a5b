"""What the dashboard keeps between clicks. Every key holds the stamps of its files, so nothing stale is shown."""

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
    """Of the exam and of the decisions that mask its rows."""
    return _stamps(f"exams/{name}.parquet", "decisions.jsonl")


def results_stamp(name: str) -> tuple:
    return exam_stamp(name), _stamps(f"runs/{name}/*.parquet")


def graph_stamp() -> str:
    with open_graph(Workspace()) as graph:
        return graph.fingerprint()


def listing() -> pl.DataFrame:
    return cached(("listing", _stamps("exams/*.parquet", "runs/*/*.parquet")), lambda: inventory(Workspace()))


def exams_by_use() -> list[str]:
    return _in_order_of_use(listing())


def _in_order_of_use(runs: pl.DataFrame) -> list[str]:
    """Those with scores first, and of those a capabilities exam. Damaged ones are last."""
    order = pl.col("kind").is_null(), pl.col("probe").fill_null(True), pl.col("kind") != "capabilities", "exam"
    return runs.sort(*order)["exam"].unique(maintain_order=True).to_list()


def results_of(name: str) -> Results:
    results = _results(name)
    return results.where(cached(("standing", exam_stamp(name)), results.items.kept))


def readable_results(name: str) -> Results | None:
    """For an exam that the page can do without."""
    try:
        return results_of(name)
    except SceneprobeError as error:
        panel.add_warning(str(error))
        return None


def preload() -> None:
    """The exam that the first page shows."""
    with suppress(SceneprobeError, OSError):  # The page will say what is wrong.
        for name in _in_order_of_use(inventory(Workspace()))[:1]:
            _results(name)


def cached(key: tuple, work: Callable[[], Value]) -> Value:
    """The result of `work`, which must depend on nothing but `key`, and which nobody may change."""
    return _cached(repr(key), work)


def _results(name: str) -> Results:
    with _READING:
        return _read(name, _stamps(f"exams/{name}.parquet", f"runs/{name}/*.parquet"))


@lru_cache(maxsize=6)
def _read(name: str, stamp: tuple) -> Results:
    results = Results(Exam(name, Workspace()), lenient=True)
    # Rejections can be undone, so they are applied afresh on each use.
    results.chosen = results.chosen | True
    return results


@st.cache_resource(max_entries=128, show_spinner=False)
def _cached(key: str, _work: Callable[[], Any]) -> Any:
    return _work()


def _stamps(*patterns: str) -> tuple:
    folder = Workspace().folder
    return tuple((str(path), stamp_of(path)) for pattern in patterns for path in sorted(folder.glob(pattern)))
