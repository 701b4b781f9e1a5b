"""Imports annotation files into the graph."""

from sceneprobe.graphdb.importing.run import Imported, Staging, import_scenes, import_sources

__all__ = ["Imported", "Staging", "import_scenes", "import_sources"]
