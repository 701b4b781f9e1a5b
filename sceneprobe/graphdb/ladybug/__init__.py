"""The embedded engine, which keeps the graph in one file of the Ladybug database. Start with `engine.py`."""
