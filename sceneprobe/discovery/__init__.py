"""Growing the graph by asking questions."""
