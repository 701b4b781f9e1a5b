"""One string picks the model."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sceneprobe.errors import SceneprobeError, require_extra
from sceneprobe.models.checkpoint import Checkpoint, find_checkpoint
from sceneprobe.models.endpoint import EndpointScorer
from sceneprobe.models.function import FunctionScorer
from sceneprobe.models.options import Options
from sceneprobe.models.scorer import Scorer

Model = str | Path | Callable[..., Any] | Scorer


def load_scorer(model: Model, **options: Any) -> Scorer:
    """`model` is a hub name, a folder, `http://HOST/v1#NAME`, `FILE.py:FUNCTION`, or a function.

    The options are the fields of `Options`. Weights are read when they are first needed.
    """
    if isinstance(model, Scorer):
        if options:
            raise SceneprobeError(f"{model.label} is loaded already. Give {', '.join(options)} to load_scorer.")
        return model
    settings = Options(**options)
    if callable(model) or re.search(r"\.py(:\w*)?$", str(model)):
        return FunctionScorer(model if callable(model) else str(model), settings)
    if is_endpoint(model):
        return EndpointScorer(str(model), settings)
    require_extra("models", "torch", "transformers")
    checkpoint = find_checkpoint(str(model), settings.revision)
    return _family(checkpoint, settings)(checkpoint, settings)


def is_endpoint(model: Model) -> bool:
    return isinstance(model, str) and model.lower().startswith(("http://", "https://"))


def _family(checkpoint: Checkpoint, options: Options) -> Callable[[Checkpoint, Options], Scorer]:
    from sceneprobe.models import chat, dual, heads

    if checkpoint.architecture in heads.HEADS:
        return heads.HeadScorer
    for family in chat.ChatScorer, dual.DualScorer:
        if family.recognises(checkpoint, options.trust_remote_code):
            return family
    if "auto_map" in checkpoint.config and not options.trust_remote_code:
        raise SceneprobeError(f"{checkpoint.source} runs code of its own. If you trust it, add --trust-remote-code.")
    raise SceneprobeError(
        f"{checkpoint.source} is a {checkpoint.architecture or checkpoint.config.get('model_type', 'model')}: not a"
        " dual encoder, a matching or VQA head, or a chat model for images. Wrap it in a function: --model FILE.py:NAME"
    )
