"""Applies people's decisions and models' proposals to the graph."""

from sceneprobe.graphdb.edits.sync import open_synced_graph, sync_decisions, write_back

__all__ = ["open_synced_graph", "sync_decisions", "write_back"]
