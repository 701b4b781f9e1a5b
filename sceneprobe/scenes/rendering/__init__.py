"""Synthetic scenes whose graphs are exact and exhaustive."""

from sceneprobe.scenes.rendering.output import render

__all__ = ["render"]
