"""Imports annotation files into the graph.

`run.py` is the import itself. `reimports.py` recognizes data sets that the graph has already, and `class_sheet.py`
draws a picture of a data set's classes for the user to check.
"""

from sceneprobe.graphdb.importing.run import Imported, Staging, import_scenes, import_sources

__all__ = ["Imported", "Staging", "import_scenes", "import_sources"]
