"""The encoders, the two latent spaces and the losses: sections 3.4, 3.5 and 3.7 of the paper."""

from typing import NamedTuple

import torch
from torch import nn
from torch.distributions import Normal, kl_divergence

from sceneprobe.models.imvqg.answers import ANSWER_CATEGORIES
from sceneprobe.models.imvqg.decoder import Decoder
from sceneprobe.models.imvqg.settings import Settings
from sceneprobe.models.imvqg.vocabulary import PAD

FEATURES = 512  # of ResNet-18


class Batch(NamedTuple):
    features: torch.Tensor
    answers: torch.Tensor
    categories: torch.Tensor
    questions: torch.Tensor

    def take(self, rows: torch.Tensor) -> "Batch":
        features, answers, categories, questions = (column[rows] for column in self)
        return Batch(features, _trimmed(answers), categories, _trimmed(questions))


def _trimmed(texts: torch.Tensor) -> torch.Tensor:
    return texts[:, : int((texts != PAD).sum(1).max())]


def perceptron(inputs: int, hidden: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))


class AnswerEncoder(nn.Module):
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
    """A diagonal Gaussian, given the image's vector and the answer's or the category's."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.moments = perceptron(2 * settings.hidden, settings.hidden, 2 * settings.latent)

    def forward(self, image: torch.Tensor, goal: torch.Tensor) -> Normal:
        mean, log_variance = self.moments(torch.cat([image, goal], dim=-1)).chunk(2, dim=-1)
        return Normal(mean, (log_variance / 2).exp(), validate_args=False)


class Network(nn.Module):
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
        """`goals` are answers for the space "z", and categories for "t"."""
        latent, encoder = self._route(space)
        return latent(self.image_encoder(features), encoder(goals))

    def forward(self, batch: Batch) -> dict[str, torch.Tensor]:
        """The terms of equation 9 and the priors, weighted."""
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
    unit = Normal(torch.zeros_like(posterior.loc), torch.ones_like(posterior.scale), validate_args=False)
    return kl_divergence(posterior, unit).sum(-1).mean()
