"""Examines several blocks at once, each in a process of its own."""

from collections.abc import Iterator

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
        return iter([examine(graph, graph.lexicon(), tasks[0])])
    from joblib import Parallel, cpu_count, delayed

    parallel = Parallel(min(len(tasks), cpu_count()), return_as="generator", max_nbytes=None)
    return parallel(delayed(_examine_apart)(workspace, graph.fingerprint(), task) for task in tasks)


def _examine_apart(workspace: Workspace, fingerprint: str, task: Task) -> tuple[pa.Table, Dropped]:
    with open_graph(workspace) as graph:
        if graph.fingerprint() != fingerprint:
            raise SceneprobeError("The graph changed while the exam was being built. Build it again.")
        if fingerprint not in _lexicons:
            _lexicons.clear()
            _lexicons[fingerprint] = graph.lexicon()
        return examine(graph, _lexicons[fingerprint], task)
