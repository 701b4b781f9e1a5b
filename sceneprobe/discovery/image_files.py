"""Where an image's file is, and which part of it shows an entity."""

from sceneprobe.graphdb.elements import Element, ImageGraph
from sceneprobe.graphdb.graph import Graph
from sceneprobe.models.imvqg.examples import Shown
from sceneprobe.workspace import Workspace

# Of the box's side, all round: a thing is hard to recognise with nothing around it.
CONTEXT = 0.1


class ImageFiles:
    def __init__(self, graph: Graph, workspace: Workspace) -> None:
        self.folders = {each.name: workspace.folder / (each.images or "") for each in graph.datasets()}

    def path(self, image: ImageGraph) -> str | None:
        return str(self.folders[image.dataset] / image.path) if image.path else None

    def shown(self, image: ImageGraph, entity: Element | None = None) -> Shown:
        size = (image.width, image.height) if image.width and image.height else None
        if entity is None or entity.box is None:
            return Shown(self.path(image) or "")
        x, y, width, height = entity.box
        across, down = round(CONTEXT * width), round(CONTEXT * height)
        return Shown(self.path(image) or "", (x - across, y - down, width + 2 * across, height + 2 * down), size)
