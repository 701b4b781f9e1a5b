"""The generator's vocabulary, which converts between texts and rows of word numbers."""

from collections import Counter
from collections.abc import Iterable, Sequence

import torch

from sceneprobe.language.answers import words_of

PAD, START, END, UNKNOWN = range(4)
_SPECIAL = ("<pad>", "<start>", "<end>", "<unknown>")
MAX_SIZE = 10_000


class Vocabulary:
    def __init__(self, words: Sequence[str]) -> None:
        self.words = list(words)
        self.numbers = {word: number for number, word in enumerate(words)}

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Vocabulary":
        counts = Counter(word for text in texts for word in words_of(text))
        return cls([*_SPECIAL, *(word for word, _ in counts.most_common(MAX_SIZE))])

    def encode(self, texts: Iterable[str], max_words: int) -> torch.Tensor:
        """A row for each text: its words, END, then padding."""
        rows = [[self.numbers.get(word, UNKNOWN) for word in words_of(text)[:max_words]] + [END] for text in texts]
        width = max(map(len, rows))
        return torch.tensor([row + [PAD] * (width - len(row)) for row in rows])

    def decode(self, rows: torch.Tensor) -> list[list[str]]:
        return [[self.words[number] for number in row if number > UNKNOWN] for row in rows.tolist()]
