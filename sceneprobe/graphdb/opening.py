"""Opens the engine that a workspace names."""

from collections.abc import Iterator
from contextlib import contextmanager

from sceneprobe.errors import SceneprobeError
from sceneprobe.graphdb.graph import Graph
from sceneprobe.workspace import Workspace


@contextmanager
def open_graph(workspace: Workspace | None = None, write: bool = False) -> Iterator[Graph]:
    """There is one writer at a time. A reader creates nothing, and never sees part of a change."""
    workspace = workspace or Workspace()
    if workspace.graph == "embedded":
        from sceneprobe.graphdb.embedded import open_embedded as open_engine
    else:
        from sceneprobe.graphdb.server import open_server as open_engine
    with open_engine(workspace, write) as graph:
        if not write and not graph.datasets():
            place = f"in {workspace.folder}" if workspace.graph == "embedded" else f"at {workspace.graph}"
            raise SceneprobeError(f"The graph {place} is empty. Fill it with: sceneprobe import PATH")
        yield graph
