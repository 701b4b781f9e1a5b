"""Applies a model's chat template: turns a conversation into the text and tokens that the model was trained on."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from jinja2 import TemplateError

from sceneprobe.errors import SceneprobeError
from sceneprobe.models.prompts import Turn
from sceneprobe.terminal import first_line

_SLOT = "\ue000"  # a private-use character, which no template writes


class ChatTemplate:
    """A processor's chat template. PaliGemma has none, so its fixed format is written out here."""

    def __init__(self, processor: Any, is_paligemma: bool) -> None:
        self.processor, self.tokenizer, self.is_paligemma = processor, processor.tokenizer, is_paligemma
        if not is_paligemma and not processor.chat_template:
            raise SceneprobeError(f"{self.tokenizer.name_or_path} has no chat template. Is it an instruction model?")
        self.reply_prefix = ""  # the text that starts each reply, if the model needs some before yes or no
        self.placeholder = str(getattr(processor, "image_token", "<image>"))
        marked = [token.content for token in self.tokenizer.added_tokens_decoder.values()]
        self._reserved = re.compile(
            "|".join(re.escape(token) for token in [self.placeholder, *marked] if token[0] in "<[")
        )
        # Cached by the conversation's shape, since rendering the template takes longer than a large model needs for one
        # statement.
        self._surroundings = lru_cache(maxsize=None)(self._render_surroundings)

    def text(self, turns: Sequence[Turn]) -> str:
        """The conversation as text, ending where the model's answer starts. Each image is one `placeholder`."""
        first, *rest = self._surroundings(tuple((turn.role, turn.image is not None) for turn in turns))
        said = (self._escaped(turn.text) + after for turn, after in zip(turns, rest, strict=True))
        return first + "".join(said) + self.reply_prefix

    def tokens(self, texts: list[str]) -> list[list[int]]:
        """The token ids of the texts, with the same special tokens that the model's processor would add."""
        if self.is_paligemma:
            texts = ["".join(_with_bos(text.rpartition(self.placeholder), self.tokenizer.bos_token)) for text in texts]
        return self.tokenizer(texts, add_special_tokens=self.lacks_bos(texts[0]), verbose=False)["input_ids"]

    def lacks_bos(self, text: str) -> bool:
        return not self.is_paligemma and not text.startswith(self.tokenizer.bos_token or _SLOT)

    def _escaped(self, text: str) -> str:
        """Breaks up special tokens in a user's text, so that a statement with "<image>" in it doesn't add an image."""
        return self._reserved.sub(lambda token: f"{token[0][0]} {token[0][1:]}", text)

    def _render_surroundings(self, shape: tuple[tuple[str, bool], ...]) -> list[str]:
        """The template's own text before, between and after the turns. `shape` has each turn's (role, has an image)."""
        if self.is_paligemma:  # It has no turns: all images, then one text.
            images = self.placeholder * sum(has_image for _, has_image in shape)
            return [images, *("\n" if role == "assistant" else " " for role, _ in shape[:-1]), ""]
        messages = [
            {"role": role, "content": [{"type": "image"}] * has_image + [{"type": "text", "text": _SLOT}]}
            for role, has_image in shape
        ]
        try:
            text = self.processor.apply_chat_template(messages, add_generation_prompt=True, tokenize=False)
        except TemplateError as error:
            raise SceneprobeError(f"The model's chat template refuses the prompt: {first_line(error)}") from error
        if text.rstrip().endswith("<think>"):  # Close the thought, so that the next token is the answer.
            text += "\n</think>\n\n"
        return text.split(_SLOT)


def _with_bos(parts: tuple[str, str, str], bos: str) -> tuple[str, ...]:
    return parts[0], parts[1], bos, parts[2], "\n"
