"""Examines several blocks at once, each in a process of its own."""

import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager

import pyarrow as pa

from sceneprobe.errors import SceneprobeError
from sceneprobe.generators.examining import Dropped, Task, examine
from sceneprobe.graphdb import Graph, open_graph
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.workspace import Workspace

# A worker keeps its lexicon from block to block, for the look-ups that it has cached.
_lexicons: dict[str, Lexicon] = {}


def examine_all(graph: Graph, workspace: Workspace, tasks: list[Task]) -> Iterator[tuple[pa.Table, Dropped]]:
    if len(tasks) == 1:
        yield examine(graph, graph.lexicon(), tasks[0])
        return
    from joblib import Parallel, cpu_count, delayed

    fingerprint = graph.fingerprint()
    calls = [delayed(_examine_apart)(workspace, fingerprint, task) for task in tasks]
    count = min(len(tasks), cpu_count())
    parallel = Parallel(count, return_as="generator", max_nbytes=None, initializer=_follow, initargs=(os.getpid(),))
    with _deaf_to_interrupts():
        results = parallel(calls)
    try:
        for result in results:  # noqa: UP028 (`yield from` would close it before its warning is turned off)
            yield result
    except BrokenExecutor:
        raise SceneprobeError(
            "A worker process was killed, most likely for lack of memory. "
            "Build again, with fewer workers if need be: LOKY_MAX_CPU_COUNT=1"
        ) from None
    finally:
        # When the exam can't be written, that is the news, and not that some blocks went unused.
        with warnings.catch_warnings(action="ignore"):
            results.close()


@contextmanager
def _deaf_to_interrupts() -> Iterator[None]:
    """Workers that start meanwhile stay so. Ctrl-C then stops this process alone, which ends them quietly."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def _follow(parent: int) -> None:
    """A worker whose parent is killed would wait for ever to hand in its block, with all its memory."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if sys.platform != "win32":  # where an orphan gets no new parent
        threading.Thread(target=watch, daemon=True).start()


def _examine_apart(workspace: Workspace, fingerprint: str, task: Task) -> tuple[pa.Table, Dropped]:
    with open_graph(workspace) as graph:
        if graph.fingerprint() != fingerprint:
            raise SceneprobeError("The graph changed while the exam was being built. Build it again.")
        if fingerprint not in _lexicons:
            _lexicons.clear()
            _lexicons[fingerprint] = graph.lexicon()
        return examine(graph, _lexicons[fingerprint], task)
