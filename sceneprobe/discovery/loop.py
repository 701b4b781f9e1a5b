"""The discovery loop: find gaps, ask a model or a person, and write the answers back."""

from sceneprobe.discovery.asking import gaps
from sceneprobe.discovery.interviewing import answer, interview, questions
from sceneprobe.discovery.proposing import discover
from sceneprobe.discovery.rounds import Round
from sceneprobe.discovery.wording import Question

__all__ = ["Question", "Round", "answer", "discover", "gaps", "interview", "questions"]
