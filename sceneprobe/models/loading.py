"""`load_scorer`: returns the right kind of `Scorer` for whatever the user gave as a model."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sceneprobe.errors import SceneprobeError, require_extra
from sceneprobe.models.endpoint.scorer import EndpointScorer
from sceneprobe.models.families.checkpoint import find_checkpoint
from sceneprobe.models.families.function import FunctionScorer
from sceneprobe.models.options import ENDPOINT_OPTIONS, ModelOptions
from sceneprobe.models.scorer import Scorer

Model = str | Path | Callable[..., Any] | Scorer


def load_scorer(model: Model, **options: Any) -> Scorer:
    """The scorer for `model`: a hub name, a folder, `http://HOST/v1#NAME`, `FILE.py:FUNCTION`, or a function.

    The options are the fields of `ModelOptions`. Weights are read when they are first needed.
    """
    if isinstance(model, Scorer):
        if options:
            raise SceneprobeError(f"{model.label} is loaded already. Give {', '.join(options)} to load_scorer.")
        return model
    settings = ModelOptions(**options)
    if is_endpoint(model):
        return EndpointScorer(str(model), settings)
    if unused := [flag for name, flag in ENDPOINT_OPTIONS.items() if getattr(settings, name)]:
        raise SceneprobeError(f"{unused[0]} is for a model behind an API, such as --model http://HOST:PORT/v1#NAME.")
    if callable(model) or re.search(r"\.py(:\w*)?$", str(model)):
        return FunctionScorer(model if callable(model) else str(model), settings)
    require_extra("models", "torch", "transformers")
    checkpoint = find_checkpoint(str(model), settings.revision)
    from sceneprobe.models.families.registry import scorer_for  # It imports torch, which takes seconds.

    return scorer_for(checkpoint, settings)


def is_endpoint(model: Model) -> bool:
    return isinstance(model, str) and model.lower().startswith(("http://", "https://"))
