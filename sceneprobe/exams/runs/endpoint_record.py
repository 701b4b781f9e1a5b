"""Reads the record of how an endpoint really answered a run: the entry `served` of the run's manifest.

A server may answer with another model than was asked for, or refuse some settings. The record holds the `model` that
its replies named, the `settings` that were sent in the end, and the names of the settings that it `refused`.
"""

import re
from typing import Any

# Matches the suffixes that services add to a model's name: Ollama's default tag, a release date, or a version such as
# -001.
RELEASE = re.compile(r"[-:@](latest|\d{4}-?\d\d-?\d\d|0\d{2,3})$")
# What to tell the user when the server refused each setting.
CONSEQUENCES = {
    "temperature": "The server refused a temperature of 0, so its answers were sampled and may differ another time.",
    "logprobs": "The server refused to give log-probabilities, so each answer is a plain yes or no.",
}


def same_model(one: str, other: str) -> bool:
    """Whether two names mean one model. True for `gpt-5` and `gpt-5-2025-08-07`; false for two different dates."""
    one, other = (re.sub(r"^models/|[-:]latest$", "", name.lower()) for name in (one, other))
    return one in (other, RELEASE.sub("", other)) or other == RELEASE.sub("", one)


def served_remarks(manifest: dict[str, Any]) -> list[str]:
    """Sentences for the user about any way in which the endpoint answered differently from how it was asked."""
    if not (served := manifest.get("served")):
        return []
    remarks = [CONSEQUENCES[name] for name in served["refused"]]
    if served["model"] not in ("", asked := manifest["model"].partition("#")[2]):
        doubt = "" if same_model(asked, served["model"]) else f', although "{asked}" was asked for'
        remarks.insert(0, f'The server answered as "{served["model"]}"{doubt}.')
    return remarks
