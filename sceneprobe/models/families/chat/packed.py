"""The packed path: scores many conversations at once, encoding each image once and computing each shared prefix
once.

A *block* is one image's run of tokens (`blocks.py`). A conversation is a list of *symbols*, each of which stands for a
token or a block, and a *trie* merges the conversations that begin alike (`trie.py`).
"""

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
# Shots with images are shared by most of a batch, and computed once for it. So their tokens are divided by this when a
# batch is filled, and the batch is then run in several passes.
SHOT_DISCOUNT = 16


class Tokenized(NamedTuple):
    """The conversations about one image, ready to be packed. Their image symbols are indices into `blocks`."""

    conversations: list[Symbols]
    blocks: list[ImageBlock]
    tokens: int  # how much of a batch they fill
    longest: int  # the tokens of the longest conversation


class PackedPath:
    """Runs a chat model on tries of conversations. Call `prepare` for each image, and `margins` for a batch of its
    results.
    """

    def __init__(
        self, model: Any, template: ChatTemplate, image_options: dict[str, bool], compiled: bool, is_mixed: bool
    ) -> None:
        self.model, self.template, self.image_options = model, template, image_options
        self._is_mixed = is_mixed
        self.lookahead = LOOKAHEADS.get(self.model.config.model_type, Lookahead.NONE)
        self._shot_block = lru_cache(REMEMBERED_SHOT_IMAGES)(self._load_block)
        self._faster = faster_functions(self.model.get_decoder(), compiled)

    def prepare(self, image: Image.Image | ImageBlock | None, conversations: Sequence[Sequence[Turn]]) -> Tokenized:
        """Tokenizes the conversations about one tested image, and preprocesses their images. It runs no model."""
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
        """The odds at the end of each conversation of the batch, in order. `yes` and `no` are token ids."""
        head = self.model.get_output_embeddings()
        margins: dict[int, Odds] = {}
        for numbers, states in self._passes(batch, batch_tokens, self._faster):
            found = yes_over_no(float32_linear(head, states, yes + no), slice(len(yes)), slice(len(yes), None))
            answered = answers_here(head(states.to(head.weight.device)), yes + no)
            margins.update(zip(numbers, map(Odds, found.tolist(), answered.tolist()), strict=True))
        return [margins[number] for number in range(len(margins))]

    def states(self, batch: Sequence[Tokenized], batch_tokens: int) -> Any:
        """The hidden state at the end of each conversation, for training.

        It uses none of the faster kernels, so that gradients can flow.
        """
        numbers, states = zip(*self._passes(batch, batch_tokens, []), strict=True)
        order = torch.tensor(list(chain.from_iterable(numbers))).argsort()
        return torch.cat(states)[order.to(states[0].device)]

    def encoded(self, image: Image.Image) -> ImageBlock:
        """Encodes an image now. Pass the result to `prepare` in place of an image that will be asked about many
        times.
        """
        self._encode([block := self._block(image, 1)])
        return block

    def _passes(
        self, batch: Sequence[Tokenized], batch_tokens: int, functions: Sequence[Attribute]
    ) -> Iterator[tuple[list[int], Any]]:
        """Runs the language model. For each pass, yields its conversations' indices in the batch, and their last
        states.
        """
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
        # Convert here, in a preparing thread, so that the GPU doesn't have to wait for it.
        block.inputs = in_precision(block.inputs, self.model)
        return block

    def _load_block(self, file_view: FileView, copies: int) -> ImageBlock:
        return self._block(file_view.load(), copies)

    def _sources(self, turns: Sequence[Turn]) -> list[tuple[Any, int]]:
        """The conversation's images, each with the number of copies to hand to the processor.

        LLaVA-OneVision tiles an image only if it is the only one in its conversation. So an image of a conversation
        with several must be processed as one of two.
        """
        images = [turn.image for turn in turns if turn.image]
        copies = 2 if len(images) > 1 and self.model.config.model_type == "llava_onevision" else 1
        return [(image, copies) for image in images]

    def _text(self, turns: Sequence[Turn], blocks: list[ImageBlock]) -> str:
        """The conversation's text, with a single image token in place of each block.

        The block's real `before` and `after` stay around it, so that the neighbouring text is tokenized as usual.
        """
        first, *rest = self.template.text(turns).split(self.template.placeholder)
        mark = self.template.tokenizer.convert_ids_to_tokens(self.model.config.image_token_id) if blocks else ""
        return first + "".join(
            block.before + mark + block.after + text for block, text in zip(blocks, rest, strict=True)
        )

    def _symbols(self, tokens: list[int], blocks: list[int]) -> Symbols:
        """Replaces each image token by the symbol of its block: see `trie.Symbols`."""
        for number in blocks:
            tokens[tokens.index(self.model.config.image_token_id)] = ~number
        return tokens
