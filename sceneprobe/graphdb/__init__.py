"""The scene graph, stored in Neo4j or in embedded Ladybug."""

from sceneprobe.graphdb.graph import Graph, GraphBusy, retry_while_busy
from sceneprobe.graphdb.opening import has_graph, open_graph

__all__ = ["Graph", "GraphBusy", "has_graph", "open_graph", "retry_while_busy"]
