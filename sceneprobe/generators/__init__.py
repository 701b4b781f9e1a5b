"""From the graph to exams."""

from sceneprobe.generators.building import build

__all__ = ["build"]
