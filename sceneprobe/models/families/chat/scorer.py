"""The scorer for chat models. A margin is log P(yes) - log P(no) at the first token of the model's reply.

The *packed path* scores many conversations at once (`packed.py`), and the *plain path* scores them one at a time.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice
from statistics import median
from typing import Any, NamedTuple

import torch
import transformers
from PIL import Image
from transformers.models.auto.modeling_auto import MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES as CHAT_TYPES

from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.file_view import FileView
from sceneprobe.models import hardware
from sceneprobe.models.families.chat.packed import PackedPath
from sceneprobe.models.families.chat.reply_prefix import Odds, answers_here, find_reply_prefix
from sceneprobe.models.families.chat.template import ChatTemplate
from sceneprobe.models.families.checkpoint import Checkpoint
from sceneprobe.models.families.odds import answer_tokens, float32_output, yes_over_no
from sceneprobe.models.families.pretrained import ANSWER_TOKENS, PretrainedScorer, inference
from sceneprobe.models.notes import note
from sceneprobe.models.options import ModelOptions
from sceneprobe.models.prompts import TESTED, Turn, conversation, open_question
from sceneprobe.models.replies import THOUGHT_START
from sceneprobe.models.scorer import BLANK, Prepared, Query
from sceneprobe.terminal import first_line

TILING_SWITCHES = ("do_image_splitting", "crop_to_patches")
# For each precision, how far a packed margin may differ from the plain one through rounding alone.
TOLERANCES = {"float32": 1e-3, "float16": 0.15, "mixed": 0.25, "bfloat16": 0.5}
# What a model may raise if its architecture doesn't suit the packed path. The scorer then uses the plain path.
PACKING_ERRORS = (NotImplementedError, TypeError, ValueError, KeyError, IndexError, AttributeError, RuntimeError)
# A run stops if this many replies are neither yes nor no before any is an answer.
MOST_UNANSWERED = 64
TRIAL_STATEMENT = "The sky is blue."


class ChatImage(NamedTuple):
    image: Image.Image | None
    packed: Any  # the image's conversations as `PackedPath.prepare` returned them, or None for the plain path


class ChatScorer(PretrainedScorer):
    """Scores a chat model by the packed path for as long as that works, and otherwise by the plain path."""

    family = "chat"
    takes_shots = answers_in_words = True
    most_threads = 2  # With more, the model's thread would wait too long for Python's global lock.

    def __init__(self, checkpoint: Checkpoint, options: ModelOptions) -> None:
        is_paligemma = checkpoint.config.get("model_type") == "paligemma"
        super().__init__(checkpoint, options, "paligemma" if is_paligemma else "chat")
        self.template = ChatTemplate(self.processor, is_paligemma)
        self.yes, self.no = answer_tokens(self.tokenizer)
        self.image_options = self._choose_tiling()
        self.packed: PackedPath | None = None
        self._checked: set[tuple[int, bool]] = set()  # the kinds of conversation that have passed `_check`
        self._tally: Counter[bool] = Counter()  # counts replies by whether they were an answer
        # The first release misread models that think before they answer. A new version keeps their stored margins from
        # being reused.
        if any(THOUGHT_START.fullmatch(token) for token in self.tokenizer.get_added_vocab()):
            self.reader_version = self.reader_version or 2
        self._shot_image = lru_cache(maxsize=64)(FileView.load)

    @staticmethod
    def recognises(checkpoint: Checkpoint, trust_remote_code: bool) -> bool:
        remote = trust_remote_code and "AutoModelForImageTextToText" in checkpoint.config.get("auto_map", {})
        return remote or (checkpoint.config.get("model_type") in CHAT_TYPES and checkpoint.architecture != "BlipModel")

    def _choose_tiling(self) -> dict[str, bool]:
        """The processor's options for cutting images into tiles. Tiles cost ten times as much, so without CUDA the
        default is none.
        """
        switches = [name for name in TILING_SWITCHES if hasattr(self.processor.image_processor, name)]
        tiling = self.options.tiling
        if tiling is None and not hardware.is_cuda(self.device):
            tiling = False
        if switches:
            self.identity["tiling"] = tiling  # None leaves the choice to the model's processor.
        return {} if tiling is None else dict.fromkeys(switches, tiling)

    def _model_class(self) -> Any:
        return transformers.AutoModelForImageTextToText

    def load(self) -> None:
        if self.model is None:
            super().load()
            if self.image_options and self.options.tiling is None:
                note(f"Without a GPU, {self.label} sees each image whole. For its usual tiles, add --tiling.")
            self._find_reply_prefix()
            self.packed = PackedPath(
                self.model, self.template, self.image_options, self.options.compile, self.precision == "mixed"
            )

    def prepare(self, image: Image.Image | None, queries: Sequence[Query]) -> Prepared:
        conversations = [conversation(query, self.prompt, image is not None) for query in queries]
        packed, packing_error = None, None
        if (path := self.packed) is not None:
            try:
                packed = path.prepare(image, conversations)
                self.refuse_if_too_long(packed.longest)
            except PACKING_ERRORS as error:
                packing_error = first_line(error)
        if packed is None and image is not None:
            self.processor.image_processor([image])  # If the fault lies with this image, only it is given up.
        if packing_error is not None:
            self._give_up_packing(packing_error)
        return Prepared(packed.tokens if packed else self.batch_tokens, ChatImage(image, packed), conversations)

    def _score(self, batch: Sequence[Prepared]) -> list[list[float | None]]:
        rows = self._odds(batch)
        self._tally.update(odds.is_answer for row in rows for odds in row)
        if self._tally[False] >= MOST_UNANSWERED and not self._tally[True]:
            raise SceneprobeError(
                f"{self.label} began none of its first {self._tally[False]} replies with yes or no, so their odds say "
                "nothing. Try another --prompt, or serve it as an endpoint, whose whole reply is read."
            )
        return [
            [margin if is_answer or not math.isfinite(margin) else None for margin, is_answer in row] for row in rows
        ]

    def _odds(self, batch: Sequence[Prepared]) -> list[list[Odds]]:
        """The odds of each query of each item. If the packed path fails, it is given up for the rest of the run."""
        if (path := self.packed) is not None:
            try:
                with self.cached_tower():
                    odds = iter(
                        path.margins([item.image.packed for item in batch], self.yes, self.no, self.batch_tokens)
                    )
                rows = [list(islice(odds, len(item.queries))) for item in batch]
                self._check(batch, rows)
                return rows
            except PACKING_ERRORS as error:
                if isinstance(error, RuntimeError) and hardware.is_out_of_memory(error):
                    raise
                self._give_up_packing(first_line(error))
        return [[self._plain_odds(item.image.image, turns) for turns in item.queries] for item in batch]

    def _check(self, batch: Sequence[Prepared], rows: list[list[Odds]]) -> None:
        """Raises ValueError if the packed margins in `rows` differ from plain ones.

        Packing can be silently wrong for an architecture. So each kind of conversation (by its number of images, and
        whether it has shots) is scored both ways when it is first seen.
        """
        unchecked = defaultdict(list)
        for item, margins in zip(batch, rows, strict=True):
            for turns, (margin, _) in zip(item.queries, margins, strict=True):
                kind = min(2, sum(turn.image is not None for turn in turns)), len(turns) > 1
                if kind not in self._checked:
                    unchecked[kind].append((item.image.image, turns, margin))
        for kind, alike in unchecked.items():
            # Check the last conversations, since a mask that leaks would let those see the earlier ones.
            gaps = (abs(self.plain_margin(image, turns) - margin) for image, turns, margin in reversed(alike))
            first, tolerance = list(islice(gaps, 2)), TOLERANCES[self.precision]
            if max(first) > tolerance:
                # In half precision a single margin can be far off through rounding alone, so more are checked.
                gap = max(first) if self.precision == "float32" else median([*first, *islice(gaps, 7)])
                if gap > tolerance:
                    raise ValueError(f"a packed margin was off by {gap:.3g}")
            if len(alike) > 1:
                self._checked.add(kind)

    def _give_up_packing(self, reason: str) -> None:
        if self.packed is not None:
            self.packed = None
            note(f"{self.label} can't share an image between statements ({reason}). Scoring them one by one.")

    def plain_margin(self, image: Image.Image | None, turns: Sequence[Turn]) -> float:
        """The margin of one conversation, computed as the model's authors run it."""
        return self._plain_odds(image, turns).margin

    def _plain_odds(self, image: Image.Image | None, turns: Sequence[Turn]) -> Odds:
        logits = self._logits(image, turns)
        return Odds(float(yes_over_no(logits, self.yes, self.no)), bool(answers_here(logits, self.yes + self.no)))

    @inference()
    def _logits(self, image: Image.Image | None, turns: Sequence[Turn]) -> Any:
        with float32_output(self.model.get_output_embeddings(), self.yes + self.no):
            return self._generate(image, turns, 1).logits[0][0]

    def _find_reply_prefix(self) -> None:
        """Finds what the model writes before its answer. It tries without an image, which is ten times cheaper."""
        turns = conversation(Query(TRIAL_STATEMENT), self.prompt, self.template.is_paligemma)

        def next_logits(reply_prefix: str) -> Any:
            self.template.reply_prefix = reply_prefix
            return self._logits(BLANK, turns)

        self.template.reply_prefix = find_reply_prefix(next_logits, self.tokenizer, self.yes + self.no)
        if self.template.reply_prefix:
            note(
                f"{self.label} doesn't open its reply with yes or no. It is read after {self.template.reply_prefix!r}."
            )

    @inference()
    def answer(self, image: Image.Image, question: str) -> str:
        self.load()
        turns = (
            [Turn("user", f"answer en {question}", TESTED)] if self.template.is_paligemma else open_question(question)
        )
        reply = self._generate(image, turns, ANSWER_TOKENS)
        return self.tokenizer.decode(reply.sequences[0, -len(reply.logits) :], skip_special_tokens=True).strip()

    def _generate(self, image: Image.Image | None, turns: Sequence[Turn], tokens_wanted: int) -> Any:
        settings = {"do_sample": False, "num_beams": 1, "output_logits": True, "return_dict_in_generate": True}
        return self.model.generate(**self.plain_inputs(image, turns), max_new_tokens=tokens_wanted, **settings)

    def plain_inputs(self, image: Image.Image | None, turns: Sequence[Turn]) -> dict[str, Any]:
        """The model's inputs for one conversation, as its own processor prepares them."""
        text = self.template.text(turns)
        images = [image if turn.image == TESTED else self._shot_image(turn.image) for turn in turns if turn.image]
        if images:
            special = self.template.lacks_bos(text)
            inputs = self.processor(
                text=[text], images=[images], add_special_tokens=special, return_tensors="pt", **self.image_options
            )
            inputs.pop("labels", None)
        else:
            tokens = torch.tensor(self.template.tokens([text]))
            inputs = {"input_ids": tokens, "attention_mask": torch.ones_like(tokens)}
            if self.template.is_paligemma:
                inputs["token_type_ids"] = torch.zeros_like(tokens)
        self.refuse_if_too_long(inputs["input_ids"].shape[1])
        return self.on_device(inputs)

    def refuse_if_too_long(self, tokens: int) -> None:
        """Raises an error for a prompt that exceeds the model's context window, since the model would silently
        answer it at random.
        """
        if tokens > (context := getattr(self.model.config.get_text_config(), "max_position_embeddings", tokens)):
            raise SceneprobeError(
                f"A prompt has {tokens:,} tokens, and {self.label} reads {context:,}. Use fewer shots, or --no-tiling."
            )
