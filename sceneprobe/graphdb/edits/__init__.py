"""Applies people's decisions and models' proposals to the graph.

`sync.py` finds the images that are affected. For each, `replay.py` computes in memory what it should now hold, with
`derived.py` for the phrases that follow from boxes. `steps.py` turns the difference into queries.
"""

from sceneprobe.graphdb.edits.sync import open_synced_graph, sync_decisions, write_back

__all__ = ["open_synced_graph", "sync_decisions", "write_back"]
