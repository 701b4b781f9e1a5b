"""The logic of the review desk, which shows a person one item at a time. `dashboard/desk.py` puts it in a browser.

There are four queues, each with its own kind of `Item`: `photographs.py`, `proposals.py`, `questions.py` and
`checks.py`. `session.py` hands the items to a person and journals their replies. `worker.py` applies those to the graph
in the background.
"""

from sceneprobe.discovery.review.desk.item import DeskReply, Item
from sceneprobe.discovery.review.desk.session import Decided, DeskSession, Queue

__all__ = ["Decided", "DeskReply", "DeskSession", "Item", "Queue"]
