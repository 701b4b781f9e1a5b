"""The scorer for models that fuse an image and a text under a matching or VQA head: BLIP, BLIP-2, ViLT, BridgeTower.

A matching head says whether a caption fits the image, and a VQA head answers a question. Each architecture has one
function here that returns a batch's margins, and one entry in HEADS.
"""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack
from typing import Any, NamedTuple

import torch
import transformers
from PIL import Image

from sceneprobe.errors import SceneprobeError
from sceneprobe.models.families.checkpoint import Checkpoint
from sceneprobe.models.families.odds import answer_tokens, float32_output, yes_over_no
from sceneprobe.models.families.overrides import computed_once
from sceneprobe.models.families.pretrained import ANSWER_TOKENS, PretrainedScorer
from sceneprobe.models.notes import note
from sceneprobe.models.options import ModelOptions
from sceneprobe.models.scorer import BLANK, Prepared, Query

# Matches the modules whose input is the image alone, so that they can run once for all its statements. The
# cross-attention's keys and values cost more than all of the text does.
IMAGE_ONLY = r"vision_model|(text_encoder|qformer)\..*crossattention\.(self|attention)\.(key|value)"
TEXT_TOKENS = 24  # the number of tokens that one statement counts as when a batch is filled, unless its Head differs


def _blip_match(scorer: "HeadScorer", inputs: dict) -> Any:
    with float32_output(scorer.model.itm_head):
        return yes_over_no(scorer.model(**inputs).itm_score, [1], [0])


def _blip2_match(scorer: "HeadScorer", inputs: dict) -> Any:
    with float32_output(scorer.model.itm_head):
        return yes_over_no(scorer.model(**inputs, use_image_text_matching_head=True).logits_per_image, [1], [0])


def _bridgetower_match(scorer: "HeadScorer", inputs: dict) -> Any:
    with float32_output(scorer.model.itm_score.fc):
        return yes_over_no(scorer.model(**inputs).logits, [1], [0])


def _vilt_match(scorer: "HeadScorer", inputs: dict) -> Any:
    with float32_output(scorer.model.rank_output):
        return scorer.model(**inputs).logits[:, 0]


def _vilt_vqa(scorer: "HeadScorer", inputs: dict) -> Any:
    labels = scorer.model.config.label2id
    if not {"yes", "no"} <= labels.keys():
        raise SceneprobeError(f'{scorer.label} has no "yes" and "no" among its answers.')
    with float32_output(scorer.model.classifier[-1]):
        return yes_over_no(scorer.model(**inputs).logits, [labels["yes"]], [labels["no"]])


def _blip_vqa(scorer: "HeadScorer", inputs: dict) -> Any:
    """BLIP-VQA's odds of yes against no at the first token of its answer."""
    model, (yes, no) = scorer.model, answer_tokens(scorer.tokenizer)
    image = model.vision_model(pixel_values=inputs["pixel_values"])[0]
    question = model.text_encoder(inputs["input_ids"], inputs["attention_mask"], encoder_hidden_states=image)[0]
    start = torch.full_like(inputs["input_ids"][:, :1], model.decoder_start_token_id)
    # transformers lets the answer attend to the question's padding, which would make margins depend on the batch. These
    # hooks mask the padding.
    padding = {"encoder_attention_mask": inputs["attention_mask"][:, None, None].to(model.dtype).log()}
    with ExitStack() as hooks:
        for layer in model.text_decoder.bert.encoder.layer:
            attention = layer.crossattention.self
            hooks.enter_context(attention.register_forward_pre_hook(lambda _, a, k: (a, k | padding), with_kwargs=True))
        hooks.enter_context(float32_output(model.text_decoder.get_output_embeddings(), yes + no))
        reply = model.text_decoder(start, encoder_hidden_states=question, use_cache=False)
    return yes_over_no(reply.logits[:, 0], yes, no)


def _blip2_vqa(scorer: "HeadScorer", inputs: dict) -> Any:
    model, (yes, no) = scorer.model, answer_tokens(scorer.tokenizer)
    last = inputs["attention_mask"].sum(1) - 1
    if not model.config.use_decoder_only_language_model:
        last = torch.zeros_like(last)
        inputs = inputs | {"decoder_input_ids": last[:, None] + model.config.text_config.decoder_start_token_id}
    with float32_output(model.get_output_embeddings(), yes + no):
        return yes_over_no(model(**inputs).logits[range(len(last)), last], yes, no)


class Head(NamedTuple):
    """How to score one architecture. `prompt_style` names a table of `prompts.toml`."""

    family: str
    prompt_style: str
    margins: Callable[["HeadScorer", dict], Any]
    statement_tokens: int = TEXT_TOKENS
    decides: bool = True


HEADS = {
    "BlipForImageTextRetrieval": Head("matching head", "caption", _blip_match),
    "Blip2ForImageTextRetrieval": Head("matching head", "caption", _blip2_match, 64),
    # BridgeTower and ViLT mix image and text from early on, so each statement pays for the image's tokens.
    "BridgeTowerForImageAndTextRetrieval": Head("matching head", "caption", _bridgetower_match, 512),
    "ViltForImageAndTextRetrieval": Head("matching head", "caption", _vilt_match, 256, decides=False),
    "ViltForQuestionAnswering": Head("VQA head", "vqa", _vilt_vqa, 256),
    "BlipForQuestionAnswering": Head("VQA head", "vqa", _blip_vqa),
    "Blip2ForConditionalGeneration": Head("VQA head", "blip-2", _blip2_vqa, 64),
}


class HeadScorer(PretrainedScorer):
    """Scores any architecture in HEADS. It takes one image at a time, and computes the image's layers only once."""

    def __init__(self, checkpoint: Checkpoint, options: ModelOptions) -> None:
        self.head = HEADS[checkpoint.architecture]
        self.family, self.decides = self.head.family, self.head.decides
        super().__init__(checkpoint, options, self.head.prompt_style)
        self.processor.tokenizer.padding_side = "right"
        self.answers_in_words = self.family == "VQA head"
        self._has_cut_text = False

    @staticmethod
    def recognises(checkpoint: Checkpoint, trust_remote_code: bool) -> bool:
        return checkpoint.architecture in HEADS

    def on_one_image(self) -> AbstractContextManager[None]:
        self.load()
        return computed_once(self.model, IMAGE_ONLY)

    def _model_class(self) -> Any:
        return getattr(transformers, self.checkpoint.architecture)

    def prepare(self, image: Image.Image | None, queries: Sequence[Query]) -> Prepared:
        inputs = self._inputs(image or BLANK, [self._text(query) for query in queries])
        if inputs["input_ids"].shape[1] >= (limit := self.tokenizer.model_max_length) and not self._has_cut_text:
            self._has_cut_text = True
            note(f"{self.label} reads only the first {limit} tokens of a statement, and some are longer.")
        texts = {name: inputs.pop(name) for name in list(inputs) if not name.startswith("pixel")}
        return Prepared(self.batch_tokens, (inputs, texts), queries)

    def _text(self, query: Query) -> str:
        """The query in its prompt. If that is too long for the model, words are dropped from the end of its context."""
        words = (query.context or "").split()
        while True:
            text = self.prompt.around(query.text, " ".join(words))
            if not words or len(self.tokenizer(text, verbose=False)["input_ids"]) <= self.tokenizer.model_max_length:
                return text
            words.pop()

    def _inputs(self, image: Image.Image, texts: list[str]) -> Any:
        return self.processor(images=image, text=texts, padding=True, truncation=True, return_tensors="pt")

    def _score(self, batch: Sequence[Prepared]) -> list[list[float]]:
        return [self._score_image(*map(self.on_device, item.image)) for item in batch]

    def _score_image(self, pixels: dict, texts: dict) -> list[float]:
        margins: list[float] = []
        step = max(1, self.batch_tokens // self.head.statement_tokens)
        with self.cached_tower(), computed_once(self.model, IMAGE_ONLY):
            for start in range(0, len(texts["input_ids"]), step):
                inputs = {name: rows[start : start + step] for name, rows in texts.items()}
                count = len(inputs["input_ids"])
                inputs |= {name: row.expand(count, *row.shape[1:]) for name, row in pixels.items()}
                margins += self.head.margins(self, inputs).tolist()
        return margins

    @torch.inference_mode()
    def answer(self, image: Image.Image, question: str) -> str:
        if not self.answers_in_words:
            return super().answer(image, question)
        self.load()
        inputs = self.on_device(self._inputs(image, [self.prompt.question.replace("{statement}", question)]))
        if not self.model.can_generate():
            return self.model.config.id2label[int(self.model(**inputs).logits.argmax())]
        reply = self.model.generate(**inputs, max_new_tokens=ANSWER_TOKENS, do_sample=False)[0]
        if getattr(self.model.config, "use_decoder_only_language_model", False):
            reply = reply[inputs["input_ids"].shape[1] :]
        return self.tokenizer.decode(reply, skip_special_tokens=True).strip()
