"""The words around a statement."""

import re
from typing import NamedTuple

from sceneprobe.errors import SceneprobeError
from sceneprobe.shipped import shipped_toml

DEFAULTS = shipped_toml(__package__, "prompts.toml")
SLOT = re.compile(r"\{(statement|clause)\}")


class Prompt(NamedTuple):
    statement: str
    question: str

    def around(self, text: str) -> str:
        text = text.strip()
        fillings = {"statement": text, "clause": text[:1].lower() + text[1:].rstrip(".?")}
        return SLOT.sub(lambda slot: fillings[slot[1]], self.question if text.endswith("?") else self.statement)


def choose_prompt(style: str, custom: str | None) -> Prompt:
    return Prompt(**DEFAULTS[style]) if custom is None else Prompt(custom, custom)


def check_prompt(prompt: str) -> None:
    if not SLOT.search(prompt):
        raise SceneprobeError('The prompt has no place for the statement. Write it like: "Yes or no? {statement}"')
