"""Annotation files to scenes, one module for each format."""

from sceneprobe.scenes.readers.formats import FORMATS
from sceneprobe.scenes.readers.sources import open_sources

__all__ = ["FORMATS", "open_sources"]
