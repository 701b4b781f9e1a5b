"""Fetching the public data sets, whole or in part."""

from sceneprobe.scenes.download.downloading import Downloaded, download

__all__ = ["Downloaded", "download"]
