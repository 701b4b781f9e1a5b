"""Checks a model's name against the list of models that the server gives.

This matters because some servers ignore the name in a request, and answer with whichever model they have loaded.
"""

from difflib import get_close_matches
from fnmatch import fnmatchcase

import httpx

from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.runs.endpoint_record import same_model
from sceneprobe.models.endpoint.client import EndpointClient

MOST_NAMED = 8  # the most models that an error message lists


def only_model(client: EndpointClient) -> str:
    """The name of the server's only model, for an address without #MODEL. Raises an error if it has none or several."""
    names = _names(client.request("models"))
    if len(names) != 1:
        found = ", ".join(map(repr, names[:MOST_NAMED])) or "none"
        raise SceneprobeError(f"Name the model: {client.address}#MODEL. The server lists {client.redacted(found)}.")
    return names[0]


def check_listed(client: EndpointClient, name: str) -> None:
    """Raises an error if the server's list of models lacks `name`. A missing or incomplete list is not checked."""
    # Azure's routes take the name of a deployment, and list the models that could be deployed.
    if httpx.URL(client.address).path.startswith("/openai/"):
        return
    try:
        listing = client.request("models", attempts=1)
    except SceneprobeError:
        return  # If the server is at fault, the first real request says so.
    if not (names := _names(listing)) or listing.get("has_more"):
        return
    # OpenRouter takes a listed name with a variant, such as :nitro, and gateways list patterns, such as openai/*.
    if not any(same_model(name, each) or name.startswith(f"{each}:") or fnmatchcase(name, each) for each in names):
        closest = ", ".join(get_close_matches(name, names, MOST_NAMED, cutoff=0))
        others = f", and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else ""
        raise SceneprobeError(
            f'{client.address} has no model "{name}". It lists: {client.redacted(closest)}{others}. '
            "Write one of those after the #, or load the model on the server."
        )


def _names(listing: dict) -> list[str]:
    try:
        return [str(model["id"]) for model in listing["data"]]
    except (KeyError, TypeError):
        return []
