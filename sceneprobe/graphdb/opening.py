"""Opens the graph that a workspace names, with the engine that stores it."""

from collections.abc import Iterator
from contextlib import contextmanager

from sceneprobe.errors import SceneprobeError
from sceneprobe.graphdb.graph import EMBEDDED_FILE, Graph
from sceneprobe.workspace import Workspace


def has_graph(workspace: Workspace) -> bool:
    """Whether the workspace has an embedded graph or names a server. It does not connect to the server.

    A workspace that only scores exams from other people's files has no graph.
    """
    return workspace.graph != "embedded" or (workspace.folder / EMBEDDED_FILE).exists()


@contextmanager
def open_graph(workspace: Workspace | None = None, write: bool = False) -> Iterator[Graph]:
    """Open the workspace's graph for reading, or with `write` as its only writer.

    A second writer gets `GraphBusy`. A reader never sees part of a change, and creates no files in the workspace.
    Opening an empty graph for reading is an error.
    """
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
