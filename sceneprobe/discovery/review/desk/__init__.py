"""The review desk: one item at a time for each person, from a queue of photographs, proposals, questions or checks."""

from sceneprobe.discovery.review.desk.item import DeskReply, Item
from sceneprobe.discovery.review.desk.session import Decided, DeskSession, Queue

__all__ = ["Decided", "DeskReply", "DeskSession", "Item", "Queue"]
