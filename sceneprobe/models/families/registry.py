"""Picks the family that a checkpoint belongs to. To add a family, subclass `PretrainedScorer` and list it in
FAMILIES.
"""

from sceneprobe.errors import SceneprobeError
from sceneprobe.models.families.chat import ChatScorer
from sceneprobe.models.families.checkpoint import Checkpoint
from sceneprobe.models.families.dual import DualScorer
from sceneprobe.models.families.heads import HeadScorer
from sceneprobe.models.options import ModelOptions
from sceneprobe.models.scorer import Scorer

# The first that recognises a checkpoint takes it.
FAMILIES = (HeadScorer, ChatScorer, DualScorer)


def scorer_for(checkpoint: Checkpoint, options: ModelOptions) -> Scorer:
    for family in FAMILIES:
        if family.recognises(checkpoint, options.trust_remote_code):
            return family(checkpoint, options)
    if "auto_map" in checkpoint.config and not options.trust_remote_code:
        raise SceneprobeError(f"{checkpoint.source} runs code of its own. If you trust it, add --trust-remote-code.")
    raise SceneprobeError(
        f"{checkpoint.source} is a {checkpoint.architecture or checkpoint.config.get('model_type', 'model')}: not a"
        " dual encoder, a matching or VQA head, or a chat model for images. Wrap it in a function: --model FILE.py:NAME"
    )
