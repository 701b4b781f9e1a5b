"""Draws synthetic scenes of a room, with scene graphs that are exact and complete.

`layout` and `chains` decide what stands where. From that, `graphs` writes the annotations and `painting` draws the
image.
"""

from sceneprobe.scenes.rendering.output import render

__all__ = ["render"]
