"""The options of `score`, checked: `ModelOptions` for how a model is loaded, and `RunOptions` for what it is asked."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from sceneprobe.errors import SceneprobeError
from sceneprobe.models.prompts import check_prompt
from sceneprobe.models.spending import parse_price

PRECISIONS = ("float32", "mixed", "bfloat16", "float16")
MAX_SHOTS = 64
# These options, with their flags, are an error for any model but an endpoint, since ignoring them would mislead.
ENDPOINT_OPTIONS = {"request": "--request", "headers": "--header", "price": "--price", "max_cost": "--max-cost"}
# The request fields that Sceneprobe sets itself, and that the user can't override.
OWN_FIELDS = ("model", "messages", "stream", "n")


@dataclass(frozen=True)
class ModelOptions:
    """How to load and prompt a model. docs/models.md describes each option.

    None means the default for this model and this machine. A family ignores the options that it has no use for.
    """

    prompt: str | None = None
    precision: str | None = None
    tiling: bool | None = None
    device: str | None = None
    revision: str | None = None  # a hub model's branch or commit, or any label for an endpoint's or function's weights
    processor: str | None = None  # the model whose processor to use, if a checkpoint was saved without one
    trust_remote_code: bool = False
    compile: bool = False
    batch_tokens: int | None = None
    concurrency: int = 16
    cache_gb: float = 4  # the size limit of the disk cache of encoded images
    request: Mapping[str, Any] | None = None  # further fields for an endpoint's requests; a None value leaves one out
    headers: Mapping[str, str] | None = field(default=None, repr=False)  # Their values are never stored or shown.
    price: str | Sequence[float] | None = None  # dollars for a million prompt, reply and (optionally) cached tokens
    max_cost: float | None = None  # dollars

    def __post_init__(self) -> None:
        if self.prompt is not None:
            check_prompt(self.prompt)
        if self.precision not in (None, *PRECISIONS):
            raise SceneprobeError(f"Unknown precision {self.precision!r}. Use one of: {', '.join(PRECISIONS)}.")
        if not 1 <= self.concurrency <= 1024:
            raise SceneprobeError(f"The concurrency must be between 1 and 1024, not {self.concurrency}.")
        if not 0 <= self.cache_gb < 1e9:
            raise SceneprobeError(f"The cache must have 0 or more gigabytes, not {self.cache_gb}.")
        if self.batch_tokens is not None and self.batch_tokens < 1:
            raise SceneprobeError(f"A batch must hold at least one token, not {self.batch_tokens}.")
        if self.request is not None:
            _check_request(self.request)
        if self.headers is not None:
            _check_headers(self.headers)
        if self.price is not None:
            parse_price(self.price)
        if self.max_cost is not None and not 0 < self.max_cost < math.inf:
            raise SceneprobeError(f"--max-cost takes dollars, above 0, not {self.max_cost}.")
        if self.max_cost is not None and self.price is None:
            raise SceneprobeError("--max-cost needs --price, the dollars for a million tokens of prompts and replies.")


def _check_request(request: Mapping[str, Any]) -> None:
    try:
        json.dumps({**request}, allow_nan=False)
    except (TypeError, ValueError):
        raise SceneprobeError("The request fields must be a dict that can be written as JSON.") from None
    if own := [name for name in OWN_FIELDS if name in request]:
        raise SceneprobeError(f'Sceneprobe sets the request field "{own[0]}" itself. Leave it out of --request.')


def _check_headers(headers: Mapping[str, str]) -> None:
    """Checks the headers. The errors quote no value, and no malformed name either, since that may be a misplaced
    secret.
    """
    if not isinstance(headers, Mapping) or not all(re.fullmatch(r"[\w-]+", str(name), re.ASCII) for name in headers):
        raise SceneprobeError("A header needs a name of letters, digits and hyphens, and a value: 'api-key: VALUE'.")
    for name, value in headers.items():
        if not isinstance(value, str) or not re.fullmatch(r"[!-~]([ -~]*[!-~])?", value):
            raise SceneprobeError(f'The value of the header "{name}" is empty, or has a character that HTTP forbids.')


@dataclass(frozen=True)
class RunOptions:
    """Which statements a run asks, and what it shows with them. These options mean the same for every kind of model."""

    shots: int = 0
    blind: bool = False
    shots_from: str = "text"
    seed: int = 0
    limit: int | None = None

    def __post_init__(self) -> None:
        if self.shots % 2 or not 0 <= self.shots <= MAX_SHOTS:
            raise SceneprobeError(
                f"Shots are half yes and half no: give an even number up to {MAX_SHOTS}, not {self.shots}."
            )
        if self.shots_from not in ("other", "same", "text"):
            raise SceneprobeError(
                f'Shots are about the "same" image, "other" ones, or "text" alone, not {self.shots_from!r}.'
            )
        if self.limit is not None and self.limit < 1:
            raise SceneprobeError(f"The limit must be at least 1, not {self.limit}.")

    def settings(self) -> dict[str, Any]:
        """The options as a run's manifest records them. Those that only affect shots are None if there are no shots."""
        return asdict(self) | ({} if self.shots else {"shots_from": None, "seed": None})
