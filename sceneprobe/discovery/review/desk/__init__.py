"""The review desk: one item at a time for each person, from a queue of photographs, proposals, questions or checks."""

from sceneprobe.discovery.review.desk.item import DeskReply, Item
from sceneprobe.discovery.review.desk.sitting import Decided, Queue, Sitting

__all__ = ["Decided", "DeskReply", "Item", "Queue", "Sitting"]
