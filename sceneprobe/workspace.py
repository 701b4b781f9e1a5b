"""The workspace: the folder in which Sceneprobe keeps its graph, exams, runs and decisions."""

import os
import re
import shlex
from pathlib import Path

# Matches the word "sceneprobe" where it starts a command inside a message. It skips the product's name, which has a
# capital, and paths, which have a slash before the word.
COMMAND = re.compile(r"(?<![\w/.-])sceneprobe(?= [a-z])")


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
        """The form in which `path` is stored: relative if it is inside the workspace, so that the workspace can
        move.
        """
        path = path.resolve()
        return (path.relative_to(self.folder) if path.is_relative_to(self.folder) else path).as_posix()

    def program(self, anywhere: bool = False) -> str:
        """The word `sceneprobe`, followed by the flags that select this workspace and its graph.

        Flags that match the present environment's defaults are left out, unless the command must work from `anywhere`.
        """
        default, words = Workspace(), ["sceneprobe"]
        if anywhere or self.folder != default.folder:
            words += ["--workspace", str(self.folder)]
        if self.graph != default.graph or (anywhere and self.graph != "embedded"):
            words += ["--graph", self.graph]
        return shlex.join(words)

    def advice(self, text: str) -> str:
        """Adds this workspace's flags to each `sceneprobe` command in `text`, so that it works when it is pasted."""
        return COMMAND.sub(lambda _: self.program(), text)
