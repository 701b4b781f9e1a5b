"""`segment`: models outline the boxed things whose colors matter, and look for things that nobody boxed."""

from sceneprobe.segmentation.run import Segmented, segment

__all__ = ["Segmented", "segment"]
