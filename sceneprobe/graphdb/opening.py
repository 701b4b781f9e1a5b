"""Opens the graph that a workspace names, with the engine that stores it."""

from collections.abc import Iterator
from contextlib import contextmanager

from sceneprobe.errors import SceneprobeError
from sceneprobe.graphdb.graph import EMBEDDED_FILE, Graph
from sceneprobe.workspace import Workspace


def has_graph(workspace: Workspace) -> bool:
    """False for a workspace that holds only other people's statements, or nothing. It connects to no server."""
    return workspace.graph != "embedded" or (workspace.folder / EMBEDDED_FILE).exists()


@contextmanager
def open_graph(workspace: Workspace | None = None, write: bool = False) -> Iterator[Graph]:
    """There is one writer at a time. A reader creates nothing, and never sees part of a change."""
    workspace = workspace or Workspace()
    if workspace.graph == "embedded":
        from sceneprobe.graphdb.ladybug.engine import open_ladybug as open_engine
    else:
        from sceneprobe.graphdb.neo4j.engine import open_neo4j as open_engine
    with open_engine(workspace, write) as graph:
        if not write and not graph.datasets():
            place = f"in {workspace.folder}" if workspace.graph == "embedded" else f"at {workspace.graph}"
            raise SceneprobeError(f"The graph {place} is empty. Fill it with: sceneprobe import PATH")
        graph.workspace = workspace
        yield graph
