"""The learners for chat models.

The adapter is in the language model's attention only, so the vision tower's output for a view never changes.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import torch
from PIL import Image

from sceneprobe.exams.file_view import FileView
from sceneprobe.models.families.chat import ChatScorer
from sceneprobe.models.families.odds import float32_linear, float32_output, yes_over_no
from sceneprobe.models.prompts import Turn, conversation
from sceneprobe.models.scorer import BLANK, Query
from sceneprobe.models.tuning.examples import ModelInput
from sceneprobe.models.tuning.learner import Learner, Outputs, linear_layers
from sceneprobe.models.tuning.settings import TuningSettings

TRIAL_STATEMENTS = ("The sky is blue.", "There is a dog.")


class PlainChatLearner(Learner):
    """Makes one ordinary forward pass for each statement. It is the slow path, for models that can't be packed."""

    scorer: ChatScorer

    def _adapted_layers(self) -> list[str]:
        return linear_layers(self.model, [self.model.get_decoder()], "attn|attention")

    def _encode(self, image: Image.Image) -> Any:
        return image

    def forward(self, statements: Sequence[ModelInput]) -> Outputs:
        scorer, rows = self.scorer, []
        for file_view, query in statements:
            inputs = scorer.plain_inputs(self._stored(file_view), self._turns(query))
            with scorer.cached_tower(), float32_output(self.model.get_output_embeddings(), scorer.yes + scorer.no):
                rows.append(self.model(**inputs, use_cache=False, logits_to_keep=1).logits[0, -1])
        logits = torch.stack(rows)
        return Outputs(yes_over_no(logits, scorer.yes, scorer.no), self._yes_or_no(logits))

    def _turns(self, query: Query) -> list[Turn]:
        return conversation(query, self.scorer.prompt, has_image=True)

    def _yes_or_no(self, logits: Any) -> Any:
        return logits.float().log_softmax(-1)[:, self.scorer.yes + self.scorer.no].logsumexp(-1)


class PackedChatLearner(PlainChatLearner):
    """Packs a batch into one forward pass, in which all statements about a view share that view's image tokens."""

    def __init__(self, scorer: ChatScorer, settings: TuningSettings, scratch: Path) -> None:
        super().__init__(scorer, settings, scratch)
        assert scorer.packed is not None
        self._path = scorer.packed

    def _encode(self, image: Image.Image) -> Any:
        with self.scorer.cached_tower():
            return self._path.encoded(image)

    def forward(self, statements: Sequence[ModelInput]) -> Outputs:
        places: dict[FileView, list[int]] = defaultdict(list)
        for place, each in enumerate(statements):
            places[each.file_view].append(place)
        batch = [
            self._path.prepare(self._stored(file_view), [self._turns(statements[place].query) for place in own])
            for file_view, own in places.items()
        ]
        self.scorer.refuse_if_too_long(max(item.longest for item in batch))
        head, yes, no = self.model.get_output_embeddings(), self.scorer.yes, self.scorer.no
        with self._in_precision():
            states = self._path.states(batch, self.scorer.batch_tokens)
            # Back from the order by view to the order of `statements`.
            states = states[torch.tensor(list(chain.from_iterable(places.values()))).argsort().to(states.device)]
            logits = head(states.to(head.weight.device))
        margins = yes_over_no(float32_linear(head, states, yes + no), slice(len(yes)), slice(len(yes), None))
        return Outputs(margins, self._yes_or_no(logits))


def chat_learner(scorer: ChatScorer, settings: TuningSettings, scratch: Path) -> Learner:
    # Scoring makes the scorer compare its packed path with its plain one, and give up packing if their margins differ.
    scorer.margins(BLANK, TRIAL_STATEMENTS)
    return (PlainChatLearner if scorer.packed is None else PackedChatLearner)(scorer, settings, scratch)
