"""The turns that a chat model is shown, whether it runs here or behind an endpoint."""

from typing import Literal, NamedTuple

from sceneprobe.exams.pictures import Picture
from sceneprobe.models.prompts import Prompt
from sceneprobe.models.scorer import Query

TESTED: Literal["tested"] = "tested"


class Turn(NamedTuple):
    """The image comes before the text, so that statements on one image have a long prefix in common."""

    role: str
    text: str
    image: Picture | Literal["tested"] | None = None


def conversation(query: Query, prompt: Prompt, has_image: bool) -> list[Turn]:
    """The tested image is shown once, in the first turn that is about it."""
    turns = []
    unshown = TESTED if has_image else None
    for shot in query.shots:
        turns.append(Turn("user", prompt.around(shot.text), shot.picture or unshown))
        turns.append(Turn("assistant", "Yes" if shot.label else "No"))
        unshown = unshown if shot.picture else None
    return [*turns, Turn("user", prompt.around(query.text), unshown)]


def open_question(question: str) -> list[Turn]:
    return [Turn("user", f"{question}\nAnswer with a single word or a short phrase.", TESTED)]
