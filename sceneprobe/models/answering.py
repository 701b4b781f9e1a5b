"""What asking a model open questions needs beyond its scorer."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

from sceneprobe.models.scorer import Scorer


def answers_in_words(scorer: Scorer) -> bool:
    return type(scorer).answer is not Scorer.answer and scorer.family != "matching head"


def on_one_image(scorer: Any) -> AbstractContextManager[None]:
    """Every call in the block must be about the same image, which a VQA head then encodes only once."""
    if scorer.family != "VQA head":
        return nullcontext()
    from sceneprobe.models.heads import IMAGE_ONLY
    from sceneprobe.models.sharing import computed_once

    scorer.load()
    return computed_once(scorer.model, IMAGE_ONLY)
