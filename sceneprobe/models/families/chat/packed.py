"""The fast path: each image encoded once, and each shared opening computed once."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, pairwise
from typing import Any, NamedTuple

import torch
from PIL import Image

from sceneprobe.exams.file_view import FileView
from sceneprobe.models.families.chat.blocks import ImageBlock, encode_blocks, prepare_block
from sceneprobe.models.families.chat.kernels import faster_functions, vision_attention
from sceneprobe.models.families.chat.reply_prefix import Odds, answers_here
from sceneprobe.models.families.chat.template import ChatTemplate
from sceneprobe.models.families.chat.trie import Symbols, build_tries, common_length, size_of
from sceneprobe.models.families.chat.trie_pass import Lookahead, last_states
from sceneprobe.models.families.odds import float32_linear, yes_over_no
from sceneprobe.models.families.overrides import Attribute, replaced
from sceneprobe.models.hardware import in_precision
from sceneprobe.models.prompts import TESTED, Turn

LOOKAHEADS = {"gemma3": Lookahead.IMAGE, "paligemma": Lookahead.PROMPT}
REMEMBERED_SHOT_IMAGES = 128
# Shots about other images are computed once a batch, so with them a batch takes more images, in several passes.
SHOT_DISCOUNT = 16


class Tokenized(NamedTuple):
    conversations: list[Symbols]
    blocks: list[ImageBlock]
    tokens: int  # how much of a batch they fill
    longest: int  # the tokens of the longest conversation


class PackedPath:
    def __init__(
        self, model: Any, template: ChatTemplate, image_options: dict[str, bool], compiled: bool, is_mixed: bool
    ) -> None:
        self.model, self.template, self.image_options = model, template, image_options
        self._is_mixed = is_mixed
        self.lookahead = LOOKAHEADS.get(self.model.config.model_type, Lookahead.NONE)
        self._shot_block = lru_cache(REMEMBERED_SHOT_IMAGES)(self._load_block)
        self._faster = faster_functions(self.model.get_decoder(), compiled)

    def prepare(self, image: Image.Image | ImageBlock | None, conversations: Sequence[Sequence[Turn]]) -> Tokenized:
        sources = [self._sources(turns) for turns in conversations]
        numbers = {source: number for number, source in enumerate(dict.fromkeys(chain.from_iterable(sources)))}
        blocks = [self._block(image, n) if which == TESTED else self._shot_block(which, n) for which, n in numbers]
        shown = [[numbers[source] for source in row] for row in sources]
        texts = [self._text(turns, [blocks[n] for n in used]) for turns, used in zip(conversations, shown, strict=True)]
        rows = [self._symbols(tokens, used) for tokens, used in zip(self.template.tokens(texts), shown, strict=True)]
        sizes = [len(block) for block in blocks]
        longest = max(size_of(row, sizes) for row in rows)
        tokens = sum(size_of(row[common_length(above, row) :], sizes) for above, row in pairwise([[], *sorted(rows)]))
        return Tokenized(rows, blocks, tokens // SHOT_DISCOUNT if len(blocks) > 1 else tokens, longest)

    def margins(self, batch: Sequence[Tokenized], yes: list[int], no: list[int], batch_tokens: int) -> list[Odds]:
        head = self.model.get_output_embeddings()
        margins: dict[int, Odds] = {}
        for numbers, states in self._passes(batch, batch_tokens, self._faster):
            found = yes_over_no(float32_linear(head, states, yes + no), slice(len(yes)), slice(len(yes), None))
            answered = answers_here(head(states.to(head.weight.device)), yes + no)
            margins.update(zip(numbers, map(Odds, found.tolist(), answered.tolist()), strict=True))
        return [margins[number] for number in range(len(margins))]

    def states(self, batch: Sequence[Tokenized], batch_tokens: int) -> Any:
        """The hidden state at the end of each conversation, by the model's own functions, which have gradients."""
        numbers, states = zip(*self._passes(batch, batch_tokens, []), strict=True)
        order = torch.tensor(list(chain.from_iterable(numbers))).argsort()
        return torch.cat(states)[order.to(states[0].device)]

    def encoded(self, image: Image.Image) -> ImageBlock:
        """What `prepare` takes in place of an image that is asked about again and again."""
        self._encode([block := self._block(image, 1)])
        return block

    def _passes(
        self, batch: Sequence[Tokenized], batch_tokens: int, functions: Sequence[Attribute]
    ) -> Iterator[tuple[list[int], Any]]:
        """For each pass of the language model, the numbers of its conversations in the batch, and their last states."""
        blocks = list(dict.fromkeys(block for item in batch for block in item.blocks))
        numbers = {block: number for number, block in enumerate(blocks)}
        conversations = [
            [symbol if symbol >= 0 else ~numbers[item.blocks[~symbol]] for symbol in row]
            for item in batch
            for row in item.conversations
        ]
        self._encode(blocks)
        sizes, merge = [len(block) for block in blocks], self.lookahead is not Lookahead.PROMPT
        for trie in build_tries(conversations, sizes, batch_tokens, merge):
            with replaced(functions):
                states = last_states(self.model.get_decoder(), trie, blocks, self.lookahead)
            yield list(trie.leaves), states

    def _encode(self, blocks: Sequence[ImageBlock]) -> None:
        with vision_attention(self.model, self._is_mixed):
            encode_blocks(blocks, self.model)

    def _block(self, image: Image.Image | ImageBlock | None, copies: int) -> ImageBlock:
        if isinstance(image, ImageBlock):
            return image
        token, options = self.model.config.image_token_id, self.image_options
        block = prepare_block([image] * copies, self.template, token, options)
        # Here, in a preparing thread, so that the GPU doesn't wait for it.
        block.inputs = in_precision(block.inputs, self.model)
        return block

    def _load_block(self, file_view: FileView, copies: int) -> ImageBlock:
        return self._block(file_view.load(), copies)

    def _sources(self, turns: Sequence[Turn]) -> list[tuple[Any, int]]:
        """OneVision tiles an image only if it is the conversation's only one, so it must be prepared in company."""
        images = [turn.image for turn in turns if turn.image]
        copies = 2 if len(images) > 1 and self.model.config.model_type == "llava_onevision" else 1
        return [(image, copies) for image in images]

    def _text(self, turns: Sequence[Turn], blocks: list[ImageBlock]) -> str:
        """One token stands for each block, inside its true frame, so that the text around it is split as usual."""
        first, *rest = self.template.text(turns).split(self.template.placeholder)
        mark = self.template.tokenizer.convert_ids_to_tokens(self.model.config.image_token_id) if blocks else ""
        return first + "".join(
            block.before + mark + block.after + text for block, text in zip(blocks, rest, strict=True)
        )

    def _symbols(self, tokens: list[int], blocks: list[int]) -> Symbols:
        for number in blocks:
            tokens[tokens.index(self.model.config.image_token_id)] = ~number
        return tokens
