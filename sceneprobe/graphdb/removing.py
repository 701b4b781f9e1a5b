"""Taking a data set out of the graph."""

from sceneprobe.errors import SceneprobeError
from sceneprobe.graphdb.datasets import Dataset
from sceneprobe.graphdb.opening import open_graph
from sceneprobe.workspace import Workspace


def remove_dataset(name: str, *, workspace: Workspace | None = None) -> Dataset:
    """People's decisions stay, and apply again if the data set comes back. Exams and image files are not touched."""
    with open_graph(workspace, write=True) as graph:
        stored = {dataset.name: dataset for dataset in graph.datasets()}
        if name not in stored:
            raise SceneprobeError(f"The graph has no data set {name!r}. Found: {', '.join(stored) or 'none'}.")
        graph.change(dropped=[stored[name]])
    return stored[name]
