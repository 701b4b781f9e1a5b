"""Where Sceneprobe keeps things."""

import os
from pathlib import Path


class Workspace:
    """A folder for exams, scores and people's decisions, and the graph that goes with it.

    `graph` is a Neo4j address such as `bolt://localhost:7687`, or "embedded" for a graph inside the folder.
    Both arguments default to the environment (`SCENEPROBE_WORKSPACE`, `SCENEPROBE_GRAPH`).
    Nothing is created until something is written.
    """

    def __init__(self, folder: str | Path | None = None, graph: str | None = None) -> None:
        self.folder = Path(folder or os.environ.get("SCENEPROBE_WORKSPACE") or "sceneprobe-data").expanduser().resolve()
        self.graph = graph or os.environ.get("SCENEPROBE_GRAPH") or "embedded"

    def portable(self, path: Path) -> str:
        """A path as it is stored: relative when inside the workspace, so that the workspace can be moved."""
        path = path.resolve()
        return (path.relative_to(self.folder) if path.is_relative_to(self.folder) else path).as_posix()
