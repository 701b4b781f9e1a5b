"""The scene graph, stored in Neo4j or in embedded Ladybug."""

from sceneprobe.graphdb.graph import Graph
from sceneprobe.graphdb.opening import open_graph

__all__ = ["Graph", "open_graph"]
