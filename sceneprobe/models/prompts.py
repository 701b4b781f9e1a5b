"""Builds what a model is asked: the prompt around a statement, and the turns of a chat model's conversation."""

import re
from typing import Literal, NamedTuple

from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.file_view import FileView
from sceneprobe.models.scorer import Query
from sceneprobe.storage import shipped_toml

DEFAULTS = shipped_toml("sceneprobe.models.families", "prompts.toml")
SLOT = re.compile(r"\{(statement|clause)\}")
TESTED: Literal["tested"] = "tested"  # stands for the image that the tested statement is about


class Prompt(NamedTuple):
    """Two templates, each with {statement} or {clause} in it: one for statements, and one for texts that end in "?"."""

    statement: str
    question: str

    def around(self, text: str, context: str | None = None) -> str:
        """The prompt for a statement. `context`, such as a class's description, goes on a line before it."""
        text = text.strip()
        first = text[:1] if text[1:2].isupper() else text[:1].lower()  # "TV" keeps its capital.
        fillings = {"statement": text, "clause": first + text[1:].rstrip(".?")}
        asked = SLOT.sub(lambda slot: fillings[slot[1]], self.question if text.endswith("?") else self.statement)
        return f"{context}\n{asked}" if context else asked

    def as_caption(self, text: str, context: str | None = None) -> str:
        """Like `around`, but with the context last, for a model that may read only the beginning of a long text."""
        return f"{self.around(text)} {context}" if context else self.around(text)


def choose_prompt(style: str, custom: str | None) -> Prompt:
    """The user's `custom` prompt, or else the default that `families/prompts.toml` has for this style."""
    return Prompt(**DEFAULTS[style]) if custom is None else Prompt(custom, custom)


def check_prompt(prompt: str) -> None:
    if not SLOT.search(prompt):
        raise SceneprobeError('The prompt has no place for the statement. Write it like: "Yes or no? {statement}"')


class Turn(NamedTuple):
    """One message of a conversation. Its image comes before its text, so statements on one image share a long
    prefix.
    """

    role: str
    text: str
    image: FileView | Literal["tested"] | None = None


def conversation(query: Query, prompt: Prompt, has_image: bool) -> list[Turn]:
    """The turns for one query: each shot with its answer, and then the tested statement.

    The tested image is shown once, in the first turn that is about it. `has_image` is false in a blind run.
    """
    turns = []
    unshown = TESTED if has_image else None
    for shot in query.shots:
        asked = prompt.around(shot.text, shot.context)
        turns.append(Turn("user", asked, None if shot.unseen else shot.file_view or unshown))
        turns.append(Turn("assistant", "Yes" if shot.label else "No"))
        unshown = unshown if shot.file_view or shot.unseen else None
    return [*turns, Turn("user", prompt.around(query.text, query.context), unshown)]


def open_question(question: str) -> list[Turn]:
    return [Turn("user", f"{question}\nAnswer with a single word or a short phrase.", TESTED)]
