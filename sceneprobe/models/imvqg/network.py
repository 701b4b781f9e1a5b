"""The generator's neural network and its losses. It follows sections 3.4 to 3.7 and 4.6 of the paper.

The package's docstring names the paper, and defines the latent spaces z and t and their *codes*.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import nn
from torch.distributions import Normal, kl_divergence

from sceneprobe.models.imvqg.answers import ANSWER_CATEGORIES, PICKED_CATEGORIES
from sceneprobe.models.imvqg.settings import Settings
from sceneprobe.models.imvqg.vocabulary import END, PAD, START, UNKNOWN

FEATURES = 512  # the length of an image's feature vector from ResNet-18


class ExampleTensors(NamedTuple):
    features: torch.Tensor
    answers: torch.Tensor
    categories: torch.Tensor
    questions: torch.Tensor

    def take(self, rows: torch.Tensor) -> "ExampleTensors":
        features, answers, categories, questions = (column[rows] for column in self)
        return ExampleTensors(features, _trimmed(answers), categories, _trimmed(questions))


def _trimmed(texts: torch.Tensor) -> torch.Tensor:
    return texts[:, : int((texts != PAD).sum(1).max())]


def perceptron(inputs: int, hidden: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))


class AnswerEncoder(nn.Module):
    """An LSTM that turns an answer's words into one vector."""

    def __init__(self, settings: Settings, words: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(words, settings.embedding)
        self.lstm = nn.LSTM(settings.embedding, settings.hidden, batch_first=True)
        # An LSTM's state is small beside the normalised image vector, and would be drowned by it.
        self.norm = nn.LayerNorm(settings.hidden, elementwise_affine=False)

    def forward(self, answers: torch.Tensor) -> torch.Tensor:
        states, _ = self.lstm(self.embedding(answers))
        last_word = ((answers != PAD).sum(1) - 2).clamp(min=0)
        return self.norm(states[torch.arange(len(answers), device=answers.device), last_word])


class LatentSpace(nn.Module):
    """Maps the image's vector and the `goal` (the answer's or the category's vector) to a diagonal Gaussian."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.moments = perceptron(2 * settings.hidden, settings.hidden, 2 * settings.latent)

    def forward(self, image: torch.Tensor, goal: torch.Tensor) -> Normal:
        mean, log_variance = self.moments(torch.cat([image, goal], dim=-1)).chunk(2, dim=-1)
        return Normal(mean, (log_variance / 2).exp(), validate_args=False)


class Network(nn.Module):
    """The whole generator: encoders for image, answer and category, the spaces z and t, and the decoder."""

    def __init__(self, settings: Settings, words: int) -> None:
        super().__init__()
        self.settings = settings
        hidden = settings.hidden
        self.image_encoder = nn.Sequential(
            nn.Dropout(settings.dropout), nn.Linear(FEATURES, hidden), nn.BatchNorm1d(hidden)
        )
        self.answer_encoder = AnswerEncoder(settings, words)
        self.category_encoder = nn.Embedding(len(ANSWER_CATEGORIES), hidden)
        self.z_space = LatentSpace(settings)
        self.t_space = LatentSpace(settings)
        self.image_reconstructor = perceptron(settings.latent, hidden, hidden)
        self.answer_reconstructor = perceptron(settings.latent, hidden, hidden)
        self.decoder = Decoder(settings, words)

    def encode(self, space: str, features: torch.Tensor, goals: torch.Tensor) -> Normal:
        """The distribution of codes in a space. `goals` are tokenized answers for "z", and category numbers for "t"."""
        latent, encoder = self._route(space)
        return latent(self.image_encoder(features), encoder(goals))

    def forward(self, batch: ExampleTensors) -> dict[str, torch.Tensor]:
        """The weighted loss terms by name: those of the paper's equation 9, and the divergences from the prior."""
        settings = self.settings
        space = settings.spaces[0]
        latent, encoder = self._route(space)
        image = self.image_encoder(batch.features)
        goal = encoder(batch.answers if space == "z" else batch.categories)
        losses = {"likelihood": self.decoder(self._code(latent(image, goal)), batch.questions)}
        if not settings.variational:
            return losses
        # Only the likelihood may train the encoders, so every other term starts again from their detached vectors.
        image, goal = image.detach(), goal.detach()
        posterior = latent(image, goal)
        if space == "t":
            return losses | {"t prior": settings.t_prior_weight * _from_prior(posterior)}
        return losses | self._z_losses(posterior, image, goal) | self._t_losses(posterior, image, batch.categories)

    def _z_losses(self, z: Normal, image: torch.Tensor, answer: torch.Tensor) -> dict[str, torch.Tensor]:
        settings, code = self.settings, self._code(z)
        losses = {"z prior": settings.z_prior_weight * _from_prior(z)}
        if settings.image_weight:
            losses["image"] = settings.image_weight * (image - self.image_reconstructor(code)).norm(dim=-1).mean()
        if settings.answer_weight:
            losses["answer"] = settings.answer_weight * (answer - self.answer_reconstructor(code)).norm(dim=-1).mean()
        return losses

    def _t_losses(self, z: Normal, image: torch.Tensor, categories: torch.Tensor) -> dict[str, torch.Tensor]:
        if not self.settings.t_space:
            return {}
        t = self.t_space(image, self.category_encoder(categories))
        # Equation 8 is misprinted: this is the ordinary divergence of two Gaussians.
        return {
            "t": self.settings.t_weight * kl_divergence(z, t).sum(-1).mean(),
            "t prior": self.settings.t_prior_weight * _from_prior(t),
        }

    def _route(self, space: str) -> tuple[nn.Module, nn.Module]:
        return (self.z_space, self.answer_encoder) if space == "z" else (self.t_space, self.category_encoder)

    def _code(self, posterior: Normal) -> torch.Tensor:
        return posterior.rsample() if self.training and self.settings.variational else posterior.mean


def _from_prior(posterior: Normal) -> torch.Tensor:
    """The KL divergence of the posterior from a standard normal distribution, averaged over the batch."""
    unit = Normal(torch.zeros_like(posterior.loc), torch.ones_like(posterior.scale), validate_args=False)
    return kl_divergence(posterior, unit).sum(-1).mean()


class Decoder(nn.Module):
    """An LSTM that writes a question from a code. It gets the code as its first state, and again with every word."""

    def __init__(self, settings: Settings, words: int) -> None:
        super().__init__()
        self.max_words = settings.max_words
        self.embedding = nn.Embedding(words, settings.embedding)
        self.first_state = nn.Linear(settings.latent, 2 * settings.hidden)
        self.lstm = nn.LSTM(settings.embedding + settings.latent, settings.hidden, batch_first=True)
        self.output = nn.Sequential(nn.Dropout(settings.dropout), nn.Linear(settings.hidden, words))

    def forward(self, codes: torch.Tensor, questions: torch.Tensor) -> torch.Tensor:
        """The mean negative log-likelihood of the questions' words."""
        previous = nn.functional.pad(questions[:, :-1], (1, 0), value=START)
        states, _ = self.lstm(self._inputs(previous, codes), self._start(codes))
        spoken = questions != PAD
        return nn.functional.cross_entropy(self.output(states[spoken]), questions[spoken])

    def generate(self, codes: torch.Tensor) -> torch.Tensor:
        """Writes questions greedily, taking the likeliest word at each step. Variety comes from sampling the codes."""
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


class Picker(nn.Module):
    """Picks the category to ask about an image, with a linear layer on its features.

    `counts` has the categories that the model was trained on, and it picks only among those.
    """

    def __init__(self, counts: dict[str, int]) -> None:
        super().__init__()
        self.choices = [name for name in PICKED_CATEGORIES if name in counts] or list(counts)
        self.head = nn.Linear(FEATURES, len(self.choices))
        places = [self.choices.index(name) if name in self.choices else -1 for name in ANSWER_CATEGORIES]
        self.register_buffer("places", torch.tensor(places), persistent=False)

    def forward(self, batch: ExampleTensors) -> torch.Tensor:
        """The loss. Every category gets the same total weight, or the commonest one would always be picked."""
        targets = self.places[batch.categories]
        losses = nn.functional.cross_entropy(self.head(batch.features), targets, ignore_index=-1, reduction="none")
        return (losses / (targets[:, None] == targets).sum(1)).sum() / len(self.choices)

    def pick(self, features: torch.Tensor) -> Sequence[str]:
        return [self.choices[place] for place in self.head(features).argmax(-1).tolist()]
