"""Downloads a public data set, or a random sample of its images."""

from sceneprobe.scenes.download.datasets import Downloaded, download

__all__ = ["Downloaded", "download"]
