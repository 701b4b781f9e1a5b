"""The Python API for people's decisions on proposals, annotations, photographs and exam labels, and for undoing them.

Each function writes `Decision`s to the journal (`exams.decisions`), and then applies them to the graph. The decisions
of one command or one key press are an *act*, and are undone together. `desk/` serves the same decisions one item at a
time, for the dashboard.
"""

from sceneprobe.discovery.review.decide import confirm, correct, deny, reject
from sceneprobe.discovery.review.desk.photographs import accept_photographs
from sceneprobe.discovery.review.desk.session import check
from sceneprobe.discovery.review.history import decisions, open_conflicts, undo, undo_round
from sceneprobe.discovery.review.image_contents import add_entity, mark_absent, mark_complete
from sceneprobe.discovery.review.labels import reject_row, trace
from sceneprobe.discovery.review.listings import new_concepts, proposals, rounds

__all__ = [
    "accept_photographs", "add_entity", "check", "confirm", "correct", "decisions", "deny", "mark_absent",
    "mark_complete", "new_concepts", "open_conflicts", "proposals", "reject", "reject_row", "rounds", "trace", "undo",
    "undo_round",
]  # fmt: skip
