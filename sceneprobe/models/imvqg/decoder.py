"""The LSTM that turns a latent code into a question."""

import torch
from torch import nn

from sceneprobe.models.imvqg.settings import Settings
from sceneprobe.models.imvqg.vocabulary import END, PAD, START, UNKNOWN


class Decoder(nn.Module):
    """It sees the code and nothing else of the image: as its first state, and again at every word."""

    def __init__(self, settings: Settings, words: int) -> None:
        super().__init__()
        self.max_words = settings.max_words
        self.embedding = nn.Embedding(words, settings.embedding)
        self.first_state = nn.Linear(settings.latent, 2 * settings.hidden)
        self.lstm = nn.LSTM(settings.embedding + settings.latent, settings.hidden, batch_first=True)
        self.output = nn.Sequential(nn.Dropout(settings.dropout), nn.Linear(settings.hidden, words))

    def forward(self, codes: torch.Tensor, questions: torch.Tensor) -> torch.Tensor:
        """The negative log-likelihood of the questions, for each word."""
        previous = nn.functional.pad(questions[:, :-1], (1, 0), value=START)
        states, _ = self.lstm(self._inputs(previous, codes), self._start(codes))
        spoken = questions != PAD
        return nn.functional.cross_entropy(self.output(states[spoken]), questions[spoken])

    def generate(self, codes: torch.Tensor) -> torch.Tensor:
        """The likeliest word at every step. Variety comes from sampling the code."""
        words = torch.full((len(codes), 1), START, device=codes.device)
        ended = torch.zeros_like(words, dtype=torch.bool)
        state = self._start(codes)
        question: list[torch.Tensor] = []
        while len(question) < self.max_words and not ended.all():
            states, state = self.lstm(self._inputs(words, codes), state)
            logits = self.output(states)
            logits[..., [PAD, START, UNKNOWN]] = -torch.inf
            words = logits.argmax(-1).masked_fill(ended, PAD)
            ended |= words == END
            question.append(words)
        return torch.cat(question, dim=1)

    def _start(self, codes: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return tuple(half.contiguous() for half in self.first_state(codes)[None].chunk(2, dim=-1))

    def _inputs(self, words: torch.Tensor, codes: torch.Tensor) -> torch.Tensor:
        return torch.cat([self.embedding(words), codes[:, None].expand(-1, words.shape[1], -1)], dim=-1)
