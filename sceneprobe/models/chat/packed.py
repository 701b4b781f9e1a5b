"""The fast path: each image encoded once, and each shared opening computed once."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from PIL import Image

from sceneprobe.exams.pictures import Picture
from sceneprobe.models.chat.blocks import Block, encode_blocks, prepare_block
from sceneprobe.models.chat.packing import Lookahead, last_states
from sceneprobe.models.chat.trie import Symbols, build_tries, common_length, size_of
from sceneprobe.models.conversation import TESTED, Turn
from sceneprobe.models.pretrained import float32_linear, yes_over_no

if TYPE_CHECKING:
    from sceneprobe.models.chat.scorer import ChatScorer

LOOKAHEADS = {"gemma3": Lookahead.IMAGE, "paligemma": Lookahead.PROMPT}
REMEMBERED_SHOT_IMAGES = 128


class Tokenized(NamedTuple):
    conversations: list[Symbols]
    blocks: list[Block]
    tokens: int


class PackedPath:
    def __init__(self, scorer: "ChatScorer") -> None:
        self.scorer, self.model, self.template = scorer, scorer.model, scorer.template
        self.lookahead = LOOKAHEADS.get(self.model.config.model_type, Lookahead.NONE)
        self._shot_block = lru_cache(REMEMBERED_SHOT_IMAGES)(self._load_block)

    def prepare(self, image: Image.Image | None, conversations: Sequence[Sequence[Turn]]) -> Tokenized:
        sources = dict.fromkeys(turn.image for turns in conversations for turn in turns if turn.image)
        blocks = [self._block(image) if source == TESTED else self._shot_block(source) for source in sources]
        numbers = {source: number for number, source in enumerate(sources)}
        shown = [[numbers[turn.image] for turn in turns if turn.image] for turns in conversations]
        texts = [self._text(turns, [blocks[n] for n in used]) for turns, used in zip(conversations, shown, strict=True)]
        rows = [self._symbols(tokens, used) for tokens, used in zip(self.template.tokens(texts), shown, strict=True)]
        sizes = [len(block) for block in blocks]
        tokens = sum(size_of(row[common_length(above, row) :], sizes) for above, row in pairwise([[], *sorted(rows)]))
        return Tokenized(rows, blocks, tokens)

    def margins(self, batch: Sequence[Tokenized]) -> list[float]:
        blocks = list(dict.fromkeys(block for item in batch for block in item.blocks))
        numbers = {block: number for number, block in enumerate(blocks)}
        conversations = [
            [symbol if symbol >= 0 else ~numbers[item.blocks[~symbol]] for symbol in row]
            for item in batch
            for row in item.conversations
        ]
        encode_blocks(blocks, self.model, self.scorer.on_device)
        yes, no, head = self.scorer.yes, self.scorer.no, self.model.get_output_embeddings()
        sizes, merge = [len(block) for block in blocks], self.lookahead is not Lookahead.PROMPT
        margins: dict[int, float] = {}
        for trie in build_tries(conversations, sizes, self.scorer.batch_tokens, merge):
            states = last_states(self.model.get_decoder(), trie, blocks, self.lookahead)
            found = yes_over_no(float32_linear(head, states, yes + no), slice(len(yes)), slice(len(yes), None))
            margins.update(zip(trie.leaves, found.tolist(), strict=True))
        return [margins[number] for number in range(len(conversations))]

    def _block(self, image: Image.Image | None) -> Block:
        assert image is not None
        return prepare_block(image, self.template, self.model.config.image_token_id, self.scorer.image_options)

    def _load_block(self, picture: Picture) -> Block:
        return self._block(picture.load())

    def _text(self, turns: Sequence[Turn], blocks: list[Block]) -> str:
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
