"""The scene graph, stored on a Neo4j server or in an embedded Ladybug file.

`open_graph` returns a `Graph`, which runs the named queries of `sceneprobe.cypher` on either engine. There are two ways
to write:
- `Graph.change` loads or drops whole data sets. `importing/`, `backups.py` and `maintenance.py` use it.
- `Graph.edit` changes single images. `edits/` uses it for people's decisions and models' proposals, and `segments.py`
  for masks.

`ladybug/` and `neo4j/` are the two engines. `queries.py`, `guard.py` and `slices.py` run users' own Cypher.
docs/graph.md has the schema.
"""

from sceneprobe.graphdb.graph import Graph, GraphBusy, retry_while_busy
from sceneprobe.graphdb.opening import has_graph, open_graph

__all__ = ["Graph", "GraphBusy", "has_graph", "open_graph", "retry_while_busy"]
