"""A run's record of how its endpoint really answered: the `served` entry of its manifest.

That has the `model` that the replies named, the `settings` that were sent, and the names of those that were `refused`.
"""

import re
from typing import Any

# What services add to a model's name: Ollama's default tag, a release date, or a version such as -001.
RELEASE = re.compile(r"[-:@](latest|\d{4}-?\d\d-?\d\d|0\d{2,3})$")
CONSEQUENCES = {
    "temperature": "The server refused a temperature of 0, so its answers were sampled and may differ another time.",
    "logprobs": "The server refused to give log-probabilities, so each answer is a plain yes or no.",
}


def same_model(one: str, other: str) -> bool:
    """True for `gpt-5` and `gpt-5-2025-08-07`, and false for two different dates."""
    one, other = (re.sub(r"^models/|[-:]latest$", "", name.lower()) for name in (one, other))
    return one in (other, RELEASE.sub("", other)) or other == RELEASE.sub("", one)


def served_remarks(manifest: dict[str, Any]) -> list[str]:
    """Sentences on how a run's endpoint answered otherwise than it was asked."""
    if not (served := manifest.get("served")):
        return []
    remarks = [CONSEQUENCES[name] for name in served["refused"]]
    if served["model"] not in ("", asked := manifest["model"].partition("#")[2]):
        doubt = "" if same_model(asked, served["model"]) else f', although "{asked}" was asked for'
        remarks.insert(0, f'The server answered as "{served["model"]}"{doubt}.')
    return remarks
